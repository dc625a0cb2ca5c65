// SyntaxTree.cpp - Fuzzes the syntax tree, incremental reparsing and the
// syntactic features.

#include "lsp/syntax/SyntaxTree.h"
#include "lsp/features/DocumentSymbols.h"
#include "lsp/features/FoldingRanges.h"
#include "lsp/features/Format.h"
#include "lsp/features/Navigation.h"
#include "lsp/features/Rename.h"
#include "lsp/features/SelectionRanges.h"
#include "lsp/features/SemanticTokens.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/Span.h"
#include "tests/fuzz/Fuzz.h"
#include "tests/support/SyntaxTreeOracle.h"

#include <optional>
#include <string>
#include <utility>

namespace mlird::fuzz {

using syntax::Document;

static std::string formatDocument(const Document &document) {
  Span all{0, document.getText().size()};
  return document.getText().copyText(
      all, features::formatDocument(document, all, "  "));
}

static void checkNavigation(const Document &document, Offset offset) {
  for (Span span : features::findSelectionRanges(document, offset))
    require(span.containsInclusive(offset) &&
                span.end <= document.getText().size(),
            "expected each selection range to contain the cursor");
  features::findFileLocations(document, offset);
  for (auto kind : {syntax::Name::Kind::Value, syntax::Name::Kind::Block,
                    syntax::Name::Kind::Symbol, syntax::Name::Kind::Type})
    collectVisibleDefinitions(document, offset, kind);
  if (const syntax::Op *callable = features::findCallableAt(document, offset)) {
    require(features::createOpSymbol(*callable).has_value(),
            "expected the callable op to have a name");
    features::findCallers(*callable);
    features::findCallees(document, *callable);
  }
  std::optional<syntax::Occurrence> occurrence =
      findOccurrenceAt(document, offset);
  if (!occurrence)
    return;
  features::areOccurrencesUncertain(*occurrence);
  features::OccurrenceSet all = features::findOccurrences(*occurrence);
  require(llvm::any_of(features::collectReferences(*occurrence, all),
                       [&](const syntax::Occurrence &reference) {
                         return reference.name.span == occurrence->name.span;
                       }),
          "expected the references of a name to include that occurrence");
  if (all.definition)
    consumeError(features::computeRenameEdits(all, "a").takeError());
}

void runFuzzTarget(FuzzedDataProvider &input) {
  EditScript script(input);
  testing::SyntaxTreeOracle oracle(script.text);
  for (const TextEdit &edit : script.edits) {
    std::string violation = oracle.applyEdit(edit.span, edit.text);
    require(violation.empty(), violation);
  }

  Document document(oracle.getText());
  Offset size = document.getText().size();
  for (const features::DocumentSymbol &symbol :
       features::collectDocumentSymbols(document))
    require(
        !symbol.name.empty() && symbol.span.begin <= symbol.nameSpan.begin &&
            symbol.nameSpan.end <= symbol.span.end && symbol.span.end <= size,
        "expected a symbol's span to contain its name span");
  for (bool wholeLines : {false, true})
    for (const features::FoldingRange &fold :
         features::findFoldingRanges(document, wholeLines))
      require(fold.span.begin < fold.span.end && fold.span.end <= size,
              "expected a non-empty folding range within the text");
  Offset lastEnd = 0;
  for (const auto &token : features::findSemanticTokens(document, {0, size}))
    require(std::exchange(lastEnd, token.span.end) <= token.span.begin,
            "expected sorted, non-overlapping semantic tokens");
  for (Offset offset = 0; offset <= size; offset += 1 + size / 12)
    checkNavigation(document, offset);

  std::string once = formatDocument(document);
  require(formatDocument(Document(once)) == once,
          "expected formatting to be idempotent");
}

} // namespace mlird::fuzz
