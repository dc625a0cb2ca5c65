#include "lsp/worker/handlers/ToolOutputParser.h"

#include "compiler/config/MLIRCompat.h"
#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/TextBuffer.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <algorithm>
#include <cstdint>
#include <map>

using namespace mlir;

namespace mlird::worker {
namespace {

using syntax::Token;
using Kind = Token::Kind;

struct LocationSpans {
  /// The span of each `loc(...)` that ends an op or an argument.
  std::vector<Span> trailing;
  /// The span of the `loc(...)` of each alias, by alias name.
  llvm::StringMap<Span> aliases;
};

LocationSpans findLocations(const syntax::TextBuffer &text, Span inputSpan) {
  LocationSpans locations;
  Token previous, beforePrevious;
  for (syntax::Lexer lexer(text, inputSpan); Token token = lexer.lexToken();
       beforePrevious = previous, previous = token) {
    if (!token.isWord("loc") || !lexer.peekTokenOnLine().is(Kind::LeftParen))
      continue;
    Span span = token.span;
    int depth = 0;
    do {
      token = lexer.lexTokenOnLine();
      depth += token.is(Kind::LeftParen) - token.is(Kind::RightParen);
    } while (token && depth > 0);
    if (!token)
      continue;
    span.end = token.span.end;
    if (previous.is(Kind::Equal) && beforePrevious.is(Kind::Attribute))
      locations.aliases[beforePrevious.text] = span;
    else if (!previous.is(Kind::Equal, Kind::Comma, Kind::LeftSquare,
                          Kind::Less))
      locations.trailing.push_back(span);
  }
  return locations;
}

/// Returns the `line:column...` that follows the first occurrence of `file` in
/// `location`, resolving aliases. Returns an empty string if there is none.
StringRef findLineAndColumn(StringRef location, StringRef file,
                            const LocationSpans &locations,
                            const syntax::TextBuffer &text) {
  constexpr unsigned maxAliasDepth = 32;
  for (unsigned aliasDepth = 0; aliasDepth < maxAliasDepth; ++aliasDepth) {
    if (StringRef position = location.split(file.str() + "\":").second;
        !position.empty())
      return position;
    StringRef alias = location.substr(location.find("#loc"));
    auto next =
        locations.aliases.find(alias.substr(0, alias.find_first_of(" ,)]>")));
    if (next == locations.aliases.end())
      break;
    location = text.getView(next->second);
  }
  return {};
}

} // namespace

std::string ToolInput::getTextWithoutLocations() const {
  std::string text = document.getText().copyText(inputSpan);
  auto replaceWithSpaces = [&](Span span) {
    text.replace(span.begin - inputSpan.begin, span.size(), span.size(), ' ');
  };
  for (Span span : findLocations(document.getText(), inputSpan).trailing)
    replaceWithSpaces(span);
  // MLIR 22 reports errors for these comments even without -verify-diagnostics.
  syntax::Lexer lexer(document.getText(), inputSpan,
                      syntax::Lexer::CommentMode::Keep);
  while (Token token = lexer.lexToken())
    if (token.is(Kind::Comment) && token.text.contains("expected-"))
      replaceWithSpaces(token.span);
  normalizeLineEndings(text);
  return text;
}

std::optional<Offset> ToolInput::findOffset(StringRef lineAndColumn) const {
  const syntax::TextBuffer &text = document.getText();
  uint32_t line = 0, column = 1;
  if (lineAndColumn.consumeInteger(10, line) || line == 0)
    return std::nullopt;
  if (lineAndColumn.consume_front(":"))
    lineAndColumn.consumeInteger(10, column);
  Span span = text.getLineSpan(std::min<uint64_t>(
      uint64_t(text.getLineNumber(inputSpan.begin)) + line - 1,
      text.getLineCount() - 1));
  return std::min<uint64_t>(uint64_t(std::max(span.begin, inputSpan.begin)) +
                                std::max(column, 1U) - 1,
                            span.end);
}

std::vector<Diagnostic> ToolInput::parseDiagnostics(StringRef toolOutput,
                                                    Span fallbackSpan) const {
  using enum compat::PrintedDiagnostic::Kind;
  std::vector<Diagnostic> diagnostics;
  for (StringRef line : split(toolOutput, '\n')) {
    auto diagnostic = compat::parsePrintedDiagnostic(line, name);
    if (!diagnostic)
      continue;
    auto [position, kind, message] = *diagnostic;
    std::optional<Offset> offset;
    if (position.consume_front(name) && position.consume_front(":"))
      offset = findOffset(position);
    Span span = offset ? document.findTokenSpanAt(*offset) : fallbackSpan;
    Severity severity = kind == Error     ? Severity::Error
                        : kind == Warning ? Severity::Warning
                                          : Severity::Information;
    if (kind != Note)
      diagnostics.push_back({span, severity, "", message.str()});
    else if (offset && !diagnostics.empty())
      diagnostics.back().notes.push_back({span, message.str()});
  }
  return diagnostics;
}

ipc::MappedText ToolInput::parsePrintedIR(std::string toolOutput) const {
  const syntax::TextBuffer text(std::move(toolOutput));
  const LocationSpans locations = findLocations(text, {0, text.size()});
  ArrayRef<Span> trailing = locations.trailing;
  ipc::MappedText mappedText;
  // The location of an op with regions follows its last brace.
  std::map<size_t, Span> headerAtIndent;
  for (uint32_t lineNumber = 0; lineNumber < text.getLineCount();
       ++lineNumber) {
    Span span = text.getLineSpan(lineNumber);
    StringRef line = text.getView(span);
    if (line.starts_with("#loc") &&
        locations.aliases.contains(line.split(' ').first))
      continue;
    size_t indent = line.size() - line.ltrim().size();
    Offset start = mappedText.text.size() + indent;
    StringRef location;
    for (; !trailing.empty() && trailing[0].begin < span.end;
         trailing = trailing.drop_front()) {
      mappedText.text +=
          text.getView({span.begin, trailing[0].begin}).rtrim(' ');
      span.begin = trailing[0].end;
      location = span.size() == 0 ? text.getView(trailing[0]) : "";
    }
    mappedText.text += text.getView(span);
    Span output(start, mappedText.text.size());
    mappedText.text += '\n';
    if (line.ltrim().starts_with("}"))
      output = headerAtIndent[indent];
    else if (!line.ltrim().starts_with("^"))
      headerAtIndent[indent] = output;
    if (auto offset =
            findOffset(findLineAndColumn(location, name, locations, text))) {
      Span source = document.getText().getLineSpan(
          document.getText().getLineNumber(*offset));
      StringRef code = document.getText().getView(source);
      mappedText.sourceMap.push_back({Span(source.end - code.ltrim().size(),
                                           source.begin + code.rtrim().size()),
                                      output});
    }
  }
  mappedText.text.resize(StringRef(mappedText.text).rtrim().size());
  mappedText.text += "\n\n";
  llvm::sort(mappedText.sourceMap);
  return mappedText;
}

void normalizeLineEndings(std::string &text) {
  for (size_t position = 0;
       (position = text.find('\r', position)) != std::string::npos; ++position)
    text[position] = text[position + 1] == '\n' ? ' ' : '\n';
  if (text.starts_with("\xEF\xBB\xBF"))
    text.replace(0, 3, "   ");
}

} // namespace mlird::worker
