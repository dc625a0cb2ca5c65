// PassDumpBoundary.h - Finds where the IR of a pass dump ends and the tool's
// other output begins.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"

namespace mlird::incremental {

/// Returns the end of the text before the first diagnostic or report in `dump`,
/// or an offset past `dump` if there is none.
Offset findEndOfIR(const syntax::Chunk &dump);

} // namespace mlird::incremental
