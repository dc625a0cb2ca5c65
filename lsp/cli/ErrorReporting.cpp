#include "lsp/cli/ErrorReporting.h"

#include "lsp/syntax/Span.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Unicode.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>
#include <cstdint>

namespace mlird::cli {

using Color = llvm::raw_ostream::Colors;

ExitStatus reportError(ExitStatus status, const llvm::Twine &message) {
  llvm::errs() << ("mlird: error: " + message + "\n").str();
  return status;
}

ErrorDescription describeError(llvm::Error error) {
  ErrorDescription description;
  llvm::handleAllErrors(std::move(error), [&](const llvm::ErrorInfoBase &info) {
    if (info.convertToErrorCode() != llvm::inconvertibleErrorCode())
      description.status = ExitStatus::UsageError;
    description.message += info.message();
  });
  return description;
}

ExitStatus reportError(llvm::Error error) {
  auto [status, message] = describeError(std::move(error));
  return reportError(status, message);
}

llvm::StringRef getSeverityName(Severity severity) {
  constexpr const char *names[] = {"error", "warning", "info", "hint"};
  return names[static_cast<int>(severity) - 1];
}

bool hasErrors(llvm::ArrayRef<Diagnostic> diagnostics) {
  return llvm::any_of(diagnostics, [](const Diagnostic &diagnostic) {
    return diagnostic.severity == Severity::Error;
  });
}

/// Returns `text` with its terminal control characters replaced.
static std::string replaceControlCharacters(llvm::StringRef text) {
  std::string result = text.str();
  for (char &c : result)
    if (c == '\t')
      c = ' ';
    else if (c != '\n' && (uint8_t(c) < ' ' || c == 0x7F))
      c = '?';
  return result;
}

static size_t getDisplayWidth(llvm::StringRef text) {
  int width = llvm::sys::unicode::columnWidthUTF8(text);
  return width < 0 ? text.size() : width;
}

/// Prints the source line of `span`, truncated around `span` if it is long.
static void printSource(llvm::raw_ostream &out, const syntax::TextBuffer &text,
                        uint32_t lineNumber, Span span) {
  constexpr size_t context = 120;
  Span lineSpan = text.getLineSpan(lineNumber);
  llvm::StringRef line = text.getView(lineSpan);
  auto findCharacterBoundary = [&](size_t index) {
    index = std::min(index, line.size());
    while (index < line.size() && (line[index] & 0xC0) == 0x80)
      ++index;
    return index;
  };
  size_t begin = findCharacterBoundary(span.begin - lineSpan.begin);
  size_t first =
      begin > context ? findCharacterBoundary(begin - context / 2) : 0;
  size_t last = findCharacterBoundary(begin + context);
  size_t end =
      std::clamp(findCharacterBoundary(span.end - lineSpan.begin), begin, last);
  std::string before =
      (first ? "..." : "") + replaceControlCharacters(line.slice(first, begin));
  std::string marked = replaceControlCharacters(line.slice(begin, end));

  std::string number = llvm::formatv("{0,5}", lineNumber + 1);
  out << number << " | " << before << marked
      << replaceControlCharacters(line.slice(end, last))
      << (last < line.size() ? "...\n" : "\n");
  out.indent(number.size()) << " | ";
  out.indent(getDisplayWidth(before)).changeColor(Color::GREEN, true)
      << '^'
      << std::string(std::max<size_t>(getDisplayWidth(marked), 1) - 1, '~');
  out.resetColor() << '\n';
}

void printDiagnostics(llvm::raw_ostream &out, llvm::StringRef fileName,
                      const syntax::TextBuffer &text,
                      llvm::ArrayRef<Diagnostic> diagnostics) {
  auto printMessage = [&](Span span, llvm::StringRef label, Color color,
                          const std::string &message, bool showsSource) {
    span.begin = std::min(span.begin, text.size());
    uint32_t line = text.getLineNumber(span.begin);
    out.changeColor(Color::SAVEDCOLOR, true)
        << fileName << ':' << line + 1 << ':'
        << span.begin - text.getLineSpan(line).begin + 1 << ": ";
    out.changeColor(color, true) << label << ": ";
    out.resetColor() << replaceControlCharacters(message) << '\n';
    if (showsSource)
      printSource(out, text, line, span);
  };
  constexpr Color colors[] = {Color::RED, Color::MAGENTA, Color::BLUE,
                              Color::CYAN};
  for (const Diagnostic &diagnostic : diagnostics) {
    printMessage(diagnostic.span, getSeverityName(diagnostic.severity),
                 colors[static_cast<int>(diagnostic.severity) - 1],
                 diagnostic.message + (diagnostic.code.empty()
                                           ? ""
                                           : " [" + diagnostic.code + "]"),
                 true);
    for (const Note &note : diagnostic.notes)
      printMessage(note.span, "note", Color::CYAN, note.message,
                   note.span != diagnostic.span);
    for (const Fix &fix : diagnostic.fixes)
      printMessage(diagnostic.span, "note", Color::CYAN, "fix: " + fix.title,
                   false);
    if (!diagnostic.action.empty())
      printMessage(diagnostic.span, "note", Color::CYAN,
                   "fix: mlird fix --action " + diagnostic.action, false);
  }
}

} // namespace mlird::cli
