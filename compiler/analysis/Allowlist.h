// Allowlist.h - The ops whose semantics mlird models.
//
// An op without a model is never moved, copied, merged or erased, and no op
// with memory effects moves across it. MLIR's `Pure` trait is not trusted.

#pragma once

#include "compiler/emithls/OpModel.h"

#include <string>
#include <vector>

namespace mlird {

/// Returns the model of `op`, or null if `op` is not on the allowlist.
const OpModel *lookupOpModel(mlir::Operation *op);

/// Returns the names of all ops on the allowlist, sorted.
std::vector<llvm::StringRef> getModeledOpNames();

/// Returns the first op without a model among `root` and its nested ops, or
/// null.
mlir::Operation *findUnmodeledOp(mlir::Operation *root);

/// Returns the failure reason for `op`, which has no model.
std::string explainUnmodeledOp(mlir::Operation *op);

/// Returns the user of `buffer` whose meaning depends on all other users of
/// `buffer`, or null.
mlir::Operation *findPinningUser(mlir::Value buffer);

} // namespace mlird
