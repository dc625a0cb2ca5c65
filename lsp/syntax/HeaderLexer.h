// HeaderLexer.h - Lexes the tokens of an op that are outside its regions.

#pragma once

#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"

namespace mlird::syntax {

/// A lexer that returns only the opening brace of each region.
class HeaderLexer {
public:
  HeaderLexer(const Op &op, Offset begin)
      : lexer(op.getParent().getText(), {begin, op.getSpan().end}),
        regions(op.getRegions()) {}

  Token lexToken() {
    Token token = lexer.lexToken();
    while (!regions.empty() &&
           regions.front()->getSpan().begin <= token.span.begin)
      if (Span region = regions.consume_front()->getSpan();
          region.begin == token.span.begin)
        lexer.seek(region.end);
    return token;
  }

private:
  Lexer lexer;
  llvm::ArrayRef<const Region *> regions;
};

} // namespace mlird::syntax
