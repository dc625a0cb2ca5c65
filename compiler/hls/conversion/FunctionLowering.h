// FunctionLowering.h - Converts one function to emithls ops.
//
// The source function must have been processed by `lowerToLoops`, must have its
// views folded into its accesses, and may already contain emithls ops. An op
// that C++ for Vitis cannot express is reported as an error at its location.

#pragma once

#include "compiler/emithls/EmitHLS.h"

namespace mlird::hls {

/// Returns the emithls type of a parameter or variable of `type`, or null if
/// `type` is unsupported.
mlir::Type lowerType(mlir::Type type);

/// Returns the lowered function, which is not inserted into a module, or null
/// on error. `globals` contains the `memref.global` ops that `source`
/// references.
mlir::OwningOpRef<emithls::FuncOp>
lowerFunction(mlir::FunctionOpInterface source,
              const mlir::SymbolTable &globals);

} // namespace mlird::hls
