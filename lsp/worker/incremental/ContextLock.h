// ContextLock.h - Locking for two threads that share one context.
//
// All table updates are serialized by a mutex. The threads run in parallel only
// while parsing and verifying, which is safe as long as no dialect is being
// loaded.

#pragma once

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace mlir {
class MLIRContext;
} // namespace mlir

namespace mlird::incremental {

/// Below this many bytes of text, a second thread costs more than it saves.
inline constexpr size_t minBytesForTwoThreads = 256 << 10;

/// Runs `work` on two threads, each holding the table mutex. In a nested call,
/// runs `work` only on the calling thread.
void runOnTwoThreads(mlir::MLIRContext &context,
                     llvm::function_ref<void()> work);

// Outside `runOnTwoThreads`, these only call their argument.

/// Releases the table mutex while `work` runs.
void runUnlocked(llvm::function_ref<void()> work);
/// Holds the table mutex while `work` runs, for table access inside
/// `runUnlocked`.
void runLocked(llvm::function_ref<void()> work);
/// Runs `work` once the other thread is outside `runUnlocked`.
void runExclusive(llvm::function_ref<void()> work);

} // namespace mlird::incremental
