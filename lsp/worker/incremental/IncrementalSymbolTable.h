// IncrementalSymbolTable.h - Symbol lookup that does not walk a large module.

#pragma once

#include "lsp/worker/incremental/IncrementalChunk.h"

namespace mlird::incremental {

/// Looks up the symbols of split units in their scope tables, and delegates
/// those of leaf units to MLIR. Valid for one update.
class IncrementalSymbolTable final : public mlir::SymbolTableCollection {
public:
  explicit IncrementalSymbolTable(IncrementalChunk &chunk) : chunk(chunk) {}

  using SymbolTableCollection::lookupSymbolIn;
  mlir::Operation *lookupSymbolIn(mlir::Operation *table,
                                  mlir::StringAttr name) override;

private:
  IncrementalChunk &chunk;
};

} // namespace mlird::incremental
