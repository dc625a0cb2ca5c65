// Navigation.h - Finds definitions, references and calls using only the syntax
// tree.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mlird::features {

/// Returns the definition of `occurrence`. In a pass dump, a symbol that is not
/// in its chunk is looked up in the nearest chunk that defines it.
std::optional<syntax::Occurrence>
findDefinition(const syntax::Document &document,
               const syntax::Occurrence &occurrence);

struct OccurrenceSet {
  std::optional<syntax::Occurrence> definition;
  /// In text order.
  std::vector<syntax::Occurrence> uses;
};

/// Returns the definition and uses of `occurrence`. For an undefined name,
/// returns the occurrences with the same name in the function or chunk.
OccurrenceSet findOccurrences(const syntax::Occurrence &occurrence);
/// Returns the occurrences that MLIR's parser reported: the definition at the
/// first of `offsets`, and uses at the others.
OccurrenceSet resolveOccurrencesAt(const syntax::Document &document,
                                   llvm::ArrayRef<Offset> offsets);

/// Returns true if the syntax tree may have misparsed custom syntax: the value
/// is undefined or defined twice, which MLIR would reject.
bool isDefinitionUncertain(const syntax::Occurrence &occurrence);
bool areOccurrencesUncertain(const syntax::Occurrence &occurrence);

/// Returns the definition and uses in `occurrences`, in text order. If
/// `occurrence` uses one result of a group, only the uses of that result are
/// included.
std::vector<syntax::Occurrence>
collectReferences(const syntax::Occurrence &occurrence,
                  OccurrenceSet occurrences);

/// A caller or callee op, and the call sites of the edge.
struct CallEdge {
  const syntax::Op *other;
  /// Spans in the caller.
  std::vector<Span> sites;
};

/// Returns the op that defines the symbol at `offset`, otherwise the nearest
/// enclosing symbol op, or null.
const syntax::Op *findCallableAt(const syntax::Document &document,
                                 Offset offset);
std::vector<CallEdge> findCallers(const syntax::Op &callee);
std::vector<CallEdge> findCallees(const syntax::Document &document,
                                  const syntax::Op &caller);

/// A file location from a `loc`. The line and column are one-based.
struct FileLocation {
  std::string file;
  uint32_t line;
  uint32_t column;
};

/// Returns the file location at `offset`, otherwise all file locations in the
/// enclosing `loc(...)`, following aliases.
std::vector<FileLocation> findFileLocations(const syntax::Document &document,
                                            Offset offset);

} // namespace mlird::features
