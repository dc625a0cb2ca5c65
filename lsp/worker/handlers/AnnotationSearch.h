// AnnotationSearch.h - Searches for the types that make an incomplete op valid.
//
// The candidates come from the operands, the callee, the users of the results
// and the enclosing function. An `OpProbe` checks a bounded number of them.

#pragma once

#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/incremental/IncrementalDocument.h"

#include "mlir/IR/Types.h"

#include <string>
#include <vector>

namespace mlird::worker {

/// Returns the types and separators to replace `hole` with, in the text of `op`
/// up to `end`. Returns an empty string if the context implies none.
std::string inferAnnotation(incremental::IncrementalDocument &document,
                            const syntax::Op &op, Span hole, Offset end);

/// Returns a score for each of `types`, which is higher if an operand of that
/// type fits at `hole`, in the text of `op` up to `end`.
std::vector<unsigned>
scoreOperandTypes(incremental::IncrementalDocument &document,
                  const syntax::Op &op, Span hole, Offset end,
                  llvm::ArrayRef<mlir::Type> types);

} // namespace mlird::worker
