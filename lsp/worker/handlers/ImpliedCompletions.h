// ImpliedCompletions.h - Computes the completions that depend on types.

#pragma once

#include "lsp/ipc/SemanticQueries.h"
#include "lsp/worker/incremental/IncrementalDocument.h"

#include "mlir/IR/Types.h"

namespace mlird::worker {

/// Sets `result.impliedText` and `result.valueScores` for `query.slot`.
/// `valueTypes` has the type of each of `query.values`, or null.
void addImpliedCompletions(const ipc::CompletionQuery &query,
                           incremental::IncrementalDocument &document,
                           llvm::ArrayRef<mlir::Type> valueTypes,
                           ipc::CompletionQuery::Result &result);

} // namespace mlird::worker
