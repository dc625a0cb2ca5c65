// PeelLast.cpp - Peels the last iteration of a loop.
//
//   Before:  ¦affine.for %i = 0 to 8 { func.call @use(%i) ... }
//   After:   affine.for %i = 0 to 7 { func.call @use(%i) ... }
//            func.call @use(%c7) ...

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/CountedLoopUtils.h"
#include "compiler/transforms/LoopCloning.h"
#include "compiler/transforms/OverflowProtection.h"
#include "compiler/transforms/OverflowProver.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <optional>
#include <utility>

using namespace mlir;

namespace mlird {
namespace {

struct PeelLast final : Action {
  StringRef getId() const override { return "peel-last"; }

  ActionPlan createPlan(const Selection &selection) const override {
    LegalityResult legality = checkLegality(selection);
    OverflowProtection protection;
    std::optional<CountedLoop> loop = CountedLoop::get(selection.op);
    if (legality && loop && getTripCountBounds(*loop).max != 1) {
      protection = OverflowProtection::planForLoop(
          *loop, [&](OverflowProver &prover, const AffineRange &range) {
            return proveBounds(prover, range, *loop);
          });
      legality = protection.getLegality();
    }
    return {std::move(legality), "Peel the last iteration",
            [&selection, protection](RewriterBase &rewriter) {
              protection.apply(rewriter);
              apply(selection, rewriter);
            }};
  }

  /// Returns true if `prover` proves the upper bound of the remaining loop, and
  /// the last index of `loop` for each pair of bounds that may determine it.
  static bool proveBounds(OverflowProver &prover, const AffineRange &range,
                          const CountedLoop &loop) {
    if (!prover.isRepresentable(shiftExprs(range.uppers, -range.step),
                                range.inputs))
      return false;
    if (range.step == 1)
      return true;
    for (AffineExpr lower : range.lowers)
      for (AffineExpr upper : range.uppers) {
        AffineRange selected = range;
        selected.lowers = {lower};
        selected.uppers = {upper};
        OverflowProver guardProver = prover;
        guardProver.assumeReached(selected);
        guardProver.assumeNonEmpty(selected, loop.getBody());
        if (!guardProver.isRepresentable(
                getLastIndexExpr(lower, upper, range.step), range.inputs))
          return false;
      }
    return true;
  }

  static LegalityResult checkLegality(const Selection &selection) {
    if (isa<scf::WhileOp>(selection.op))
      return LegalityResult::illegal("cannot peel the last iteration of "
                                     "'scf.while': its trip count is unknown");
    return isLoop(selection.op) ? checkPeeling(selection.op)
                                : LegalityResult::notApplicable();
  }

  static void apply(const Selection &selection, RewriterBase &rewriter) {
    if (getTripCountBounds(selection.op).max == 1)
      return unrollFully(rewriter, selection.op);
    CountedLoop loop = CountedLoop::getDimensions(selection.op).front();
    IterationCloner cloner(rewriter, loop, /*replacesLoop=*/false);
    rewriter.setInsertionPointAfter(selection.op);
    redirectResults(rewriter, selection.op, "_main", [&] {
      return cloner.cloneLastIteration(selection.op->getResults());
    });
    cloner.dropLastIteration();
  }
};
MLIRD_REGISTER(Action, PeelLast);

} // namespace
} // namespace mlird
