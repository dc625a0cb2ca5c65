// OpProvenance.h - Maps each op of the transformed IR to its source op.
//
// Cloned and moved ops keep their location, and every parsed op has a unique
// one, so a transform does not need to report the mapping.

#pragma once

#include "lsp/worker/rewrite/SourceLayout.h"

namespace mlird::rewrite {

class OpProvenance {
public:
  /// The transformed ops that originate from one source op.
  struct OpInstances {
    /// The ops that reuse its text: the op itself, moved or not, and its
    /// clones.
    llvm::SmallVector<mlir::Operation *, 1> instances;
    /// The instance that is treated as the original op.
    mlir::Operation *primary = nullptr;
  };

  OpProvenance(const SourceLayout &layout, mlir::Block &top);

  /// Returns the source op whose text `op` reuses, or null for a new op.
  const SourceOp *getOrigin(mlir::Operation *op) const {
    return ops.lookup(op).origin;
  }
  /// Returns the source block whose braces, label and trivia `block` reuses, or
  /// null.
  const SourceBlock *getSourceBlock(mlir::Block *block) const {
    return sourceBlocks.lookup(block);
  }
  /// Returns the source block whose trailing comments `block` reuses. This is
  /// `getSourceBlock(block)` unless two nested ops were interchanged.
  const SourceBlock *getTrailingTriviaBlock(mlir::Block *block) const {
    return trailingTriviaBlocks.lookup_or(block, getSourceBlock(block));
  }

  const OpInstances &getOpInstances(const SourceOp *op) const;
  bool isPrimary(mlir::Operation *op) const;
  /// Returns true if `op` is printed in the generic assembly form.
  bool isGenericForm(mlir::Operation *op) const;
  /// Returns true if `op` reuses the comments and names of its source op, but
  /// not its syntax, because it has another kind.
  bool hasChangedSyntax(mlir::Operation *op) const;
  /// Returns true if `op` is in its source block, or in a clone of that block.
  bool isInSourceBlock(mlir::Operation *op) const;
  /// Returns true if `op` and all its ancestors are primary instances in their
  /// source blocks.
  bool isUnmoved(mlir::Operation *op) const;
  /// Returns the transformed blocks whose source block is `block`.
  llvm::ArrayRef<mlir::Block *>
  getBlockInstances(const SourceBlock *block) const;
  /// Returns true if the text of `region` in `origin`, or its omission, still
  /// matches `region`.
  static bool hasSameStructure(mlir::Region &region, const SourceOp &origin);

private:
  struct OpOrigin {
    const SourceOp *origin = nullptr;
    /// The number of consecutive ops, from this one outwards, that are in their
    /// source blocks.
    unsigned unmovedDepth = 0;
  };

  void computeOrigins(mlir::Block &block, const SourceBlock *sourceBlock,
                      unsigned unmovedDepth);
  void computeOrigins(mlir::Region &region, const OpOrigin &parent);

  const SourceLayout &layout;
  llvm::DenseMap<mlir::Operation *, OpOrigin> ops;
  llvm::DenseMap<mlir::Block *, const SourceBlock *> sourceBlocks,
      trailingTriviaBlocks;
  llvm::DenseMap<const SourceOp *, OpInstances> instancesBySourceOp;
  llvm::DenseMap<const SourceBlock *, llvm::SmallVector<mlir::Block *, 1>>
      blockInstances;
};

} // namespace mlird::rewrite
