// OpTokenBuilder.h - Builds the output tokens of each op header and block
// label.
//
// Source tokens are reused where possible. If only an op's values changed,
// their names are replaced; other changes are merged into the source tokens;
// only a new op is printed entirely.

#pragma once

#include "lsp/worker/rewrite/NameAssignment.h"
#include "lsp/worker/rewrite/OpPrinter.h"
#include "lsp/worker/rewrite/OpProvenance.h"
#include "lsp/worker/rewrite/SourceLayout.h"
#include "lsp/worker/rewrite/TokenMerge.h"

#include <optional>

namespace mlird::rewrite {

class OpTokenBuilder {
public:
  /// If `shouldMergeChanges` is false, a changed op is printed from scratch.
  OpTokenBuilder(const SourceLayout &layout, const OpProvenance &provenance,
                 const NameAssignment &names, bool shouldMergeChanges,
                 llvm::StringSaver &saver)
      : layout(layout), provenance(provenance), names(names),
        shouldMergeChanges(shouldMergeChanges), saver(saver),
        aliasPrinter(layout) {}

  /// Returns the tokens of `op`, including its results. Must be called in text
  /// order, so that only preceding aliases are used.
  PrintedOp buildOpTokens(mlir::Operation *op);
  TokenList buildLabelTokens(mlir::Block &block);

private:
  using RenameMap = llvm::SmallDenseMap<llvm::StringRef, llvm::StringRef, 8>;

  std::optional<RenameMap> computeRenames(mlir::Operation *op,
                                          const SourceOp &origin);
  bool addRename(mlir::Value old, mlir::Value current, RenameMap &renames);
  void appendResults(mlir::Operation *op, const SourceOp *origin,
                     TokenList &tokens);
  TokenList getSourceTokens(const SourceOp &origin, bool shouldTokenize);
  PrintedOp printOpHeader(mlir::Operation *op, const SourceOp *origin);
  PrintedOp mergeOpChanges(mlir::Operation *op, const SourceOp &origin);
  llvm::StringRef getDefaultDialect(mlir::Operation *op) const;

  const SourceLayout &layout;
  const OpProvenance &provenance;
  const NameAssignment &names;
  bool shouldMergeChanges;
  llvm::StringSaver &saver;
  AliasPrinter aliasPrinter;
};

} // namespace mlird::rewrite
