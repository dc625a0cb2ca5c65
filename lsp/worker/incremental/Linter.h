// Linter.h - Runs the enabled lints on one unit at a time.

#pragma once

#include "compiler/analysis/Lint.h"
#include "lsp/worker/incremental/IncrementalChunk.h"
#include "lsp/worker/incremental/IncrementalSymbolTable.h"
#include "lsp/worker/incremental/ParseUnit.h"

namespace mlird::incremental {

class UnitLinter {
public:
  UnitLinter(IncrementalChunk &chunk, IncrementalSymbolTable &symbols);

  /// Appends the lint diagnostics of `unit` to its cold data. Skips
  /// `invalidOps` and their nested ops.
  void lintUnit(ParseUnit &unit,
                const llvm::SmallPtrSetImpl<mlir::Operation *> &invalidOps);

private:
  IncrementalChunk &chunk;
  IncrementalSymbolTable &symbols;
  llvm::SmallVector<const Lint *> lints;
};

} // namespace mlird::incremental
