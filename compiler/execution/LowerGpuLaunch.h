// LowerGpuLaunch.h - Lowers `gpu.launch` to sequential loops.

#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlird::execution {

/// Replaces each `gpu.launch` in `module` with loops over its blocks and
/// threads. Emits an error and fails if the threads synchronize.
mlir::LogicalResult lowerGpuLaunches(mlir::ModuleOp module);

} // namespace mlird::execution
