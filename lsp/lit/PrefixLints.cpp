#include "lsp/lit/PrefixLints.h"

#include "lsp/lit/FileCheck.h"
#include "lsp/lit/RunConfiguration.h"
#include "lsp/syntax/Span.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <string>

using namespace llvm;

namespace mlird::lit {
namespace {

/// Removes one directive suffix from `word`. Returns false if it has none.
bool consumeDirectiveSuffix(StringRef &word) {
  word = stripCountSuffix(word);
  return any_of(drop_begin(directiveSuffixes),
                [&](StringRef suffix) { return word.consume_back(suffix); });
}

/// Returns true if `command` may run FileCheck with unknown prefixes.
bool mayHidePrefixes(const Command &command) {
  if (hasUnknownSubstitution(command))
    return true;
  if (isFileCheck(command))
    return !is_contained(command.arguments, "%s") ||
           any_of(command.arguments, [](StringRef word) {
             return word.contains("prefix") && word.contains('%');
           });
  // A wrapper, such as `bash -c` or a script that receives the test.
  return any_of(command.arguments, [&](StringRef word) {
    return word.contains_insensitive("filecheck") ||
           (word.contains("%s") && !StringRef(command.tool).ends_with("opt") &&
            !StringRef(command.tool).starts_with("mlir-"));
  });
}

} // namespace

void lintCheckPrefixes(const syntax::TextBuffer &text,
                       const CommentIndex &comments, ArrayRef<RunLine> runLines,
                       std::vector<Diagnostic> &diagnostics) {
  bool arePrefixesKnown = none_of(collectCommands(runLines), mayHidePrefixes);
  StringSet<> selectedPrefixes, reportedPrefixes;
  for (const FileCheckInvocation &invocation :
       findFileCheckInvocations(runLines))
    selectedPrefixes.insert_range(invocation.prefixes);
  DenseSet<Offset> reportedOffsets;
  for (const Diagnostic &diagnostic : diagnostics)
    reportedOffsets.insert(diagnostic.span.begin);

  for (Span comment : comments.getDirectives()) {
    StringRef rest = text.getView(comment).ltrim("/ \t");
    StringRef word = rest.take_while(isDirectiveChar), prefix = word;
    rest = rest.drop_front(word.size());
    rest.consume_front("{LITERAL}");
    Span span = getSubstringSpan(word, text, comment);
    if (!rest.starts_with(":") || reportedOffsets.contains(span.begin))
      continue;
    bool hasLiteralSuffix =
        !selectedPrefixes.contains(prefix) && prefix.consume_back("-LITERAL");
    unsigned suffixCount = 0;
    while (!selectedPrefixes.contains(prefix) && consumeDirectiveSuffix(prefix))
      ++suffixCount;

    bool isSelected = selectedPrefixes.contains(prefix);
    if (isSelected && (suffixCount > 1 || hasLiteralSuffix))
      diagnostics.push_back(
          {span, Severity::Warning, "check-directive",
           "FileCheck skips or rejects '" + word.str() +
               (hasLiteralSuffix ? "': the modifier is written '{LITERAL}'"
                                 : "': a directive has at most one suffix")});
    // Without a suffix, only the conventional name distinguishes a directive
    // from prose such as "NOTE:".
    bool isDirective = !prefix.empty() && none_of(prefix, isLower) &&
                       (suffixCount > 0 || prefix.starts_with("CHECK"));
    if (isSelected || !isDirective || !arePrefixesKnown ||
        !reportedPrefixes.insert(prefix).second)
      continue;
    diagnostics.push_back({span, Severity::Warning, "check-prefix",
                           (selectedPrefixes.empty()
                                ? "no RUN line runs FileCheck, so the '"
                                : "no RUN line selects this prefix, so the '") +
                               prefix.str() + "' lines are never checked"});
  }
}

} // namespace mlird::lit
