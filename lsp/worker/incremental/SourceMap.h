// SourceMap.h - Maps between a chunk's syntax nodes and its IR.

#pragma once

#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/incremental/IncrementalChunk.h"
#include "lsp/worker/incremental/ParseUnit.h"

#include <string>

namespace mlird::incremental {

/// Returns the innermost unit that is or contains `op`.
ParseUnit &findContainingUnit(IncrementalChunk &chunk, const syntax::Op &op);
/// Returns the operation for `op`: a placeholder op if MLIR could not parse it,
/// or null for an alias.
mlir::Operation *findOperation(IncrementalChunk &chunk, const syntax::Op &op);
/// Returns the syntax node of `op`, or null for an implicit op.
const syntax::Op *findSyntaxOp(const IncrementalChunk &chunk,
                               mlir::Operation *op);
/// Returns the function that is or contains `op`, otherwise its ancestor that
/// is a direct child of a module.
mlir::Operation *findEnclosingFunction(mlir::Operation *op);

mlir::Value findValueAt(IncrementalChunk &chunk, Offset offset);
Span findDefinitionSpan(const IncrementalChunk &chunk, mlir::Value value);
std::string getValueName(const IncrementalChunk &chunk, mlir::Value value);

} // namespace mlird::incremental
