// Materializations.h - Preserves the writes that
// `bufferization.materialize_in_destination` guarantees.

#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlird {

/// Inserts a write to the memref for each materialization in `module` whose
/// destination tensor aliases a writable `bufferization.to_tensor`, since that
/// tensor is bufferized as a copy. Emits an error at the materialization and
/// fails if no memref view is equivalent to its destination. Requires
/// `normalizeControlFlow`.
mlir::LogicalResult materializeInMemRefs(mlir::ModuleOp module);

} // namespace mlird
