// HoistInvariants.cpp - Hoists loop-invariant ops out of a loop.
//
//   Before:  ¦scf.for %i = %c0 to %n step %c1 { %k = arith.muli %a, %b ... }
//   After:   %k = arith.muli %a, %b
//            scf.for %i = %c0 to %n step %c1 { ... }

#include "compiler/analysis/LoopForms.h"
#include "compiler/analysis/LoopInvariantAnalysis.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/support/Registry.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/OpRangeUtils.h"

using namespace mlir;

namespace mlird {
namespace {

struct HoistInvariants final : Action {
  StringRef getId() const override { return "hoist-invariants"; }

  ActionPlan createPlan(const Selection &selection) const override {
    Operation *loop = selection.op;
    if (!isModeledLoop(loop))
      return {};
    LoopInvariantOps invariants =
        findInvariants(loop, *selection.resolver, selection.name);
    return {invariants.legality, "Hoist invariants out of the loop",
            [loop, ops = std::move(invariants.ops)](RewriterBase &rewriter) {
              apply(loop, ops, rewriter);
            }};
  }

  static void apply(Operation *loop, ArrayRef<Operation *> invariantOps,
                    RewriterBase &rewriter) {
    for (Operation *op : invariantOps)
      moveOpRange(rewriter, OpRange::get(op, op), OpPosition::getBefore(loop));
    loop->walk([&](emithls::ForOp hlsLoop) {
      if (hlsLoop.getBody()->empty())
        rewriter.eraseOp(hlsLoop);
    });
  }
};
MLIRD_REGISTER(Action, HoistInvariants);

} // namespace
} // namespace mlird
