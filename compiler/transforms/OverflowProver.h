// OverflowProver.h - Proves that generated affine expressions do not overflow.
//
// Sums and products wrap modulo 2^64, so an expression is computed correctly if
// its value and each of its dividends are representable.

#pragma once

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/LinearConstraintSystem.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/transforms/CountedLoopUtils.h"

#include <cstdint>

namespace mlird {

/// The condition `value <= limit` if `isUpper`, and otherwise `value >= limit`.
struct OperandLimit {
  mlir::Value value;
  int64_t limit;
  bool isUpper;
};

/// Accumulates assumptions, and proves expressions under them. It must not
/// outlive a change of the IR.
class OverflowProver {
public:
  /// Assumes the constraints of the loops and branches that enclose `position`.
  explicit OverflowProver(mlir::Operation *position);

  /// Returns true if each of `exprs`, over the operands of `inputs`, is
  /// computed correctly and fits in a signed integer of `width` bits.
  bool isRepresentable(llvm::ArrayRef<mlir::AffineExpr> exprs,
                       const BoundMap &inputs, unsigned width = 64);

  void assumeLimit(const OperandLimit &limit);
  /// Assumes that the source evaluates the bounds of `range`.
  void assumeReached(const AffineRange &range);

  enum class Iteration { Any, First, Last };
  /// Binds the index of `range` to a new variable, its value in `iteration`.
  /// This assumes that `range` is not empty.
  void bindIndex(const AffineRange &range,
                 Iteration iteration = Iteration::Any);
  /// Assumes that the source executes `body` for the bound index of `range`:
  /// the increment does not overflow, and the subscripts are in bounds.
  void assumeExecuted(const AffineRange &range, mlir::Block *body);
  /// Assumes that the source executes `body` for the first and last index of
  /// `range`.
  void assumeNonEmpty(const AffineRange &range, mlir::Block *body);

private:
  LinearExpr createVariable();
  LinearExpr convertOperand(mlir::Value operand, unsigned depth = 0);
  /// Returns the exact value of `expr`. Sets `*mayOverflow`, unless it is null,
  /// if a subexpression may be computed incorrectly.
  LinearExpr convertExpr(mlir::AffineExpr expr, const BoundMap &inputs,
                         bool *mayOverflow = nullptr);
  void assumeInRange(const LinearExpr &value, int64_t min, int64_t max);
  bool isAtMost(const LinearExpr &value, const LinearExpr &limit);

  LinearConstraintSystem system;
  ValueRangeAnalysis ranges;
  Constraints assumptions;
  llvm::SmallDenseMap<mlir::Value, LinearExpr, 4> operandExprs;
};

} // namespace mlird
