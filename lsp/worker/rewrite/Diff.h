// Diff.h - Computes the line edits between two texts.

#pragma once

#include "lsp/syntax/Span.h"

#include "llvm/ADT/StringRef.h"

#include <vector>

namespace mlird::rewrite {

/// Returns sorted edits that transform `from` into `to` and do not modify equal
/// lines.
std::vector<TextEdit> computeLineEdits(llvm::StringRef from,
                                       llvm::StringRef to);

} // namespace mlird::rewrite
