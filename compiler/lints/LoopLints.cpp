// LoopLints.cpp - Defines the `loop-invariant`, `trivial-loop` and
// `collapsible-nest` lints.

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/Lint.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"

#include "mlir/IR/Matchers.h"

#include <cstdint>
#include <optional>
#include <vector>

using namespace mlir;

namespace mlird {
namespace {

bool isActionLegal(StringRef id, Operation *op, const ValueNamer &name) {
  const Action *action = findAction(id);
  Selection selection{.op = op, .name = name};
  return action && planAction(*action, selection);
}

bool runsAtMostOnce(Operation *loop) {
  return getTripCountBounds(loop).max.value_or(2) <= 1;
}

struct LoopInvariantLint final : Lint {
  StringRef getCode() const override { return "loop-invariant"; }

  void check(Operation *op, const ValueNamer &name,
             std::vector<LintDiagnostic> &diagnostics) const override {
    // Skip constants, which are free and more readable next to their use.
    if (op->use_empty() || op->getNumOperands() == 0 || op->getNumRegions() > 0)
      return;
    Operation *loop = op->getParentOp();
    if (!loop || !isLoop(loop))
      return;
    for (Value operand : op->getOperands())
      if (isDefinedInside(operand, loop) &&
          !matchPattern(operand, m_Constant()))
        return;
    if (isSafeToSpeculate(op) && !runsAtMostOnce(loop))
      diagnostics.push_back(
          {op, LintDiagnostic::Level::Hint,
           name(op->getResult(0)) + " is the same in every iteration",
           "hoist-invariants"});
  }
};
MLIRD_REGISTER(Lint, LoopInvariantLint);

struct TrivialLoopLint final : Lint {
  StringRef getCode() const override { return "trivial-loop"; }

  void check(Operation *op, const ValueNamer &name,
             std::vector<LintDiagnostic> &diagnostics) const override {
    if (op->getNumRegions() == 0 || !isLoop(op))
      return;
    std::optional<uint64_t> tripCount = getTripCountBounds(op).getExact();
    if (tripCount.value_or(2) <= 1 && isActionLegal("inline-loop", op, name))
      diagnostics.push_back({op, LintDiagnostic::Level::Hint,
                             tripCount == 0 ? "this loop never runs"
                                            : "this loop runs exactly once",
                             "inline-loop"});
  }
};
MLIRD_REGISTER(Lint, TrivialLoopLint);

struct CollapsibleNestLint final : Lint {
  StringRef getCode() const override { return "collapsible-nest"; }

  /// Reports only nests with unused induction variables, because collapsing
  /// otherwise adds divisions.
  void check(Operation *op, const ValueNamer &name,
             std::vector<LintDiagnostic> &diagnostics) const override {
    if (op->getNumRegions() != 1)
      return;
    std::optional<CountedLoop> outer = CountedLoop::get(op);
    if (!outer || !outer->getInductionVar().use_empty() ||
        !llvm::hasSingleElement(outer->getBodyOps()))
      return;
    std::optional<CountedLoop> inner =
        CountedLoop::get(&*outer->getBodyOps().begin());
    if (inner && inner->getInductionVar().use_empty() && !runsAtMostOnce(op) &&
        !runsAtMostOnce(inner->getOp()) &&
        isActionLegal("collapse-loops", op, name))
      diagnostics.push_back({op, LintDiagnostic::Level::Hint,
                             "these two loops can be one, since neither " +
                                 name(outer->getInductionVar()) + " nor " +
                                 name(inner->getInductionVar()) + " is used",
                             "collapse-loops"});
  }
};
MLIRD_REGISTER(Lint, CollapsibleNestLint);

} // namespace
} // namespace mlird
