// CountedLoopUtils.h - Peels and unrolls iterations of a counted loop into
// straight-line code.
//
// An iteration that may not execute gets a guard, which never overflows.
// Neither does a new bound of an scf loop; that of an affine loop requires an
// `OverflowProtection`.

#pragma once

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/support/Legality.h"
#include "compiler/transforms/LoopBoundBuilder.h"
#include "compiler/transforms/LoopCloning.h"

#include <cstdint>
#include <optional>

namespace mlird {

/// The bounds and the induction variable of an affine loop, over one list of
/// operands.
struct AffineRange {
  AffineRange() = default;
  explicit AffineRange(const CountedLoop &loop);
  BoundMap createBound(llvm::ArrayRef<mlir::AffineExpr> results) const {
    return createSimplifiedBound(results, inputs);
  }

  BoundMap inputs;
  llvm::SmallVector<mlir::AffineExpr, 2> lowers, uppers;
  mlir::AffineExpr index;
  int64_t step = 1;
};

/// Returns the operands of the lower and upper bounds of `loops`.
Values getBoundOperands(llvm::ArrayRef<CountedLoop> loops);

/// Returns the last index from `lower` to `upper` by `step`, if there is one.
mlir::AffineExpr getLastIndexExpr(mlir::AffineExpr lower,
                                  mlir::AffineExpr upper, int64_t step);

/// Returns each of `exprs` plus `offset`.
llvm::SmallVector<mlir::AffineExpr, 2>
shiftExprs(llvm::ArrayRef<mlir::AffineExpr> exprs, int64_t offset);

/// The iteration space of a loop whose bounds and step are all constants.
struct ConstantIterationSpace {
  static std::optional<ConstantIterationSpace> get(const CountedLoop &loop);
  llvm::APInt getIndex(uint64_t iteration) const {
    return first + step * iteration;
  }

  llvm::APInt first, step;
  uint64_t count;
};

/// Checks that `loop` is well defined, and that no attribute or op depends on
/// its current structure.
LegalityResult checkRestructuringLegality(mlir::Operation *loop);

/// Checks that an iteration of the first dimension of the counted loop `loop`
/// may be peeled.
LegalityResult checkPeeling(mlir::Operation *loop);

/// Clones iterations of a loop at the insertion point of the rewriter. Each
/// clone takes the loop-carried values of its iteration, and returns those of
/// the next.
class IterationCloner {
public:
  IterationCloner(mlir::RewriterBase &rewriter, const CountedLoop &loop,
                  bool replacesLoop);

  /// Clones the body for `indices`, which has a value for each dimension of the
  /// loop or only for the first.
  Values cloneAtIndices(mlir::ValueRange indices, mlir::ValueRange iterArgs);
  /// Clones the zero-based `iteration`. Unless that is 0, the step must be a
  /// constant.
  Values cloneIteration(uint64_t iteration, mlir::ValueRange iterArgs,
                        const llvm::Twine &suffix);
  Values cloneLastIteration(mlir::ValueRange iterArgs);

  /// Removes the first iteration from the loop's range, if it is not empty.
  void dropFirstIteration();
  void dropLastIteration();

  LoopBoundBuilder &getBoundBuilder() { return boundBuilder; }

private:
  Values cloneParallelSlice(mlir::Value index, mlir::ValueRange iterArgs);
  mlir::Value getNonEmptyCondition();
  mlir::Value getLastIndex();

  mlir::RewriterBase &rewriter;
  CountedLoop loop;
  bool isAffine, isKnownNotEmpty;
  TripCount count;
  std::optional<ConstantIterationSpace> constants;
  LoopBoundBuilder boundBuilder;
  BlockCloner body;
  /// These values are built once, before the loop.
  mlir::Value nonEmptyCondition, span, last;
};

/// Checks that `loop`, for which `isLoop` must hold, can be replaced with
/// clones of its body.
LegalityResult checkFullUnrolling(mlir::Operation *loop);
void unrollFully(mlir::RewriterBase &rewriter, mlir::Operation *loop);

} // namespace mlird
