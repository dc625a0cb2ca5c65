// Lint.h - Declares the interface of a check on valid IR that MLIR's verifier
// does not perform.
//
// A lint must not report correct code. It examines one op, and may read other
// ops of the same function but nothing else of the module, because an edit
// reruns only the lints near it.

#pragma once

#include "compiler/analysis/CallResolver.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"

#include <string>
#include <vector>

namespace mlir {
class Operation;
} // namespace mlir

namespace mlird {

class CallResolver;

struct LintDiagnostic {
  enum class Level {
    Warning,
    Hint,
    /// A hint that the editor shows by fading the entire op.
    Unnecessary
  };
  mlir::Operation *op;
  Level level;
  std::string message;
  /// The ID of the action that fixes the diagnostic when applied at `op`, if
  /// any.
  std::string action;
};

/// A lint. Register one with `MLIRD_REGISTER(Lint, MyLint)`.
class Lint {
public:
  virtual ~Lint() = default;
  /// Returns the diagnostic code, which is also its heading in
  /// docs/diagnostics.md and the name that disables it.
  virtual llvm::StringRef getCode() const = 0;
  /// Appends the diagnostics of `op` to `diagnostics`. It is called for every
  /// op, so it must return immediately for irrelevant ones.
  virtual void check(mlir::Operation *op, const ValueNamer &name,
                     std::vector<LintDiagnostic> &diagnostics) const = 0;

  /// Returns true if `checkWithCallees` applies to `op`. That then runs after
  /// every edit, so this must hold for few ops.
  virtual bool readsCallees(mlir::Operation *op) const { return false; }
  /// Appends the diagnostics of `op` that depend on the functions that
  /// `resolver` provides.
  virtual void
  checkWithCallees(mlir::Operation *op, const ValueNamer &name,
                   const CallResolver &resolver,
                   std::vector<LintDiagnostic> &diagnostics) const {}
};

} // namespace mlird
