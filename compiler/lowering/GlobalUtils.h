// GlobalUtils.h - Reads the initial value of a `memref.global`, in any
// attribute form.

#pragma once

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectResourceBlobManager.h"

#include <iterator>

namespace mlird {

/// Returns the initial value of `global` as dense elements, or null unless it
/// is `dense`, `sparse`, or a resource that the file defines.
inline mlir::DenseElementsAttr
getDenseInitialValue(mlir::memref::GlobalOp global) {
  using mlir::DenseElementsAttr;
  mlir::Attribute value = global.getInitialValueAttr();
  if (auto sparse = llvm::dyn_cast_if_present<mlir::SparseElementsAttr>(value))
    return DenseElementsAttr::get(
        sparse.getType(), llvm::to_vector(sparse.getValues<mlir::Attribute>()));
  auto resource =
      llvm::dyn_cast_if_present<mlir::DenseResourceElementsAttr>(value);
  if (!resource)
    return llvm::dyn_cast_if_present<DenseElementsAttr>(value);
  mlir::ShapedType type = resource.getType();
  llvm::ArrayRef<char> data = resource.getData();
  // A resource stores one byte for each boolean, whereas `dense` stores one
  // bit.
  if (type.getElementType().isInteger(1)) {
    llvm::SmallVector<bool> flags(data.begin(), data.end());
    return std::ssize(flags) == type.getNumElements()
               ? DenseElementsAttr::get(type, flags)
               : nullptr;
  }
  bool isSplat = false;
  return DenseElementsAttr::isValidRawBuffer(type, data, isSplat)
             ? DenseElementsAttr::getFromRawBuffer(type, data)
             : nullptr;
}

} // namespace mlird
