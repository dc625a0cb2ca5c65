// CheckQuery.h - Requests all diagnostics of a document.

#pragma once

#include "lsp/ipc/Serialization.h"
#include "lsp/syntax/Diagnostic.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace mlird::ipc {

struct CheckQuery {
  static constexpr llvm::StringLiteral name = "check";
  using Result = std::vector<Diagnostic>;
  /// The ID of the next step, sent only if `WorkerConfig::reportsSteps` is set.
  using Partial = uint64_t;

  void serialize(auto &archive) {}
};

/// Continues the full verification of an edited document for one time slice.
struct FullVerificationQuery {
  static constexpr llvm::StringLiteral name = "full-verification";
  /// All the diagnostics of the document; empty while ops remain to verify.
  using Result = std::optional<CheckQuery::Result>;

  void serialize(auto &archive) {}
};

} // namespace mlird::ipc
