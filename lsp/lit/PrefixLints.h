// PrefixLints.h - Finds the CHECK lines that no RUN line passes to FileCheck.

#pragma once

#include "lsp/lit/CommentIndex.h"
#include "lsp/lit/RunLines.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/TextBuffer.h"

#include <vector>

namespace mlird::lit {

/// Appends to `diagnostics` a warning for each directive with stacked suffixes,
/// and for the first directive of each prefix that `runLines` do not select.
/// Skips the directives that already have an element of `diagnostics`.
void lintCheckPrefixes(const syntax::TextBuffer &text,
                       const CommentIndex &comments,
                       llvm::ArrayRef<RunLine> runLines,
                       std::vector<Diagnostic> &diagnostics);

} // namespace mlird::lit
