#include "lsp/worker/incremental/ConstantFix.h"

#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"
#include "lsp/worker/incremental/CrashSafeContext.h"
#include "lsp/worker/incremental/ParseUnit.h"
#include "lsp/worker/incremental/SourceMap.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstdint>
#include <string>

using namespace mlir;

namespace mlird::incremental {
namespace {

/// Bounds the text that is searched for conflicting definitions on each edit.
constexpr Offset maxSearchedBytes = 256 << 10;

/// Returns the attribute of `type` that the SSA name `getName` states, as text.
std::optional<std::string> getConstantAttribute(StringRef name, Type type) {
  if ((name == "%true" || name == "%false") && type.isSignlessInteger(1))
    return name.drop_front().str();
  int64_t value = 0;
  if (!name.consume_front("%c") || name.consumeInteger(10, value))
    return std::nullopt;
  std::string typeName = llvm::formatv("{0}", type);
  if (!name.empty() && name != "_" + typeName)
    return std::nullopt;
  if (auto floatType = dyn_cast<FloatType>(type)) {
    APFloat converted(floatType.getFloatSemantics());
    if (floatType.getWidth() < 16 ||
        converted.convertFromAPInt(APInt(64, value, /*isSigned=*/true), true,
                                   APFloat::rmTowardZero) != APFloat::opOK)
      return std::nullopt;
    return llvm::formatv("{0}.0 : {1}", value, typeName);
  }
  if (!type.isSignlessIntOrIndex())
    return std::nullopt;
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  if (!llvm::isIntN(width, value) &&
      (value < 0 || !llvm::isUIntN(width, value)))
    return std::nullopt;
  return llvm::formatv("{0} : {1}", value, typeName);
}

/// Returns the text of a constant op that suits the dialect of `user`.
std::string printConstantOp(const syntax::Op &user, StringRef attribute,
                            Type type) {
  if (user.getName().starts_with("llvm."))
    return llvm::formatv("llvm.mlir.constant({0}) : {1}", attribute, type);
  bool isSpirv = user.getName().starts_with("spirv.");
  return ((isSpirv ? "spirv.Constant " : "arith.constant ") + attribute).str();
}

bool hasDefinition(ArrayRef<const syntax::Op *> ops, StringRef name) {
  return llvm::any_of(syntax::collectOccurrences(ops, name),
                      [](const auto &found) { return found.isDefinition(); });
}

/// Returns the op before which to define `getName`, or null: the first op after
/// the leading constants of the outermost region that `user` can capture from
/// and that has no other definition of `getName`.
const syntax::Op *findInsertionPoint(IncrementalChunk &chunk,
                                     const syntax::Op &user, StringRef name) {
  if (user.getSpan().size() > maxSearchedBytes || hasDefinition(&user, name))
    return nullptr;
  const syntax::Op *insertionPoint = &user;
  for (const syntax::Op *op = &user; op->getParentOp();
       op = op->getParentOp()) {
    const syntax::Region &region = *op->getParent().getParent();
    if (region.getSpan().size() > maxSearchedBytes)
      break;
    if (hasDefinition(op->getParentOp(), name))
      return op != &user || !hasDefinition(op->getParent().getOps().drop_front(
                                               op->getIndex()),
                                           name)
                 ? insertionPoint
                 : nullptr;
    for (const syntax::Block *block : region.getBlocks())
      if (!block->getOps().empty()) {
        insertionPoint = *llvm::find_if(
            block->getOps().drop_back(), [&](const syntax::Op *candidate) {
              return candidate == op ||
                     candidate->getName() != "arith.constant";
            });
        break;
      }
    Operation *parent = findOperation(chunk, *op->getParentOp());
    if (!parent || parent->mightHaveTrait<OpTrait::IsIsolatedFromAbove>())
      break;
  }
  return insertionPoint;
}

/// Returns an edit that inserts `definition` before `op` and its comments.
TextEdit createInsertion(const syntax::TextBuffer &text, const syntax::Op &op,
                         const std::string &definition) {
  Offset begin = op.getSpan().begin;
  uint32_t line = text.getLineNumber(begin);
  std::string indent = text.copyText({text.getLineSpan(line).begin, begin});
  if (line == 0 || !llvm::all_of(indent, llvm::isSpace))
    return {{begin, begin}, definition + " "};
  std::string lineEnding = text.copyText(
      {text.getLineSpan(line - 1).end, text.getLineSpan(line).begin});
  while (op.getParentOp() &&
         text.getView(text.getLineSpan(line - 1)).ltrim().starts_with("//"))
    --line;
  begin = text.getLineSpan(line).begin;
  return {{begin, begin}, indent + definition + lineEnding};
}

} // namespace

std::optional<Fix> createConstantFix(IncrementalChunk &chunk, Span use) {
  const syntax::Op &user = *chunk.getDocument().findOpAt(use.begin);
  InternedName name = chunk.internName(use);
  ArrayRef<ExternalOperand> imports =
      findContainingUnit(chunk, user).externalOperands;
  const ExternalOperand *import =
      llvm::find_if(imports, [&](const ExternalOperand &other) {
        return other.name == name;
      });
  if (import == imports.end() || !import->type || import->resultNumber != 0)
    return std::nullopt;
  std::optional<std::string> attribute =
      getConstantAttribute(name, import->type);
  const syntax::Op *insertionPoint =
      attribute ? findInsertionPoint(chunk, user, name) : nullptr;
  if (!insertionPoint)
    return std::nullopt;
  std::string definition = std::string(name) + " = " +
                           printConstantOp(user, *attribute, import->type);
  return Fix{"Create " + definition,
             {createInsertion(chunk.getDocument().getText(), *insertionPoint,
                              definition)}};
}

} // namespace mlird::incremental
