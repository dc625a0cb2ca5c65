// LoopRewrites.h - Inlines and collapses `emithls.for` loops, preserving their
// pragmas.
//
// The canonicalization patterns and the actions share this implementation.

#pragma once

#include "compiler/emithls/EmitHLS.h"
#include "compiler/support/Legality.h"
#include "compiler/support/ir/SourceLocations.h"

namespace mlir {
class RewriterBase;
} // namespace mlir

namespace mlird::emithls {

/// Checks that `inlineTrivialLoop` can apply to `loop`.
LegalityResult checkLoopInliningLegality(ForOp loop);

/// Replaces `loop`, whose trip count is 1, with its body. Moves its `pipeline`
/// pragma to the start of the parent loop, and erases its `unroll` pragma and
/// any loops that become empty.
void inlineTrivialLoop(mlir::RewriterBase &rewriter, ForOp loop);

/// Checks that `outer` contains only a loop, that neither induction variable is
/// used, and that `collapseLoops` can apply to the two loops.
LegalityResult checkCollapseLegality(ForOp outer, const ValueNamer &name);

/// Collapses `inner` into its parent loop `outer`, and erases `inner`. Their
/// induction variables must be unused, and the product of their trip counts
/// must fit in `int64_t`.
void collapseLoops(mlir::RewriterBase &rewriter, ForOp outer, ForOp inner);

/// Erases `op`, and then each enclosing `emithls.for` that becomes empty.
void eraseWithEmptiedLoops(mlir::RewriterBase &rewriter, mlir::Operation *op);

} // namespace mlird::emithls
