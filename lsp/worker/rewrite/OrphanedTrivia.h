// OrphanedTrivia.h - Reattaches the comments and blank lines that no output op
// carries.
//
// They keep their position relative to the remaining ops. Only code that was
// erased entirely loses the comments on its own lines and inside it.

#pragma once

#include "lsp/worker/rewrite/OpProvenance.h"
#include "lsp/worker/rewrite/SourceLayout.h"

#include <vector>

namespace mlird::rewrite {

struct OrphanedTrivia {
  llvm::SmallVector<SourceLine, 2> lines;
  /// The indentation of the code that was adjacent to the lines.
  llvm::StringRef indent;
  /// The op before which the lines are inserted, or null for the end of the
  /// block.
  mlir::Operation *insertBefore = nullptr;
  /// True if the lines began their block, so that a leading blank line is
  /// intentional.
  bool wasAtBlockStart = false;
};

/// The orphaned trivia of each block, in output order.
using OrphanedTriviaMap =
    llvm::DenseMap<mlir::Block *, std::vector<OrphanedTrivia>>;

/// Returns true if `op` has the same predecessor as in the source, and
/// therefore keeps all its leading trivia.
bool keepsLeadingTrivia(mlir::Operation *op, const OpProvenance &provenance);

OrphanedTriviaMap reattachOrphanedTrivia(const SourceLayout &layout,
                                         const OpProvenance &provenance,
                                         const ReplacementMap &replaced);

} // namespace mlird::rewrite
