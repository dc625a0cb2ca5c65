#include "lsp/worker/incremental/ContextLock.h"

#include "mlir/IR/MLIRContext.h"

#include <mutex>
#include <shared_mutex>
#include <thread>

namespace mlird::incremental {
namespace {

struct ContextMutexes {
  std::mutex tableMutex;
  std::shared_mutex parallelMutex;
};

/// Tracks the locks that a thread holds, since crash recovery skips the code
/// that releases them.
struct ThreadLockState {
  explicit ThreadLockState(ContextMutexes &mutexes)
      : tableLock(mutexes.tableMutex),
        parallelLock(mutexes.parallelMutex, std::defer_lock) {}

  void releaseTableLock() {
    parallelLock.lock();
    tableLock.unlock();
  }
  void acquireTableLock() {
    if (parallelLock)
      parallelLock.unlock();
    if (!tableLock)
      tableLock.lock();
  }

  std::unique_lock<std::mutex> tableLock;
  std::shared_lock<std::shared_mutex> parallelLock;
};

thread_local ThreadLockState *currentLockState = nullptr;

} // namespace

void runOnTwoThreads(mlir::MLIRContext &context,
                     llvm::function_ref<void()> work) {
  if (currentLockState)
    return work();
  ContextMutexes mutexes;
  auto runThread = [&] {
    ThreadLockState lockState(mutexes);
    currentLockState = &lockState;
    work();
    currentLockState = nullptr;
  };
  context.enableMultithreading();
  std::thread secondThread(runThread);
  runThread();
  secondThread.join();
  context.disableMultithreading();
}

void runUnlocked(llvm::function_ref<void()> work) {
  if (currentLockState)
    currentLockState->releaseTableLock();
  work();
  if (currentLockState)
    currentLockState->acquireTableLock();
}

void runLocked(llvm::function_ref<void()> work) {
  if (!currentLockState || currentLockState->tableLock)
    return work();
  currentLockState->acquireTableLock();
  work();
  currentLockState->releaseTableLock();
}

void runExclusive(llvm::function_ref<void()> work) {
  std::unique_lock<std::shared_mutex> exclusiveLock;
  if (currentLockState)
    exclusiveLock = std::unique_lock(*currentLockState->parallelLock.mutex());
  work();
}

} // namespace mlird::incremental
