// Repairs.h - Requests the quick fixes that repair errors.

#pragma once

#include "lsp/ipc/Serialization.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"

#include <string>
#include <vector>

namespace mlird::ipc {

/// All offsets are relative to `text`.
struct RepairRequest {
  static constexpr llvm::StringLiteral name = "repair";
  /// For each of `errors`: the fixes that remove it and add no other error.
  using Result = std::vector<std::vector<Fix>>;
  /// A function slice.
  std::string text;
  /// The range that a fix may modify.
  Span editableSpan;
  std::vector<Diagnostic> errors;

  void serialize(auto &archive) { archive(text, editableSpan, errors); }
};

} // namespace mlird::ipc
