// OverflowProtection.h - Keeps the bounds that an action generates from
// overflowing.
//
// An action supplies a proof of its new bounds. The protection is the first of
// these under which the proof succeeds: nothing; a guard that skips an empty
// nest; loop versioning, which runs a copy of the original nest for operands
// near the limits of `index`.

#pragma once

#include "compiler/analysis/CountedLoop.h"
#include "compiler/support/Legality.h"
#include "compiler/transforms/CountedLoopUtils.h"
#include "compiler/transforms/OverflowProver.h"

#include "mlir/IR/PatternMatch.h"

namespace mlird {

class OverflowProtection {
public:
  /// Returns true if `prover` proves the new bounds. `isNonEmpty` states, for
  /// each loop, that it has an iteration whenever it is reached.
  using NestProof = llvm::function_ref<bool(OverflowProver &prover,
                                            llvm::ArrayRef<bool> isNonEmpty)>;
  /// Returns true if `prover` proves the new bounds of the loop over `range`.
  using LoopProof = llvm::function_ref<bool(OverflowProver &prover,
                                            const AffineRange &range)>;

  /// Creates the protection of bounds that cannot overflow.
  OverflowProtection() = default;
  /// Plans the protection of the nest `loops`. `isInvariant` states which of
  /// them have invariant bounds, and `operands` are the invariant values that
  /// the bounds use.
  OverflowProtection(llvm::ArrayRef<CountedLoop> loops,
                     llvm::ArrayRef<bool> isInvariant,
                     llvm::ArrayRef<mlir::Value> operands, NestProof prove);
  /// Plans the protection of `loop`. Only an affine.for with a non-constant
  /// bound needs one.
  static OverflowProtection planForLoop(const CountedLoop &loop,
                                        LoopProof prove);

  const LegalityResult &getLegality() const { return legality; }
  /// Returns true if the proof succeeds unconditionally.
  bool isUnnecessary() const {
    return legality && guardedLoops.empty() && limits.empty();
  }

  /// Moves the nest into its branches. The invariant values must be defined
  /// before it, and it must otherwise be unchanged.
  void apply(mlir::RewriterBase &rewriter) const;

private:
  void createVersions(mlir::RewriterBase &rewriter) const;

  mlir::Operation *root = nullptr;
  llvm::SmallVector<CountedLoop, 2> guardedLoops;
  llvm::SmallVector<OperandLimit, 2> limits;
  LegalityResult legality = LegalityResult::legal();
};

} // namespace mlird
