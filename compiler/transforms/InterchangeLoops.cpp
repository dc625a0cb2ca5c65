// InterchangeLoops.cpp - Interchanges a loop with its nested loop.
//
//   Before:  ¦affine.for %i = 0 to 4 { affine.for %j = 0 to 8 { ... } }
//   After:   affine.for %j = 0 to 8 { affine.for %i = 0 to 4 { ... } }
//
// A triangular nest gets bounds that cover the same iteration space.

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/CountedLoopUtils.h"
#include "compiler/transforms/LoopBoundBuilder.h"
#include "compiler/transforms/LoopCloning.h"
#include "compiler/transforms/LoopDistribution.h"
#include "compiler/transforms/LoopGuard.h"
#include "compiler/transforms/LoopNest.h"
#include "compiler/transforms/LoopPragmaUtils.h"
#include "compiler/transforms/NestBounds.h"
#include "compiler/transforms/OpRangeUtils.h"
#include "compiler/transforms/OverflowProtection.h"
#include "compiler/transforms/OverflowProver.h"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

using namespace mlir;

namespace mlird {
namespace {

/// The ranges of a triangular nest after the interchange.
struct SwappedRanges {
  /// If `isRelaxed`, the new outer range is derived from the old upper bound
  /// instead of the last index. That avoids a subtraction, and adds only
  /// iterations whose inner loop is empty.
  explicit SwappedRanges(const NestBounds &bounds, bool isRelaxed = false)
      : oldOuter(bounds.getRange(0)) {
    NestBounds::Range outer = bounds.getRange(0), inner = bounds.getRange(1);
    MLIRContext *context = outer.lowers.front().getContext();
    AffineExpr i = getAffineDimExpr(0, context),
               j = getAffineDimExpr(1, context);
    for (bool isLower : {true, false})
      for (AffineExpr bound : isLower ? inner.lowers : inner.uppers) {
        NestBounds::Exprs &projected =
            isLower ? oldInner.lowers : oldInner.uppers;
        int64_t slope = *NestBounds::getCoefficient(bound, 0);
        AffineExpr rest = bound.replace(i, getAffineConstantExpr(0, context));
        if (slope == 0) {
          projected.push_back(rest);
          continue;
        }
        // Solve the bound on j for i: slope * i <= limit, or slope * i > limit.
        AffineExpr limit = j - rest;
        bool limitsAbove = isLower == (slope > 0);
        AffineExpr solvedBound =
            slope > 0 ? limit.floorDiv(slope) + 1 : (-limit).ceilDiv(-slope);
        (limitsAbove ? oldOuter.uppers : oldOuter.lowers)
            .push_back(solvedBound);
        for (AffineExpr end : limitsAbove ? outer.lowers : outer.uppers)
          projected.push_back(
              rest + (limitsAbove || isRelaxed ? end : end - 1) * slope);
      }
  }

  NestBounds::Range oldOuter, oldInner;
};

LegalityResult checkTriangularNest(const LoopNest &nest,
                                   const ValueNamer &name) {
  NestBounds bounds(nest, name);
  if (!bounds.getLegality())
    return bounds.getLegality();
  // Changing the lower bound of a loop with a non-unit step would change its
  // index values.
  SwappedRanges swapped(bounds);
  for (unsigned level : {0, 1}) {
    const CountedLoop &loop = nest.getLoops()[level];
    if (getConstantStep(loop) != 1 &&
        (level ? swapped.oldInner : swapped.oldOuter).lowers !=
            bounds.getRange(level).lowers)
      return LegalityResult::illegal("the lower bound of " +
                                     name(loop.getInductionVar()) +
                                     " would change, and its step is not 1");
  }
  return LegalityResult::legal();
}

/// The new ranges of a triangular nest, and their protection from overflow.
struct TriangularPlan {
  TriangularPlan(const LoopNest &nest, const ValueNamer &name) {
    NestBounds bounds(nest, name);
    protection = planProtection(bounds, nest, false);
    isRelaxed = !protection.isUnnecessary() &&
                planProtection(bounds, nest, true).isUnnecessary();
    if (isRelaxed)
      protection = {};
  }
  TriangularPlan() = default;

  OverflowProtection protection;
  bool isRelaxed = false;

private:
  static OverflowProtection planProtection(const NestBounds &bounds,
                                           const LoopNest &nest,
                                           bool relaxesRange) {
    using enum OverflowProver::Iteration;
    SwappedRanges swapped(bounds, relaxesRange);
    AffineRange oldOuter = bounds.getAffineRange(0, bounds.getRange(0)),
                oldInner = bounds.getAffineRange(1, bounds.getRange(1)),
                newOuter = bounds.getAffineRange(1, swapped.oldInner),
                newInner = bounds.getAffineRange(0, swapped.oldOuter);
    return bounds.planProtection(
        [&](OverflowProver &prover, ArrayRef<bool> isNonEmpty) {
          auto proveRange = [&](const AffineRange &range) {
            return prover.isRepresentable(range.lowers, range.inputs) &&
                   prover.isRepresentable(range.uppers, range.inputs);
          };
          prover.assumeReached(oldOuter);
          if (isNonEmpty.front())
            for (OverflowProver::Iteration iteration : {First, Last}) {
              prover.bindIndex(oldOuter, iteration);
              prover.assumeExecuted(oldOuter, nest.getLoops()[0].getBody());
              prover.assumeReached(oldInner);
            }
          if (!proveRange(newOuter))
            return false;
          prover.bindIndex(newOuter);
          return prover.isRepresentable(newOuter.index + newOuter.step,
                                        newOuter.inputs) &&
                 proveRange(newInner);
        });
  }
};

/// Swaps the loop ops `outer` and `inner`. Names, terminators and comments stay
/// at their depth, so that only the ranges appear to move.
void swapLoops(RewriterBase &rewriter, const CountedLoop &outer,
               const CountedLoop &inner) {
  auto moveOp = [&](Operation *op, OpPosition to) {
    moveOpRange(rewriter, OpRange::get(op, op), to);
  };
  Values inits = outer.getInits();
  // An unroll pragma stays with its loop; all other ops belong to the body of
  // the nest.
  Operation *unroll = findUnrollPragma(inner.getOp());
  Operation *outerYield = inner.getOp()->getNextNode();
  moveOp(inner.getOp(), OpPosition::getBefore(outer.getOp()));
  for (Operation &op : llvm::make_early_inc_range(*inner.getBody()))
    if (&op != unroll)
      moveOp(&op, {outer.getBody(), outer.getBody()->end()});
  moveOp(outer.getOp(), {inner.getBody(), inner.getBody()->end()});
  if (outerYield && outerYield->hasTrait<OpTrait::IsTerminator>())
    moveOp(outerYield, {inner.getBody(), inner.getBody()->end()});
  if (inits.empty())
    return;

  rewriter.replaceAllUsesWith(outer.getOp()->getResults(),
                              inner.getOp()->getResults());
  rewriter.modifyOpInPlace(outerYield, [&] {
    outerYield->setOperands(outer.getOp()->getResults());
  });
  setInits(rewriter, inner, inits);
  rewriter.replaceAllUsesWith(inner.getIterArgs(), outer.getIterArgs());
  setInits(rewriter, outer, inner.getIterArgs());
  for (auto [a, b] : llvm::zip(outer.getIterArgs(), inner.getIterArgs())) {
    Location location = a.getLoc();
    a.setLoc(b.getLoc());
    b.setLoc(location);
  }
  std::string outerNames = joinResultNames(outer.getOp());
  outer.getOp()->setLoc(
      withValueName(outer.getOp()->getLoc(), joinResultNames(inner.getOp())));
  inner.getOp()->setLoc(withValueName(inner.getOp()->getLoc(), outerNames));
}

void swapDimensions(RewriterBase &rewriter, Operation *parallel) {
  size_t count = CountedLoop::getDimensions(parallel).size();
  Block &body = parallel->getRegion(0).front();
  rewriter.modifyOpInPlace(parallel, [&] {
    for (size_t part = 0; part < 3 * count; part += count)
      parallel->setOperands(
          part, 2,
          {parallel->getOperand(part + 1), parallel->getOperand(part)});
    BlockArgument first = body.getArgument(0);
    rewriter.replaceAllUsesWith(
        first, body.insertArgument(2, first.getType(), first.getLoc()));
    body.eraseArgument(0);
  });
}

struct InterchangeLoops final : Action {
  StringRef getId() const override { return "interchange-loops"; }
  TraversalOrder getTraversalOrder() const override {
    return TraversalOrder::OuterFirst;
  }

  ActionPlan createPlan(const Selection &selection) const override {
    StringRef title = "Interchange the loops";
    Operation *loop = selection.op;
    SmallVector<CountedLoop, 2> dimensions = CountedLoop::getDimensions(loop);
    if (dimensions.empty())
      return {};
    if (dimensions.size() > 1)
      return {checkRestructuringLegality(loop), title,
              [loop, dimensions](RewriterBase &rewriter) {
                guardInnerHeaders(rewriter, ArrayRef(dimensions).take_front(2),
                                  HeaderHazard::MayNotTerminate);
                swapDimensions(rewriter, loop);
              }};
    LoopNest outer(selection);
    if (LegalityResult legality = outer.checkExtension(); !legality) {
      if (legality.isIllegal() &&
          LoopDistribution(selection).createsPerfectNest())
        legality = LegalityResult::illegal(legality.getReason() +
                                           "; apply distribute-loop first");
      return {std::move(legality), title};
    }
    LoopNest nest = outer.getExtendedNest();
    if (!nest.isRectangular())
      if (LegalityResult legality = checkTriangularNest(nest, selection.name);
          !legality)
        return {std::move(legality), title};
    LegalityResult legality = nest.checkReordering();
    TriangularPlan plan;
    if (legality && !nest.isRectangular()) {
      plan = TriangularPlan(nest, selection.name);
      legality = plan.protection.getLegality();
    }
    return {std::move(legality), title,
            [&selection, nest = std::move(nest), plan](RewriterBase &rewriter) {
              apply(selection, nest, plan, rewriter);
            }};
  }

  static void apply(const Selection &selection, const LoopNest &nest,
                    const TriangularPlan &plan, RewriterBase &rewriter) {
    CountedLoop outer = nest.getLoops().front(), inner = nest.getLoops().back();
    std::optional<NestBounds> bounds;
    if (!nest.isRectangular())
      bounds.emplace(nest, selection.name);
    nest.dropReductionFlags(rewriter);
    nest.hoistOps(rewriter);
    guardInnerHeaders(rewriter, nest.getLoops(), HeaderHazard::MayNotTerminate);
    plan.protection.apply(rewriter);
    nest.sinkOps(rewriter);
    rewriter.modifyOpInPlace(inner.getOp(),
                             [&] { swapLoops(rewriter, outer, inner); });
    if (!bounds)
      return;
    SwappedRanges swapped(*bounds, plan.isRelaxed);
    auto setRange = [&](const CountedLoop &loop, const NestBounds::Range &range,
                        const NestBounds::Range &old) {
      LoopBoundBuilder boundBuilder(rewriter, loop);
      if (range.lowers != old.lowers || !nest.isInvariant(loop.getLowerBound()))
        boundBuilder.setLowerBound(
            bounds->createBound(range.lowers, true, loop.getOp()));
      if (range.uppers != old.uppers || !nest.isInvariant(loop.getUpperBound()))
        boundBuilder.setUpperBound(
            bounds->createBound(range.uppers, false, loop.getOp()));
    };
    setRange(inner, swapped.oldInner, bounds->getRange(1));
    setRange(outer, swapped.oldOuter, bounds->getRange(0));
    nest.eraseUnusedBounds(rewriter);
  }
};
MLIRD_REGISTER(Action, InterchangeLoops);

} // namespace
} // namespace mlird
