#include "compiler/emithls/Effects.h"

#include "compiler/emithls/EmitHLS.h"

using namespace mlir;

namespace mlird::emithls {
namespace {

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

/// Returns `op`, followed by the ops of every `expr` that executing it
/// evaluates.
SmallVector<Operation *, 4> collectEvaluatedOps(Operation *op) {
  SmallVector<Operation *, 4> ops{op};
  SmallPtrSet<Operation *, 4> seen;
  for (size_t next = 0; next < ops.size(); ++next)
    for (Value operand : ops[next]->getOperands()) {
      auto expr = operand.getDefiningOp<ExprOp>();
      if (expr && seen.insert(expr).second)
        for (Operation &inner : expr.getBodyRegion().getOps())
          ops.push_back(&inner);
    }
  return ops;
}

void addEffectsOfAnyOp(Operation *op, Effects &effects) {
  if (auto known = getEffectsRecursively(op)) {
    effects.append(*known);
    return;
  }
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

bool isEmitHLSOp(Operation *op) {
  return isa_and_present<EmitHLSDialect>(op->getDialect());
}

bool mayTrap(Operation *op) {
  if (isa<DivOp, RemOp>(op)) {
    if (isa<FloatType>(op->getResult(0).getType()))
      return false;
    auto divisor =
        dyn_cast_if_present<IntegerAttr>(getConstantAttr(op->getOperand(1)));
    return !divisor || divisor.getValue().isZero() ||
           divisor.getValue().isAllOnes();
  }
  if (isa<DataRangeOp>(op))
    return !getConstantAttr(op->getOperand(1)) ||
           !getConstantAttr(op->getOperand(2));
  if (!isEmitHLSOp(op))
    return !isSpeculatable(op);
  return op->getNumResults() != 1
             ? !isa<YieldOp>(op)
             : isa<ArrayReadOp, PointerReadOp, StreamReadOp, CallOp>(op);
}

} // namespace

void addDirectEffects(Operation *op, Effects &effects) {
  auto addRead = [&](OpOperand &storage) {
    effects.emplace_back(MemoryEffects::Read::get(), &storage);
  };
  auto addWrite = [&](OpOperand &storage) {
    effects.emplace_back(MemoryEffects::Write::get(), &storage);
  };
  for (OpOperand &operand : op->getOpOperands()) {
    bool isStorage =
        isa<ShapedType, PointerType, StreamType>(operand.get().getType());
    bool isOnlyWritten = isa<ArrayWriteOp, PointerWriteOp>(op) && isStorage;
    if (isOnlyWritten || (isStorage && isa<StreamReadOp, StreamWriteOp>(op)))
      addWrite(operand);
    if (!isOnlyWritten && (isStorage || isMutableScalar(operand.get())))
      addRead(operand);
  }
  if (isa<UpdateOp, FusedOp>(op))
    addWrite(getAssignedStorage(op->getOpOperand(0)));
  // A const array is still an allocation, because pragmas refer to its
  // identity.
  if (auto variable = dyn_cast<VariableOp>(op))
    if (!variable.getIsConst() || isa<ArrayType>(variable.getType()))
      effects.emplace_back(
          MemoryEffects::Allocate::get(), op->getOpResult(0),
          SideEffects::AutomaticAllocationScopeResource::get());
}

void collectEffects(Operation *op, Effects &effects) {
  size_t before = effects.size();
  for (Operation *evaluated : collectEvaluatedOps(op)) {
    if (evaluated == op ||
        (isEmitHLSOp(evaluated) && evaluated->getNumRegions() == 0 &&
         isa<MemoryEffectOpInterface>(evaluated)))
      addDirectEffects(evaluated, effects);
    else
      addEffectsOfAnyOp(evaluated, effects);
  }
  // CSE assumes that an op that lists only reads has no other effect, even in
  // its regions.
  if (effects.size() != before)
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        addEffectsOfAnyOp(&inner, effects);
}

Speculation::Speculatability computeSpeculatability(Operation *op) {
  return llvm::any_of(collectEvaluatedOps(op), mayTrap)
             ? Speculation::NotSpeculatable
             : Speculation::Speculatable;
}

} // namespace mlird::emithls
