#include "lsp/worker/repair/RepairBuilder.h"

#include "lsp/syntax/FunctionSlice.h"
#include "lsp/worker/handlers/ElidedPrinting.h"
#include "lsp/worker/handlers/OpHeader.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <cstdint>
#include <utility>

namespace mlird::repair {
namespace {

std::string removeWhitespace(std::string text) {
  std::erase_if(text, llvm::isSpace);
  return text;
}

/// Returns the op that casts `from` to `to`, or an empty string.
std::string selectCastOp(mlir::Type from, mlir::Type to,
                         Signedness signedness) {
  bool isSigned = signedness == Signedness::Signed;
  mlir::Type source = worker::getScalarType(from),
             target = worker::getScalarType(to);
  if (source == target)
    return isa<mlir::TensorType>(from)       ? "tensor.cast"
           : isa<mlir::BaseMemRefType>(from) ? "memref.cast"
                                             : "";
  if ((source.isIndex() && target.isInteger()) ||
      (source.isInteger() && target.isIndex()))
    return isSigned ? "arith.index_cast" : "arith.index_castui";
  if (!source.isIntOrFloat() || !target.isIntOrFloat())
    return "";
  if (source.isInteger() && target.isFloat())
    return isSigned ? "arith.sitofp" : "arith.uitofp";
  if (source.isFloat() && target.isInteger())
    return isSigned ? "arith.fptosi" : "arith.fptoui";
  bool isWidening =
      source.getIntOrFloatBitWidth() < target.getIntOrFloatBitWidth();
  if (source.isFloat())
    return isWidening ? "arith.extf" : "arith.truncf";
  if (!isWidening)
    return "arith.trunci";
  return isSigned ? "arith.extsi" : "arith.extui";
}

} // namespace

void RepairBuilder::addCandidate(std::string title, std::vector<TextEdit> edits,
                                 bool isGuess) {
  std::erase_if(edits, [&](const TextEdit &edit) {
    return source.slice(edit.span.begin, edit.span.end) == edit.text;
  });
  llvm::stable_sort(edits, [](const TextEdit &a, const TextEdit &b) {
    return a.span < b.span;
  });
  if (edits.empty())
    return;
  for (size_t i = 1; i < edits.size(); ++i)
    if (edits[i].span.begin < edits[i - 1].span.end)
      return;
  Span all{0, text.size()};
  std::string result = text.copyText(all, edits);
  if (llvm::none_of(candidates, [&](const Fix &other) {
        return text.copyText(all, other.edits) == result;
      }))
    candidates.push_back({std::move(title), std::move(edits), isGuess});
}

std::string
RepairBuilder::createValueName(const std::string &base,
                               llvm::ArrayRef<std::string> definitions) const {
  auto isUsed = [&](const std::string &name) {
    return source.contains(name) ||
           llvm::any_of(definitions, [&](const std::string &definition) {
             return definition.starts_with(name + " ");
           });
  };
  std::string name = base;
  for (unsigned suffix = 0; isUsed(name); ++suffix)
    name = base + "_" + std::to_string(suffix);
  return name;
}

std::vector<Span> RepairBuilder::findTypeSpans(const syntax::Op &owner,
                                               mlir::Type type) {
  std::string aliased = removeWhitespace(printer.printType(type)),
              expanded = removeWhitespace(worker::printElided(type));
  std::vector<Span> spans = worker::OpHeader(owner).collectTypeSpans();
  std::erase_if(spans, [&](Span span) {
    std::string written = removeWhitespace(text.copyText(span));
    return written != aliased && written != expanded &&
           !(written.starts_with('!') &&
             document.lookupTypeAlias(span.begin, written) == type);
  });
  return spans;
}

std::string RepairBuilder::getOpSeparator(const syntax::Op &sibling) const {
  Offset begin = sibling.getSpan().begin;
  uint32_t line = text.getLineNumber(begin);
  Offset lineBegin = text.getLineSpan(line).begin;
  llvm::StringRef indentation = source.slice(lineBegin, begin);
  if (!indentation.ltrim().empty())
    return " ";
  // A slice ends with a line ending.
  return text.copyText({text.getLineSpan(0).end, text.getLineSpan(1).begin}) +
         indentation.str();
}

TextEdit
RepairBuilder::createInsertionBefore(const syntax::Op &next,
                                     llvm::ArrayRef<std::string> ops) const {
  TextEdit edit{{next.getSpan().begin, next.getSpan().begin}, ""};
  for (const std::string &newOp : ops)
    edit.text += newOp + getOpSeparator(next);
  return edit;
}

TextEdit RepairBuilder::createInsertionAfter(const syntax::Op &previous,
                                             const std::string &newOp) const {
  std::string separator = getOpSeparator(previous);
  Offset end = separator == " "
                   ? previous.getSpan().end
                   : syntax::getSpanWithTrailingComment(text, previous).end;
  return {{end, end}, separator + newOp};
}

void RepairBuilder::resizeResults(const syntax::Op &owner, size_t count,
                                  std::vector<TextEdit> &edits) const {
  if (worker::countNamedResults(owner) == count)
    return;
  auto formatGroupSize = [](size_t size) {
    return (size > 1 ? ":" + std::to_string(size) : "") + " = ";
  };
  Offset nameBegin = owner.getNameSpan().begin;
  llvm::SmallVector<syntax::Name> groups = owner.getHeaderNames();
  llvm::erase_if(groups, [](const syntax::Name &name) {
    return name.role != syntax::Name::Role::Result;
  });
  if (count == 0 || groups.empty()) {
    edits.push_back(
        {{owner.getSpan().begin, nameBegin},
         count == 0 ? ""
                    : createValueName("%result", {}) + formatGroupSize(count)});
    return;
  }
  for (const syntax::Name &group : groups) {
    if (count <= group.number || &group == &groups.back()) {
      edits.push_back({{group.span.end, nameBegin}, formatGroupSize(count)});
      return;
    }
    count -= group.number;
  }
}

bool RepairBuilder::appendCast(const worker::TypedValue &value, mlir::Type type,
                               Signedness signedness, OperandList &list) {
  // No op casts directly between an index and a float.
  if ((value.type.isIndex() && type.isFloat()) ||
      (value.type.isFloat() && type.isIndex())) {
    mlir::Type integer = mlir::IntegerType::get(type.getContext(), 64);
    appendCast(value, integer, signedness, list);
    worker::TypedValue intermediate{list.names.back(), {}, integer};
    list.names.pop_back();
    return appendCast(intermediate, type, signedness, list);
  }
  std::string castOp = selectCastOp(value.type, type, signedness);
  if (castOp.empty())
    return false;
  std::string base = llvm::StringRef(value.name).split('#').first.str();
  if (base.size() < 2 || llvm::isDigit(base[1]))
    base = "%cast";
  else
    base += "_" + (type.isIntOrIndexOrFloat() ? worker::printElided(type)
                                              : std::string("cast"));
  list.names.push_back(createValueName(base, list.casts));
  list.casts.push_back(list.names.back() + " = " + castOp + " " + value.name +
                       " : " + printer.printType(value.type) + " to " +
                       printer.printType(type));
  if (!llvm::is_contained(list.castOpNames, castOp))
    list.castOpNames.push_back(castOp);
  return true;
}

std::optional<OperandList> RepairBuilder::adaptOperands(
    const syntax::Op &user, llvm::ArrayRef<worker::TypedValue> values,
    llvm::ArrayRef<mlir::Type> types, Signedness signedness) {
  OperandList list;
  if (values.size() == types.size()) {
    for (auto [value, type] : llvm::zip(values, types))
      if (!value.type || value.type == type)
        list.names.push_back(value.name);
      else if (!appendCast(value, type, signedness, list))
        return std::nullopt;
    return list;
  }
  for (mlir::Type type : types) {
    const worker::TypedValue *match =
        llvm::find_if(values, [&](const worker::TypedValue &value) {
          return !value.type || value.type == type;
        });
    // While operands are missing, none of the written ones is dropped.
    bool isKept = match != values.end() &&
                  (match == values.begin() || values.size() > types.size());
    list.names.push_back(isKept ? match->name : "");
    if (isKept)
      values = values.drop_front(match - values.begin() + 1);
  }
  if (!worker::selectMissingValues(document, user.getSpan().begin, types,
                                   list.names))
    return std::nullopt;
  return list;
}

std::string describeCasts(const OperandList &list) {
  return list.casts.empty()
             ? ""
             : " with '" + llvm::join(list.castOpNames, "' and '") + "'";
}

} // namespace mlird::repair
