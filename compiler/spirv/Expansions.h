// Expansions.h - Declares the expansions of ops that upstream rejects or
// miscompiles.
//
// Each one either replaces the op of its builder with simpler ops or leaves it
// unchanged. The new ops are expanded recursively.

#pragma once

#include "compiler/spirv/ExpressionBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlird::vulkan {

void expandIntegerOp(ExpressionBuilder &builder, mlir::Operation *op);
void expandFloatOp(ExpressionBuilder &builder, mlir::Operation *op);
/// Expands the math function `op`. Fails with an error for a transcendental
/// function of f64.
mlir::LogicalResult expandMathFunction(ExpressionBuilder &builder,
                                       mlir::Operation *op);

/// Replaces `op` with the same op on wider types. `widen` extends an operand,
/// `getWiderType` returns the new type of a result, and `narrow` converts a
/// result back.
void replaceWithWiderOp(
    ExpressionBuilder &builder, mlir::Operation *op,
    llvm::function_ref<ExprValue(ExprValue)> widen,
    llvm::function_ref<mlir::Type(mlir::Type)> getWiderType,
    llvm::function_ref<ExprValue(ExprValue, mlir::Type)> narrow);

/// Returns `base` to the unsigned power `exponent`, by repeated squaring.
ExprValue createPowerBySquaring(ExprValue base, ExprValue exponent);

/// Returns true if the fastmath flags of `op` include `flags`.
bool hasFastMathFlags(mlir::Operation *op, mlir::arith::FastMathFlags flags);

} // namespace mlird::vulkan
