// InlineLoop.cpp - Replaces a loop of at most one iteration with its body.
//
//   Before:  ¦scf.for %i = %c3 to %c4 step %c1 { func.call @use(%i) ... }
//   After:   func.call @use(%c3) ...

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/CountedLoopUtils.h"

using namespace mlir;

namespace mlird {
namespace {

struct InlineLoop final : Action {
  StringRef getId() const override { return "inline-loop"; }

  ActionPlan createPlan(const Selection &selection) const override {
    Operation *loop = selection.op;
    if (!isLoop(loop))
      return {};
    TripCount count = getTripCountBounds(loop);
    StringRef title =
        count.max == 0 ? "Remove the loop that never runs" : "Inline the loop";
    if (count.max && *count.max <= 1)
      return {checkFullUnrolling(loop), title,
              [loop](RewriterBase &rewriter) { unrollFully(rewriter, loop); }};
    if (count.getExact())
      return {LegalityResult::illegal("the loop runs " + Twine(count.min) +
                                      " times"),
              title};
    return {LegalityResult::illegal("the loop may run more than once"), title};
  }
};
MLIRD_REGISTER(Action, InlineLoop);

} // namespace
} // namespace mlird
