#include "lsp/lit/ExpectedDiagnostics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

using namespace llvm;

namespace mlird::lit {
namespace {

struct RawExpectedDiagnostic {
  StringRef text, kind;
  /// The line designator after the `@`.
  StringRef designator;
  StringRef pattern;
  bool isRegex;
};

std::optional<RawExpectedDiagnostic> parseExpectationPrefix(StringRef text) {
  RawExpectedDiagnostic raw{text};
  StringRef rest = text.drop_front(StringRef("expected-").size());
  raw.kind = rest.take_while(isLower);
  rest = rest.drop_front(raw.kind.size());
  raw.isRegex = rest.consume_front("-re");
  rest = rest.ltrim(' ');
  if (rest.consume_front("@")) {
    raw.designator = rest.substr(0, rest.find_first_of(" {"));
    rest = rest.drop_front(raw.designator.size()).ltrim(' ');
  }
  StringRef designator = raw.designator;
  bool isOffset = designator.size() > 1 &&
                  StringRef("+-").contains(designator[0]) &&
                  all_of(designator.drop_front(), isDigit);
  if (!is_contained({"error", "warning", "remark", "note"}, raw.kind) ||
      !(isOffset ||
        is_contained({"", "above", "below", "unknown"}, designator)) ||
      !rest.consume_front("{{") || !rest.consume_back("}}"))
    return std::nullopt;
  raw.pattern = rest;
  return raw;
}

std::optional<RawExpectedDiagnostic> parseExpectationLine(StringRef line) {
  line = line.rtrim();
  for (size_t offset = 0;
       (offset = line.find("expected-", offset)) != StringRef::npos; ++offset)
    if (std::optional<RawExpectedDiagnostic> raw =
            parseExpectationPrefix(line.substr(offset)))
      return raw;
  return std::nullopt;
}

/// Returns true if `message` matches `expectation`. In a `-re` expectation,
/// only the text inside `{{ }}` is a regular expression.
bool matchesMessage(const ExpectedDiagnostic &expectation, StringRef message) {
  if (!expectation.isRegex)
    return message.contains(expectation.pattern);
  std::string regex;
  for (StringRef rest = expectation.pattern; !rest.empty();) {
    auto [literal, open] = rest.split("{{");
    auto [inner, after] = open.split("}}");
    regex += Regex::escape(literal);
    if (!inner.empty())
      regex += "(" + inner.str() + ")";
    rest = after;
  }
  return regex.empty() || Regex(regex).match(message);
}

StringRef getSeverityKeyword(Severity severity) {
  if (severity == Severity::Error)
    return "error";
  return severity == Severity::Warning ? "warning" : "remark";
}

} // namespace

std::vector<ExpectedDiagnostic>
findExpectedDiagnostics(const syntax::TextBuffer &text,
                        const CommentIndex &comments) {
  std::vector<ExpectedDiagnostic> found;
  // `@above` and `@below` skip consecutive lines that have expectations.
  int64_t runBegin = 0, runEnd = -1;
  std::vector<size_t> below;
  auto resolveBelowDesignators = [&] {
    for (size_t index : std::exchange(below, {}))
      found[index].line = runEnd;
  };
  for (Span comment : comments.getExpectations()) {
    std::optional<RawExpectedDiagnostic> raw =
        parseExpectationLine(text.getView(comment));
    if (!raw)
      continue;
    int64_t commentLine = text.getLineNumber(comment.begin);
    if (commentLine != runEnd) {
      resolveBelowDesignators();
      runBegin = commentLine;
    }
    runEnd = commentLine + 1;
    std::optional<int64_t> line = commentLine;
    int32_t offset = 0;
    if (raw->designator == "above")
      line = runBegin - 1;
    else if (raw->designator == "below")
      below.push_back(found.size());
    else if (raw->designator == "unknown")
      line.reset();
    else if (!raw->designator.ltrim('+').getAsInteger(10, offset))
      line = commentLine + offset;
    found.push_back({getSubstringSpan(raw->text, text, comment), raw->kind,
                     line, raw->pattern, raw->isRegex});
  }
  resolveBelowDesignators();
  return found;
}

std::vector<Diagnostic>
matchExpectedDiagnostics(const syntax::TextBuffer &text,
                         MutableArrayRef<ExpectedDiagnostic> expectations,
                         std::vector<Diagnostic> &diagnostics) {
  std::multimap<std::optional<int64_t>, ExpectedDiagnostic *> byLine;
  for (ExpectedDiagnostic &expectation : expectations)
    byLine.emplace(expectation.line, &expectation);
  auto markMatches = [&](Span span, StringRef kind, StringRef message) {
    bool isExpected = false;
    for (std::optional<int64_t> line :
         {std::optional<int64_t>(text.getLineNumber(span.begin)), {}})
      for (auto [key, expectation] : make_range(byLine.equal_range(line)))
        if (expectation->kind == kind && matchesMessage(*expectation, message))
          isExpected = expectation->isMatched = true;
    return isExpected;
  };
  std::vector<Diagnostic> expected;
  for (Diagnostic &diagnostic : std::exchange(diagnostics, {})) {
    for (const Note &note : diagnostic.notes)
      markMatches(note.span, "note", note.message);
    bool isExpected =
        diagnostic.severity != Severity::Hint &&
        markMatches(diagnostic.span, getSeverityKeyword(diagnostic.severity),
                    diagnostic.message);
    (isExpected ? expected : diagnostics).push_back(std::move(diagnostic));
  }
  return expected;
}

Fix createExpectedDiagnosticFix(const syntax::TextBuffer &text,
                                const Diagnostic &diagnostic) {
  std::map<uint32_t, std::vector<std::pair<StringRef, StringRef>>> byLine;
  byLine[text.getLineNumber(diagnostic.span.begin)].emplace_back(
      getSeverityKeyword(diagnostic.severity), diagnostic.message);
  for (const Note &note : diagnostic.notes)
    byLine[text.getLineNumber(note.span.begin)].emplace_back("note",
                                                             note.message);

  std::string lineEnd =
      text.getLineCount() > 1
          ? text.copyText({text.getLineSpan(0).end, text.getLineSpan(1).begin})
          : "\n";
  Fix fix{"Add expected-* diagnostic checks"};
  for (const auto &[line, messages] : byLine) {
    StringRef code = text.getView(text.getLineSpan(line));
    // Inserting a line below an `@+1` would change its target.
    uint32_t insertionLine = line;
    for (; insertionLine > 0; --insertionLine) {
      std::optional<RawExpectedDiagnostic> above = parseExpectationLine(
          text.getView(text.getLineSpan(insertionLine - 1)));
      if (!above || !above->designator.starts_with("+"))
        break;
    }
    std::string added;
    for (const auto &[index, message] : enumerate(messages)) {
      // `@below` would skip a line that ends in an expectation.
      std::string designator =
          parseExpectationLine(code)
              ? "+" + utostr(line - insertionLine + messages.size() - index)
              : "below";
      added += (code.substr(0, code.find_first_not_of(" \t")) + "// expected-" +
                message.first + " @" + designator + " {{" +
                message.second.split('\n').first + "}}" + lineEnd)
                   .str();
    }
    Offset offset =
        std::max(text.getLineSpan(insertionLine).begin, text.getBomSize());
    fix.edits.push_back({{offset, offset}, added});
  }
  return fix;
}

} // namespace mlird::lit
