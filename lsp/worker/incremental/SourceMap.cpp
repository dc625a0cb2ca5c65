#include "lsp/worker/incremental/SourceMap.h"

#include "lsp/syntax/NameLookup.h"
#include "lsp/worker/incremental/CrashSafeContext.h"
#include "lsp/worker/incremental/ParseBuffer.h"
#include "lsp/worker/incremental/PlaceholderDialect.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

#include <cstdint>
#include <optional>

using namespace mlir;

namespace mlird::incremental {
namespace {

using syntax::Name;

/// Returns the source value that the placeholder `value` wraps, or `value`
/// itself.
Value stripPlaceholderValue(Value value) {
  Operation *placeholder = value.getDefiningOp();
  return isPlaceholderValueOp(placeholder) && placeholder->getNumOperands() != 0
             ? placeholder->getOperand(0)
             : value;
}

struct NameSpan {
  Span span;
  /// The value's index in a group of several results.
  std::optional<uint32_t> number;
};

NameSpan findValueNameSpan(const IncrementalChunk &chunk, Value value) {
  value = stripPlaceholderValue(value);
  auto result = dyn_cast<OpResult>(value);
  if (!result) {
    std::optional<Offset> offset = chunk.findDocumentOffset(value.getLoc());
    std::optional<syntax::Occurrence> occurrence =
        offset ? syntax::findOccurrenceAt(chunk.getDocument(), *offset)
               : std::nullopt;
    bool isNamed = occurrence && occurrence->name.kind == Name::Kind::Value &&
                   occurrence->name.span.begin == *offset;
    return {isNamed ? occurrence->name.span : Span()};
  }
  const syntax::Op *op = findSyntaxOp(chunk, result.getOwner());
  if (!op)
    return {};
  uint32_t number = result.getResultNumber();
  for (const Name &name : op->getHeaderNames()) {
    if (name.role != Name::Role::Result)
      continue;
    uint32_t count = isPlaceholderOp(result.getOwner()) ? 1 : name.number;
    if (number < count)
      return {name.span, count > 1 ? std::optional(number) : std::nullopt};
    number -= count;
  }
  return {};
}

Value findNamedResult(Operation *op, const syntax::Occurrence &occurrence) {
  uint32_t index = 0;
  for (const Name &name : occurrence.op->getHeaderNames()) {
    if (name == occurrence.name)
      break;
    index += name.role == Name::Role::Result ? name.number : 0;
  }
  return index < op->getNumResults() && !isPlaceholderOp(op)
             ? op->getResult(index)
             : Value();
}

Value findArgumentAt(IncrementalChunk &chunk, Operation *op, Span name) {
  // Mapping the location of a split unit's argument takes a pass over all its
  // blocks, so compare names first.
  if (ParseUnit *unit = chunk.findUnit(op);
      unit && unit->op == op && unit->splitState) {
    InternedName key = chunk.internName(name);
    for (UnitBlock *body : unit->collectBlocks())
      for (auto [index, argumentName] : llvm::enumerate(body->argumentNames))
        if (Value argument = body->block->getArgument(index);
            argumentName == key &&
            (body->syntax->getLabelSpan().containsInclusive(name.begin) ||
             chunk.findDocumentOffset(argument.getLoc()) == name.begin))
          return argument;
    return {};
  }
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (Value argument : block.getArguments())
        if (chunk.findDocumentOffset(argument.getLoc()) == name.begin)
          return argument;
  return {};
}

Value findNamedOperand(IncrementalChunk &chunk, Operation *op,
                       const syntax::Occurrence &occurrence) {
  for (Value operand : op->getOperands()) {
    NameSpan nameSpan = findValueNameSpan(chunk, operand);
    if (chunk.getText(nameSpan.span) != occurrence.getIdentifier() ||
        nameSpan.number.value_or(occurrence.name.number) !=
            occurrence.name.number)
      continue;
    Value named = stripPlaceholderValue(operand);
    return named.getType() == chunk.getContext().unknownValueType ? operand
                                                                  : named;
  }
  return {};
}

} // namespace

ParseUnit &findContainingUnit(IncrementalChunk &chunk, const syntax::Op &op) {
  SmallVector<const syntax::Op *> path;
  for (const syntax::Op *outer = &op; outer; outer = outer->getParentOp())
    path.push_back(outer);
  ParseUnit *unit = &chunk.getRoot();
  while (!path.empty() && unit->splitState) {
    const syntax::Op &next = *path.pop_back_val();
    for (UnitBlock *body : unit->collectBlocks())
      if (body->syntax == &next.getParent()) {
        unit = body->units[next.getIndex()].get();
        break;
      }
  }
  return *unit;
}

Operation *findOperation(IncrementalChunk &chunk, const syntax::Op &op) {
  ParseUnit &unit = findContainingUnit(chunk, op);
  if (unit.syntax == &op)
    return unit.op;
  if (!unit.buffer)
    return nullptr;
  Location location = unit.buffer->getLocation(
      {&unit, op.getNameSpan().begin - unit.syntax->getSpan().begin});
  Operation *found = nullptr;
  unit.op->walk<WalkOrder::PreOrder>([&](Operation *inner) {
    if (inner->getLoc() != location || isPlaceholderValueOp(inner))
      return WalkResult::advance();
    found = inner;
    return WalkResult::interrupt();
  });
  return found;
}

const syntax::Op *findSyntaxOp(const IncrementalChunk &chunk, Operation *op) {
  std::optional<UnitLocation> unitLocation = chunk.findUnitOffset(op->getLoc());
  if (!unitLocation || isPlaceholderValueOp(op))
    return nullptr;
  if (unitLocation->unit->op == op)
    return unitLocation->unit->syntax;
  Offset offset =
      mapToDocumentOffset(*unitLocation->unit, unitLocation->offset);
  const syntax::Op *syntaxOp =
      syntax::findInnermostOp(chunk.getSyntax().getBody(), offset);
  bool isInSource = syntaxOp && syntaxOp->getNameSpan().begin == offset &&
                    op->getParentOp()->getLoc() != op->getLoc();
  return isInSource ? syntaxOp : nullptr;
}

Operation *findEnclosingFunction(Operation *op) {
  while (!isa<FunctionOpInterface>(op) && op->getParentOp() &&
         !op->getParentOp()->hasTrait<OpTrait::SymbolTable>())
    op = op->getParentOp();
  return op;
}

Value findValueAt(IncrementalChunk &chunk, Offset offset) {
  std::optional<syntax::Occurrence> occurrence =
      syntax::findOccurrenceAt(chunk.getDocument(), offset);
  if (!occurrence || occurrence->name.kind != Name::Kind::Value)
    return {};
  Operation *op = findOperation(chunk, *occurrence->op);
  if (!op)
    return {};
  Value value;
  if (occurrence->name.role == Name::Role::Result)
    value = findNamedResult(op, *occurrence);
  else if (!(value = findArgumentAt(chunk, op, occurrence->name.span)))
    value = findNamedOperand(chunk, op, *occurrence);
  return value && value.getType() != chunk.getContext().unknownValueType
             ? value
             : Value();
}

Span findDefinitionSpan(const IncrementalChunk &chunk, Value value) {
  return findValueNameSpan(chunk, value).span;
}

std::string getValueName(const IncrementalChunk &chunk, Value value) {
  NameSpan nameSpan = findValueNameSpan(chunk, value);
  if (nameSpan.span.size() == 0)
    return "an unnamed value";
  std::string name = chunk.getText(nameSpan.span).str();
  return nameSpan.number ? name + "#" + std::to_string(*nameSpan.number) : name;
}

} // namespace mlird::incremental
