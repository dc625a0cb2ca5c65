// IfSpeculation.h - Speculates the regions of an scf.if or affine.if.

#pragma once

#include "compiler/support/Legality.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"

#include <string>

namespace mlird {

/// Returns true if `op` is an scf.if or affine.if.
bool isIf(mlir::Operation *op);

/// Returns true if a region of `op` contains an op other than its yield.
bool hasOpsInBranches(mlir::Operation *op);

/// Checks that every op in the regions of `op` may execute unconditionally.
LegalityResult checkSpeculation(mlir::Operation *op, const ValueNamer &name);

/// Hoists all ops except the yields out of `op`, inner ifs first, and replaces
/// each hoisted op with an equivalent earlier one. `checkSpeculation` must have
/// succeeded.
void hoistBranches(mlir::Operation *op, mlir::RewriterBase &rewriter);

/// Returns the name of `op` for a message, preceded by its result if it has
/// exactly one.
std::string formatOpName(mlir::Operation *op, const ValueNamer &name);

} // namespace mlird
