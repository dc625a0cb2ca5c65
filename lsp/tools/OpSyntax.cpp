#include "lsp/tools/OpSyntax.h"

#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/tools/LocalNames.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <utility>

using namespace llvm;

namespace mlird::tools {
namespace {

using syntax::Token;

int getBracketDepthChange(const Token &token) {
  using enum Token::Kind;
  return token.is(LeftParen, LeftSquare, LeftBrace, Less) -
         token.is(RightParen, RightSquare, RightBrace, Greater);
}

/// Parses a list, up to its closing bracket or a keyword that follows types.
ListSyntax parseList(syntax::Lexer lexer, bool isBracketed) {
  ListSyntax list;
  bool startsElement = true;
  for (int depth = 0; Token token = lexer.lexToken();) {
    if (depth == 0 && getBracketDepthChange(token) < 0) {
      list.end = token.span.begin;
      break;
    }
    if (depth == 0 && !isBracketed &&
        (token.is(Token::Kind::LeftBrace, Token::Kind::Arrow) ||
         token.isWord("loc") || token.isWord("attributes")))
      break;
    if (depth == 0 && token.is(Token::Kind::Comma)) {
      startsElement = true;
      continue;
    }
    if (std::exchange(startsElement, false))
      list.elements.push_back(token.span);
    list.end = list.elements.back().end = token.span.end;
    depth += getBracketDepthChange(token);
  }
  return list;
}

/// Parses the types that follow `begin` in `op`, with or without parentheses.
TypeListSyntax parseTypeList(const syntax::Op &op, Offset begin) {
  syntax::Lexer lexer(op.getParent().getText(), {begin, op.getSpan().end});
  lexer.lexToken();
  bool isParenthesized =
      syntax::Lexer(lexer).lexToken().is(Token::Kind::LeftParen);
  if (isParenthesized)
    lexer.lexToken();
  return {parseList(lexer, isParenthesized), begin, isParenthesized};
}

std::optional<TypeListSyntax> findLastTypeList(const syntax::Op &op,
                                               bool acceptsArrow) {
  std::optional<Offset> begin;
  Offset previousEnd = op.getNameSpan().end;
  int depth = 0;
  for (syntax::Lexer lexer(op.getParent().getText(),
                           {previousEnd, op.getSpan().end});
       Token token = lexer.lexToken();) {
    if (depth == 0 && (token.is(Token::Kind::Colon) ||
                       (acceptsArrow &&
                        (token.is(Token::Kind::Arrow) || token.isWord("to")))))
      begin = previousEnd;
    depth = std::max(0, depth + getBracketDepthChange(token));
    previousEnd = token.span.end;
  }
  if (!begin)
    return std::nullopt;
  return parseTypeList(op, *begin);
}

} // namespace

Span ListSyntax::getSpanWithComma(size_t index) const {
  if (index > 0)
    return {elements[index - 1].end, elements[index].end};
  return {elements[0].begin,
          elements.size() > 1 ? elements[1].begin : elements[0].end};
}

bool isLikelyTerminator(const syntax::Op &op) {
  if (!op.getParentOp() || &op != op.getParent().getOps().back())
    return false;
  static constexpr StringLiteral mnemonics[] = {
      "return",      "yield",  "terminator", "condition",
      "unreachable", "output", "reduce",     "in_parallel"};
  SmallVector<syntax::Name> names = op.getHeaderNames();
  if (!names.empty() && names[0].role == syntax::Name::Role::Result)
    return false;
  return any_of(mnemonics,
                [&](StringRef word) {
                  return getMnemonic(op).contains_insensitive(word);
                }) ||
         any_of(names, [](const syntax::Name &name) {
           return name.kind == syntax::Name::Kind::Block;
         });
}

std::optional<ListSyntax> findArgumentList(const syntax::Op &op) {
  std::optional<syntax::Name> symbol =
      op.isFunction() ? syntax::findDefinedSymbol(op) : std::nullopt;
  if (!symbol)
    return std::nullopt;
  syntax::Lexer lexer(op.getParent().getText(),
                      {symbol->span.end, op.getSpan().end});
  if (!lexer.lexToken().is(Token::Kind::LeftParen))
    return std::nullopt;
  ListSyntax arguments = parseList(lexer, /*isBracketed=*/true);
  if (arguments.end == 0)
    return std::nullopt;
  return arguments;
}

std::optional<Span> findFunctionResults(const syntax::Op &op) {
  std::optional<ListSyntax> arguments = findArgumentList(op);
  if (!arguments || !syntax::Lexer(op.getParent().getText(), arguments->end + 1)
                         .lexToken()
                         .is(Token::Kind::Arrow))
    return std::nullopt;
  TypeListSyntax types = parseTypeList(op, arguments->end + 1);
  if (types.elements.empty())
    return std::nullopt;
  return Span{types.begin, types.end + types.isParenthesized};
}

std::optional<TypeListSyntax> findOperandTypes(const syntax::Op &op) {
  return findLastTypeList(op, /*acceptsArrow=*/false);
}

std::optional<TypeListSyntax> findResultTypes(const syntax::Op &op) {
  return findLastTypeList(op, /*acceptsArrow=*/true);
}

} // namespace mlird::tools
