#include "lsp/features/CompletionContext.h"

#include "lsp/features/Documentation.h"
#include "lsp/ods/ODSDatabase.h"
#include "lsp/syntax/HeaderLexer.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace mlird::features {
namespace {

using syntax::Op;
using syntax::Token;
using Kind = Token::Kind;

/// Returns the op whose attribute dictionary `brace` opens, or null. The syntax
/// tree treats any `{` with nothing after it as a region.
const Op *findAttributeDictionaryOwner(const syntax::Document &document,
                                       const Token &brace) {
  const Op *op = findHeaderOpAt(document, brace.span.begin);
  // The attributes of this op precede its operands, and its region follows
  // them.
  if (op && op->getName() == "linalg.generic" &&
      syntax::Lexer(document.getText(), op->getNameSpan().end)
              .lexToken()
              .span == brace.span)
    return op;
  std::optional<ods::ODSRecord> record = op ? findOpRecord(*op) : std::nullopt;
  return record && llvm::none_of(record->parseMembers(),
                                 [](const ods::ODSMember &member) {
                                   return member.kind == "region";
                                 })
             ? op
             : nullptr;
}

bool endsWithContinuation(const Op &op, Offset end) {
  Token last;
  syntax::HeaderLexer lexer(op, op.getSpan().begin);
  for (Token token; (token = lexer.lexToken()) && token.span.begin < end;)
    last = token;
  return last.is(Kind::Comma, Kind::Colon, Kind::Arrow, Kind::LeftParen,
                 Kind::LeftSquare, Kind::Less);
}

} // namespace

CompletionContext::CompletionContext(const syntax::Document &document,
                                     Offset offset)
    : document(document), text(document.getText()), offset(offset),
      typedSpan{offset, offset} {
  Offset begin = text.getLineSpan(text.getLineNumber(offset)).begin;
  // Start at the op, since one line may contain an entire module.
  if (const Op *op = document.findOpAt(offset);
      op && op->getSpan().begin < offset)
    begin = std::max(begin, op->getSpan().begin);
  for (syntax::Lexer lexer(text, {begin, offset},
                           syntax::Lexer::CommentMode::Keep);
       Token token = lexer.lexToken();) {
    if (token.is(Kind::Comment, Kind::Separator)) {
      isInComment = true;
      return;
    }
    bool isClosedString = token.is(Kind::String) && token.text.size() > 1 &&
                          token.text.ends_with("\"");
    if (token.span.end >= offset + isClosedString &&
        (token.isName() || token.is(Kind::Word, Kind::Number, Kind::String)))
      cursorToken = token;
    else
      beforePrevious = std::exchange(previous, token);
  }
  if (cursorToken) {
    typedSpan.begin = cursorToken.span.begin + cursorToken.is(Kind::String);
    typedPrefix = text.getView(typedSpan);
  }
  headerOp =
      findHeaderOpAt(document, cursorToken ? cursorToken.span.begin : offset);
  if (!headerOp && previous.is(Kind::LeftBrace))
    headerOp = findAttributeDictionaryOwner(document, previous);
  // The `#1` of `%r#1` is a separate token.
  if (cursorToken.is(Kind::Attribute) && previous.is(Kind::Value) &&
      previous.span.end == cursorToken.span.begin) {
    cursorToken = std::exchange(previous, beforePrevious);
    typedSpan.begin = cursorToken.span.begin;
    typedPrefix = cursorToken.text;
  }
}

bool CompletionContext::isAtOpName() const {
  Offset begin = cursorToken ? cursorToken.span.begin : offset;
  if (headerOp && headerOp->getKind() == Op::Kind::Operation &&
      previous.is(Kind::Equal) &&
      (headerOp->getNameSpan().begin >= begin ||
       !headerOp->getNameSpan().size()))
    return true;
  if (const Op *op = cursorToken ? document.findOpAt(begin) : nullptr;
      op && op->getKind() == Op::Kind::Operation &&
      op->getNameSpan().begin == begin)
    return true;
  // A region without its `}` parses as an attribute dictionary.
  if (previous.is(Kind::LeftBrace) && typedPrefix.contains('.') &&
      ods::findRecord(typedPrefix.split('.').first))
    return true;
  // The syntax tree treats an incomplete name on a new line as a continuation
  // of the previous op.
  if (!previous && headerOp && cursorToken &&
      headerOp->getSpan().end == cursorToken.span.end)
    return !cursorToken.is(Kind::String) &&
           !endsWithContinuation(*headerOp, begin);
  return !headerOp &&
         (!previous || previous.is(Kind::LeftBrace) ||
          (previous.is(Kind::Colon) && !beforePrevious.is(Kind::Value)));
}

bool CompletionContext::isAtType() const {
  if (previous.is(Kind::Colon, Kind::Arrow) || previous.isWord("x"))
    return true;
  if (previous.is(Kind::Less) &&
      (beforePrevious.is(Kind::Type) ||
       llvm::is_contained(
           {"tensor", "memref", "vector", "complex", "tuple", "array"},
           beforePrevious.text)))
    return true;
  if (!headerOp || !(previous.is(Kind::Comma, Kind::LeftParen, Kind::Less) ||
                     previous.isWord("to") || previous.isWord("into")))
    return headerOp && headerOp->getName().starts_with("!") &&
           previous.is(Kind::Equal);
  // For each open bracket, whether a type list has begun in it.
  llvm::SmallVector<bool> inTypes = {headerOp->getName().starts_with("!")};
  syntax::HeaderLexer lexer(*headerOp, headerOp->getNameSpan().end);
  for (Token token, last;
       (token = lexer.lexToken()) && token.span.begin < typedSpan.begin;
       last = token)
    if (token.is(Kind::Colon, Kind::Arrow, Kind::Value))
      // One type follows `%argument:`, and a list may follow `%operand :`.
      inTypes.back() =
          !token.is(Kind::Value) &&
          !(last.is(Kind::Value) && last.span.end == token.span.begin);
    else if (token.is(Kind::LeftParen, Kind::Less, Kind::LeftSquare))
      inTypes.push_back(bool(inTypes.back()));
    else if (token.is(Kind::RightParen, Kind::Greater, Kind::RightSquare) &&
             inTypes.size() > 1)
      inTypes.pop_back();
  return inTypes.back();
}

bool CompletionContext::isInAttributeDictionary() const {
  if (!headerOp || !previous.is(Kind::Comma))
    return headerOp && previous.is(Kind::LeftBrace);
  llvm::SmallVector<Kind> brackets;
  syntax::Lexer lexer(text, Span{headerOp->getNameSpan().end, typedSpan.begin});
  while (Token token = lexer.lexToken())
    if (token.is(Kind::LeftParen, Kind::LeftSquare, Kind::LeftBrace,
                 Kind::Less))
      brackets.push_back(token.kind);
    else if (token.is(Kind::RightParen, Kind::RightSquare, Kind::RightBrace,
                      Kind::Greater) &&
             !brackets.empty())
      brackets.pop_back();
  return !brackets.empty() && brackets.back() == Kind::LeftBrace;
}

bool CompletionContext::shouldInsertTemplates() const {
  if (cursorToken.is(Kind::String))
    return false;
  Token next = syntax::Lexer(text, cursorToken ? cursorToken.span.end : offset)
                   .lexTokenOnLine();
  return !next || next.is(Kind::RightBrace);
}

} // namespace mlird::features
