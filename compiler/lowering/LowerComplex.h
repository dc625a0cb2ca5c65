// LowerComplex.h - Lowers the complex dialect.

#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlird {

/// Expands the complex arithmetic of `module` to arith and math ops on the real
/// and imaginary parts.
mlir::LogicalResult expandComplexArithmetic(mlir::ModuleOp module);

/// Replaces each `complex<T>` in `module` with `vector<2xT>`, whose lane 0 is
/// the real part. Requires `expandComplexArithmetic` and bufferization.
mlir::LogicalResult convertComplexToVectors(mlir::ModuleOp module);

} // namespace mlird
