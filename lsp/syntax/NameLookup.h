// NameLookup.h - Resolves names on the syntax tree by MLIR's scoping rules.
//
// A value is visible in its entire region, including before its definition, and
// in nested regions. A block is visible in its region, and an alias in its
// chunk. A symbol is looked up outwards from its use. Lookups may build tables,
// so only one thread at a time may search a document.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"

#include <limits>
#include <optional>
#include <vector>

namespace mlird::syntax {

/// A definition or use of a name, and the op whose `getNames()` contains it.
struct Occurrence {
  Name name;
  const Op *op;

  /// Returns the source text of the name, including its sigil.
  llvm::StringRef getIdentifier() const {
    return op->getParent().getText().getView(name.span);
  }
  /// Returns the span of the name, including the `#1` of `%r#1`.
  Span getSpanWithResultNumber() const;
  bool isDefinition() const { return name.role != Name::Role::Use; }
  bool operator==(const Occurrence &) const = default;
};

/// Returns the occurrence that contains or ends at `offset`, including the `#1`
/// of `%r#1`.
std::optional<Occurrence> findOccurrenceAt(const Document &document,
                                           Offset offset);

/// Returns the definition of `occurrence`, or `occurrence` itself if it is a
/// definition.
std::optional<Occurrence> findDefinition(const Occurrence &occurrence);
/// Returns the definition that `identifier` would resolve to at the position of
/// `occurrence`.
std::optional<Occurrence> lookupNameAt(const Occurrence &occurrence,
                                       llvm::StringRef identifier);
/// Returns ops that contain all uses of `definition`.
llvm::ArrayRef<const Op *> getScopeOps(const Occurrence &definition);
/// Returns the uses of `definition` in text order. The uses of a symbol are in
/// its user ops.
std::vector<Occurrence> findUses(const Occurrence &definition);
/// Returns all occurrences of `identifier` in `ops` and their regions, in text
/// order.
std::vector<Occurrence> collectOccurrences(llvm::ArrayRef<const Op *> ops,
                                           llvm::StringRef identifier);

/// Returns all occurrences with the identifier of `occurrence`: in the
/// enclosing function for a value or block, otherwise in the chunk.
std::vector<Occurrence> findOccurrencesByName(const Occurrence &occurrence);

/// Returns up to `limit` definitions of `kind` that are visible at `offset` and
/// begin with `prefix`, nearest first. Values must be defined before `offset`,
/// and inside the enclosing function.
std::vector<Occurrence>
collectVisibleDefinitions(const Document &document, Offset offset,
                          Name::Kind kind,
                          size_t limit = std::numeric_limits<size_t>::max(),
                          llvm::StringRef prefix = {});

/// Returns the symbol that `op` defines, if any.
std::optional<Name> findDefinedSymbol(const Op &op);
/// Returns `identifier` without `@` and quotes: `f` for `@f`, `@"f"` and `"f"`.
llvm::StringRef getBareSymbolName(llvm::StringRef identifier);
/// Returns the op that defines the symbol `identifier` in `block` or an
/// enclosing block, or null.
const Op *lookupSymbol(const Block &block, llvm::StringRef identifier);
/// Returns the op directly inside `table` that defines the symbol `identifier`,
/// as in `@table::@name`, or null.
const Op *lookupNestedSymbol(const Op &table, llvm::StringRef identifier);
/// Returns the op that defines the alias `identifier` (`#name` or `!name`), or
/// null.
const Op *lookupAlias(const Chunk &chunk, llvm::StringRef identifier);

} // namespace mlird::syntax
