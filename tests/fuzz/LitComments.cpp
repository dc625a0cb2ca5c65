// LitComments.cpp - Fuzzes RUN, CHECK and `expected-` comments, with edits.

#include "lsp/lit/CommentIndex.h"
#include "lsp/lit/ExpectedDiagnostics.h"
#include "lsp/lit/LitTest.h"
#include "lsp/lit/RunLines.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/TextBuffer.h"
#include "tests/fuzz/Fuzz.h"

#include <string>
#include <vector>

namespace mlird::fuzz {

/// Returns the diagnostics of `test`, given one error on the first line of
/// `text`, which an `expected-` comment may match.
static std::vector<Diagnostic>
computeDiagnostics(lit::LitTest &test, const syntax::TextBuffer &text) {
  static const std::vector<std::string> passes{"canonicalize", "cse"};
  lit::MLIRCallbacks mlir{
      {[](const lit::Command &) { return true; },
       [](llvm::StringRef name) { return llvm::is_contained(passes, name); },
       [] { return llvm::ArrayRef(passes); }},
      [](Offset) { return false; },
      [](const std::string &, bool) { return std::vector<Diagnostic>(); }};
  std::vector<Diagnostic> diagnostics{
      {.span = text.getLineSpan(0), .message = "expected ')' in {{a}} list"}};
  test.adjustDiagnostics(diagnostics, mlir);
  for (const Diagnostic &diagnostic : diagnostics) {
    require(diagnostic.span.begin <= diagnostic.span.end &&
                diagnostic.span.end <= text.size(),
            "expected the diagnostic's span to be within the text");
    lit::createExpectedDiagnosticFix(text, diagnostic);
  }
  return diagnostics;
}

void runFuzzTarget(FuzzedDataProvider &input) {
  EditScript script(input);
  syntax::Document document(script.text);
  const syntax::TextBuffer &text = document.getText();
  lit::LitTest test(document);
  computeDiagnostics(test, text);
  for (const TextEdit &edit : script.edits) {
    document.applyEdit(edit.span, edit.text);
    test.applyEdit(edit.span, edit.text.size());
    lit::LitTest reference(document);
    require(computeDiagnostics(test, text) ==
                computeDiagnostics(reference, text),
            "expected incremental diagnostics to equal those computed from "
            "scratch");
  }
  std::vector<lit::RunLine> lines =
      lit::findRunLines(text, lit::CommentIndex(text));
  for (size_t i = 0; i < lines.size(); ++i) {
    lit::buildScript(lines, i, {"/tests", "/tests/a b.mlir", "/scratch"});
    for (const lit::Command &command : lines[i].parseCommands())
      command.getPipelineText();
  }
}

} // namespace mlird::fuzz
