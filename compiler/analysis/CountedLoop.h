// CountedLoop.h - Provides one interface to scf.for, affine.for, emithls.for
// and each dimension of scf.parallel.

#pragma once

#include "mlir/IR/AffineMap.h"
#include "mlir/IR/Operation.h"

#include <cstdint>
#include <optional>

namespace mlird {

/// A loop bound or step. A lower bound is the maximum result of `map`, and an
/// upper bound the minimum.
struct BoundMap {
  mlir::AffineMap map;
  llvm::SmallVector<mlir::Value, 2> operands;

  static BoundMap get(mlir::Value value);
  static BoundMap get(int64_t constant, mlir::MLIRContext *context);
  /// Returns the operand if the map is the identity on one operand, or null.
  mlir::Value getSingleValue() const;
};

class CountedLoop {
public:
  /// Returns `op` as a `CountedLoop` if it is a counted loop with one induction
  /// variable.
  static std::optional<CountedLoop> get(mlir::Operation *op);
  /// Returns one `CountedLoop` for each induction variable of `op`, or an empty
  /// list if it is not a counted loop.
  static llvm::SmallVector<CountedLoop, 2> getDimensions(mlir::Operation *op);
  /// Returns the loop whose induction variable is `value`, if any.
  static std::optional<CountedLoop> getFromInductionVar(mlir::Value value);

  mlir::Operation *getOp() const { return loop; }
  unsigned getDimension() const { return position; }
  mlir::Block *getBody() const { return &loop->getRegion(0).front(); }
  mlir::BlockArgument getInductionVar() const {
    return getBody()->getArgument(position);
  }
  /// Returns the bit width of the induction variable.
  unsigned getIndexWidth() const;
  bool isUnsigned() const;
  bool isParallel() const;

  BoundMap getLowerBound() const;
  BoundMap getUpperBound() const;
  BoundMap getStep() const;

  /// Returns the initial values of the results.
  mlir::OperandRange getInits() const;
  /// Returns the loop-carried block arguments. scf.parallel has none.
  mlir::Block::BlockArgListType getIterArgs() const;
  /// Returns the operands of the terminator. emithls.for has none.
  mlir::ValueRange getYieldedValues() const;
  /// Returns the ops of the body, without its terminator.
  llvm::iterator_range<mlir::Block::iterator> getBodyOps() const;

private:
  CountedLoop(mlir::Operation *loop, unsigned position)
      : loop(loop), position(position) {}

  mlir::Operation *loop;
  unsigned position;
};

/// Returns true if `op` is a counted loop or an scf.while.
bool isLoop(mlir::Operation *op);

/// Returns the acc.loop that schedules `loop` in its current form, or null.
mlir::Operation *getSchedulingOp(mlir::Operation *loop);

/// Returns true if `op` or a nested op defines `value`.
bool isDefinedInside(mlir::Value value, mlir::Operation *op);

} // namespace mlird
