// ArgumentShapes.h - Gives static shapes to the dynamic arguments of functions.
//
// The body of a function is unchanged: it receives a cast of the argument to
// the original type, which the lowering to each target folds.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlird {

/// Returns whether `type` is a tensor or a memref with a dynamic rank, size,
/// stride or offset.
bool isDynamicallyShaped(mlir::Type type);

/// Changes the type of `argument` of a `func.func` to the cast-compatible
/// `type`. Does not update the function's calls.
void refineArgumentType(mlir::BlockArgument argument, mlir::Type type);

/// Refines each dynamic argument in `module` for which every call passes the
/// same static type, and updates the calls. Returns the refined arguments.
llvm::SmallVector<mlir::BlockArgument>
refineArgumentsFromCallers(mlir::ModuleOp module);

} // namespace mlird
