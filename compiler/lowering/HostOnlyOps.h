// HostOnlyOps.h - Erases the ops that are not part of a target's program.

#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlird {

/// Returns whether `function` declares a printing or timing function of MLIR's
/// runner libraries, such as `printMemrefF32` or `rtclock`.
bool isInstrumentationFunction(mlir::Operation *function);

/// Erases the ops of `module` that print or read a clock, with a warning at
/// each. Emits an error and fails if a time has a use other than printing.
mlir::LogicalResult eraseInstrumentation(mlir::ModuleOp module);

/// Erases the transform dialect's ops from `module`, and the nested modules
/// that contained nothing else.
void eraseTransformScripts(mlir::ModuleOp module);

} // namespace mlird
