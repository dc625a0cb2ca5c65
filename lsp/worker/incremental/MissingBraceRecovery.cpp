#include "lsp/worker/incremental/MissingBraceRecovery.h"

#include "compiler/config/MLIRCompat.h"
#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

#include <cstdint>

namespace mlird::incremental {
namespace {

using syntax::Token;

/// Returns the first token of the nearest line above `brace` that is not
/// indented more, ignoring labels.
Token findHeaderToken(const syntax::TextBuffer &text, Span brace) {
  uint32_t line = text.getLineNumber(brace.begin);
  Span braceLine = text.getLineSpan(line);
  if (syntax::Lexer(text, braceLine).lexToken().span != brace)
    return {};
  while (line-- > 0) {
    Span previousLine = text.getLineSpan(line);
    Token first = syntax::Lexer(text, previousLine).lexToken();
    if (first && !first.is(Token::Kind::Block) &&
        first.span.begin - previousLine.begin <= brace.begin - braceLine.begin)
      return first;
  }
  return {};
}

} // namespace

void mergeMissingBraceErrors(const syntax::Document &document, Span brace,
                             std::vector<Diagnostic> &diagnostics) {
  const syntax::TextBuffer &text = document.getText();
  auto getLineEnd = [&](Span span) {
    return text.getLineSpan(text.getLineNumber(span.begin)).end;
  };
  Token first = findHeaderToken(text, brace);
  const syntax::Op *op = first ? document.findOpAt(first.span.begin) : nullptr;
  if (!op || op->getKind() != syntax::Op::Kind::Operation ||
      op->getSpan().begin < document.getChunkAt(brace.begin).getSpan().begin ||
      op->getSpan().end > brace.begin ||
      !syntax::Lexer(text, {getLineEnd(first.span), brace.begin}).lexToken())
    return;
  Span header{first.span.begin, op->getSpan().end};
  Span body{header.end, getLineEnd(brace)};
  bool isEmpty = !syntax::Lexer(text, {body.begin, brace.begin}).lexToken();
  auto isHeaderError = [&](const Diagnostic &diagnostic) {
    return diagnostic.severity == Severity::Error &&
           header.contains(diagnostic.span.begin) &&
           !compat::isVerifierError(diagnostic.message);
  };
  bool hasHeaderError = llvm::any_of(diagnostics, isHeaderError);
  // A header that parses and includes the body is not missing a brace.
  if (isEmpty && !hasHeaderError)
    return;

  auto isInBody = [&](const auto &part) {
    return body.contains(part.span.begin);
  };
  std::erase_if(diagnostics, [&](const Diagnostic &diagnostic) {
    return isInBody(diagnostic) || llvm::any_of(diagnostic.notes, isInBody) ||
           (header.contains(diagnostic.span.begin) &&
            compat::isVerifierError(diagnostic.message));
  });
  if (hasHeaderError)
    return;
  diagnostics.push_back(
      {.span = document.findTokenSpanAt(header.end - 1),
       .severity = Severity::Error,
       .message = "expected '{' to begin the body below",
       .notes = {{brace, "unmatched '}'"}},
       .fixes = {{"Insert '{'", {{{header.end, header.end}, " {"}}}}});
}

} // namespace mlird::incremental
