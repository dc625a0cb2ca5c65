// SimplifyLiftedLoops.cpp - Simplifies the loops that lifting `cf` to `scf`
// creates.
//
// Lifting produces a do-while loop around an `scf.if` that sets a flag, with an
// iteration argument for every value that might be needed.

#include "compiler/lowering/LowerToLoops.h"
#include "compiler/lowering/ValueNameUtils.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

#include <utility>

using namespace mlir;

namespace mlird {
namespace {

/// Moves the ops of `branchBlock` to the insertion point. Returns
/// `requestedValues` with the results of the parent `scf.if` replaced by the
/// values that `branchBlock` yields.
SmallVector<Value> inlineBranchBlock(RewriterBase &rewriter, Block *branchBlock,
                                     ValueRange requestedValues) {
  Operation *yield = branchBlock->getTerminator();
  auto values = llvm::map_to_vector(requestedValues, [&](Value value) {
    auto result = dyn_cast<OpResult>(value);
    return result && result.getOwner() == branchBlock->getParentOp()
               ? yield->getOperand(result.getResultNumber())
               : value;
  });
  for (Operation &op :
       llvm::make_early_inc_range(branchBlock->without_terminator()))
    op.moveBefore(rewriter.getInsertionBlock(), rewriter.getInsertionPoint());
  return values;
}

/// If one branch of the last `scf.if` in `loop` always continues and the other
/// always exits, makes the former the loop body and moves the latter after the
/// loop.
void moveExitTestToHeader(scf::WhileOp loop) {
  scf::ConditionOp condition = loop.getConditionOp();
  auto flag = condition.getCondition().getDefiningOp<arith::TruncIOp>();
  auto branch = flag ? flag.getIn().getDefiningOp<scf::IfOp>() : nullptr;
  if (!branch || branch->getNextNode() != flag ||
      flag->getNextNode() != condition || !flag->hasOneUse())
    return;
  unsigned position = cast<OpResult>(flag.getIn()).getResultNumber();
  auto yieldsFlag = [&](Block *branchBlock, auto pattern) {
    return matchPattern(branchBlock->getTerminator()->getOperand(position),
                        pattern);
  };
  Block *continueBlock = branch.thenBlock(), *exitBlock = branch.elseBlock();
  bool isInverted = yieldsFlag(exitBlock, m_One());
  if (isInverted)
    std::swap(continueBlock, exitBlock);
  if (!yieldsFlag(continueBlock, m_One()) || !yieldsFlag(exitBlock, m_Zero()))
    return;

  Block *before = loop.getBeforeBody();
  llvm::SetVector<Value> forwardedValues;
  auto collectForwardedValues = [&](Operation *user) {
    for (Value operand : user->getOperands())
      if (operand.getParentBlock() == before &&
          operand.getDefiningOp() != branch && operand != flag)
        forwardedValues.insert(operand);
  };
  continueBlock->walk(collectForwardedValues);
  exitBlock->walk(collectForwardedValues);
  collectForwardedValues(condition);

  IRRewriter rewriter(loop);
  ValueRange conditionArguments = forwardedValues.getArrayRef();
  auto rotated = scf::WhileOp::create(
      rewriter, loop.getLoc(), conditionArguments.getTypes(), loop.getInits());
  rotated.getBefore().takeBody(loop.getBefore());
  Block *body = rewriter.createBlock(
      &rotated.getAfter(), {}, conditionArguments.getTypes(),
      llvm::map_to_vector(conditionArguments, getNamedLocation));
  rewriter.mergeBlocks(
      loop.getAfterBody(), body,
      inlineBranchBlock(rewriter, continueBlock, condition.getArgs()));
  rewriter.setInsertionPoint(loop);
  loop->replaceAllUsesWith(
      inlineBranchBlock(rewriter, exitBlock, condition.getArgs()));
  for (auto [value, argument, result] : llvm::zip(
           conditionArguments, body->getArguments(), rotated.getResults()))
    for (OpOperand &use : llvm::make_early_inc_range(value.getUses())) {
      if (body->findAncestorOpInBlock(*use.getOwner()))
        use.set(argument);
      else if (!rotated->isAncestor(use.getOwner()))
        use.set(result);
    }

  rewriter.setInsertionPoint(condition);
  Location location = branch.getLoc();
  Value continueCondition = branch.getCondition();
  if (isInverted)
    continueCondition = arith::XOrIOp::create(
        rewriter, location, continueCondition,
        arith::ConstantIntOp::create(rewriter, location, 1, 1));
  scf::ConditionOp::create(rewriter, location, continueCondition,
                           conditionArguments);
  for (Operation *oldOp : {condition.getOperation(), flag.getOperation(),
                           branch.getOperation(), loop.getOperation()})
    oldOp->erase();
}

BitVector computeUnusedMask(ValueRange values) {
  BitVector result(values.size());
  for (auto [position, value] : llvm::enumerate(values))
    result[position] = value.use_empty();
  return result;
}

/// Erases the unused results and iteration arguments of `op`. Returns true if
/// `op` changed.
bool dropUnusedValues(Operation *op) {
  BitVector results = computeUnusedMask(op->getResults());
  bool hasChanged = false;
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    BitVector unusedArguments = computeUnusedMask(loop.getBeforeArguments());
    loop.getYieldOp()->eraseOperands(unusedArguments);
    loop->eraseOperands(unusedArguments);
    loop.getBeforeBody()->eraseArguments(unusedArguments);
    hasChanged = unusedArguments.any();
    results &= computeUnusedMask(loop.getAfterArguments());
    loop.getAfterBody()->eraseArguments(results);
    eraseLastOperands(loop.getConditionOp(), results);
  } else if (isa<scf::IfOp, scf::IndexSwitchOp>(op) && results.any()) {
    for (Region &branchRegion : op->getRegions())
      branchRegion.front().getTerminator()->eraseOperands(results);
  } else {
    return false;
  }
  if (results.any())
    IRRewriter(op).eraseOpResults(op, results);
  return hasChanged || results.any();
}

/// Replaces `poison` with zeros if it is a statically shaped tensor, and erases
/// it if it is unused. Lifting passes poison on paths that define no value, and
/// poison is not bufferizable.
void replacePoisonTensor(ub::PoisonOp poison) {
  OpBuilder builder(poison);
  auto tensor = dyn_cast<RankedTensorType>(poison.getType());
  if (TypedAttr zeros = tensor && tensor.hasStaticShape()
                            ? builder.getZeroAttr(tensor)
                            : nullptr;
      zeros && !poison->use_empty())
    poison->replaceAllUsesWith(
        arith::ConstantOp::create(builder, poison.getLoc(), zeros));
  if (poison->use_empty())
    poison.erase();
}

} // namespace

void simplifyLiftedLoops(Region &region) {
  region.walk(moveExitTestToHeader);
  for (bool hasChanged = true; std::exchange(hasChanged, false);)
    region.walk<WalkOrder::PostOrder, ReverseIterator>(
        [&](Operation *op) { hasChanged |= dropUnusedValues(op); });
  region.walk(replacePoisonTensor);
}

} // namespace mlird
