#include "lsp/worker/handlers/ImpliedCompletions.h"

#include "lsp/syntax/Lexer.h"
#include "lsp/worker/handlers/AnnotationSearch.h"
#include "lsp/worker/handlers/ImpliedTypes.h"
#include "lsp/worker/handlers/OpHeader.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace mlird::worker {
namespace {

class ImpliedCompleter {
  using Kind = syntax::Token::Kind;

public:
  ImpliedCompleter(const ipc::CompletionQuery &query,
                   incremental::IncrementalDocument &document,
                   const syntax::Op &op)
      : document(document), op(op), header(op),
        printer(document, op.getSpan().begin),
        hole{query.offset, query.tokenEnd},
        preceding(llvm::ArrayRef(header.tokens)
                      .take_while([&](const OpHeader::Token &token) {
                        return token.span.end <= query.offset;
                      })),
        end(hole.end) {
    // The lines after an incomplete op may belong to the next op.
    if (syntax::Lexer(document.getSyntax().getText(), hole.end)
            .lexTokenOnLine())
      end = std::max(end, op.getSpan().end);
  }

  std::string completeType() {
    if (preceding.empty())
      return "";
    if (std::optional<TypeList> types = findArrowTypes())
      return preceding.back().is(Kind::Arrow) &&
                     header.findGroupAfter("iter_args")
                 ? "(" + printer.printList(*types) + ")"
             : preceding.back().is(Kind::Arrow) ? printer.printResults(*types)
                                                : printer.printList(*types);
    // Find the start of the current type list, and the index in it.
    const OpHeader::Token &last = preceding.back();
    unsigned depth = last.depth + (last.isOpening() ? 1 : 0);
    size_t start = preceding.size() - 1, typeIndex = 0;
    for (; start > 0 && preceding[start].depth >= depth; --start) {
      if (preceding[start].depth != depth)
        continue;
      if (preceding[start].is(Kind::Colon))
        break;
      typeIndex += preceding[start].is(Kind::Comma) ? 1 : 0;
    }
    bool isAfterColon = preceding[start].is(Kind::Colon);
    if (isAfterColon && (depth > 0 || isReturnOrYield(op)))
      return printOperandTypes(findOperandListBefore(start), typeIndex);
    if (preceding[start].is(Kind::LeftParen) && start > 0 &&
        preceding[start - 1].is(Kind::Colon))
      return printOperandTypes({0, hole.begin}, typeIndex);
    if (depth > 0 && !preceding[start].is(Kind::LeftParen))
      return "";
    return inferAnnotation(document, op, hole, end);
  }

  /// Returns all operands of a return or yield op that has none, with their
  /// types.
  std::string completeTerminator() {
    std::optional<TypeList> types = findTerminatorTypes();
    std::vector<std::string> names;
    if (!types || !preceding.empty() || end != hole.end ||
        !selectMissingValues(document, op.getSpan().begin, *types, names))
      return "";
    std::string list = printer.printList(*types);
    return list.empty() ? "" : llvm::join(names, ", ") + " : " + list;
  }

  std::vector<unsigned> scoreValues(llvm::ArrayRef<mlir::Type> valueTypes) {
    std::optional<TypeList> expected = findTerminatorTypes();
    if (mlir::FunctionType callee = findCalleeType(document, op);
        callee && op.getName().ends_with("call"))
      expected = TypeList(callee.getInputs());
    if (!expected)
      return scoreOperandTypes(document, op, hole, end, valueTypes);
    size_t index = llvm::count_if(
        preceding, [](const auto &token) { return token.is(Kind::Value); });
    std::vector<unsigned> scores;
    for (mlir::Type type : valueTypes)
      scores.push_back(index < expected->size() && type == (*expected)[index]);
    return scores;
  }

  /// Returns the label of a linalg body, or the type of the argument at the
  /// cursor if `isTypeOnly`.
  std::string completeLinalgLabel(bool isTypeOnly) {
    std::vector<std::string> arguments, types;
    for (const char *keyword : {"ins", "outs"}) {
      std::vector<TypedValue> operands =
          collectOperandsAfter(document, op, keyword);
      for (auto [index, operand] : llvm::enumerate(operands)) {
        types.push_back(printer.printType(getScalarType(operand.type)));
        arguments.push_back(
            createUnusedName(
                "%" + llvm::StringRef(keyword).drop_back().str() +
                (operands.size() > 1 ? std::to_string(index) : "")) +
            ": " + types.back());
      }
    }
    if (types.empty() || llvm::is_contained(types, ""))
      return "";
    if (!isTypeOnly)
      return "^bb0(" + llvm::join(arguments, ", ") + "):";
    size_t count = 0;
    for (syntax::Lexer lexer(
             document.getSyntax().getText(),
             Span{op.getRegions().back()->getSpan().begin, hole.begin});
         syntax::Token token = lexer.lexToken();)
      count += token.is(Kind::Value) ? 1 : 0;
    return count > 0 && count <= types.size() ? types[count - 1] : "";
  }

  /// Returns the attributes of an elementwise `linalg.generic`, if all shaped
  /// operands have the same shape.
  std::string completeLinalgAttributes() {
    TypeList types = getValueTypes(collectOperands(document, op, op.getSpan()));
    auto output = dyn_cast_if_present<mlir::ShapedType>(
        types.empty() ? mlir::Type() : types.back());
    if (!output || !output.hasRank())
      return "";
    std::vector<std::string> dimensions, iterators, maps;
    for (int64_t i = 0; i < output.getRank(); ++i) {
      dimensions.push_back("d" + std::to_string(i));
      iterators.emplace_back("\"parallel\"");
    }
    std::string list = llvm::join(dimensions, ", ");
    for (mlir::Type type : types) {
      auto shaped = dyn_cast_if_present<mlir::ShapedType>(type);
      if (!type || (shaped && (!shaped.hasRank() ||
                               shaped.getShape() != output.getShape())))
        return "";
      maps.push_back("affine_map<(" + list + ") -> (" + (shaped ? list : "") +
                     ")>");
    }
    return "indexing_maps = [" + llvm::join(maps, ", ") +
           "], iterator_types = [" + llvm::join(iterators, ", ") + "]";
  }

private:
  std::string createUnusedName(std::string name) const {
    while (!syntax::collectVisibleDefinitions(
                document.getSyntax(), op.getSpan().begin,
                syntax::Name::Kind::Value, /*limit=*/1, name)
                .empty())
      name += "_0";
    return name;
  }

  std::optional<TypeList> findTerminatorTypes() const {
    const syntax::Region *region = op.getParent().getParent();
    return region && isReturnOrYield(op) ? findYieldedTypes(document, *region)
                                         : std::nullopt;
  }

  /// Returns the result types after `->` or `-> (`, if the op's `iter_args`,
  /// outputs or terminator determine them.
  std::optional<TypeList> findArrowTypes() const {
    llvm::ArrayRef<OpHeader::Token> tokens = preceding;
    if (tokens.size() > 1 && tokens.back().is(Kind::LeftParen))
      tokens = tokens.drop_back();
    if (!tokens.back().is(Kind::Arrow) || tokens.back().depth != 0)
      return std::nullopt;
    std::vector<TypedValue> values;
    for (const char *keyword : {"iter_args", "outs", "shared_outs", "init"})
      llvm::append_range(values, collectOperandsAfter(document, op, keyword));
    if (values.empty() && !op.getRegions().empty() &&
        op.getRegions().back()->getSpan().begin >= hole.end)
      for (const syntax::Block *block : op.getRegions().back()->getBlocks())
        if (!block->getOps().empty() &&
            isReturnOrYield(*block->getOps().back()))
          values =
              collectOperands(document, *block->getOps().back(), op.getSpan());
    TypeList types = getValueTypes(values);
    if (types.empty() || llvm::is_contained(types, mlir::Type()))
      return std::nullopt;
    return types;
  }

  /// Returns the span of the comma-separated values before `preceding[index]`.
  Span findOperandListBefore(size_t index) const {
    Offset listEnd = preceding[index].span.begin;
    while (index > 0 &&
           preceding[index - 1].is(Kind::Value, Kind::Comma, Kind::Attribute))
      --index;
    return {preceding[index].span.begin, listEnd};
  }

  /// Returns the types of the operands in `range`, from `firstIndex`. Returns
  /// only one type if the list continues after the cursor.
  std::string printOperandTypes(Span range, size_t firstIndex) {
    TypeList types = getValueTypes(collectOperands(document, op, range));
    if (firstIndex >= types.size())
      return "";
    bool isContinued = syntax::Lexer(document.getSyntax().getText(), hole.end)
                           .lexTokenOnLine()
                           .is(Kind::Comma);
    return printer.printList(llvm::ArrayRef(types)
                                 .drop_front(firstIndex)
                                 .take_front(isContinued ? 1 : types.size()));
  }

  incremental::IncrementalDocument &document;
  const syntax::Op &op;
  OpHeader header;
  AliasTypePrinter printer;
  /// The token that is being typed.
  Span hole;
  llvm::ArrayRef<OpHeader::Token> preceding;
  /// The end of the text that belongs to `op`.
  Offset end;
};

} // namespace

void addImpliedCompletions(const ipc::CompletionQuery &query,
                           incremental::IncrementalDocument &document,
                           llvm::ArrayRef<mlir::Type> valueTypes,
                           ipc::CompletionQuery::Result &result) {
  using Slot = ipc::CompletionQuery::Slot;
  const syntax::Op *op = query.slot == Slot::None
                             ? nullptr
                             : document.getSyntax().findOpAt(query.opOffset);
  if (!op || op->getKind() != syntax::Op::Kind::Operation ||
      op->getNameSpan().end > query.offset)
    return;
  ImpliedCompleter completer(query, document, *op);
  if (query.slot == Slot::Type) {
    result.impliedText = completer.completeType();
  } else if (query.slot == Slot::Operand) {
    result.impliedText = completer.completeTerminator();
    result.valueScores = completer.scoreValues(valueTypes);
  } else if (query.slot == Slot::LinalgAttributes) {
    result.impliedText = completer.completeLinalgAttributes();
  } else if (!op->getRegions().empty()) {
    result.impliedText =
        completer.completeLinalgLabel(query.slot == Slot::LinalgArgumentType);
  }
}

} // namespace mlird::worker
