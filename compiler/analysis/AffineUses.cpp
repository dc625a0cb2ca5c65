#include "compiler/analysis/AffineUses.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/IR/IntegerSet.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <algorithm>

using namespace mlir;
using namespace mlir::affine;

namespace mlird {
namespace {

AffineRole getRoleInOperands(OpOperand &use, OperandRange inputs,
                             unsigned dimensions) {
  if (inputs.empty())
    return AffineRole::None;
  unsigned position = use.getOperandNumber() - inputs.getBeginOperandIndex();
  if (position >= inputs.size())
    return AffineRole::None;
  return position < dimensions ? AffineRole::Dimension : AffineRole::Symbol;
}

} // namespace

AffineRole getAffineRole(OpOperand &use) {
  Operation *user = use.getOwner();
  if (!use.get().getType().isIndex() ||
      !isa_and_present<AffineDialect>(user->getDialect()))
    return AffineRole::None;
  return TypeSwitch<Operation *, AffineRole>(user)
      .Case<AffineReadOpInterface, AffineWriteOpInterface>([&](auto op) {
        return getRoleInOperands(use, op.getMapOperands(),
                                 op.getAffineMap().getNumDims());
      })
      .Case([&](AffineApplyOp op) {
        return getRoleInOperands(use, op->getOperands(),
                                 op.getMap().getNumDims());
      })
      .Case([&](AffineIfOp op) {
        return getRoleInOperands(use, op->getOperands(),
                                 op.getIntegerSet().getNumDims());
      })
      .Case([&](AffineForOp op) {
        return std::max(getRoleInOperands(use, op.getLowerBoundOperands(),
                                          op.getLowerBoundMap().getNumDims()),
                        getRoleInOperands(use, op.getUpperBoundOperands(),
                                          op.getUpperBoundMap().getNumDims()));
      })
      .Case<AffineYieldOp, AffineMinOp, AffineMaxOp, AffineLinearizeIndexOp,
            AffineDelinearizeIndexOp>([](auto) { return AffineRole::None; })
      // A symbol is valid wherever a dimension is.
      .Default([](Operation *) { return AffineRole::Symbol; });
}

bool feedsAffineMap(Value value,
                    function_ref<bool(Operation *)> isRelevantUser) {
  SetVector<Value> reached;
  reached.insert(value);
  for (size_t i = 0; i < reached.size(); ++i) {
    if (!reached[i].getType().isIndex())
      continue;
    for (OpOperand &use : reached[i].getUses()) {
      Operation *user = use.getOwner();
      if (i == 0 && isRelevantUser && !isRelevantUser(user))
        continue;
      if (getAffineRole(use) != AffineRole::None)
        return true;
      if (user->getNumRegions() == 0 && isPure(user) &&
          !user->getParentOp()->hasTrait<OpTrait::AffineScope>())
        reached.insert_range(user->getResults());
    }
  }
  return false;
}

} // namespace mlird
