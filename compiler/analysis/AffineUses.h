// AffineUses.h - Determines which values the affine dialect's rules restrict to
// their position.
//
// A value may be a valid affine symbol only because it is defined at the top
// level of a function, so moving it into a nested region can invalidate its
// users.

#pragma once

#include "mlir/IR/Operation.h"

namespace mlird {

enum class AffineRole { None, Dimension, Symbol };

/// Returns the role that the owner of `use` requires its value to have.
AffineRole getAffineRole(mlir::OpOperand &use);

/// Returns true if an affine op requires `value`, or an index computed from it,
/// to be a dimension or symbol. Direct users for which `isRelevantUser` is
/// false are ignored.
bool feedsAffineMap(
    mlir::Value value,
    llvm::function_ref<bool(mlir::Operation *)> isRelevantUser = {});

} // namespace mlird
