#include "compiler/transforms/LoopNest.h"

#include "compiler/analysis/DependenceAnalysis.h"
#include "compiler/analysis/LinearConstraintSystem.h"
#include "compiler/analysis/LoopInvariantAnalysis.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/analysis/Reductions.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/transforms/CountedLoopUtils.h"
#include "compiler/transforms/LoopGuard.h"
#include "compiler/transforms/LoopPragmaUtils.h"
#include "compiler/transforms/OpRangeUtils.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <optional>
#include <vector>

using namespace mlir;

namespace mlird {
namespace {

SmallVector<Operation *, 1> collectChildLoops(const CountedLoop &loop) {
  SmallVector<Operation *, 1> inner;
  for (Operation &op : loop.getBodyOps())
    if (isLoop(&op))
      inner.push_back(&op);
  return inner;
}

} // namespace

LoopNest::LoopNest(const Selection &selection)
    : selection(selection), levels{*CountedLoop::get(selection.op)} {}

bool LoopNest::isInvariant(Value value) const {
  return !isDefinedInside(value, selection.op) ||
         hoisted.contains(value.getDefiningOp());
}

bool LoopNest::isInvariant(const BoundMap &bound) const {
  return llvm::all_of(bound.operands,
                      [&](Value operand) { return isInvariant(operand); });
}

bool LoopNest::isInvariant(const CountedLoop &loop) const {
  return isInvariant(loop.getLowerBound()) && isInvariant(loop.getUpperBound());
}

bool LoopNest::isRectangular() const {
  return llvm::all_of(
      levels, [&](const CountedLoop &loop) { return isInvariant(loop); });
}

LoopNest LoopNest::getExtendedNest() const {
  LoopNest nest = *this;
  Operation *inner = collectChildLoops(levels.back()).front();
  nest.levels.push_back(*CountedLoop::get(inner));
  for (Operation &op : levels.back().getBodyOps()) {
    if (&op == inner || isLoopPragma(&op))
      continue;
    bool isHoistable =
        op.getNumRegions() == 0 && isSafeToSpeculate(&op) &&
        nest.isInvariant(BoundMap{AffineMap(), op.getOperands()});
    (isHoistable ? nest.hoisted : nest.sunk).insert(&op);
    if (!isHoistable && !op.use_empty())
      nest.sunkAndUsed.push_back(&op);
  }
  return nest;
}

LegalityResult LoopNest::checkExtension() const {
  const CountedLoop &outer = levels.back();
  SmallVector<Operation *, 1> inside = collectChildLoops(outer);
  if (inside.empty())
    return LegalityResult::notApplicable();
  auto rejectOuterLoop = [&](const Twine &reason) {
    return LegalityResult::illegal(
        "the loop over " + selection.name(outer.getInductionVar()) + reason);
  };
  if (inside.size() > 1)
    return rejectOuterLoop(" contains " + Twine(inside.size()) + " loops");
  std::optional<CountedLoop> inner = CountedLoop::get(inside.front());
  if (inside.front()->getName() != outer.getOp()->getName())
    return rejectOuterLoop(" contains another kind of loop");
  if (!inner)
    return rejectOuterLoop(" contains a loop with several indices");
  for (Operation *loop : {outer.getOp(), inner->getOp()})
    if (LegalityResult legality = checkRestructuringLegality(loop); !legality)
      return legality;
  if (LegalityResult legality = checkLoopNotPinned(inner->getOp()); !legality)
    return legality;
  if (findPipelinePragma(outer.getOp()))
    return rejectOuterLoop(" is pipelined as a whole");

  LoopNest nest = getExtendedNest();
  ArrayRef<Operation *> between =
      nest.sunk.getArrayRef().drop_front(sunk.size());
  for (Operation *op : between)
    if (!op->isBeforeInBlock(inner->getOp()) ||
        !isReadOnly(op, *selection.resolver))
      return LegalityResult::illegal(
          op->getName().getStringRef() + " is between the loops over " +
          selection.name(outer.getInductionVar()) + " and " +
          selection.name(inner->getInductionVar()));
  DependenceAnalysis dependences(selection.op, *selection.resolver);
  std::optional<DependenceAnalysis::AccessGroups> accesses;
  for (Operation *op : between) {
    std::vector<MemoryAccess> reads =
        collectMemoryAccesses(op, *selection.resolver);
    if (reads.empty())
      continue;
    if (!accesses)
      accesses = dependences.groupAccesses(
          collectMemoryAccesses(inner->getOp(), *selection.resolver), 1);
    if (auto write = dependences.findDependence(
            dependences.groupAccesses(reads, 0), *accesses))
      return LegalityResult::illegal(
          selection.name(op->getResult(0)) +
          " is read between the loops, and " +
          write->formatOverwriteReason(selection.name));
  }

  bool forwardsIterArgs =
      llvm::equal(inner->getInits(), outer.getIterArgs()) &&
      llvm::equal(outer.getYieldedValues(), inner->getOp()->getResults()) &&
      llvm::all_of(outer.getIterArgs(),
                   [](Value value) { return value.hasOneUse(); });
  if (!forwardsIterArgs)
    return LegalityResult::illegal(
        "the loops over " + selection.name(outer.getInductionVar()) + " and " +
        selection.name(inner->getInductionVar()) +
        " do not forward their iter_args unchanged");
  if (!nest.isInvariant(inner->getStep()))
    return LegalityResult::illegal("the step of " +
                                   selection.name(inner->getInductionVar()) +
                                   " changes within the nest");
  if (getTripCountBounds(outer).max == 0 &&
      getHeaderHazard(*inner) != HeaderHazard::None)
    return rejectOuterLoop(" never runs");
  return LegalityResult::legal();
}

LegalityResult LoopNest::checkReordering() {
  const CountedLoop &inner = levels.back();
  DependenceAnalysis dependences(selection.op, *selection.resolver);
  dependences.allowReductionReordering();
  auto checkAccesses = [&](ArrayRef<MemoryAccess> accesses) {
    DependenceAnalysis::AccessGroups earlier =
                                         dependences.groupAccesses(accesses, 0),
                                     later =
                                         dependences.groupAccesses(accesses, 1);
    for (const CountedLoop &outer : getLoops().drop_back()) {
      Constraints crossing = {dependences.getInductionVar(outer, 1) -
                                  dependences.getInductionVar(outer, 0) - 1,
                              dependences.getInductionVar(inner, 0) -
                                  dependences.getInductionVar(inner, 1) - 1};
      if (auto found = dependences.findDependence(earlier, later, crossing))
        return LegalityResult::illegal(found->formatReason(
            selection.name, "may be used again at a later " +
                                selection.name(outer.getInductionVar()) +
                                " and an earlier " +
                                selection.name(inner.getInductionVar())));
    }
    return LegalityResult::legal();
  };
  for (auto [iterArgs, init] :
       llvm::zip(inner.getIterArgs(), levels.front().getInits())) {
    if (auto combinerOps = matchReduction(iterArgs)) {
      llvm::append_range(reassociatedOps, *combinerOps);
      continue;
    }
    auto updates = matchTensorUpdates(iterArgs, init);
    if (!updates || !checkAccesses(*updates))
      return LegalityResult::illegal(selection.name(iterArgs) +
                                     " depends on the order of the iterations");
  }
  LegalityResult legality =
      checkAccesses(collectMemoryAccesses(inner.getOp(), *selection.resolver));
  llvm::append_range(reassociatedOps, dependences.getReassociatedOps());
  return legality;
}

void LoopNest::dropReductionFlags(RewriterBase &rewriter) const {
  dropOverflowFlags(rewriter, reassociatedOps);
}

void dropOverflowFlags(RewriterBase &rewriter, ArrayRef<Operation *> ops) {
  for (Operation *op : llvm::make_filter_range(ops, hasOverflowFlags))
    rewriter.modifyOpInPlace(op, [&] {
      op->setAttr(cast<arith::ArithIntegerOverflowFlagsInterface>(op)
                      .getIntegerOverflowAttrName(),
                  arith::IntegerOverflowFlagsAttr::get(
                      op->getContext(), arith::IntegerOverflowFlags::none));
    });
}

void LoopNest::hoistOps(RewriterBase &rewriter) const {
  for (Operation *op : hoisted)
    moveOpRange(rewriter, OpRange::get(op, op),
                OpPosition::getBefore(selection.op));
}

void LoopNest::sinkOps(RewriterBase &rewriter) const {
  OpPosition start = getPositionAfterLoopPragmas(levels.back().getBody());
  for (Operation *op : sunk)
    moveOpRange(rewriter, OpRange::get(op, op), start);
}

void LoopNest::eraseUnusedBounds(RewriterBase &rewriter) const {
  for (Operation *op : llvm::reverse(sunkAndUsed))
    if (isDead(op))
      rewriter.eraseOp(op);
}

} // namespace mlird
