// SpliceOps.h - Splices the IR of parsed units into the chunk's IR.

#pragma once

#include "lsp/worker/incremental/IncrementalChunk.h"
#include "lsp/worker/incremental/ParseUnit.h"
#include "lsp/worker/incremental/ParserInvocation.h"

namespace mlird::incremental {

/// Assigns the ops that `invocation` parsed into `parsed` to `units`, with or
/// without their region bodies. Returns false and changes nothing if they do
/// not correspond one to one.
bool spliceParsedOps(IncrementalChunk &chunk, ParserInvocation &invocation,
                     mlir::Region &parsed, llvm::ArrayRef<ParseUnit *> units);

/// Inserts a placeholder op for the text of `unit`, with the names that the
/// syntax tree reports.
void splicePlaceholderOp(IncrementalChunk &chunk, ParseUnit &unit);

/// Appends the implicit terminator, or a placeholder for a missing `}`, to the
/// block of `body`.
void finalizeBlock(IncrementalChunk &chunk, UnitBlock &body);

} // namespace mlird::incremental
