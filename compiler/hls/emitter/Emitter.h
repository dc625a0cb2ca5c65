// Emitter.h - Emits an emithls module as one C++ file for Vitis HLS.
//
// The C++ code computes exactly what the module does, and has undefined
// behaviour only where the module does. An op that C++ cannot express is
// reported as an error at its location. Every name and string of the source is
// validated or sanitized before it is emitted.

#pragma once

#include "compiler/target/Target.h"

namespace mlird::hls {

/// Returns the C++ code and source map of `module`, which must be the output of
/// `convert-to-emithls`.
mlir::FailureOr<TargetOutput> emitCpp(mlir::ModuleOp module);

} // namespace mlird::hls
