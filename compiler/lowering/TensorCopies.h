// TensorCopies.h - Makes in-place bufferization preserve value semantics.
//
// Every tensor is either a root, which has a buffer of its own, or a view of
// one root. An operand that is written, carried by a loop, yielded or returned
// is consumed: its buffer moves to the result, which is a new root. That is
// valid only if the root is writable and dead afterwards, so every other
// consumed operand is copied first. Hence:
//
// - No buffer changes while a tensor that denotes it is live.
// - A function never writes a tensor argument.
// - The tensor results of a function are distinct, newly allocated buffers.

#pragma once

#include "compiler/lowering/LowerToLoops.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"

namespace mlird {

/// Inserts the copies after which every operand in `module` may bufferize in
/// place. Tensors must occur only in single-block regions. Runs in time
/// proportional to the op count times the nesting depth.
mlir::LogicalResult
insertTensorCopies(mlir::ModuleOp module,
                   const mlir::bufferization::BufferizationOptions &options,
                   TargetKind targetKind);

} // namespace mlird
