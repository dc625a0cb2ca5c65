// LoopCloning.h - Clones loop bodies, builds the guards around the clones, and
// enforces the size limit of unrolling.

#pragma once

#include "compiler/analysis/CountedLoop.h"
#include "compiler/support/Legality.h"
#include "compiler/transforms/Action.h"

#include <cstdint>

namespace mlird {

using Values = llvm::SmallVector<mlir::Value, 4>;

/// The maximum trip count that is unrolled without a hint.
constexpr uint64_t maxUnrollCount = 128;

/// Checks that the body of `loop` may be cloned `copies` times.
LegalityResult checkCloningLegality(mlir::Operation *loop, uint64_t copies);
/// Checks that the body of `loop` may be cloned `copies` times, and that its
/// hints allow unrolling.
LegalityResult checkUnrollingLegality(mlir::Operation *loop, uint64_t copies);

/// Clones the ops that a block has at construction, also into the same block.
class BlockCloner {
public:
  /// If `replacesBlock`, `block` is about to be erased, and the first clone
  /// keeps its pragmas.
  BlockCloner(mlir::Block *block, bool replacesBlock);

  /// Clones the ops at the insertion point of `rewriter`, with `arguments` as
  /// the block arguments. Returns the operands that the terminator would have.
  Values cloneOps(mlir::RewriterBase &rewriter, mlir::ValueRange arguments);
  /// Erases the clones that are unused although their originals have users.
  void eraseUnusedCopies(mlir::RewriterBase &rewriter);

private:
  mlir::Block *block;
  llvm::SmallVector<mlir::Operation *> ops, usedCopies;
  Values results;
  bool keepsPragmas;
};

/// Builds the body of a branch, and returns the values that it yields.
using BranchBuilder = llvm::function_ref<Values()>;

/// Creates an scf.if on `condition` whose results come from `build`, or else
/// from `otherwise`.
Values createIf(mlir::RewriterBase &rewriter, mlir::Location location,
                mlir::Value condition, mlir::ValueRange otherwise,
                BranchBuilder build);
/// Behaves like `createIf`, but creates no branch if `condition` is a known
/// constant.
Values createGuard(mlir::RewriterBase &rewriter, mlir::Location location,
                   mlir::Value condition, mlir::ValueRange otherwise,
                   BranchBuilder build);
/// Creates an affine.if that runs `build` if no result of `constraints` is
/// negative, and otherwise yields `otherwise`.
Values createGuard(mlir::RewriterBase &rewriter, mlir::Location location,
                   const BoundMap &constraints, mlir::ValueRange otherwise,
                   BranchBuilder build);

void setInits(mlir::RewriterBase &rewriter, const CountedLoop &loop,
              mlir::ValueRange inits);

/// Replaces the current uses of the results of `loop` with the values that
/// `build` returns. If those are the results of one op, they take over the
/// names, so that the users' text is unchanged, and the results of `loop` get
/// `suffix` appended.
void redirectResults(mlir::RewriterBase &rewriter, mlir::Operation *loop,
                     llvm::StringRef suffix, BranchBuilder build);

/// Returns a location that names the result of a guard after that of `loop`,
/// with `suffix` appended.
mlir::Location getGuardLocation(mlir::Operation *loop,
                                const llvm::Twine &suffix);

} // namespace mlird
