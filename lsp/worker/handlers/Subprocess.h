// Subprocess.h - Runs a subprocess and captures its output.
//
// A subprocess shares the deadline of the worker that starts it. Its
// descendants are killed when it or the worker exits, even if they have
// daemonized.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace mlird::worker {

struct ProcessResult {
  int exitStatus = 0;
  /// The signal that terminated the process, or 0.
  int signal = 0;
  std::string output, errorOutput;

  bool isSuccess() const { return exitStatus == 0 && signal == 0; }
  /// Returns a description such as "crashed (Aborted)" or "exited with status
  /// 1".
  std::string describeExit() const;
};

/// Runs `arguments` in `directory` without a shell, with `input` as standard
/// input, and waits for the process to exit. Returns an error if an output
/// stream exceeds 64 MiB plus 16 times the size of `input`.
llvm::Expected<ProcessResult>
runSubprocess(llvm::ArrayRef<std::string> arguments, llvm::StringRef input,
              const std::string &directory);

/// Returns the directory that contains mlird's executables.
std::string getExecutableDirectory();

} // namespace mlird::worker
