// Layouts.h - Maps memref layouts to C++ arrays, which are row-major.

#pragma once

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlird::hls {

/// The argument attribute of a parameter whose memref type had a dynamic stride
/// or offset. Its value is the strided layout that callers must provide.
inline constexpr llvm::StringLiteral requiredLayoutAttrName =
    "emithls.required_layout";

/// Returns whether `type` is a memref whose layout contradicts that of a C++
/// array of its shape. A dynamic stride or offset admits the row-major value.
bool hasCustomLayout(mlir::Type type);

/// Changes the type of each parameter and allocation of `function` that has a
/// custom layout to that of its underlying storage, and applies the layout to
/// the indices of each access. Sets `requiredLayoutAttrName` on each parameter
/// with a dynamic stride or offset. Views must have been folded.
mlir::LogicalResult normalizeLayouts(mlir::FunctionOpInterface function);

} // namespace mlird::hls
