// Sandbox.h - Runs code that must not write files or start executables.
//
// Some passes do either if an option requests it, and options come from
// projects that may be untrusted.

#pragma once

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace mlird::worker {

/// Calls `callback` on a thread with a seccomp filter, and joins that thread.
/// Returns an error, without calling it, if the filter cannot be installed.
llvm::Error runInSandbox(llvm::function_ref<void()> callback);

} // namespace mlird::worker
