// UnrollFully.cpp - Replaces a loop with copies of its body.
//
// Before:  ¦scf.for %i = %c0 to %c2 step %c1 { func.call @use(%i) ... }
// After:   func.call @use(%c0) ...
//          func.call @use(%c1) ...

#include "compiler/analysis/CountedLoop.h"
#include "compiler/support/Registry.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/CountedLoopUtils.h"

using namespace mlir;

namespace mlird {
namespace {

struct UnrollFully final : Action {
  StringRef getId() const override { return "unroll-fully"; }

  ActionPlan createPlan(const Selection &selection) const override {
    if (!isLoop(selection.op))
      return {};
    return {checkFullUnrolling(selection.op), "Unroll the loop fully",
            [loop = selection.op](RewriterBase &rewriter) {
              unrollFully(rewriter, loop);
            }};
  }
};
MLIRD_REGISTER(Action, UnrollFully);

} // namespace
} // namespace mlird
