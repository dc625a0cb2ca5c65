// QuickFixes.h - Computes quick fixes for errors whose correction follows from
// the text.

#pragma once

#include "lsp/syntax/Diagnostic.h"
#include "lsp/worker/incremental/IncrementalChunk.h"

namespace mlird::incremental {

/// Adds fixes to `diagnostic` for a misspelled op, dialect, value, symbol,
/// block or alias, for an undefined constant, and for the bounds of an
/// `emithls.for`.
void addQuickFixes(IncrementalChunk &chunk, Diagnostic &diagnostic);

} // namespace mlird::incremental
