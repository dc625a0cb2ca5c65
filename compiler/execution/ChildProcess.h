// ChildProcess.h - Calls a function in a fork of this process.
//
// Each call therefore starts from the initial values of the globals, and cannot
// corrupt the caller.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <string>
#include <vector>

namespace mlird::execution {

struct ChildLimits {
  uint64_t megabytes = 0;
  /// The timeout in CPU seconds, or 0 for none.
  double seconds = 0;
};

struct ChildResult {
  /// The argument of `exitChild`; empty if the child did not call it.
  std::vector<uint64_t> words;
  /// If `words` is empty, the reason, such as "crashed (Aborted)".
  std::string failure;
  bool isTimeout = false;
  /// The standard output and standard error.
  std::string output;
  double cpuSeconds = 0;
};

/// Calls `callback`, which must end with `exitChild`, in a child process under
/// `limits`. Fails if the process cannot be created.
llvm::Expected<ChildResult> runInChild(llvm::function_ref<void()> callback,
                                       const ChildLimits &limits);

/// Sends the non-empty `words` to the parent, and terminates the child.
[[noreturn]] void exitChild(llvm::ArrayRef<uint64_t> words);

} // namespace mlird::execution
