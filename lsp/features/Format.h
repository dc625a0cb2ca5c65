// Format.h - Indents a document by its structure.
//
// Changes only the white space at the ends of lines. A second run changes
// nothing, and neither does a run on what MLIR prints.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"

#include <vector>

namespace mlird::features {

/// Returns the edits, in text order, for the lines that `span` overlaps.
/// `indentUnit` is one level of indentation.
std::vector<TextEdit> formatDocument(const syntax::Document &document,
                                     Span span, llvm::StringRef indentUnit);

/// Returns a tab if most indented ops use one, otherwise MLIR's two spaces.
llvm::StringRef detectIndentUnit(const syntax::Document &document);

} // namespace mlird::features
