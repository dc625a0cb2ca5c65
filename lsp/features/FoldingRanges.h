// FoldingRanges.h - The ranges of a document that an editor can collapse.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"

#include <cstdint>
#include <vector>

namespace mlird::features {

struct FoldingRange {
  enum class Kind : uint8_t { Code, Comment, Chunk };
  /// The text that is hidden when the range is collapsed.
  Span span;
  Kind kind = Kind::Code;
};

/// Returns the regions, blocks, chunks, comments and multi-line ops of
/// `document` in text order. Unless `lineFoldingOnly`, also returns large
/// constants within a line. Skips consecutive one-line ops without lexing them.
std::vector<FoldingRange> findFoldingRanges(const syntax::Document &document,
                                            bool lineFoldingOnly);

} // namespace mlird::features
