// CallGraphUtils.h - Call graph utilities for targets without a call stack or
// pointers.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlird {

/// Returns the top-level functions of `module`, each after its callees and
/// otherwise in source order. Emits an error at a recursive call and fails.
mlir::FailureOr<llvm::SmallVector<mlir::FunctionOpInterface>>
sortFunctionsPostOrder(mlir::ModuleOp module);

/// An inliner that limits the total number of inlined ops, since inlining can
/// double the code size at each call depth.
class BoundedInliner {
public:
  /// Replaces `call` with a clone of the body of `callee`, which must have one
  /// block. Emits an error at `call` and fails if the limit is exceeded.
  mlir::LogicalResult inlineCall(mlir::func::CallOp call,
                                 mlir::func::FuncOp callee);

private:
  size_t inlinedOpCount = 0;
};

} // namespace mlird
