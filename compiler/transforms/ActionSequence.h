// ActionSequence.h - Applies a sequence of actions through stable op handles.
//
// A handle survives moves of its op, follows the op when it is replaced, and
// becomes invalid when the op is erased. A search can map the handles onto a
// clone of a function, try a sequence there, and replay it on the original.

#pragma once

#include "compiler/transforms/Action.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird {

/// Identifies an op in the `OpHandleTable` that created the handle, and in the
/// tables that are mapped from that one.
enum class OpHandle : unsigned {};

/// Resolves handles to ops. The table must be the listener of every rewriter
/// that modifies the tracked ops.
class OpHandleTable final : public mlir::RewriterBase::ForwardingListener {
public:
  /// Creates an empty table that forwards every notification to `listener`.
  explicit OpHandleTable(mlir::RewriterBase::Listener *listener = nullptr)
      : ForwardingListener(listener) {}

  /// Returns a new handle for `op`, which must not be null.
  OpHandle createHandle(mlir::Operation *op);

  /// Returns the op of `handle`, or the reason why the handle is invalid.
  llvm::Expected<mlir::Operation *> resolveHandle(OpHandle handle) const;

  /// Returns a table in which each handle refers to the clone of its op in
  /// `mapping`. The handle of an op that was not cloned is invalid there.
  OpHandleTable mapToClone(const mlir::IRMapping &mapping) const;

  void notifyOperationErased(mlir::Operation *op) override;
  void notifyOperationReplaced(mlir::Operation *op,
                               mlir::Operation *replacement) override;
  /// Follows the replacement if all of `values` are results of one op that has
  /// the same name as `op`.
  void notifyOperationReplaced(mlir::Operation *op,
                               mlir::ValueRange values) override;

private:
  struct Entry {
    /// Null if the handle is invalid.
    mlir::Operation *op;
    std::string invalidationReason;
  };

  /// Points the handles of `op` to `replacement`, or invalidates them if that
  /// is null.
  void updateHandles(mlir::Operation *op, mlir::Operation *replacement);

  std::vector<Entry> entries;
  /// The indices in `entries` of the handles of each op.
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<unsigned, 1>> indicesByOp;
};

/// One application of an action.
struct ActionStep {
  const Action *action;
  OpHandle op;
  ActionArguments arguments;
  /// The last op of a range that starts at `op`.
  std::optional<OpHandle> lastOp;
};

/// Applies `steps` in order, each with the ops and arguments of the step and
/// the other members of `context`. Stops at the first step that cannot apply,
/// and returns an error that names it. The earlier steps stay applied.
llvm::Error applyActionSequence(llvm::ArrayRef<ActionStep> steps,
                                OpHandleTable &handles,
                                const Selection &context = {});

} // namespace mlird
