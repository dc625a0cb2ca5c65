// NestingLimit.h - The maximum nesting depth of text that is passed to MLIR.

#pragma once

#include "lsp/syntax/SyntaxTree.h"

#include <cstdint>

namespace mlird::syntax {

/// MLIR recurses on nesting, so deeper ops are rejected.
inline constexpr uint32_t maxNestingDepth = 1000;
inline bool exceedsNestingLimit(const Op &op) {
  return op.getDepth() > maxNestingDepth;
}

} // namespace mlird::syntax
