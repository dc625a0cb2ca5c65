// SemanticTokens.h - Computes the semantic tokens of a document.
//
// Covers what a TextMate grammar cannot determine: which token is an op name,
// and which name is a definition.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"

#include <cstdint>
#include <vector>

namespace mlird::features {

struct SemanticToken {
  enum class Kind : uint8_t {
    Operation,
    Value,
    Block,
    Symbol,
    Attribute,
    Type
  };
  Span span;
  Kind kind;
  bool isDefinition;

  bool operator==(const SemanticToken &) const = default;
};

/// Returns the tokens that overlap `span`, in text order.
std::vector<SemanticToken> findSemanticTokens(const syntax::Document &document,
                                              Span span);

/// All semantic tokens of a document, updated incrementally at a cost
/// proportional to the edits.
class SemanticTokenCache {
public:
  /// At `firstIndex`, `addedCount` tokens replaced `removedCount` tokens.
  struct TokenDelta {
    size_t firstIndex = 0;
    size_t removedCount = 0;
    size_t addedCount = 0;
  };

  explicit SemanticTokenCache(const syntax::Document &document);
  /// Updates the cache to the current `document`. The returned delta covers
  /// every token whose position relative to its predecessor may have changed.
  TokenDelta update(const syntax::Document &document);
  llvm::ArrayRef<SemanticToken> getTokens() const { return cachedTokens; }

private:
  std::vector<SemanticToken> cachedTokens;
  uint64_t revision;
  Offset textSize;
};

} // namespace mlird::features
