#include "lsp/lit/LitTest.h"

#include "lsp/lit/FileCheck.h"
#include "lsp/lit/PrefixLints.h"
#include "lsp/lit/RunLines.h"
#include "lsp/lit/SplitFile.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/FunctionSlice.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/Support/FormatVariadic.h"

#include <iterator>
#include <set>
#include <utility>

using namespace llvm;

namespace mlird::lit {
namespace {

/// A larger chunk is not fully reparsed after an edit.
constexpr Offset maxFullParseBytes = 64 << 10;

bool mayEmitDiagnostics(const Command &command) {
  if (command.isKnownOpt())
    return !command.getPipelineText().empty() || command.hasFlag("irdl-file") ||
           command.hasFlag("load-dialect-plugin") ||
           command.hasFlag("no-implicit-module");
  return !isFileCheck(command);
}

/// Returns the commands with `-verify-diagnostics`, or all commands if there is
/// none.
std::vector<Command> collectVerifyingCommands(ArrayRef<RunLine> runLines) {
  std::vector<Command> all = collectCommands(runLines), verifying;
  copy_if(all, std::back_inserter(verifying), [](const Command &command) {
    return command.hasFlag("verify-diagnostics");
  });
  return verifying.empty() ? all : verifying;
}

/// Removes the diagnostics that are outside the MLIR parts of a `split-file`
/// test, or have a note in another part.
void dropCrossPartDiagnostics(const SplitFile &parts,
                              std::vector<Diagnostic> &diagnostics) {
  erase_if(diagnostics, [&](const Diagnostic &diagnostic) {
    Offset offset = diagnostic.span.begin;
    return !parts.isMlirAt(offset) ||
           any_of(diagnostic.notes, [&](const Note &note) {
             return !parts.areInSamePart(offset, note.span.begin);
           });
  });
}

/// Returns the target line of `expectation` without indentation, or an empty
/// string if it has no code.
StringRef getTargetLineText(const ExpectedDiagnostic &expectation,
                            const syntax::TextBuffer &text) {
  int64_t line = expectation.line.value_or(-1);
  if (line < 0 || line >= text.getLineCount())
    return {};
  StringRef code = text.getView(text.getLineSpan(line)).ltrim();
  return code.starts_with("//") ? StringRef() : code;
}

bool isError(const Diagnostic &diagnostic) {
  return diagnostic.severity == Severity::Error;
}

/// Removes the errors in the function at `errorOffset`, or all errors if there
/// is none. mlir-opt stops at an expected error, so the surrounding test code
/// may be invalid.
void dropErrorsNear(Offset errorOffset, const syntax::Document &document,
                    std::vector<Diagnostic> &diagnostics) {
  const syntax::Op *function = syntax::findFunctionAt(document, errorOffset);
  erase_if(diagnostics, [&](const Diagnostic &diagnostic) {
    return isError(diagnostic) &&
           (!function ||
            function->getSpan().containsInclusive(diagnostic.span.begin));
  });
}

Diagnostic createUnmatchedDiagnostic(const ExpectedDiagnostic &expectation,
                                     StringRef reason) {
  return {expectation.span, Severity::Warning, "unmet-expectation",
          formatv("expected {0} \"{1}\" is not produced: {2}", expectation.kind,
                  expectation.pattern, reason)};
}

/// Returns diagnostics for the expectations that match only because mlird
/// recovers from errors, and that `mlirOptDiagnostics` do not match.
std::vector<Diagnostic>
findUnreachedExpectations(const syntax::TextBuffer &text,
                          ArrayRef<ExpectedDiagnostic> expectations,
                          std::vector<Diagnostic> mlirOptDiagnostics) {
  std::vector<ExpectedDiagnostic> matched;
  copy_if(expectations, std::back_inserter(matched),
          [](const ExpectedDiagnostic &candidate) {
            return candidate.isMatched && candidate.kind == "error";
          });
  for (ExpectedDiagnostic &expectation : matched)
    expectation.isMatched = false;
  matchExpectedDiagnostics(text, matched, mlirOptDiagnostics);
  std::vector<Diagnostic> unreached;
  for (const ExpectedDiagnostic &expectation : matched)
    if (!expectation.isMatched)
      unreached.push_back(createUnmatchedDiagnostic(
          expectation, "mlir-opt stops at another error"));
  return unreached;
}

Diagnostic createUnmatchedDiagnostic(const ExpectedDiagnostic &expectation,
                                     const syntax::TextBuffer &text) {
  int64_t line = *expectation.line;
  std::string reason = "the target line is outside the file";
  if (!getTargetLineText(expectation, text).empty())
    reason =
        formatv("line {0} has no matching {1}", line + 1, expectation.kind);
  else if (line >= 0 && line < text.getLineCount())
    reason = formatv("line {0} has no code", line + 1);
  return createUnmatchedDiagnostic(expectation, reason);
}

/// Returns an error for each note of an expected element of `diagnostics` that
/// `expectations` do not match.
std::vector<Diagnostic>
findUnexpectedNotes(const syntax::TextBuffer &text,
                    std::vector<ExpectedDiagnostic> expectations,
                    std::vector<Diagnostic> diagnostics) {
  std::vector<Diagnostic> noteErrors;
  for (const Diagnostic &expected :
       matchExpectedDiagnostics(text, expectations, diagnostics))
    for (const Note &note : expected.notes)
      noteErrors.push_back({note.span, Severity::Error, "", note.message});
  // Match the notes as if they and their expectations were errors.
  erase_if(expectations, [](const ExpectedDiagnostic &expectation) {
    return expectation.kind != "note";
  });
  for (ExpectedDiagnostic &expectation : expectations)
    expectation.kind = "error";
  matchExpectedDiagnostics(text, expectations, noteErrors);
  for (Diagnostic &error : noteErrors)
    error.message = "unexpected note: " + error.message;
  return noteErrors;
}

} // namespace

void LitTest::applyEdit(Span replaced, Offset insertedSize) {
  if (comments.applyEdit(document.getText(), replaced, insertedSize))
    directiveDiagnostics.reset();
  if (!directiveDiagnostics)
    return;
  for (Diagnostic &diagnostic : *directiveDiagnostics)
    if (diagnostic.span.begin >= replaced.end)
      shift(diagnostic, insertedSize - replaced.size());
}

void LitTest::parseDirectives(const PassNameLookup &passLookup) {
  const syntax::TextBuffer &text = document.getText();
  std::vector<RunLine> runLines = findRunLines(text, comments);
  std::vector<Command> commands = collectVerifyingCommands(runLines);
  runsPasses = any_of(commands, mayEmitDiagnostics);
  bool rejects = any_of(commands, [](const Command &command) {
    return command.isKnownOpt() && !command.allowsUnregisteredDialects();
  });
  if (std::exchange(rejectsUnknownDialects, rejects) != rejects)
    mlirOptDiagnosticCache.clear();
  verifiesDiagnostics = any_of(commands, [](const Command &command) {
    return command.hasFlag("verify-diagnostics");
  });
  isSplit = runsSplitFile(runLines);
  directiveDiagnostics = lintPassNames(text, runLines, passLookup);
  configuration = computeRunConfiguration(runLines);
  if (runLines.empty())
    return;
  append_range(*directiveDiagnostics,
               lintFileCheckDirectives(text, comments, runLines));
  lintCheckPrefixes(text, comments, runLines, *directiveDiagnostics);
}

std::optional<std::string>
LitTest::getResplitText(const PassNameLookup &passLookup) {
  if (!directiveDiagnostics)
    parseDirectives(passLookup);
  return applySplitMarker(document, configuration.splitMarker);
}

void LitTest::adjustDiagnostics(std::vector<Diagnostic> &diagnostics,
                                const MLIRCallbacks &callbacks) {
  if (!directiveDiagnostics)
    parseDirectives(callbacks.passLookup);
  if (isSplit)
    dropCrossPartDiagnostics(SplitFile(document.getText(), comments),
                             diagnostics);
  std::vector<ExpectedDiagnostic> expectations =
      findExpectedDiagnostics(document.getText(), comments);
  if (configuration.matchesExpectations && !expectations.empty()) {
    std::map<const syntax::Chunk *, std::vector<Diagnostic>> byChunk;
    for (Diagnostic &diagnostic : std::exchange(diagnostics, {}))
      byChunk[&document.getChunkAt(diagnostic.span.begin)].push_back(
          std::move(diagnostic));
    for (MutableArrayRef<ExpectedDiagnostic> rest = expectations;
         !rest.empty();) {
      const syntax::Chunk &chunk = document.getChunkAt(rest.front().span.begin);
      size_t count = 1;
      while (count < rest.size() &&
             rest[count].span.begin < chunk.getSpan().end)
        ++count;
      checkExpectations(chunk, rest.take_front(count), byChunk[&chunk],
                        callbacks);
      rest = rest.drop_front(count);
    }
    for (auto &[chunk, found] : byChunk)
      append_range(diagnostics, found);
  }
  if (configuration.toleratesErrors)
    downgradeErrors(diagnostics);
  append_range(diagnostics, *directiveDiagnostics);
}

std::vector<Diagnostic>
LitTest::getMlirOptDiagnostics(const syntax::Chunk &chunk,
                               const MLIRCallbacks &callbacks) {
  if (mlirOptDiagnosticCache.size() > 2 * document.getChunks().size())
    mlirOptDiagnosticCache.clear();
  auto [cacheEntry, isNew] =
      mlirOptDiagnosticCache.try_emplace(chunk.getVersion());
  if (isNew)
    cacheEntry->second = callbacks.parseAndVerify(
        document.getText().copyText(chunk.getSpan()), !rejectsUnknownDialects);
  std::vector<Diagnostic> diagnostics = cacheEntry->second;
  for (Diagnostic &diagnostic : diagnostics)
    shift(diagnostic, chunk.getSpan().begin);
  return diagnostics;
}

void LitTest::checkExpectations(
    const syntax::Chunk &chunk,
    MutableArrayRef<ExpectedDiagnostic> expectations,
    std::vector<Diagnostic> &diagnostics, const MLIRCallbacks &callbacks) {
  const syntax::TextBuffer &text = document.getText();
  auto isUnmatched = [&](const ExpectedDiagnostic &expectation) {
    return !expectation.isMatched && expectation.line &&
           !(runsPasses && !getTargetLineText(expectation, text).empty());
  };
  auto hasErrorOn = [&](ArrayRef<Diagnostic> list, int64_t line) {
    return any_of(list, [&](const Diagnostic &diagnostic) {
      return isError(diagnostic) &&
             text.getLineNumber(diagnostic.span.begin) == line;
    });
  };
  std::vector<Diagnostic> expected =
      matchExpectedDiagnostics(text, expectations, diagnostics);
  bool mayHaveUnreachedErrors =
      verifiesDiagnostics && !runsPasses && count_if(expected, isError) > 1;
  bool mayHaveUnexpectedNotes =
      configuration.rejectsUnexpectedNotes &&
      !findUnexpectedNotes(text, {expectations.begin(), expectations.end()},
                           expected)
           .empty();
  if (none_of(diagnostics, isError) && none_of(expectations, isUnmatched) &&
      !mayHaveUnreachedErrors && !mayHaveUnexpectedNotes)
    return;

  // mlird recovers from errors, so its diagnostics can differ from the first
  // error that mlir-opt reports.
  bool hasUnregisteredDialects =
      callbacks.hasUnknownDialects(chunk.getSpan().begin);
  bool canParse = (!hasUnregisteredDialects || rejectsUnknownDialects) &&
                  chunk.getSpan().size() <= maxFullParseBytes &&
                  none_of(diagnostics, [](const Diagnostic &diagnostic) {
                    return diagnostic.code == "crash";
                  });
  std::vector<Diagnostic> unexpectedNotes;
  if (canParse) {
    std::vector<Diagnostic> mlirOptDiagnostics =
        getMlirOptDiagnostics(chunk, callbacks);
    if (mayHaveUnexpectedNotes && !hasUnregisteredDialects)
      unexpectedNotes = findUnexpectedNotes(
          text, {expectations.begin(), expectations.end()}, mlirOptDiagnostics);
    if (mayHaveUnreachedErrors && !hasUnregisteredDialects)
      append_range(diagnostics, findUnreachedExpectations(text, expectations,
                                                          mlirOptDiagnostics));
    if (any_of(matchExpectedDiagnostics(text, expectations, mlirOptDiagnostics),
               isError))
      erase_if(diagnostics, [&](const Diagnostic &diagnostic) {
        return isError(diagnostic) &&
               !hasErrorOn(mlirOptDiagnostics,
                           text.getLineNumber(diagnostic.span.begin));
      });
  }
  if (!canParse || hasUnregisteredDialects) {
    for (const ExpectedDiagnostic &expectation : expectations)
      if (StringRef code = getTargetLineText(expectation, text);
          expectation.kind == "error" && !code.empty() &&
          (expectation.isMatched || hasUnregisteredDialects))
        dropErrorsNear(text.getLineSpan(*expectation.line).end - code.size(),
                       document, diagnostics);
  }

  // A project's verifier may emit the expected error before MLIR's is reached.
  if (configuration.hasProjectVerifiers) {
    std::set<int64_t> unmatchedLines;
    for (const ExpectedDiagnostic &expectation : expectations)
      if (expectation.kind == "error" && !expectation.isMatched &&
          expectation.line)
        unmatchedLines.insert(*expectation.line);
    erase_if(diagnostics, [&](const Diagnostic &diagnostic) {
      return isError(diagnostic) && diagnostic.code.empty() &&
             unmatchedLines.contains(text.getLineNumber(diagnostic.span.begin));
    });
  }

  // An error on another line may hide the expected one.
  bool hasErrors = any_of(diagnostics, isError);
  for (const ExpectedDiagnostic &expectation : expectations)
    if (!hasUnregisteredDialects && isUnmatched(expectation) &&
        (!hasErrors || hasErrorOn(diagnostics, *expectation.line)))
      diagnostics.push_back(createUnmatchedDiagnostic(expectation, text));
  append_range(diagnostics, unexpectedNotes);
}

} // namespace mlird::lit
