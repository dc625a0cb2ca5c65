// WhileLoopUtils.h - Unrolls and peels scf.while, with the four strategies of
// Mesa's NIR.
//
// - Simple: every condition is statically known, and the clones are
//   straight-line code.
// - Complex: the trip count is only bounded, or there is another exit. The
//   clones nest in an scf.if for each unknown condition.
// - Wrapper: the second condition is always false, so the body appears once.
// - Partial: the trip count is estimated from an array's length, so the loop
//   follows the guarded clones, marked not to be unrolled again.

#pragma once

#include "compiler/support/Legality.h"
#include "compiler/transforms/Action.h"

#include <cstdint>

namespace mlird {

LegalityResult checkWhileUnrolling(mlir::Operation *loop);
void unrollWhile(mlir::RewriterBase &rewriter, mlir::Operation *loop);

/// Repeats the condition and the body of `loop` `factor` times in each
/// iteration.
void unrollWhileBy(mlir::RewriterBase &rewriter, mlir::Operation *loop,
                   uint64_t factor);

void peelWhile(mlir::RewriterBase &rewriter, mlir::Operation *loop);

} // namespace mlird
