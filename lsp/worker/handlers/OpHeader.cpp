#include "lsp/worker/handlers/OpHeader.h"

#include "lsp/syntax/HeaderLexer.h"

#include "llvm/ADT/STLExtras.h"

namespace mlird::worker {

using TokenKind = syntax::Token::Kind;

OpHeader::OpHeader(const syntax::Op &op) : end(op.getNameSpan().end) {
  constexpr size_t maxTokenCount = 4000;
  unsigned depth = 0;
  syntax::HeaderLexer lexer(op, end);
  for (syntax::Token next;
       tokens.size() < maxTokenCount && (next = lexer.lexToken());) {
    if (depth == 0 && next.isWord("loc"))
      break;
    if (depth > 0 && next.is(TokenKind::RightParen, TokenKind::RightSquare,
                             TokenKind::RightBrace, TokenKind::Greater))
      --depth;
    const syntax::Region *region = op.findRegionAt(next.span.begin);
    bool isRegion = region && region->getSpan().begin == next.span.begin;
    tokens.push_back({next, depth, isRegion});
    if (tokens.back().isOpening())
      ++depth;
    end = isRegion ? region->getSpan().end : next.span.end;
  }
}

size_t OpHeader::findClosingIndex(size_t index) const {
  unsigned depth = tokens[index].depth;
  while (index + 1 < tokens.size())
    if (tokens[++index].depth <= depth)
      break;
  return index;
}

size_t OpHeader::findLastIndexOfType(size_t index) const {
  if (tokens[index].is(TokenKind::LeftParen))
    return findClosingIndex(index);
  return index + 1 < tokens.size() && tokens[index + 1].is(TokenKind::Less)
             ? findClosingIndex(index + 1)
             : index;
}

std::optional<Span> OpHeader::findGroupAfter(llvm::StringRef text) const {
  for (size_t i = 1; i < tokens.size(); ++i)
    if (tokens[i].depth == 0 && tokens[i].isOpening() &&
        tokens[i - 1].text == text)
      return Span{tokens[i].span.begin, tokens[findClosingIndex(i)].span.end};
  return std::nullopt;
}

std::optional<Span> OpHeader::findAnnotation() const {
  for (const Token &token : llvm::reverse(tokens)) {
    if (token.isRegion)
      break;
    if (token.depth == 0 && token.is(TokenKind::Colon))
      return Span{token.span.end, end};
  }
  return std::nullopt;
}

std::optional<Span> OpHeader::findArrowClause() const {
  for (size_t i = 1; i + 1 < tokens.size(); ++i)
    if (tokens[i].depth == 0 && tokens[i].is(TokenKind::Arrow) &&
        !tokens[i - 1].isRegion && !tokens[i + 1].isRegion)
      return Span{tokens[i - 1].span.end,
                  tokens[findLastIndexOfType(i + 1)].span.end};
  return std::nullopt;
}

std::vector<Span> OpHeader::collectTypeSpans() const {
  std::vector<Span> spans;
  for (size_t i = 0; i < tokens.size(); ++i)
    if (tokens[i].is(TokenKind::Word, TokenKind::Type)) {
      Offset begin = tokens[i].span.begin;
      i = findLastIndexOfType(i);
      spans.push_back({begin, tokens[i].span.end});
    }
  return spans;
}

size_t countNamedResults(const syntax::Op &op) {
  size_t count = 0;
  for (const syntax::Name &name : op.getHeaderNames())
    if (name.role == syntax::Name::Role::Result)
      count += name.number;
  return count;
}

bool isReturnOrYield(const syntax::Op &op) {
  return op.getName().ends_with("return") || op.getName().ends_with("yield");
}

} // namespace mlird::worker
