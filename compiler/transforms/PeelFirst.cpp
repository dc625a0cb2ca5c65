// PeelFirst.cpp - Peels the first iteration of a loop.
//
//   Before:  ¦affine.for %i = 0 to 8 { func.call @use(%i) ... }
//   After:   func.call @use(%c0) ...
//            affine.for %i = 1 to 8 { func.call @use(%i) ... }

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/CountedLoopUtils.h"
#include "compiler/transforms/LoopCloning.h"
#include "compiler/transforms/OverflowProtection.h"
#include "compiler/transforms/OverflowProver.h"
#include "compiler/transforms/WhileLoopUtils.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <optional>
#include <utility>

using namespace mlir;

namespace mlird {
namespace {

struct PeelFirst final : Action {
  StringRef getId() const override { return "peel-first"; }

  ActionPlan createPlan(const Selection &selection) const override {
    LegalityResult legality = checkLegality(selection);
    OverflowProtection protection;
    std::optional<CountedLoop> loop = CountedLoop::get(selection.op);
    if (legality && loop && getTripCountBounds(*loop).max != 1) {
      protection = OverflowProtection::planForLoop(*loop, proveBounds);
      legality = protection.getLegality();
    }
    return {std::move(legality), "Peel the first iteration",
            [&selection, protection](RewriterBase &rewriter) {
              protection.apply(rewriter);
              apply(selection, rewriter);
            }};
  }

  /// Returns true if `prover` proves the lower bound of the remaining loop.
  static bool proveBounds(OverflowProver &prover, const AffineRange &range) {
    return prover.isRepresentable(shiftExprs(range.lowers, range.step),
                                  range.inputs);
  }

  static LegalityResult checkLegality(const Selection &selection) {
    if (!isLoop(selection.op))
      return LegalityResult::notApplicable();
    if (!isa<scf::WhileOp>(selection.op))
      return checkPeeling(selection.op);
    if (getTripCountBounds(selection.op).max == 0)
      return LegalityResult::illegal("the loop never runs");
    return checkCloningLegality(selection.op, 1);
  }

  static void apply(const Selection &selection, RewriterBase &rewriter) {
    if (isa<scf::WhileOp>(selection.op))
      return peelWhile(rewriter, selection.op);
    if (getTripCountBounds(selection.op).max == 1)
      return unrollFully(rewriter, selection.op);
    CountedLoop loop = CountedLoop::getDimensions(selection.op).front();
    rewriter.setInsertionPoint(selection.op);
    IterationCloner cloner(rewriter, loop, /*replacesLoop=*/false);
    Values iterArgs = cloner.cloneIteration(0, loop.getInits(), "_first");
    cloner.dropFirstIteration();
    setInits(rewriter, loop, iterArgs);
  }
};
MLIRD_REGISTER(Action, PeelFirst);

} // namespace
} // namespace mlird
