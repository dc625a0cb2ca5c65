// ExpressionInlining.h - Decides which values are inlined into the C++
// expression of their only user.
//
// A value is inlined only if no storage that it reads is written before the
// statement that contains it, so inlining never changes a result.

#pragma once

#include "compiler/emithls/EmitHLS.h"

namespace mlird::hls {

class ExpressionInliningAnalysis {
public:
  /// Replaces each `expr` of `function` with a clone of its body before each
  /// use, and determines the inlinable ops. Reports an error if too many ops
  /// would be cloned.
  mlir::LogicalResult analyzeInlining(emithls::FuncOp function);

  bool canInline(mlir::Operation *op) const {
    return inlinableOps.contains(op);
  }
  /// Returns whether `op` is part of the target of an `update`, and so must be
  /// inlined.
  bool isAssignmentTarget(mlir::Operation *op) const {
    return targets.contains(op);
  }
  /// Returns whether `op`, or an op nested in it, may write `variable`.
  bool mayWrite(mlir::Operation *op, mlir::Value variable) const;

private:
  /// A local variable, or null for the parameters and globals, which may alias.
  using Storage = mlir::Value;

  mlir::LogicalResult expandOperands(mlir::Operation *user);
  void markAssignmentTarget(mlir::Value value);
  void collectWrites(mlir::Operation *op);
  void analyzeInlining(mlir::Block &block);

  llvm::DenseSet<mlir::Operation *> inlinableOps, targets;
  llvm::DenseMap<mlir::Operation *, llvm::SmallDenseSet<Storage, 2>>
      writtenStorage;
  size_t clonedOpCount = 0;
};

} // namespace mlird::hls
