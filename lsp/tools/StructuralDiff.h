// StructuralDiff.h - Compares two documents by structure, in any dialect.
//
// Two documents are equal if their canonical forms have the same segments, and
// each use refers to the corresponding definition.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"

#include "llvm/ADT/DenseMap.h"

#include <string>

namespace mlird::tools {

// The documents must pass `checkNestingDepth`.

/// Returns the hunks in which `from` and `to` differ, or an empty string if
/// they are equal.
std::string formatStructuralDiff(const syntax::Document &from,
                                 const syntax::Document &to);

/// Maps the offset of each value's definition in `to` to that of its
/// counterpart in `from`, if it has one.
llvm::DenseMap<Offset, Offset> matchDefinitions(const syntax::Document &from,
                                                const syntax::Document &to);

} // namespace mlird::tools
