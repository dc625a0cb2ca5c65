// AffineExprUtils.h - Recognizes subtraction in affine expressions, which
// represent it as the addition of a negative term.

#pragma once

#include "mlir/IR/AffineExpr.h"

namespace mlird {

/// Returns `-expr` if `expr` is a negative constant or a product with one, and
/// null otherwise.
inline mlir::AffineExpr matchNegatedExpr(mlir::AffineExpr expr) {
  bool isProduct = expr.getKind() == mlir::AffineExprKind::Mul;
  auto constant = llvm::dyn_cast<mlir::AffineConstantExpr>(
      isProduct ? llvm::cast<mlir::AffineBinaryOpExpr>(expr).getRHS() : expr);
  if (!constant || constant.getValue() >= 0 || constant.getValue() == INT64_MIN)
    return nullptr;
  return -expr;
}

struct AffineAddOrSub {
  mlir::AffineExpr lhs, rhs;
  bool isSubtraction;
};

/// Returns the operands of `addition`, as a subtraction if a term is negative:
/// `-i + 3` becomes `3 - i`.
inline AffineAddOrSub decomposeAddition(mlir::AffineExpr addition) {
  auto terms = llvm::cast<mlir::AffineBinaryOpExpr>(addition);
  if (mlir::AffineExpr subtrahend = matchNegatedExpr(terms.getRHS()))
    return {terms.getLHS(), subtrahend, true};
  if (mlir::AffineExpr subtrahend = matchNegatedExpr(terms.getLHS()))
    return {terms.getRHS(), subtrahend, true};
  return {terms.getLHS(), terms.getRHS(), false};
}

} // namespace mlird
