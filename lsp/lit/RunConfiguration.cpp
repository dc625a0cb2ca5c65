#include "lsp/lit/RunConfiguration.h"

#include "lsp/lit/FileCheck.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace llvm;

namespace mlird::lit {
namespace {

bool mentionsTestFile(StringRef word) {
  return word.contains("%s") || word.contains("%/s");
}

bool isMlirDriver(const Command &command) {
  return StringRef(command.tool).ends_with("opt") ||
         StringRef(command.tool).ends_with("-translate");
}

/// Returns the value of the flag `name`, whose value is optional and so must
/// follow `=`. Returns nullopt if the flag is absent.
std::optional<StringRef> findOptionalValue(const Command &command,
                                           StringRef name) {
  for (StringRef word : command.arguments)
    if (word.starts_with("-") && word.ltrim('-').split('=').first == name)
      return word.split('=').second;
  return std::nullopt;
}

} // namespace

bool hasUnknownSubstitution(const Command &command) {
  StringRef tool = command.tool;
  if (tool.contains('%') || (!tool.empty() && none_of(tool, isLower)))
    return true;
  return any_of(command.arguments, [](StringRef word) {
    if (!word.consume_front("%"))
      return false;
    word.consume_front("/");
    return !is_contained({"s", "S", "p", "t", "T"}, word.take_while(isAlpha));
  });
}

RunConfiguration computeRunConfiguration(ArrayRef<RunLine> runLines) {
  RunConfiguration configuration{.matchesExpectations = false,
                                 .toleratesErrors = true};
  std::set<std::string> markers;
  bool hasDriver = false;
  for (const RunLine &line : runLines) {
    std::vector<Command> commands = line.parseCommands();
    for (const auto &[index, command] : enumerate(commands)) {
      if (hasUnknownSubstitution(command))
        return {};
      // The first command may read the file through a redirection.
      bool readsTest = any_of(command.arguments, mentionsTestFile) ||
                       (index == 0 && StringRef(line.script).contains("< %s"));
      if (!readsTest || isFileCheck(command))
        continue;
      if (!isMlirDriver(command))
        return {};
      hasDriver = true;
      if (auto marker = findOptionalValue(command, "split-input-file"))
        markers.insert(marker->empty() ? defaultSplitMarker.str()
                                       : marker->str());
      if (index == 0 && StringRef(line.script).ltrim().starts_with("not "))
        continue;
      std::optional<StringRef> level =
          findOptionalValue(command, "verify-diagnostics");
      bool isOnlyExpected = level && *level == "only-expected";
      configuration.toleratesErrors &= isOnlyExpected;
      if (!level)
        continue;
      configuration.matchesExpectations = true;
      configuration.rejectsUnexpectedNotes |=
          !isOnlyExpected && command.isKnownOpt();
      configuration.hasProjectVerifiers |= !command.isKnownOpt();
    }
  }
  if (!hasDriver)
    return {};
  if (markers.size() <= 1)
    configuration.splitMarker = markers.empty() ? "" : *markers.begin();
  return configuration;
}

std::optional<std::string> applySplitMarker(const syntax::Document &document,
                                            StringRef splitMarker) {
  if (splitMarker == defaultSplitMarker ||
      (splitMarker.empty() && document.getChunks().size() == 1))
    return std::nullopt;
  const syntax::TextBuffer &text = document.getText();
  std::string result = text.copyText({0, text.size()});
  for (const syntax::Chunk *chunk : document.getChunks().drop_front())
    result[chunk->getSeparatorSpan().begin + 2] = '_';
  for (uint32_t line = 0; !splitMarker.empty() && line < text.getLineCount();
       ++line) {
    Span span = text.getLineSpan(line);
    if (text.getView(span).trim() != splitMarker)
      continue;
    // A shorter line has no room for the default marker, and is only blanked.
    std::string replacement =
        span.size() < defaultSplitMarker.size() ? "" : defaultSplitMarker.str();
    replacement.resize(span.size(), ' ');
    result.replace(span.begin, span.size(), replacement);
  }
  return result;
}

void downgradeErrors(std::vector<Diagnostic> &diagnostics) {
  for (Diagnostic &diagnostic : diagnostics)
    if (diagnostic.severity == Severity::Error && diagnostic.code != "crash")
      diagnostic.severity = Severity::Information;
}

} // namespace mlird::lit
