// MemoryEffects.h - Computes the memory effects, speculatability and
// termination of an op.
//
// Every result derives from the models of Allowlist.h. An op without a model,
// or a call without a visible callee, may read and write all reachable memory.

#pragma once

#include "compiler/analysis/CallResolver.h"

#include "mlir/IR/Value.h"

#include <cstdint>
#include <vector>

namespace mlird {

/// Returns true if `op` has no effect and no user, so that erasing it changes
/// nothing.
bool isDead(mlir::Operation *op);

/// Returns true if the results of `op` depend only on its operands, and it has
/// no side effect. It may still trap or not terminate.
bool isEffectFree(mlir::Operation *op);

/// Returns true if `expr`, an emithls.expr, has the same value at each of its
/// uses.
bool isPureExpr(mlir::Operation *expr);

/// Returns whether each use of `value` accesses memory, as for an emithls
/// variable, so that two uses may produce different results.
bool isReadAtUse(mlir::Value value);

/// Returns the ops that `op` executes by using its operands: those of the
/// deferred regions that define them, transitively.
llvm::SmallVector<mlir::Operation *> getDeferredOps(mlir::Operation *op);

/// Returns true if `op` may execute where it otherwise would not: for any
/// operands it has no effect, terminates, and cannot trap.
bool isSafeToSpeculate(mlir::Operation *op);

/// Returns whether a bound or condition of `op`, a loop or branch, may be
/// poison.
bool mayBranchOnPoison(mlir::Operation *op);

/// Returns whether `root` converts the address of a buffer that it may allocate
/// to another type, so that two executions may produce different results.
bool exposesLocalAddress(mlir::Operation *root);

/// Returns true if control always reaches the op after `op`: it contains no
/// assertion, unknown call or loop that may not terminate.
bool isGuaranteedToContinue(
    mlir::Operation *op,
    const CallResolver &resolver = CallResolver::getConservative());

struct MemoryAccess {
  /// The op that performs the access; for an access in a callee, the call.
  mlir::Operation *op;
  /// The buffer, variable or stream. Null denotes external state and all memory
  /// that is reachable from it.
  mlir::Value memory;
  bool writes;

  enum class Kind : uint8_t {
    /// Through an operand of `op`, at the subscripts of `op`.
    Direct,
    /// By a callee, a deferred operand or a tensor that is backed by `memory`.
    Indirect,
    /// Removes the oldest element of the stream `memory`.
    Dequeue,
    /// Appends an element to the stream `memory`.
    Enqueue
  };
  Kind kind = Kind::Direct;
};

/// Returns every access by `op`, its nested ops and their callees. A
/// deallocation counts as a write, and an allocation as no access.
std::vector<MemoryAccess> collectMemoryAccesses(
    mlir::Operation *op,
    const CallResolver &resolver = CallResolver::getConservative());

/// Returns the accesses of `op` without those of the ops in its regions.
std::vector<MemoryAccess> collectDirectAccesses(mlir::Operation *op,
                                                const CallResolver &resolver);

/// Returns true if `value` is memory that its defining op allocates.
bool isAllocation(mlir::Value value);

} // namespace mlird
