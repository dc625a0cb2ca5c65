// ConversionUtils.h - Replaces an op with an equivalent op of another kind.

#pragma once

#include "compiler/analysis/CountedLoop.h"
#include "compiler/support/Legality.h"
#include "compiler/support/ir/LocationTags.h"
#include "compiler/transforms/Action.h"

#include "mlir/IR/PatternMatch.h"

#include <cstdint>

namespace mlird {

/// Checks that the results of `selection.op` remain valid affine indices if the
/// op is replaced.
LegalityResult checkResultsReplaceable(const Selection &selection);

/// Replaces `op` with `replacement`, which takes over its discardable
/// attributes and the blocks of its regions.
void replaceConvertedOp(mlir::RewriterBase &rewriter, mlir::Operation *op,
                        mlir::Operation *replacement);

/// Replaces the terminator of each block of `op` with a `Terminator` that has
/// the same operands.
template <typename Terminator>
void convertTerminators(mlir::RewriterBase &rewriter, mlir::Operation *op) {
  for (mlir::Region &region : op->getRegions())
    for (mlir::Block &block : region) {
      mlir::Operation *old = block.getTerminator();
      rewriter.setInsertionPoint(old);
      Terminator::create(rewriter, getConvertedLocation<Terminator>(old),
                         mlir::ValueRange(old->getOperands()));
      rewriter.eraseOp(old);
    }
}

/// Sets the bounds and the step of `loop`, an scf loop, and inserts the
/// arithmetic for `lower` and `upper` before it.
void setScfRange(mlir::RewriterBase &rewriter, const CountedLoop &loop,
                 const BoundMap &lower, const BoundMap &upper, int64_t step);

/// Erases `op`, which must have no users, and preserves its comments.
void eraseKeepingComments(mlir::RewriterBase &rewriter, mlir::Operation *op);

} // namespace mlird
