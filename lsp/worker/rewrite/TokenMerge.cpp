#include "lsp/worker/rewrite/TokenMerge.h"

#include "compiler/support/Assert.h"
#include "lsp/diff/SequenceAlignment.h"
#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/Span.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <vector>

using namespace mlir;

namespace mlird::rewrite {
namespace {

bool haveSameTokens(ArrayRef<Token> a, ArrayRef<Token> b) {
  return equal(a, b, [](const Token &x, const Token &y) {
    return x.text == y.text && x.region == y.region;
  });
}

std::vector<std::optional<size_t>> alignTokens(ArrayRef<Token> from,
                                               ArrayRef<Token> to) {
  auto getTokenTexts = [](ArrayRef<Token> tokens) {
    return map_to_vector(tokens, [](const Token &token) { return token.text; });
  };
  return alignSequences(getTokenTexts(from), getTokenTexts(to));
}

/// Appends to `merged` the merge of a range between two tokens that all three
/// versions share.
void mergeTokenRange(ArrayRef<Token> source, ArrayRef<Token> before,
                     ArrayRef<Token> after, TokenList &merged) {
  if (haveSameTokens(before, after))
    return llvm::append_range(merged, source);
  if (!before.empty() &&
      haveSameTokens(before, after.take_front(before.size()))) {
    llvm::append_range(merged, source);
    return llvm::append_range(merged, after.drop_front(before.size()));
  }
  if (!before.empty() &&
      haveSameTokens(before, after.take_back(before.size()))) {
    llvm::append_range(merged, after.drop_back(before.size()));
    return llvm::append_range(merged, source);
  }
  size_t first = merged.size();
  llvm::append_range(merged, after);
  // Preserve the source's alignment and line breaks when the following token is
  // replaced.
  if (!source.empty() && !after.empty() &&
      !source.front().leadingTrivia.empty() &&
      !after.front().leadingTrivia.empty()) {
    merged[first].leadingTrivia = source.front().leadingTrivia;
    merged[first].isPrinted = false;
  }
}

} // namespace

Token consumeToken(StringRef &text) {
  syntax::Token lexed = syntax::lexToken(text);
  Span span = lexed.span;
  if (lexed.is(syntax::Token::Kind::Value) &&
      text.drop_front(span.end).starts_with("#"))
    span.end = syntax::lexToken(text, span.end).span.end;
  MLIRD_ASSERT(span.begin <= span.end && span.end <= text.size(),
               "expected the token to be a substring of `text`");
  Token token{text.take_front(span.begin), text.slice(span.begin, span.end)};
  text = text.drop_front(span.end);
  return token;
}

StringRef appendTokens(StringRef text, TokenList &tokens) {
  for (;;) {
    Token token = consumeToken(text);
    if (token.text.empty())
      return token.leadingTrivia;
    tokens.push_back(token);
  }
}

SmallVector<StringRef> collectComments(StringRef text) {
  SmallVector<StringRef> comments;
  if (!text.contains("//"))
    return comments;
  while (!text.empty())
    for (StringRef space = consumeToken(text).leadingTrivia;
         !(space = space.substr(space.find("//"))).empty();
         space = space.drop_front(comments.back().size()))
      comments.push_back(space.take_until(isLineEnd));
  return comments;
}

void restoreComments(StringRef source, TokenList &tokens) {
  SmallVector<StringRef> comments = collectComments(source);
  for (StringRef comment : reverse(comments)) {
    auto containsComment = [&](StringRef text) {
      return text.begin() <= comment.begin() && comment.end() <= text.end();
    };
    if (llvm::none_of(tokens, [&](const Token &token) {
          return containsComment(token.leadingTrivia) ||
                 containsComment(token.text);
        }))
      tokens.insert(
          tokens.begin(),
          {{"", comment}, {.leadingTrivia = "\n", .isPrinted = true}});
  }
}

TokenList mergeTokens(ArrayRef<Token> source, ArrayRef<Token> before,
                      ArrayRef<Token> after) {
  std::vector<std::optional<size_t>> sourceMatches =
                                         alignTokens(before, source),
                                     afterMatches = alignTokens(before, after);
  TokenList merged;
  size_t w = 0, b = 0, a = 0;
  for (size_t shared = 0; shared < before.size(); ++shared) {
    if (!sourceMatches[shared] || !afterMatches[shared])
      continue;
    MLIRD_ASSERT(*sourceMatches[shared] >= w && *afterMatches[shared] >= a,
                 "expected the indices of an alignment to increase");
    mergeTokenRange(source.slice(w, *sourceMatches[shared] - w),
                    before.slice(b, shared - b),
                    after.slice(a, *afterMatches[shared] - a), merged);
    w = *sourceMatches[shared];
    a = *afterMatches[shared];
    bool keepsTrivia = before[shared].leadingTrivia == after[a].leadingTrivia ||
                       source[w].leadingTrivia.contains('/');
    merged.push_back(keepsTrivia ? source[w] : after[a]);
    ++w;
    ++a;
    b = shared + 1;
  }
  mergeTokenRange(source.drop_front(w), before.drop_front(b),
                  after.drop_front(a), merged);
  return merged;
}

} // namespace mlird::rewrite
