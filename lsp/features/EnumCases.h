// EnumCases.h - Finds the enum cases that are valid at a cursor.
//
// MLIR's parser reports its expected keywords only for an op's own syntax, not
// inside an attribute such as `fastmath<...>`.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"

namespace mlird::features {

/// Returns the enum cases for `offset`, which must be the start of a keyword or
/// string in the header of `op`.
llvm::SmallVector<llvm::StringRef>
findEnumCasesAt(const syntax::Document &document, const syntax::Op &op,
                Offset offset);

} // namespace mlird::features
