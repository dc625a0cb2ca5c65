// SyntaxTreeOracle.h - Compares an incrementally updated syntax tree with one
// parsed from scratch.

#pragma once

#include "lsp/features/SemanticTokens.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"

#include <string>

namespace mlird::testing {

/// Edits a document and checks the invariants of the document and its syntax
/// tree.
class SyntaxTreeOracle {
public:
  explicit SyntaxTreeOracle(std::string bytes)
      : text(bytes), document(bytes), tokenCache(document) {}

  /// Replaces `span` with `replacement`. Returns a description of the violated
  /// invariant, or an empty string.
  std::string applyEdit(Span span, llvm::StringRef replacement);
  const std::string &getText() const { return text; }

private:
  std::string text;
  syntax::Document document;
  features::SemanticTokenCache tokenCache;
};

} // namespace mlird::testing
