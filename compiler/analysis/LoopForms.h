// LoopForms.h - Queries on the loops that `CountedLoop` doesn't cover.

#pragma once

#include "mlir/IR/Operation.h"

#include <cstdint>
#include <optional>

namespace mlird {

/// Returns whether the model of `op` is that of a loop. Includes
/// affine.parallel, scf.forall and all emithls loops, which `isLoop` doesn't.
bool isModeledLoop(mlir::Operation *op);

/// Returns the upper minus the lower bound in each dimension of `op`, if it is
/// an affine.parallel or scf.forall with constant bounds and steps.
std::optional<llvm::SmallVector<int64_t>>
getConstantExtents(mlir::Operation *op);

} // namespace mlird
