// LiftCFToSCF.cpp - Lifts `cf` to `scf` with upstream's `transformCFGToSCF`.

#include "compiler/lowering/LowerToLoops.h"
#include "compiler/lowering/ValueNameUtils.h"

#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/RegionUtils.h"

#include <cstdint>

using namespace mlir;

namespace mlird {
namespace {

/// Replaces the flag of `op` with the index of the matching case if it is wider
/// than 64 bits, since lifting casts the flag to `index`.
void narrowSwitchFlag(cf::SwitchOp op) {
  Type type = op.getFlag().getType();
  if (type.getIntOrFloatBitWidth() <= 64 || !op.getCaseValues())
    return;
  ImplicitLocOpBuilder builder(stripValueName(op.getLoc()), op);
  Value caseIndex = arith::ConstantIntOp::create(builder, 0, 32);
  SmallVector<int32_t> caseIndices;
  for (const APInt &label : *op.getCaseValues()) {
    caseIndices.push_back(caseIndices.size() + 1);
    Value caseValue = arith::ConstantIntOp::create(builder, type, label);
    Value matches = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq,
                                          op.getFlag(), caseValue);
    caseIndex = arith::SelectOp::create(
        builder, matches,
        arith::ConstantIntOp::create(builder, caseIndices.back(), 32),
        caseIndex);
  }
  op.getFlagMutable().assign(caseIndex);
  op.setCaseValuesAttr(builder.getI32VectorAttr(caseIndices));
}

/// Clones the view `op` at each use in another block, or moves a static alloca
/// that is only loaded and stored to `entry`. Otherwise the buffer would become
/// a result of a lifted loop.
void removeCrossBlockBufferUses(Operation *op, Block &entry) {
  if (!op->isUsedOutsideOfBlock(op->getBlock()))
    return;
  if (isa<memref::AllocaOp>(op)) {
    if (op->getNumOperands() == 0 &&
        llvm::all_of(op->getUsers(),
                     llvm::IsaPred<memref::LoadOp, memref::StoreOp>))
      op->moveBefore(&entry.front());
  } else if (isa<memref::SubViewOp, memref::CastOp>(op)) {
    for (OpOperand &use : llvm::make_early_inc_range(op->getUses()))
      if (use.getOwner()->getBlock() != op->getBlock())
        use.set(OpBuilder(use.getOwner()).clone(*op)->getResult(0));
  }
}

} // namespace

LogicalResult liftCFToSCF(Region &region) {
  if (region.empty() || region.hasOneBlock())
    return success();
  IRRewriter rewriter(region.getContext());
  (void)eraseUnreachableBlocks(rewriter, region);
  for (Block &block : llvm::reverse(llvm::drop_begin(region)))
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
      removeCrossBlockBufferUses(&op, region.front());
  for (Block &block : region)
    if (Operation *branch = &block.back(); !getLoopAnnotations(branch).empty())
      emitWarning(branch->getLoc())
          << "the loop annotation of '" << branch->getName()
          << "' is ignored; attach it to an 'scf' or 'affine' loop";
  llvm::for_each(region.getOps<cf::SwitchOp>(), narrowSwitchFlag);
  ControlFlowToSCFTransformation lifter;
  DominanceInfo dominance;
  if (failed(transformCFGToSCF(region, lifter, dominance)))
    return failure();
  simplifyLiftedLoops(region);
  return success();
}

} // namespace mlird
