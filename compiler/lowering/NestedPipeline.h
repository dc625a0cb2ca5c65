// NestedPipeline.h - Runs registered passes as one step of a lowering.

#pragma once

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

namespace mlird {

/// Runs the passes of the text `pipeline` on `op`. The IR is not verified
/// between them, so it may be partially converted.
inline mlir::LogicalResult runNestedPipeline(mlir::Operation *op,
                                             llvm::StringRef pipeline) {
  mlir::PassManager manager(op->getName());
  manager.enableVerifier(false);
  return mlir::failure(mlir::failed(parsePassPipeline(pipeline, manager)) ||
                       mlir::failed(manager.run(op)));
}

} // namespace mlird
