// ValueRangeAnalysis.h - Computes integer ranges on demand.
//
// A range holds wherever its value is defined: no branch condition narrows it.
// `index` has 64 bits. It assumes that an induction variable does not wrap in
// its last step, and that no loop runs 2^53 iterations.

#pragma once

#include "compiler/analysis/CountedLoop.h"

#include "llvm/IR/ConstantRange.h"

#include <optional>

namespace mlird {

/// Returns the bit width of an integer or index `type`, or 0 for any other
/// type.
unsigned getIntegerWidth(mlir::Type type);

/// An integer range analysis. It caches its results, so it must not outlive a
/// change of the IR.
class ValueRangeAnalysis {
public:
  /// Returns the range of `value`, which must be an integer or an index.
  llvm::ConstantRange getRange(mlir::Value value);
  llvm::ConstantRange getRange(mlir::AffineExpr expr, const BoundMap &bound);
  llvm::ConstantRange getLowerBoundRange(const BoundMap &bound);
  llvm::ConstantRange getUpperBoundRange(const BoundMap &bound);

  /// Makes later queries assume that `value` is in `range`.
  void assumeRange(mlir::Value value, const llvm::ConstantRange &range);

private:
  llvm::ConstantRange computeRange(mlir::Value value);
  llvm::ConstantRange computeResultRange(mlir::OpResult result);
  llvm::ConstantRange computeInductionVarRange(const CountedLoop &loop);

  llvm::SmallDenseMap<mlir::Value, llvm::ConstantRange, 8> rangeCache;
  unsigned depth = 0;
};

/// Returns the value of `range` if it contains exactly one.
std::optional<llvm::APInt> getSingleValue(const llvm::ConstantRange &range);

/// Returns the step of `loop` if it is a positive constant.
std::optional<llvm::APInt> getConstantStep(const CountedLoop &loop);

} // namespace mlird
