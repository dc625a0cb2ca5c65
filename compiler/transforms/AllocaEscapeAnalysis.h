// AllocaEscapeAnalysis.h - Analyzes the escape and the size of stack
// allocations, which live until their function returns.

#pragma once

#include "compiler/analysis/CallResolver.h"

#include "mlir/IR/Operation.h"

namespace mlird {

/// Returns the stack allocations of `op` and its nested ops.
llvm::SmallVector<mlir::Value> collectStackAllocations(mlir::Operation *op);

/// Returns true if `memory` may escape to an op that is not `inside`.
bool mayOutlive(mlir::Value memory,
                llvm::function_ref<bool(mlir::Operation *)> inside,
                const CallResolver &resolver);

/// Returns whether inlining `call` may overflow the stack, because `memory`,
/// the stack allocations of its callee, would stay live during other calls.
bool mayOverflowStack(mlir::Operation *call, llvm::ArrayRef<mlir::Value> memory,
                      const CallResolver &resolver);

} // namespace mlird
