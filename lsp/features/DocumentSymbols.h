// DocumentSymbols.h - Computes the symbol tree of a document.
//
// Function bodies are not visited, so the cost is proportional to the number of
// symbols.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mlird::features {

struct DocumentSymbol {
  enum class Kind : uint8_t {
    Pass,
    Module,
    Function,
    /// Any other op with a symbol or with regions, outside all functions.
    Operation,
    Variable,
    Attribute,
    Type
  };
  Kind kind;
  /// Never empty. A symbol's name has no `@`.
  std::string name;
  std::string detail;
  Span span;
  Span nameSpan;
  /// False for an op that defines no symbol and is listed only as an overview.
  bool isNamed = true;
  /// The number of enclosing symbols. A symbol's children follow it in the
  /// list.
  uint32_t depth = 0;
};

/// Returns the symbols of `document` in text order. Omits `loc` aliases, of
/// which there may be one per op.
std::vector<DocumentSymbol>
collectDocumentSymbols(const syntax::Document &document);

/// Returns the symbol for `op`, or nullopt if it does not belong in an outline.
std::optional<DocumentSymbol> createOpSymbol(const syntax::Op &op);

/// Returns the rank of `name` for `query`, where lower is better, or nullopt if
/// `query` is not a case-insensitive subsequence of `name`.
std::optional<int> computeMatchRank(llvm::StringRef name,
                                    llvm::StringRef query);

} // namespace mlird::features
