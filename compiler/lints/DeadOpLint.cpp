// DeadOpLint.cpp - Marks an op as unnecessary if it has no effect and its
// results are unused.

#include "compiler/analysis/Allowlist.h"
#include "compiler/analysis/Lint.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/IR/Operation.h"

#include <vector>

namespace mlird {
namespace {

struct DeadOpLint final : Lint {
  llvm::StringRef getCode() const override { return "dead-op"; }

  void check(mlir::Operation *op, const ValueNamer &name,
             std::vector<LintDiagnostic> &diagnostics) const override {
    if (op->getNumResults() == 0 || !op->use_empty())
      return;
    // An unmodeled op is reported if MLIR considers it dead, but has no fix.
    bool isErasable = isDead(op);
    if (!isErasable && (lookupOpModel(op) || op->getNumRegions() > 0 ||
                        !mlir::isOpTriviallyDead(op)))
      return;
    diagnostics.push_back({op, LintDiagnostic::Level::Unnecessary,
                           op->getNumResults() == 1
                               ? name(op->getResult(0)) + " is never used"
                               : "no result of this op is used",
                           isErasable ? "remove-dead-code" : ""});
  }
};

} // namespace
MLIRD_REGISTER(Lint, DeadOpLint);
} // namespace mlird
