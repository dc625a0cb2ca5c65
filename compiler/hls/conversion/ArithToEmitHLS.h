// ArithToEmitHLS.h - Lowers arith, index, math and affine arithmetic to
// emithls.
//
// An unsigned op computes in `uiN`, because emithls ops take their signedness
// from their types.

#pragma once

#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/hls/conversion/EmitHLSBuilder.h"

namespace mlird {
class ValueRangeAnalysis;
} // namespace mlird

namespace mlird::hls {

/// Lowers `op` and returns its results. `operands` are its lowered operands.
/// Returns an empty vector if `op` is not arithmetic that C++ can compute
/// exactly.
llvm::SmallVector<mlir::Value, 2> lowerArithmetic(EmitHLSBuilder &builder,
                                                  ValueRangeAnalysis &ranges,
                                                  mlir::Operation *op,
                                                  mlir::ValueRange operands);

/// Marks a signed op that cannot overflow, so that built-in C++ arithmetic may
/// compute it.
constexpr llvm::StringLiteral noWrapAttribute = "no_wrap";

} // namespace mlird::hls
