// LoopPragmaUtils.h - Queries and updates the pragmas and annotations of a
// loop.

#pragma once

#include "compiler/emithls/EmitHLS.h"
#include "compiler/support/Legality.h"
#include "compiler/transforms/OpRangeUtils.h"

#include "mlir/IR/PatternMatch.h"

#include <cstdint>
#include <optional>
#include <string>

namespace mlird {

/// Returns the pragma of type `Pragma` directly in the body of `loop`, or null.
template <typename Pragma>
Pragma findPragma(mlir::Operation *loop) {
  auto found = loop->getRegion(0).getOps<Pragma>();
  return found.empty() ? Pragma() : *found.begin();
}

/// The unrolling that `emithls.pragma.unroll` or LLVM's `loop_annotation`
/// requests.
enum class UnrollHint { None, Always, Never };
UnrollHint getUnrollHint(mlir::Operation *loop);

/// Returns the `pipeline` pragma directly in the body of `loop`, or null.
mlir::Operation *findPipelinePragma(mlir::Operation *loop);
mlir::Operation *findUnrollPragma(mlir::Operation *loop);

/// Returns true if `op` is a `pipeline` or `unroll` pragma.
bool isLoopPragma(mlir::Operation *op);

/// Returns the position in `body` after its leading loop pragmas.
OpPosition getPositionAfterLoopPragmas(mlir::Block *body);

/// Returns true if `op` is a pragma on something outside `body`, so that one
/// instance suffices however often `body` is cloned.
bool isOuterPragma(mlir::Operation *op, mlir::Block *body);

/// Checks that no op depends on the current form of `loop`, so that its
/// iterations can be cloned, split or reordered.
LegalityResult checkLoopNotPinned(mlir::Operation *loop);

/// Divides the unroll factor of `loop` by `factor`, which has already been
/// applied.
void updateUnrollFactor(mlir::RewriterBase &rewriter, mlir::Operation *loop,
                        uint64_t factor);

} // namespace mlird
