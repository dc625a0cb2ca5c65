// CanonicalForm.h - Encodes a document without the details that do not affect
// its structure.
//
// Those are the names of values, blocks and aliases, locations, comments, white
// space, the order of an attribute dictionary, and the implicit module.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"

#include <cstdint>
#include <utility>
#include <vector>

namespace mlird::tools {

/// Assigns equal IDs to equal tokens, and to equal sequences of IDs.
class TokenInterner {
public:
  uint32_t internToken(llvm::StringRef token);
  uint32_t internSequence(llvm::ArrayRef<uint32_t> sequence);

private:
  llvm::StringMap<uint32_t> ids;
};

/// The offset of the name that defines a value or block, and the result number.
using ValueId = std::pair<Offset, uint32_t>;

/// A block label, a chunk separator, an alias definition, or the text of an op
/// before, between or after its region bodies.
struct Segment {
  Span span;
  uint32_t depth = 0;
  /// The name of the innermost enclosing or defined symbol.
  llvm::StringRef symbol;
  /// The op's mnemonic; empty unless the segment starts an op.
  llvm::StringRef mnemonic;
  /// True for a separator, and for the start of an op that defines a symbol.
  bool isBoundary = false;
  /// The ID of the canonical tokens, in which all values are alike.
  uint32_t tokensId = 0;
  llvm::SmallVector<ValueId, 2> definitions, uses;
  /// The indices in `CanonicalForm::aliases` of the aliases that it uses.
  llvm::SmallVector<uint32_t, 0> aliasIndices;
};

struct CanonicalForm {
  /// Both are in text order.
  std::vector<Segment> segments, aliases;
};

/// Returns the form of `document`, which must pass `checkNestingDepth`. Two
/// forms are comparable if they share `interner`.
CanonicalForm computeCanonicalForm(const syntax::Document &document,
                                   TokenInterner &interner);

} // namespace mlird::tools
