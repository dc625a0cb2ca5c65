// HoistIf.cpp - Hoists everything out of a pure scf.if or affine.if.
//
// Before:  ¦%r = scf.if %c -> i32 { %x = arith.addi %a, %b : i32
//                                   scf.yield %x : i32 } else {...}
// After:   %x = arith.addi %a, %b : i32
//          %r = scf.if %c -> i32 { scf.yield %x : i32 } else {...}

#include "compiler/support/Registry.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/IfSpeculation.h"

namespace mlird {
namespace {

struct HoistIf final : Action {
  llvm::StringRef getId() const override { return "hoist-if"; }

  ActionPlan createPlan(const Selection &selection) const override {
    if (!isIf(selection.op) || !hasOpsInBranches(selection.op))
      return {};
    return {checkSpeculation(selection.op, selection.name),
            "Hoist out of the branches",
            [op = selection.op](mlir::RewriterBase &rewriter) {
              hoistBranches(op, rewriter);
            }};
  }
};
MLIRD_REGISTER(Action, HoistIf);

} // namespace
} // namespace mlird
