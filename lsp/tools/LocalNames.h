// LocalNames.h - Resolves all value and block names of a document in one
// traversal.
//
// It takes linear time, whereas `syntax::findDefinition` searches for each use.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/Error.h"

#include <optional>

namespace mlird::tools {

struct LocalName {
  syntax::Name name;
  /// The op whose `getNames()` contains the name.
  const syntax::Op *op = nullptr;
  /// The offset of the defining name; unset for an undefined name.
  std::optional<Offset> definition;

  bool isDefinition() const { return definition == name.span.begin; }
};

/// Maps the offset of each value or block name to its description.
using LocalNameMap = llvm::MapVector<Offset, LocalName>;

/// Returns an error if `document`, which is called `name` in the message, nests
/// too deeply for the recursive traversals of this library.
llvm::Error checkNestingDepth(const syntax::Document &document,
                              llvm::StringRef name);

LocalNameMap resolveLocalNames(const syntax::Document &document);

/// Returns the name of `op` without its dialect: `addi` for `arith.addi`.
llvm::StringRef getMnemonic(const syntax::Op &op);

/// Returns the only op of `chunk` if it is a `module` with no name or
/// attributes, which MLIR's parser would create implicitly. Returns null
/// otherwise.
const syntax::Op *findPlainModule(const syntax::Chunk &chunk);

} // namespace mlird::tools
