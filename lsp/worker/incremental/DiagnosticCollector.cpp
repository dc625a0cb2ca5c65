#include "lsp/worker/incremental/DiagnosticCollector.h"

#include "compiler/analysis/Lint.h"
#include "compiler/config/MLIRCompat.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"
#include "lsp/worker/incremental/DiagnosticIndex.h"
#include "lsp/worker/incremental/MissingBraceRecovery.h"
#include "lsp/worker/incremental/PassDumpBoundary.h"
#include "lsp/worker/incremental/PlaceholderDialect.h"
#include "lsp/worker/incremental/QuickFixes.h"
#include "lsp/worker/incremental/SeverityConversion.h"
#include "lsp/worker/incremental/SourceMap.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

using namespace mlir;

namespace mlird::incremental {
namespace {

/// Searching for a similar name costs more than detecting the error.
constexpr size_t maxErrorsWithFixes = 50;

Span clipToLine(const syntax::TextBuffer &text, Span span) {
  Offset lineEnd = text.getLineSpan(text.getLineNumber(span.begin)).end;
  return {std::min(span.begin, lineEnd), std::min(span.end, lineEnd)};
}

/// Returns the span from the name of `op` to its first region, clipped to one
/// line.
Span getHeaderSpan(const IncrementalChunk &chunk, const syntax::Op &op) {
  Span header{op.getNameSpan().begin, op.getSpan().end};
  if (!op.getRegions().empty())
    header.end = op.getRegions().front()->getSpan().begin;
  header = clipToLine(chunk.getDocument().getText(), header);
  return {header.begin,
          Offset(header.begin + chunk.getText(header).rtrim().size())};
}

/// Returns the token that a diagnostic at `offset` refers to. MLIR locates an
/// unexpected token at the end of the previous one.
Span findDiagnosticSpan(const IncrementalChunk &chunk, Offset offset) {
  const syntax::Document &document = chunk.getDocument();
  const syntax::Op *op = document.findOpAt(offset);
  if (op && op->getNameSpan().begin == offset && op->getName() == "emithls.for")
    return getHeaderSpan(chunk, *op);
  if (op && op->getNameSpan().begin == offset && op->getNameSpan().size() != 0)
    return op->getNameSpan();
  if (Span token = document.findTokenSpanAt(offset); token.size() != 0)
    return token;
  if (syntax::Token next =
          syntax::Lexer(document.getText(), offset).lexTokenOnLine())
    return next.span;
  Span line =
      document.getText().getLineSpan(document.getText().getLineNumber(offset));
  return offset > line.begin ? document.findTokenSpanAt(offset - 1)
                             : Span{offset, offset};
}

void mapSpans(Diagnostic &diagnostic, function_ref<Span(Span)> mapSpan) {
  diagnostic.span = mapSpan(diagnostic.span);
  for (Note &note : diagnostic.notes)
    note.span = mapSpan(note.span);
}

class DiagnosticCollector {
public:
  explicit DiagnosticCollector(IncrementalChunk &chunk) : chunk(chunk) {
    if (chunk.isPassDump() &&
        !chunk.getDiagnosticIndex().getUnitsWithDiagnostics().empty())
      irEnd = findEndOfIR(chunk.getSyntax());
  }

  ChunkDiagnostics collectDiagnostics(size_t hintLimit) {
    ChunkDiagnostics report{chunk.getSyntax().getSpan().begin};
    report.hintLimit = hintLimit;
    for (ParseUnit *unit : chunk.getDiagnosticIndex().getUnitsWithDiagnostics())
      addUnitDiagnostics(*unit);
    sortAndDeduplicate(diagnostics);
    addLeafParseErrors();
    std::vector<Diagnostic> warnings;
    for (ParseUnit *unit : chunk.getDiagnosticIndex().getUnitsWithDiagnostics())
      addLintDiagnostics(*unit, true, warnings);
    report.hints = collectHints(hintLimit);
    llvm::append_range(diagnostics, warnings);
    for (Span brace : collectUnmatchedBraces())
      mergeMissingBraceErrors(chunk.getDocument(), brace, diagnostics);
    sortAndDeduplicate(diagnostics);
    for (Diagnostic &diagnostic :
         MutableArrayRef(diagnostics).take_front(maxErrorsWithFixes))
      addQuickFixes(chunk, diagnostic);
    report.diagnostics = std::move(diagnostics);
    report.unknownDialects = collectUnknownDialects();
    return report;
  }

private:
  void addDiagnostic(Diagnostic diagnostic,
                     function_ref<Offset(Offset)> mapToDocument) {
    if (mapToDocument(diagnostic.span.begin) >= irEnd)
      return;
    // MLIR locates this error directly after the alias.
    if (compat::isUndefinedAliasError(diagnostic.message))
      diagnostic.span.end = --diagnostic.span.begin;
    mapSpans(diagnostic, [&](Span span) {
      Offset begin = mapToDocument(span.begin);
      return span.size() != 0 ? Span{begin, begin + span.size()}
                              : findDiagnosticSpan(chunk, begin);
    });
    if (!isSuppressed(diagnostic))
      diagnostics.push_back(std::move(diagnostic));
  }

  bool isSuppressed(const Diagnostic &diagnostic) const {
    if (diagnostic.severity == Severity::Error) {
      // A tool's output follows its last dump without a banner.
      if (!chunk.isPassDump() ||
          !compat::isRedefinitionError(diagnostic.message))
        return false;
      const syntax::Op *op =
          chunk.getDocument().findOpAt(diagnostic.span.begin);
      return op && !op->getParentOp();
    }
    if (chunk.isDiagnosticDisabled(diagnostic.code))
      return true;
    if (diagnostic.code != misspelledDialectCode)
      return false;
    // A dialect is not a typo if some of its names resemble no registered name.
    StringRef dialect =
        chunk.getText(diagnostic.span).ltrim('"').split('.').first;
    return chunk.getDiagnosticIndex().isUnknownDialectUsed(
        chunk.getContext().internName(dialect));
  }

  void addUnitDiagnostics(const ParseUnit &unit) {
    for (const Diagnostic &message : unit.coldData->parseDiagnostics)
      addDiagnostic(message, [&](Offset unitOffset) {
        return mapToDocumentOffset(unit, unitOffset);
      });
    Offset offsetDelta = chunk.getShiftSinceUpdate();
    for (const Diagnostic &diagnostic : unit.coldData->semanticDiagnostics)
      addDiagnostic(diagnostic,
                    [&](Offset offset) { return offset + offsetDelta; });
  }

  void addLeafParseErrors() {
    size_t sortedCount = diagnostics.size();
    for (ParseUnit *unit :
         chunk.getDiagnosticIndex().getUnitsWithDiagnostics()) {
      Span span = unit->syntax->getSpan();
      if (unit->coldData->leafParseError &&
          unit->splitState->placeholderCount == 0 &&
          !isPlaceholderOp(unit->op) &&
          !hasErrorInSpan(ArrayRef(diagnostics).take_front(sortedCount), span))
        addDiagnostic(*unit->coldData->leafParseError, [&](Offset unitOffset) {
          return std::min(span.begin + unitOffset, span.end);
        });
    }
    if (diagnostics.size() != sortedCount)
      sortAndDeduplicate(diagnostics);
  }

  /// Returns the first unmatched `}` tokens. The count is limited, since each
  /// costs a pass over all diagnostics.
  std::vector<Span> collectUnmatchedBraces() const {
    std::vector<Span> braces;
    for (const ParseUnit *unit :
         chunk.getDiagnosticIndex().getUnitsWithDiagnostics())
      if (Offset begin = unit->syntax->getSpan().begin;
          chunk.getText({begin, begin + 1}) == "}")
        braces.push_back({begin, begin + 1});
    llvm::sort(braces);
    braces.resize(std::min(braces.size(), maxErrorsWithFixes));
    return braces;
  }

  /// Returns the span of the function that contains `op` if it has an error,
  /// which makes its lints unreliable.
  std::optional<Span> findInvalidFunctionSpan(Operation *op) const {
    const syntax::Op *function = findSyntaxOp(chunk, findEnclosingFunction(op));
    if (function && hasErrorInSpan(diagnostics, function->getSpan()))
      return function->getSpan();
    return std::nullopt;
  }

  void addLintDiagnostics(const ParseUnit &unit, bool selectWarnings,
                          std::vector<Diagnostic> &out) const {
    for (const auto &entry : unit.coldData->lintDiagnostics) {
      const auto &[lintDiagnostic, code] = entry;
      const syntax::Op *op = findSyntaxOp(chunk, lintDiagnostic.op);
      if (!op || isWarning(entry) != selectWarnings ||
          findInvalidFunctionSpan(lintDiagnostic.op))
        continue;
      bool isUnnecessary =
          lintDiagnostic.level == LintDiagnostic::Level::Unnecessary;
      out.push_back(
          {.span = isUnnecessary ? clipToLine(chunk.getDocument().getText(),
                                              op->getSpan())
                                 : getHeaderSpan(chunk, *op),
           .severity = selectWarnings ? Severity::Warning : Severity::Hint,
           .code = code.str(),
           .message = lintDiagnostic.message,
           .action = lintDiagnostic.action,
           .isUnnecessary = isUnnecessary});
    }
  }

  std::vector<Diagnostic> collectHints(size_t limit) const {
    std::vector<Diagnostic> hints;
    const OrderedUnitSet &units =
        chunk.getDiagnosticIndex().getUnitsWithHints();
    for (auto unit = units.begin();
         unit != units.end() && hints.size() < limit;) {
      std::optional<Span> invalidFunction =
          isa<ModuleOp>((*unit)->op) ? std::nullopt
                                     : findInvalidFunctionSpan((*unit)->op);
      if (invalidFunction && findEnclosingFunction((*unit)->op) != (*unit)->op)
        unit = units.lower_bound(invalidFunction->end);
      else
        addLintDiagnostics(**unit++, false, hints);
    }
    sortAndDeduplicate(hints);
    return hints;
  }

  std::vector<std::pair<InternedName, Span>> collectUnknownDialects() const {
    std::vector<std::pair<InternedName, Span>> firstOccurrences;
    for (auto [name, offset] :
         chunk.getDiagnosticIndex().findFirstUnknownDialectUses())
      if (offset < irEnd)
        firstOccurrences.emplace_back(name, findDiagnosticSpan(chunk, offset));
    return firstOccurrences;
  }

  IncrementalChunk &chunk;
  /// The offset at which the chunk's IR ends.
  Offset irEnd = std::numeric_limits<Offset>::max();
  std::vector<Diagnostic> diagnostics;
};

} // namespace

Diagnostic
convertDiagnostic(const CapturedDiagnostic &message,
                  function_ref<std::optional<Offset>(Location)> findOffset) {
  Offset offset = findOffset(message.location).value_or(0);
  Diagnostic diagnostic{
      {offset, offset}, convertSeverity(message.severity), "", message.text};
  for (const auto &[location, text] : message.notes) {
    Offset position = findOffset(location).value_or(offset);
    // Omit MLIR's note that lists every dialect, which would obscure the
    // message.
    if (!compat::isDialectListNote(text))
      diagnostic.notes.push_back({{position, position}, text});
  }
  return diagnostic;
}

Diagnostic createCrashDiagnostic(Span span, StringRef phase) {
  return {span, Severity::Error, crashCode.str(),
          ("MLIR crashed while " + phase + " this op").str()};
}

void registerUnitDiagnostics(IncrementalChunk &chunk, ParseUnit &unit) {
  if (unit.coldData && !unit.coldData->semanticDiagnostics.empty())
    chunk.getWorklist().deferUnit(unit);
  chunk.getDiagnosticIndex().updateUnit(unit);
}

ChunkDiagnostics collectChunkDiagnostics(IncrementalChunk &chunk,
                                         size_t hintLimit) {
  return DiagnosticCollector(chunk).collectDiagnostics(hintLimit);
}

bool hasErrorInSpan(ArrayRef<Diagnostic> diagnostics, Span span) {
  const auto *next = llvm::partition_point(diagnostics, [&](const auto &other) {
    return other.span.begin < span.begin;
  });
  for (; next != diagnostics.end() && next->span.begin <= span.end; ++next)
    if (next->severity == Severity::Error)
      return true;
  return false;
}

void sortAndDeduplicate(std::vector<Diagnostic> &diagnostics) {
  auto getSortKey = [](const Diagnostic &diagnostic) {
    return std::tie(diagnostic.span, diagnostic.message);
  };
  std::ranges::sort(diagnostics, {}, [&](const Diagnostic &diagnostic) {
    return std::pair(getSortKey(diagnostic),
                     diagnostic.notes.empty() ? Span()
                                              : diagnostic.notes.front().span);
  });
  diagnostics.erase(std::ranges::unique(diagnostics, {}, getSortKey).begin(),
                    diagnostics.end());
}

} // namespace mlird::incremental
