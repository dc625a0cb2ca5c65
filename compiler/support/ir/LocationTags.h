// LocationTags.h - Stores tags in locations, which tell the source rewriter how
// to print an op.

#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"
#include "mlir/IR/Operation.h"

namespace mlird {

/// Returns `location` with `tag`. Preserves its source range and value names.
inline mlir::Location withTag(mlir::Location location, llvm::StringRef tag) {
  if (auto name = llvm::dyn_cast<mlir::NameLoc>(location))
    return mlir::NameLoc::get(name.getName(), withTag(name.getChildLoc(), tag));
  mlir::MLIRContext *context = location.getContext();
  return mlir::FusedLoc::get(llvm::ArrayRef<mlir::Location>(location),
                             mlir::StringAttr::get(context, tag), context);
}

/// Returns true if `tag` is the last tag that `withTag` added to `location`.
inline bool hasTag(mlir::Location location, llvm::StringRef tag) {
  if (auto name = llvm::dyn_cast<mlir::NameLoc>(location))
    return hasTag(name.getChildLoc(), tag);
  auto fused = llvm::dyn_cast<mlir::FusedLoc>(location);
  if (!fused)
    return false;
  auto text = llvm::dyn_cast_if_present<mlir::StringAttr>(fused.getMetadata());
  return text && text.getValue() == tag;
}

/// Returns the location for an op of type `NewOp` that replaces `op`, and
/// inherits its comments and result names.
template <typename NewOp>
mlir::Location getConvertedLocation(mlir::Operation *op) {
  return withTag(op->getLoc(), NewOp::getOperationName());
}

/// Returns true if the location of `op` is from `getConvertedLocation`.
inline bool isConvertedOp(mlir::Operation *op) {
  return hasTag(op->getLoc(), op->getName().getStringRef());
}

} // namespace mlird
