#include "compiler/transforms/FixAll.h"

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/Lint.h"
#include "compiler/support/Registry.h"
#include "compiler/transforms/ActionDriver.h"

#include <vector>

using namespace mlir;

namespace mlird {
namespace {

/// An action that applies only where a lint suggests it.
class ApplyLintFixes final : public Action {
public:
  explicit ApplyLintFixes(ArrayRef<std::string> disabled) {
    for (const Lint *lint : Registry<Lint>::getAll())
      if (!llvm::is_contained(disabled, lint->getCode()))
        lints.push_back(lint);
  }

  StringRef getId() const override { return "fix-all"; }
  TraversalOrder getTraversalOrder() const override {
    return TraversalOrder::UntilFixedPoint;
  }

private:
  /// Returns the legal action that a hint on the selected loop, or on an op in
  /// its body, suggests, or null.
  ActionPlan createPlan(const Selection &selection) const override {
    if (!isLoop(selection.op))
      return {};
    std::vector<LintDiagnostic> diagnostics;
    for (const Lint *lint : lints)
      lint->check(selection.op, selection.name, diagnostics);
    for (Region &region : selection.op->getRegions())
      for (Operation &op : region.getOps())
        for (const Lint *lint : lints)
          if (op.getNumRegions() == 0)
            lint->check(&op, selection.name, diagnostics);
    for (const LintDiagnostic &diagnostic : diagnostics)
      if (const Action *action = findAction(diagnostic.action);
          action && diagnostic.level == LintDiagnostic::Level::Hint)
        if (ActionPlan plan = planAction(*action, selection))
          return plan;
    return {};
  }

  SmallVector<const Lint *> lints;
};

} // namespace

bool fixAll(const Selection &scope, ArrayRef<std::string> disabledLints,
            RewriterBase::Listener *listener) {
  return applyEverywhere(ApplyLintFixes(disabledLints), scope, listener)
      .applicationCount;
}

} // namespace mlird
