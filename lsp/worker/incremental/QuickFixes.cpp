#include "lsp/worker/incremental/QuickFixes.h"

#include "compiler/config/MLIRCompat.h"
#include "compiler/config/TypoCorrection.h"
#include "compiler/emithls/LoopBounds.h"
#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/incremental/ConstantFix.h"
#include "lsp/worker/incremental/DiagnosticCollector.h"
#include "lsp/worker/incremental/ParseUnit.h"
#include "lsp/worker/incremental/ParserInvocation.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>

using namespace mlir;

namespace mlird::incremental {
namespace {

using syntax::Name;

constexpr size_t maxCandidateCount = 200;
constexpr size_t maxSuggestionCount = 3;

void addReplacementFix(Diagnostic &diagnostic, Span span, StringRef name) {
  diagnostic.fixes.push_back({("Change to '" + name + "'").str(),
                              {{span, name.str()}},
                              /*isGuess=*/true});
}

/// Adds a fix for each of the `candidates` with the smallest edit distance to
/// the text of `span`.
void suggestClosestNames(const IncrementalChunk &chunk, Diagnostic &diagnostic,
                         Span span, ArrayRef<StringRef> candidates) {
  StringRef typed = chunk.getText(span);
  unsigned minDistance = std::clamp<size_t>(typed.size() / 3, 1, 3);
  SmallVector<StringRef> closest;
  for (StringRef candidate : candidates) {
    unsigned distance = computeEditDistance(typed, candidate, minDistance);
    if (distance == 0 || distance > minDistance)
      continue;
    if (distance < minDistance)
      closest.clear();
    minDistance = distance;
    if (!llvm::is_contained(closest, candidate))
      closest.push_back(candidate);
  }
  for (StringRef name : ArrayRef(closest).take_front(maxSuggestionCount))
    addReplacementFix(diagnostic, span, name);
}

void suggestName(IncrementalChunk &chunk, Diagnostic &diagnostic,
                 const Name &name) {
  size_t limit = name.kind == Name::Kind::Value ? maxCandidateCount : SIZE_MAX;
  SmallVector<StringRef> candidates;
  for (const syntax::Occurrence &occurrence : syntax::collectVisibleDefinitions(
           chunk.getDocument(), name.span.begin, name.kind, limit))
    if (!occurrence.getIdentifier().starts_with("\""))
      candidates.push_back(occurrence.getIdentifier());
  suggestClosestNames(chunk, diagnostic, name.span, candidates);
  if (name.kind != Name::Kind::Value)
    return;
  if (std::optional<Fix> fix = createConstantFix(chunk, name.span)) {
    // `%c1` may be an incomplete `%c16`.
    fix->isGuess = llvm::any_of(candidates, [&](StringRef candidate) {
      return candidate.starts_with(chunk.getText(name.span));
    });
    diagnostic.fixes.insert(diagnostic.fixes.begin(), std::move(*fix));
  }
}

/// Suggests replacements for the undefined names in `op` that the message of
/// `diagnostic` quotes.
void suggestQuotedNames(IncrementalChunk &chunk, Diagnostic &diagnostic,
                        const syntax::Op &op) {
  for (const Name &name : op.getHeaderNames())
    if (name.role == Name::Role::Use && name.kind != Name::Kind::Value &&
        name.kind != Name::Kind::Block &&
        !chunk.getText(name.span).contains('.') &&
        StringRef(diagnostic.message)
            .contains(chunk.getText(name.span).drop_front()) &&
        !syntax::findDefinition({name, &op}))
      suggestName(chunk, diagnostic, name);
}

void suggestOp(IncrementalChunk &chunk, Diagnostic &diagnostic,
               const syntax::Op &op) {
  Span span = op.getNameSpan();
  if (chunk.getText(span).starts_with("\""))
    span = {span.begin + 1, Offset(span.begin + 1 + op.getName().size())};
  if (StringRef suggestion =
          chunk.getContext().findDialectTypoCorrection(op.getName());
      diagnostic.code == misspelledDialectCode)
    return suggestClosestNames(chunk, diagnostic, span, suggestion);

  // The mnemonic may be correct, and the dialect prefix wrong or missing.
  StringRef mnemonic = op.getName().substr(op.getName().find('.') + 1);
  for (StringRef commonDialect :
       {"arith", "math", "func", "scf", "cf", "memref", "tensor", "affine",
        "linalg", "vector"}) {
    chunk.getContext().loadDialect(commonDialect);
    if (std::string name = (commonDialect + "." + mnemonic).str();
        diagnostic.fixes.size() < maxSuggestionCount &&
        RegisteredOperationName::lookup(name,
                                        &chunk.getContext().getMLIRContext()))
      addReplacementFix(diagnostic, span, name);
  }

  bool isBare = !op.getName().contains('.');
  StringRef dialect = isBare ? getDefaultDialectAt(chunk, op).name
                             : op.getName().split('.').first;
  SmallVector<StringRef> candidates;
  for (RegisteredOperationName name :
       chunk.getContext().getMLIRContext().getRegisteredOperations())
    if (name.getDialectNamespace() == dialect)
      candidates.push_back(isBare ? name.stripDialect() : name.getStringRef());
  llvm::sort(candidates);
  suggestClosestNames(chunk, diagnostic, span, candidates);
}

void suggestBounds(IncrementalChunk &chunk, Diagnostic &diagnostic,
                   const syntax::Op &op) {
  SmallVector<Span, 3> spans;
  SmallVector<int64_t, 3> values;
  Offset minusOffset = 0;
  syntax::Lexer lexer(chunk.getDocument().getText(),
                      getHeaderSpans(op).front());
  for (syntax::Token token; spans.size() < 3 && (token = lexer.lexToken());) {
    if (token.is(syntax::Token::Kind::Number)) {
      spans.push_back(
          {minusOffset ? minusOffset : token.span.begin, token.span.end});
      std::string number = (minusOffset ? "-" : "") + token.text.str();
      if (StringRef(number).getAsInteger(0, values.emplace_back()))
        return;
    }
    minusOffset = token.is(syntax::Token::Kind::Minus) ? token.span.begin : 0;
  }
  if (spans.size() != 3)
    return;
  std::optional<emithls::LoopBoundsError> boundsError =
      emithls::checkLoopBounds({values[0], values[1], values[2]});
  if (!boundsError)
    return;
  for (const auto &[title, bounds] : boundsError->corrections) {
    Fix &fix = diagnostic.fixes.emplace_back(Fix{title, {}, /*isGuess=*/true});
    for (auto [span, old, value] :
         llvm::zip(spans, values,
                   std::array{bounds.lower, bounds.upper, bounds.step}))
      if (old != value)
        fix.edits.push_back({span, std::to_string(value)});
  }
}

} // namespace

void addQuickFixes(IncrementalChunk &chunk, Diagnostic &diagnostic) {
  const syntax::Op *op = chunk.getDocument().findOpAt(diagnostic.span.begin);
  StringRef message = diagnostic.message;
  if (!op)
    return;
  if (message == compat::undeclaredValueMessage ||
      message == compat::undefinedBlockMessage) {
    if (auto occurrence = syntax::findOccurrenceAt(chunk.getDocument(),
                                                   diagnostic.span.begin))
      suggestName(chunk, diagnostic, occurrence->name);
  } else if (diagnostic.code == misspelledDialectCode ||
             compat::isUnknownOpError(message)) {
    suggestOp(chunk, diagnostic, *op);
    if (diagnostic.fixes.size() == 1)
      diagnostic.fixes.front().isGuess = false;
  } else if (compat::isOpError(message, "emithls.for") &&
             chunk.getText(op->getNameSpan()) == "emithls.for") {
    suggestBounds(chunk, diagnostic, *op);
  } else if (diagnostic.severity == Severity::Error) {
    suggestQuotedNames(chunk, diagnostic, *op);
  }
}

} // namespace mlird::incremental
