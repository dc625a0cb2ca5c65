// SemanticTokens.cpp - Collects op names and sigil-prefixed names in one pass
// over the ops.

#include "lsp/features/SemanticTokens.h"

#include "lsp/syntax/SyntaxTree.h"

#include <utility>

namespace mlird::features {

using namespace syntax;

std::vector<SemanticToken> findSemanticTokens(const Document &document,
                                              Span span) {
  std::vector<SemanticToken> tokens;
  // The tokens of enclosing ops that follow the current op, in reverse order.
  std::vector<SemanticToken> pendingTokens;
  auto flushPendingTokens = [&](Offset end) {
    for (; !pendingTokens.empty() && pendingTokens.back().span.begin < end;
         pendingTokens.pop_back())
      if (pendingTokens.back().span.end > span.begin &&
          pendingTokens.back().span.begin < span.end)
        tokens.push_back(pendingTokens.back());
  };
  document.walk(span, [&](const Op &op) {
    flushPendingTokens(op.getSpan().begin);
    Span opName =
        op.getKind() == Op::Kind::Operation ? op.getNameSpan() : Span();
    auto addOpName = [&] {
      pendingTokens.push_back(
          {std::exchange(opName, {}), SemanticToken::Kind::Operation, false});
    };
    for (auto names = op.getNames(); const Name &name : llvm::reverse(names)) {
      if (opName.size() > 0 && name.span < opName)
        addOpName();
      pendingTokens.push_back({name.span,
                               SemanticToken::Kind(uint8_t(name.kind) + 1),
                               name.role != Name::Role::Use});
    }
    if (opName.size() > 0)
      addOpName();
    return true;
  });
  flushPendingTokens(span.end);
  return tokens;
}

SemanticTokenCache::SemanticTokenCache(const Document &document)
    : cachedTokens(
          findSemanticTokens(document, {0, document.getText().size()})),
      revision(document.getRevision()), textSize(document.getText().size()) {}

SemanticTokenCache::TokenDelta
SemanticTokenCache::update(const Document &document) {
  if (revision == document.getRevision())
    return {};
  Span changed = document.getChangedSpanSince(revision);
  Offset sizeDelta = document.getText().size() - textSize;
  revision = document.getRevision();
  textSize = document.getText().size();

  auto first =
      llvm::partition_point(cachedTokens, [&](const SemanticToken &token) {
        return token.span.end <= changed.begin;
      });
  auto last =
      llvm::partition_point(cachedTokens, [&](const SemanticToken &token) {
        return token.span.begin < Offset(changed.end - sizeDelta);
      });
  for (SemanticToken &token : llvm::make_range(last, cachedTokens.end()))
    token.span = {token.span.begin + sizeDelta, token.span.end + sizeDelta};
  std::vector<SemanticToken> newTokens = findSemanticTokens(document, changed);
  if (last != cachedTokens.end())
    newTokens.push_back(*last++);

  TokenDelta change{size_t(first - cachedTokens.begin()), size_t(last - first),
                    newTokens.size()};
  if (change.addedCount > change.removedCount)
    cachedTokens.insert(last, change.addedCount - change.removedCount, {});
  else
    cachedTokens.erase(first + change.addedCount, last);
  llvm::copy(newTokens, cachedTokens.begin() + change.firstIndex);
  return change;
}

} // namespace mlird::features
