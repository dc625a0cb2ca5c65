// SelectionRanges.h - The ranges through which an editor expands a selection.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"

#include <vector>

namespace mlird::features {

/// Returns the nested spans that contain `offset`, innermost first: token,
/// brackets, op, region, chunk.
std::vector<Span> findSelectionRanges(const syntax::Document &document,
                                      Offset offset);

} // namespace mlird::features
