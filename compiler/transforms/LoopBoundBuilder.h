// LoopBoundBuilder.h - Builds the arithmetic of a loop's bounds in the loop's
// dialect.
//
// New values are named after the induction variable. A value that is statically
// known becomes a constant, and ops that remain unused are erased.

#pragma once

#include "compiler/analysis/CountedLoop.h"

#include "mlir/IR/PatternMatch.h"

#include <cstdint>
#include <memory>
#include <string>

namespace mlird {

/// Returns a location for ops generated from `loop`, which no source op has.
mlir::Location getGeneratedLocation(mlir::Operation *loop);

/// Returns the source name of `value` if a suffix may be appended to it, or
/// else `fallback`.
std::string getBaseName(mlir::Value value, llvm::StringRef fallback);

/// Returns the result names of `op`, each with `suffix` appended, in the format
/// of `withValueName`.
std::string joinResultNames(mlir::Operation *op, llvm::StringRef suffix = "");

/// Returns the bound with `results` over the dimensions and symbols of
/// `inputs`, without unused operands.
BoundMap createSimplifiedBound(llvm::ArrayRef<mlir::AffineExpr> results,
                               const BoundMap &inputs);

class LoopBoundBuilder {
public:
  /// Inserts ops at the insertion point of `rewriter`, and constants before the
  /// entire nest.
  LoopBoundBuilder(mlir::RewriterBase &rewriter, const CountedLoop &loop);
  /// Creates a builder for another loop of the same nest, which shares its
  /// constants with `sibling`.
  LoopBoundBuilder(const LoopBoundBuilder &sibling, const CountedLoop &loop);

  /// Returns the location of a value named after the induction variable, with
  /// `suffix` appended.
  mlir::Location getNamedLocation(const llvm::Twine &suffix) const;

  /// Returns the constant `value` of `type`, which defaults to the type of the
  /// induction variable.
  mlir::Value getOrCreateConstant(const llvm::APInt &value,
                                  mlir::Type type = {});
  mlir::Value getOrCreateConstant(int64_t value, mlir::Type type = {});

  enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    CeilDiv,
    Min,
    Max,
    MinUnsigned,
    Less,
    LessUnsigned,
    LessEqual,
    And
  };
  /// Returns `a op b`. Divisions are unsigned, and `LessEqual` is signed;
  /// `Min`, `Max` and `Less` use the signedness of the loop.
  mlir::Value createBinaryOp(Operator op, mlir::Value a, mlir::Value b,
                             const llvm::Twine &suffix);
  mlir::Value createSelect(mlir::Value condition, mlir::Value a, mlir::Value b,
                           const llvm::Twine &suffix);
  /// Returns `value` zero-extended or truncated to `type`.
  mlir::Value createCast(mlir::Value value, mlir::Type type,
                         const llvm::Twine &suffix);
  /// Returns the maximum result of `bound` if `isMax`, and otherwise the
  /// minimum.
  mlir::Value materializeBound(const BoundMap &bound, bool isMax,
                               const llvm::Twine &suffix);
  /// Returns `index` + `offset`, for any kind of loop.
  mlir::Value createOffsetIndex(mlir::Value index, const llvm::APInt &offset,
                                const llvm::Twine &suffix);

  /// Returns upper - lower of an scf loop as an unsigned value, or 0 for a
  /// backward range.
  mlir::Value createRangeSize();
  /// Returns the step of an scf loop, clamped so that it is a valid divisor
  /// even if the loop never executes.
  mlir::Value createNonZeroStep();
  /// Returns `factor` times the step of an scf loop, or the step if the product
  /// would overflow.
  mlir::Value createStride(uint64_t factor, const llvm::Twine &suffix);

  /// Returns `value` as a bound or step for this kind of loop.
  BoundMap createConstantBound(const llvm::APInt &value);
  /// The setters insert ops before the loop, and modify its header in place.
  void setLowerBound(const BoundMap &bound);
  void setUpperBound(const BoundMap &bound);
  void setStep(const BoundMap &step);
  /// Sets the range to `tripCount` iterations from `first` by `step`. Keeps
  /// each bound that is still correct.
  void setRange(const llvm::APInt &first, uint64_t tripCount,
                const llvm::APInt &step);

private:
  struct NewOps;
  LoopBoundBuilder(std::shared_ptr<NewOps> newOps, const CountedLoop &loop);

  mlir::Value findConstant(mlir::TypedAttr value) const;
  mlir::Value foldNewOp(mlir::Operation *op);
  mlir::Value expandAffineExpr(mlir::AffineExpr expr, const BoundMap &bound,
                               const llvm::Twine &suffix);
  void setHeaderOperand(unsigned part, const BoundMap &bound);

  mlir::RewriterBase &rewriter;
  CountedLoop loop;
  bool isAffine, isHls, isUnsigned;
  mlir::Type indexType;
  mlir::Location indexLocation;
  std::string baseName;
  std::shared_ptr<NewOps> newOps;
};

/// Returns true if `factor` times `step` is positive in the bit width of
/// `step`.
bool isStrideRepresentable(const llvm::APInt &step, uint64_t factor);

} // namespace mlird
