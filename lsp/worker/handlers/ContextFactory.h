// ContextFactory.h - Creates every MLIR context of a worker.

#pragma once

#include "lsp/ipc/Project.h"

#include <memory>

namespace mlir {
class MLIRContext;
} // namespace mlir

namespace mlird::worker {

/// Returns a single-threaded context that has the dialects of `project` and
/// allows unregistered dialects. Thread-safe.
std::unique_ptr<mlir::MLIRContext> createContext(const ipc::Project &project);

} // namespace mlird::worker
