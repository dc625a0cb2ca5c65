// LoopAnnotations.h - Converts `#llvm.loop_annotation` to HLS pragmas.

#pragma once

#include "mlir/IR/Operation.h"

namespace mlird::hls {

/// Converts the annotations of each loop under `root` to `emithls` pragmas, and
/// emits a warning for each annotation that has no equivalent pragma.
void convertLoopAnnotations(mlir::Operation *root);

} // namespace mlird::hls
