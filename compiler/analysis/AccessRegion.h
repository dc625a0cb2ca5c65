// AccessRegion.h - Computes the elements that a memory access covers.

#pragma once

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/MemoryEffects.h"

#include <optional>

namespace mlird {

/// The buffer or tensor that an op indexes, and the indices.
struct Subscripts {
  mlir::Value base;
  BoundMap indices;
};

/// Returns the subscripts of the first element that `op` accesses, or nothing
/// if `op` is not an affine, memref or tensor op with one index per dimension.
std::optional<Subscripts> getSubscripts(mlir::Operation *op);

/// A rectangular region of elements.
struct AccessRegion {
  /// The subscripts of the first element, with one result per dimension.
  BoundMap first;
  /// The size of the region in each dimension. Empty for a single element.
  llvm::SmallVector<mlir::OpFoldResult, 2> extents;
};

/// Returns the region of `access`, or nullopt if it may access any element.
std::optional<AccessRegion> getAccessRegion(const MemoryAccess &access);

/// Returns true if different subscripts always address different elements of
/// `memory`.
bool hasDistinctElements(mlir::Value memory);

} // namespace mlird
