// LoopGuard.h - Keeps code from running when a loop has no iterations.
//
// The bounds and step of an inner loop need to be valid only if the outer loop
// runs. An action that uses them earlier puts the nest in a branch.

#pragma once

#include "compiler/analysis/CountedLoop.h"
#include "compiler/transforms/LoopBoundBuilder.h"
#include "compiler/transforms/LoopCloning.h"

#include "mlir/IR/PatternMatch.h"

#include <cstdint>

namespace mlird {

/// The hazard if a loop header is evaluated where the program would not have
/// reached it, in ascending severity.
enum class HeaderHazard {
  None,
  /// The step may not be positive, or the index may wrap or run for too long.
  MayNotTerminate,
  /// A bound or the step may be poison, or may divide by zero.
  MayBeUndefined
};

HeaderHazard getHeaderHazard(const CountedLoop &loop);

/// The condition `upper - lower >= distance`, over unbounded integers.
struct BoundComparison {
  mlir::AffineExpr lower, upper;
  uint64_t distance;
};

/// Creates a guard that runs `build` if all `comparisons` over `inputs` hold,
/// and otherwise yields `otherwise`. It is an affine.if for the differences
/// that cannot overflow at `position`, and an scf.if for the others.
Values createComparisonGuard(mlir::RewriterBase &rewriter,
                             LoopBoundBuilder &boundBuilder,
                             mlir::Operation *position, mlir::Location location,
                             const BoundMap &inputs,
                             llvm::ArrayRef<BoundComparison> comparisons,
                             mlir::ValueRange otherwise, BranchBuilder build);

/// Moves `root` into a branch that is taken only if `loop` has an iteration.
/// `loop` is an scf or affine loop whose bounds are defined before `root`.
void guardByTripCount(mlir::RewriterBase &rewriter, mlir::Operation *root,
                      const CountedLoop &loop);

/// Guards the perfect nest `loops` by each loop that may be empty and encloses
/// a loop whose hazard is at least `minimumHazard`.
void guardInnerHeaders(mlir::RewriterBase &rewriter,
                       llvm::ArrayRef<CountedLoop> loops,
                       HeaderHazard minimumHazard);

} // namespace mlird
