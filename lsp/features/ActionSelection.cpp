#include "lsp/features/ActionSelection.h"

#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

#include <cstdint>

namespace mlird::features {
namespace {

using syntax::Lexer;
using syntax::Op;
using syntax::Token;

/// Returns the operation whose header contains `token`, or null.
const Op *findOwningOp(const syntax::Document &document, const Token &token) {
  Offset offset = token.span.begin;
  const Op *op = token ? syntax::findInnermostOp(
                             document.getChunkAt(offset).getBody(), offset)
                       : nullptr;
  return op && op->getKind() == Op::Kind::Operation ? op : nullptr;
}

const Op *findOpAtCursor(const syntax::Document &document, Offset offset) {
  const syntax::TextBuffer &text = document.getText();
  const Op *op = document.findOpAt(offset);
  const syntax::Region *region = op ? op->findRegionAt(offset) : nullptr;
  bool isBetweenOps = !op || (region && region->getSpan().begin < offset &&
                              offset < region->getSpan().end);
  if (!isBetweenOps)
    return op->getKind() == Op::Kind::Operation ? op : nullptr;
  return findOwningOp(
      document,
      Lexer(text, text.getLineSpan(text.getLineNumber(offset))).lexToken());
}

Token findLastToken(const syntax::TextBuffer &text, Span range) {
  Token last;
  for (uint32_t line = text.getLineNumber(range.end) + 1;
       !last && line-- > text.getLineNumber(range.begin);)
    for (Lexer lexer(text, {text.getLineSpan(line).begin, range.end});
         Token token = lexer.lexToken();)
      last = token;
  return last;
}

Token findFirstToken(const syntax::TextBuffer &text, Span range) {
  // Lex from the start of the line, since `range` may begin in a comment.
  Lexer lexer(text, {text.getLineSpan(text.getLineNumber(range.begin)).begin,
                     range.end});
  Token token = lexer.lexToken();
  while (token && token.span.end <= range.begin)
    token = lexer.lexToken();
  return token;
}

} // namespace

std::optional<ipc::OpSelection>
findOpSelection(const syntax::Document &document, Span range) {
  const Op *first = nullptr, *last = nullptr;
  if (range.size() > 0) {
    first = findOwningOp(document, findFirstToken(document.getText(), range));
    last = findOwningOp(document, findLastToken(document.getText(), range));
  }
  if (!first || !last) {
    const Op *op = findOpAtCursor(document, range.begin);
    return op ? std::optional(ipc::OpSelection{op->getSpan().begin})
              : std::nullopt;
  }
  if (first == last && (range.begin > first->getSpan().begin ||
                        range.end < first->getSpan().end))
    return ipc::OpSelection{first->getSpan().begin};
  for (const Op *from = first; from; from = from->getParentOp())
    for (const Op *to = last; to; to = to->getParentOp())
      if (&from->getParent() == &to->getParent())
        return ipc::OpSelection{from->getSpan().begin, to->getSpan().begin};
  return std::nullopt;
}

} // namespace mlird::features
