// LowerToLlvm.h - Lowers a module to the LLVM dialect, for a CPU.
//
// A function never writes a tensor argument. It returns each tensor in a buffer
// from `malloc` that the caller frees, and frees all its other temporaries.

#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlird {

/// Returns the passes of the lowering, as the text inside
/// `builtin.module(...)`.
llvm::StringRef getLlvmLoweringPipeline();

/// Runs `getLlvmLoweringPipeline` on `module`, and returns
/// `getLoweredLlvmModule`. Requires `registerPasses`, and a context with
/// `registerDialects`.
mlir::FailureOr<mlir::ModuleOp> lowerToLlvmDialect(mlir::ModuleOp module);

/// Returns the module that contains the functions: `module`, or the only module
/// nested in it. Emits an error and fails if an op is not in the LLVM dialect.
mlir::FailureOr<mlir::ModuleOp> getLoweredLlvmModule(mlir::ModuleOp module);

} // namespace mlird
