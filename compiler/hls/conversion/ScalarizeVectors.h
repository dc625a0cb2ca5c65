// ScalarizeVectors.h - Replaces each vector with one scalar for each lane.

#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlird::hls {

/// Returns whether a function of `module` has a vector or a memref of vectors.
/// Emits an error and fails for a vector that is scalable or too long.
mlir::FailureOr<bool> checkVectorTypes(mlir::ModuleOp module);

/// Lowers the vector dialect's memory accesses in `module` to scalar loads and
/// stores.
mlir::LogicalResult scalarizeVectorAccesses(mlir::ModuleOp module);

/// Scalarizes the remaining vector ops of `module`. A vector argument or result
/// becomes a memref, and a memref of vectors gets trailing dimensions. Requires
/// that views are folded, and that calls with vectors are inlined.
mlir::LogicalResult scalarizeVectors(mlir::ModuleOp module);

} // namespace mlird::hls
