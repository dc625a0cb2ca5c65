// LoopInvariantAnalysis.h - Finds the ops that may be hoisted out of a loop.
//
// An op that cannot trap is hoisted from any depth, including branches and
// inner loops. A load or a division is hoisted only if the first iteration must
// execute it, and a load only if nothing in the loop can write what it reads.

#pragma once

#include "compiler/analysis/CallResolver.h"
#include "compiler/support/Legality.h"
#include "compiler/support/ir/SourceLocations.h"

#include <vector>

namespace mlird {

struct LoopInvariantOps {
  /// The hoistable ops, definitions before users.
  std::vector<mlir::Operation *> ops;
  /// Legal if `ops` is not empty. Otherwise illegal for the first op that has
  /// invariant operands and must stay, or not applicable if there is none.
  LegalityResult legality;
};

/// Returns the hoistable ops of `loop`, for which `isModeledLoop` must hold.
LoopInvariantOps findInvariants(mlir::Operation *loop,
                                const CallResolver &resolver,
                                const ValueNamer &name);

/// Returns true if `op` only computes values from its operands and from memory,
/// so that executing it again yields the same results unless that memory has
/// changed.
bool isReadOnly(mlir::Operation *op, const CallResolver &resolver);

} // namespace mlird
