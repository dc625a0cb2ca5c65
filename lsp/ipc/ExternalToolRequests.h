// ExternalToolRequests.h - Requests that run a project's executables. They are
// allowed only for a trusted project.

#pragma once

#include "lsp/ipc/Serialization.h"
#include "lsp/syntax/Diagnostic.h"

#include <cstdint>
#include <string>
#include <vector>

namespace mlird::ipc {

/// Requests the diagnostics of the project's opt tool for a text.
struct OptCheckRequest {
  static constexpr llvm::StringLiteral name = "opt-check";
  using Result = std::vector<Diagnostic>;
  /// Sent after each chunk, so that the timeout applies per chunk.
  using Partial = bool;
  std::string text;

  void serialize(auto &archive) { archive(text); }
};

/// Executes one RUN line of a lit test.
struct RunLineRequest {
  static constexpr llvm::StringLiteral name = "run-line";
  struct Result {
    bool passed = false;
    std::string output;
    std::vector<Diagnostic> diagnostics;

    void serialize(auto &archive) { archive(passed, output, diagnostics); }
  };
  std::string text;
  /// The zero-based index of the RUN line.
  uint32_t index;
  /// The path of the saved test; empty if it is unsaved.
  std::string path;
  /// An empty directory, which the caller removes.
  std::string temporaryDirectory;

  void serialize(auto &archive) {
    archive(text, index, path, temporaryDirectory);
  }
};

} // namespace mlird::ipc
