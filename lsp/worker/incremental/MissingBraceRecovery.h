// MissingBraceRecovery.h - Merges the errors that a missing `{` causes into
// one.
//
// The ops of such a body are parsed into the enclosing block, where their
// names, parent and default dialect are wrong. Indentation identifies the
// intended body.

#pragma once

#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"

#include <vector>

namespace mlird::incremental {

/// If the unmatched `}` at `brace` ends an indented body, replaces the
/// diagnostics of that body with one at the preceding op. `diagnostics` is left
/// unsorted.
void mergeMissingBraceErrors(const syntax::Document &document, Span brace,
                             std::vector<Diagnostic> &diagnostics);

} // namespace mlird::incremental
