// FormatPreservingPrinter.h - Prints transformed IR with the tokens and layout
// of the source text.
//
// For unmodified IR, the result is identical to the source.

#pragma once

#include "lsp/worker/rewrite/SourceLayout.h"

#include <string>

namespace mlird::rewrite {

/// Returns the text of `top`. See `OpTokenBuilder` for `mergeChanges`.
std::string printPreservingFormat(mlir::Block &top, const SourceLayout &layout,
                                  const ReplacementMap &replaced,
                                  bool mergeChanges);

} // namespace mlird::rewrite
