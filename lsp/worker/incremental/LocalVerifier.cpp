#include "lsp/worker/incremental/LocalVerifier.h"

#include "lsp/worker/incremental/PlaceholderDialect.h"

#include "mlir/IR/Dominance.h"

#include <iterator>

using namespace mlir;

namespace mlird::incremental {

static StringRef describeDefinitionPosition(Operation *user, Value value) {
  Block *useBlock = user->getBlock(), *definitionBlock = value.getParentBlock();
  Region *useRegion = useBlock->getParent(),
         *definitionRegion = definitionBlock->getParent();
  if (useBlock == definitionBlock)
    return "in the same block";
  if (useRegion == definitionRegion)
    return "in the same region";
  if (definitionRegion->isProperAncestor(useRegion))
    return "in a parent region";
  return useRegion->isProperAncestor(definitionRegion)
             ? "in a child region"
             : "is neither in a parent nor in a child region";
}

bool isContainerOp(Operation *op) {
  return llvm::is_contained({"builtin.module", "func.func", "llvm.func",
                             "gpu.module", "gpu.func", "emithls.func"},
                            op->getName().getStringRef());
}

LogicalResult verifyOpInvariants(Operation *op) {
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    if (Dialect *dialect = attribute.getNameDialect();
        dialect && failed(dialect->verifyOperationAttribute(op, attribute)))
      return failure();
  if (!op->isRegistered()) {
    Dialect *dialect = op->getDialect();
    if (!dialect || dialect->allowsUnknownOperations())
      return success();
    return op->emitError("unregistered operation '")
           << op->getName() << "' found in dialect ('"
           << dialect->getNamespace()
           << "') that does not allow unknown operations";
  }
  if (failed(op->getName().verifyInvariants(op)))
    return failure();
  auto kinds = dyn_cast<RegionKindInterface>(op);
  for (Region &region : op->getRegions())
    if (kinds && !region.empty() && !region.hasOneBlock() &&
        kinds.getRegionKind(region.getRegionNumber()) == RegionKind::Graph)
      return op->emitOpError("expects graph region #")
             << region.getRegionNumber() << " to have 0 or 1 blocks";
  return success();
}

LogicalResult verifySymbolUses(Operation *op, IncrementalSymbolTable &symbols) {
  if (auto user = dyn_cast<SymbolUserOpInterface>(op);
      user && failed(user.verifySymbolUses(symbols)))
    return failure();
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    if (auto user = dyn_cast<SymbolUserAttrInterface>(attribute.getValue());
        user && failed(user.verifySymbolUses(op, symbols)))
      return failure();
  return success();
}

LogicalResult verifyBlock(Block &block, bool hasAllEdges) {
  Operation *parent = block.getParentOp();
  if (hasAllEdges && block.isEntryBlock() && !block.hasNoPredecessors())
    return emitError(parent->getLoc(),
                     "entry block of region may not have predecessors");
  if (block.getParent()->hasOneBlock() &&
      parent->mightHaveTrait<OpTrait::NoTerminator>())
    return success();
  if (block.empty())
    return emitError(parent->getLoc(),
                     "empty block: expect at least a terminator");
  Operation &last = block.back();
  if (last.mightHaveTrait<OpTrait::IsTerminator>())
    return success();
  // A terminator that is not last has its own error.
  if (last.getPrevNode() &&
      last.getPrevNode()->hasTrait<OpTrait::IsTerminator>())
    return failure();
  // Printing the op, as MLIR does, would number all values of the function.
  return last.emitError("block with no terminator, has '")
         << last.getName() << "'";
}

LogicalResult verifyOpPosition(Operation *op, IncrementalSymbolTable &symbols) {
  if (op->getNumSuccessors() != 0 && op->getNextNode() &&
      !isPlaceholderOp(op->getNextNode()))
    return op->emitError(
        "operation with block successors must terminate its parent block");
  Operation *table = op->getParentOp();
  if (!table->hasTrait<OpTrait::SymbolTable>())
    return success();
  auto name = op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
  Operation *first = name ? symbols.lookupSymbolIn(table, name) : nullptr;
  if (!first || first == op)
    return success();
  InFlightDiagnostic error = op->emitError("redefinition of symbol named '")
                             << name.getValue() << "'";
  error.attachNote(first->getLoc()) << "see existing symbol definition here";
  return error;
}

LogicalResult verifyOperand(OpOperand &operand, DominanceInfo &dominance) {
  Operation *op = operand.getOwner();
  Value value = operand.get();
  Block *definitionBlock = value.getParentBlock();
  if (definitionBlock != op->getBlock()) {
    Operation *isolatedParent =
        op->getParentWithTrait<OpTrait::IsIsolatedFromAbove>();
    if (!isolatedParent->isAncestor(definitionBlock->getParentOp())) {
      InFlightDiagnostic error =
          op->emitOpError("using value defined outside the region");
      error.attachNote(isolatedParent->getLoc())
          << "required by region isolation constraints";
      return error;
    }
  }
  if (isPlaceholderValueOp(value.getDefiningOp()) ||
      dominance.properlyDominates(value, op) ||
      !dominance.isReachableFromEntry(op->getBlock()) ||
      llvm::is_contained(
          op->getOperands().take_front(operand.getOperandNumber()), value))
    return success();
  InFlightDiagnostic error = op->emitError("operand #")
                             << operand.getOperandNumber()
                             << " does not dominate this use";
  if (isa<BlockArgument>(value))
    error.attachNote(definitionBlock->getParentOp()->getLoc())
        << "operand defined as a block argument (block #"
        << std::distance(definitionBlock->getParent()->begin(),
                         definitionBlock->getIterator())
        << " " << describeDefinitionPosition(op, value) << ")";
  else
    error.attachNote(value.getLoc())
        << "operand defined here (op " << describeDefinitionPosition(op, value)
        << ")";
  return error;
}

} // namespace mlird::incremental
