// Occurrences.h - Queries the definition and uses of a value, as resolved by
// MLIR's parser.

#pragma once

#include "lsp/ipc/Serialization.h"
#include "lsp/syntax/Span.h"

#include <vector>

namespace mlird::ipc {

struct OccurrencesQuery {
  static constexpr llvm::StringLiteral name = "occurrences";
  /// The start offset of each occurrence, the definition first. Empty if MLIR
  /// cannot resolve the value.
  using Result = std::vector<Offset>;
  Offset offset;

  void serialize(auto &archive) { archive(offset); }
};

} // namespace mlird::ipc
