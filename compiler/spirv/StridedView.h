// StridedView.h - Represents a memref as an offset, sizes and strides into a
// numbered array.
//
// Static values remain constants, so static shapes generate no ops.

#pragma once

#include "compiler/spirv/ExpressionBuilder.h"

#include <cstdint>
#include <optional>

namespace mlird::vulkan {

/// The offset, sizes and strides of a memref, in elements. A size is null if
/// the shader cannot determine it.
struct StridedView {
  mlir::OpFoldResult array, offset;
  llvm::SmallVector<mlir::OpFoldResult> sizes, strides;
};

ExprValue materializeIndex(ExpressionBuilder &builder,
                           mlir::OpFoldResult number);
/// Returns `a * b`, or null if either factor is null.
mlir::OpFoldResult createMultiply(ExpressionBuilder &builder,
                                  mlir::OpFoldResult a, mlir::OpFoldResult b);
mlir::OpFoldResult
computeElementOffset(ExpressionBuilder &builder, const StridedView &view,
                     llvm::ArrayRef<mlir::OpFoldResult> indices);

/// Returns the offset, the sizes and the strides of `type`; each may be
/// `kDynamic`.
llvm::SmallVector<int64_t> getStridedMetadata(mlir::MemRefType type);

/// Returns the types of the parts that a memref of `type` is decomposed into:
/// the array index, then its dynamic metadata. Other types have no parts.
llvm::SmallVector<mlir::Type> getMemRefPartTypes(mlir::Type type);
StridedView createViewFromParts(mlir::MemRefType type,
                                llvm::ArrayRef<mlir::OpFoldResult> parts);

/// Returns the view that `op` derives from `source`, if `op` is a subview, cast
/// or reshape.
std::optional<StridedView> deriveView(ExpressionBuilder &builder,
                                      mlir::Operation *op,
                                      const StridedView &source);

} // namespace mlird::vulkan
