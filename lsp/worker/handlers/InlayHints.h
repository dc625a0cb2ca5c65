// InlayHints.h - Declares the interface that provides one kind of inlay hint.

#pragma once

#include "compiler/support/Registry.h"
#include "lsp/ipc/SemanticQueries.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/incremental/IncrementalDocument.h"

#include <vector>

namespace mlird::worker {

/// A provider of inlay hints. Register one with
/// `MLIRD_REGISTER(InlayHintProvider, MyProvider)`.
class InlayHintProvider {
public:
  virtual ~InlayHintProvider() = default;
  /// Appends the hints for `op` to `hints`. Called for each parsed op in the
  /// requested range, so it must return immediately for irrelevant ops.
  virtual void addHints(incremental::IncrementalDocument &document,
                        const syntax::Op &syntaxOp, mlir::Operation *op,
                        std::vector<ipc::InlayHint> &hints) const = 0;
};

/// Returns the offset for a hint about the entire `loop`: after the opening
/// brace of its body.
Offset getLoopHintOffset(const syntax::Op &loop);

} // namespace mlird::worker
