// SelectionRanges.cpp - Collects the spans from a token up to the document.

#include "lsp/features/SelectionRanges.h"

#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

#include <cstdint>

namespace mlird::features {
namespace {

using namespace syntax;
using Kind = Token::Kind;

/// Appends the brackets in `getSpan` that enclose `offset`, innermost first,
/// each with and without its delimiters.
void addBrackets(const TextBuffer &text, Span span, Offset offset,
                 std::vector<Span> &spans) {
  struct OpenBracket {
    Token bracket;
    /// The offset of `tensor` in `tensor<4xf32>`.
    Offset wordBegin;
  };
  std::vector<OpenBracket> open;
  Token previous;
  for (Lexer lexer(text, span); Token token = lexer.lexToken();
       previous = token) {
    if (token.span.begin > offset && open.empty())
      return;
    if (token.is(Kind::LeftParen, Kind::LeftSquare, Kind::LeftBrace,
                 Kind::Less)) {
      bool isAttached = previous.span.end == token.span.begin &&
                        (previous.is(Kind::Word) || previous.isName());
      open.push_back({token, (isAttached ? previous : token).span.begin});
    }
    if (!token.is(Kind::RightParen, Kind::RightSquare, Kind::RightBrace,
                  Kind::Greater))
      continue;
    // Each closing token kind directly follows its opening kind.
    auto opening = Kind(uint8_t(token.kind) - 1);
    while (opening != Kind::Less && !open.empty() &&
           open.back().bracket.is(Kind::Less))
      open.pop_back();
    if (open.empty() || !open.back().bracket.is(opening))
      continue;
    auto [bracket, wordBegin] = open.back();
    open.pop_back();
    for (Span candidate : {Span{bracket.span.end, token.span.begin},
                           Span{bracket.span.begin, token.span.end},
                           Span{wordBegin, token.span.end}})
      if (candidate.containsInclusive(offset))
        spans.push_back(candidate);
  }
}

} // namespace

std::vector<Span> findSelectionRanges(const Document &document, Offset offset) {
  // Clients process the response recursively.
  constexpr size_t maxCount = 100;
  std::vector<Span> spans{document.findTokenSpanAt(offset)};
  if (spans[0].size() == 0 && offset > 0)
    if (Span before = document.findTokenSpanAt(offset - 1); before.size() > 0)
      spans[0] = before;

  const Op *innermost = document.findOpAt(offset);
  for (const Op *op = innermost; op; op = op->getParentOp()) {
    Span header = op->getSpan();
    const Region *region = op->findRegionAt(offset);
    if (region && region->getSpan().contains(offset)) {
      header = {};
      if (const Block *block = region->findBlockAt(offset)) {
        header = block->getLabelSpan();
        if (op == innermost)
          addBrackets(document.getText(), header, offset, spans);
        spans.push_back(header);
        if (!block->getOps().empty()) {
          Span ops{block->getOps().front()->getSpan().begin,
                   block->getOps().back()->getSpan().end};
          spans.push_back(ops);
          if (header.size() > 0)
            spans.push_back({header.begin, ops.end});
        }
      }
      spans.push_back(region->getSpan());
    } else if (op == innermost) {
      if (region)
        header.begin = region->getSpan().end;
      addBrackets(document.getText(), header, offset, spans);
    }
    spans.push_back(op->getSpan());
  }
  spans.push_back(document.getChunkAt(offset).getSpan());
  spans.push_back({0, document.getText().size()});

  std::vector<Span> ranges;
  for (Span span : spans) {
    Span inner = ranges.empty() ? Span{offset, offset} : ranges.back();
    if (span != inner && span.begin <= inner.begin && inner.end <= span.end &&
        ranges.size() < maxCount)
      ranges.push_back(span);
  }
  if (ranges.empty())
    ranges.push_back({offset, offset});
  return ranges;
}

} // namespace mlird::features
