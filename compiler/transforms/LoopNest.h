// LoopNest.h - Represents loop nests that are perfect, or can be made perfect.
//
// Ops between the loops are allowed if they can be hoisted out of the nest, or
// sunk into its innermost body with the same results.

#pragma once

#include "compiler/analysis/CountedLoop.h"
#include "compiler/support/Legality.h"
#include "compiler/transforms/Action.h"

#include "llvm/ADT/SetVector.h"

namespace mlird {

class LoopNest {
public:
  /// Creates the nest of the single loop `selection.op`, which must be a
  /// `CountedLoop`.
  explicit LoopNest(const Selection &selection);

  /// Checks that the innermost loop contains a loop with which the nest can be
  /// extended. The result is not applicable if it contains no loop.
  LegalityResult checkExtension() const;
  /// Returns the nest extended with the loop that `checkExtension` accepts.
  LoopNest getExtendedNest() const;

  llvm::ArrayRef<CountedLoop> getLoops() const { return levels; }
  /// Returns true if `value` is defined before the nest after `hoistOps`.
  bool isInvariant(mlir::Value value) const;
  bool isInvariant(const BoundMap &bound) const;
  /// Returns true if both bounds of `loop` are invariant.
  bool isInvariant(const CountedLoop &loop) const;
  /// Returns true if all bounds are invariant in the nest.
  bool isRectangular() const;

  /// Checks that the memory dependences and loop-carried values allow the
  /// innermost loop to be interchanged with each of the others.
  LegalityResult checkReordering();

  /// Drops the overflow flags of the reductions that another order of the loops
  /// reassociates. `checkReordering` must have succeeded at each depth.
  void dropReductionFlags(mlir::RewriterBase &rewriter) const;

  /// Make the nest perfect, by moving the ops between the loops. After
  /// `sinkOps`, the bounds that are not invariant must be replaced, before
  /// `eraseUnusedBounds`.
  void hoistOps(mlir::RewriterBase &rewriter) const;
  void sinkOps(mlir::RewriterBase &rewriter) const;
  void eraseUnusedBounds(mlir::RewriterBase &rewriter) const;

private:
  const Selection &selection;
  llvm::SmallVector<CountedLoop, 4> levels;
  llvm::SmallSetVector<mlir::Operation *, 4> hoisted, sunk;
  llvm::SmallVector<mlir::Operation *, 4> sunkAndUsed;
  /// The ops that a reordering reassociates. `checkReordering` appends to it.
  llvm::SmallVector<mlir::Operation *> reassociatedOps;
};

/// Removes the `nsw` and `nuw` flags from each of `ops` that has them.
void dropOverflowFlags(mlir::RewriterBase &rewriter,
                       llvm::ArrayRef<mlir::Operation *> ops);

} // namespace mlird
