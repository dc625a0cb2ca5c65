// ShellRequest.h - Runs a bash script, with the PATH of a RUN line.
//
// The script must come from the user's command line, or from a trusted file.

#pragma once

#include "lsp/ipc/Serialization.h"

#include <string>

namespace mlird::ipc {

struct ShellRequest {
  static constexpr llvm::StringLiteral name = "shell";
  struct Result {
    bool isSuccess = false;
    /// A description such as "exited with status 1".
    std::string exitDescription;
    std::string errorOutput;

    void serialize(auto &archive) {
      archive(isSuccess, exitDescription, errorOutput);
    }
  };
  std::string script;
  /// The working directory; empty for the current one.
  std::string directory;

  void serialize(auto &archive) { archive(script, directory); }
};

} // namespace mlird::ipc
