// NestBounds.h - Represents the bounds of a non-rectangular nest as affine
// expressions of its induction variables.

#pragma once

#include "compiler/analysis/CountedLoop.h"
#include "compiler/support/Legality.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/CountedLoopUtils.h"
#include "compiler/transforms/LoopNest.h"
#include "compiler/transforms/OverflowProtection.h"

#include <cstdint>
#include <optional>

namespace mlird {

class NestBounds {
public:
  using Exprs = llvm::SmallVector<mlir::AffineExpr, 2>;
  struct Range {
    Exprs lowers, uppers;
  };

  explicit NestBounds(const LoopNest &nest, const ValueNamer &name);

  /// Returns whether each bound is linear in the outer induction variables.
  const LegalityResult &getLegality() const { return legality; }

  /// Returns the range of loop `level`, whose induction variable is dimension
  /// `level`.
  Range getRange(unsigned level) const { return ranges[level]; }
  /// Returns `range` with the index and step of loop `level`.
  AffineRange getAffineRange(unsigned level, const Range &range) const;
  /// Returns the protection of the new bounds that `prove` proves.
  OverflowProtection planProtection(OverflowProtection::NestProof prove) const;
  /// Adds a dimension for `value`, and returns it.
  mlir::AffineExpr addDimension(mlir::Value value);

  /// Returns the coefficient of dimension `level` in `expr`, if `expr` is
  /// linear in it.
  static std::optional<int64_t> getCoefficient(mlir::AffineExpr expr,
                                               unsigned level);

  /// Returns the maximum (if `isLower`) or minimum of `operands` as a bound for
  /// `loop`, without the operands that are redundant there.
  BoundMap createBound(llvm::ArrayRef<mlir::AffineExpr> operands, bool isLower,
                       mlir::Operation *loop) const;

private:
  BoundMap getInputs() const;
  bool addBoundOperands(const BoundMap &bound, bool isLower, Exprs &operands);
  mlir::AffineExpr convertToAffineExpr(mlir::Value value);
  mlir::AffineExpr convertToAffineExpr(mlir::AffineExpr expr,
                                       const BoundMap &bound);

  const LoopNest &nest;
  llvm::SmallVector<mlir::Value> dims, symbols;
  llvm::SmallVector<Range, 4> ranges;
  LegalityResult legality = LegalityResult::legal();
};

} // namespace mlird
