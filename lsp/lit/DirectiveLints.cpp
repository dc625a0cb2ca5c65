#include "lsp/lit/DirectiveLints.h"

#include "compiler/config/PipelineParser.h"
#include "compiler/config/TypoCorrection.h"
#include "lsp/lit/FileCheck.h"
#include "lsp/syntax/Span.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <map>
#include <optional>
#include <set>

using namespace llvm;

namespace mlird::lit {
namespace {

bool isVariableChar(char next) {
  return isAlnum(next) || next == '_' || next == '$';
}

Diagnostic createTypoDiagnostic(Span span, StringRef code, const Twine &message,
                                const std::string &suggestion) {
  return {
      span,       Severity::Warning,
      code.str(), (message + "; did you mean '" + suggestion + "'?").str(),
      {},         {{"Change to '" + suggestion + "'", {{span, suggestion}}}}};
}

class DirectiveTypoChecker {
public:
  explicit DirectiveTypoChecker(ArrayRef<FileCheckInvocation> invocations) {
    std::set<std::string> prefixes{"CHECK"};
    for (const FileCheckInvocation &invocation : invocations)
      prefixes.insert(invocation.prefixes.begin(), invocation.prefixes.end());
    for (const std::string &prefix : prefixes)
      for (StringRef suffix : directiveSuffixes) {
        validDirectives.insert(prefix + suffix.str());
        // Too many unrelated words are within edit distance 1 of a short
        // directive.
        if (prefix.size() + suffix.size() >= 5)
          candidates.push_back(prefix + suffix.str());
      }
  }

  std::optional<Diagnostic> checkComment(const syntax::TextBuffer &text,
                                         Span comment) {
    StringRef rest = text.getView(comment).ltrim("/ \t");
    StringRef directiveText = rest.take_while(isDirectiveChar),
              word = stripCountSuffix(directiveText);
    rest = rest.drop_front(directiveText.size());
    rest.consume_front("{LITERAL}");
    bool hasColon = rest.starts_with(":");
    if (validDirectives.contains(word)) {
      // "CHECK that ..." is prose.
      if (hasColon || !(word.contains('-') || rest.ltrim().starts_with(":") ||
                        rest.ltrim().starts_with("%")))
        return std::nullopt;
      Span colonSpan =
          getSubstringSpan(rest.take_front(rest.ltrim().starts_with(":")
                                               ? rest.find(':') + 1
                                               : rest.starts_with(";")),
                           text, comment);
      return Diagnostic{
          getSubstringSpan(directiveText, text, comment),
          Severity::Warning,
          "check-directive",
          "FileCheck skips this line: expected ':' immediately after '" +
              directiveText.str() + "'",
          {},
          {{"Put ':' after it", {{colonSpan, ":"}}}}};
    }
    if (!hasColon)
      return std::nullopt;
    auto [cacheEntry, isNew] = correctionCache.try_emplace(word);
    if (isNew)
      cacheEntry->second = findCorrection(word);
    if (!cacheEntry->second)
      return std::nullopt;
    return createTypoDiagnostic(
        getSubstringSpan(word, text, comment), "check-directive",
        "FileCheck skips '" + word + "'", *cacheEntry->second);
  }

private:
  std::optional<std::string> findCorrection(StringRef word) const {
    // "Check: ..." is prose.
    if (!word.contains('-') && word.upper() != word)
      return std::nullopt;
    std::optional<std::string> suggestion =
        findClosestName(word.upper(), candidates, 1);
    // CHECK2 next to CHECK or CHECK1 is an unused prefix, not a typo.
    auto extractDigits = [](StringRef name) {
      return to_vector(make_filter_range(name, isDigit));
    };
    return suggestion && extractDigits(*suggestion) == extractDigits(word)
               ? suggestion
               : std::nullopt;
  }

  StringSet<> validDirectives;
  std::vector<std::string> candidates;
  StringMap<std::optional<std::string>> correctionCache;
};

/// Consumes `rest` up to and including the closing `]]`, and returns the text
/// before it.
StringRef consumeSubstitutionBlock(StringRef &rest) {
  size_t size = 0;
  for (unsigned depth = 0; size < rest.size(); ++size) {
    if (depth == 0 && rest.substr(size).starts_with("]]"))
      break;
    if (rest[size] == '\\')
      ++size;
    else if (rest[size] == '[')
      ++depth;
    else if (rest[size] == ']' && depth > 0)
      --depth;
  }
  StringRef block = rest.substr(0, size);
  rest = rest.substr(size + 2);
  return block;
}

/// Adds the variables that `pattern` defines to `boundVariables`, and calls
/// `onUnbound` for each use of an unbound one.
void parseVariables(StringRef pattern, StringSet<> &boundVariables,
                    function_ref<void(StringRef)> onUnbound) {
  while (!(pattern = pattern.substr(pattern.find_first_of("[{"))).empty()) {
    if (pattern.starts_with("{{")) {
      pattern = pattern.split("}}").second;
    } else if (pattern.starts_with("[[[") || !pattern.consume_front("[[")) {
      pattern = pattern.drop_front();
    } else {
      StringRef block = consumeSubstitutionBlock(pattern);
      bool isNumeric = block.consume_front("#");
      if (isNumeric && block.ltrim().starts_with("%"))
        block = block.split(',').second;
      block = block.trim();
      StringRef name = block.take_while(isVariableChar);
      StringRef after = block.drop_front(name.size()).ltrim();
      if (after.starts_with(":"))
        boundVariables.insert(name);
      else if (!name.empty() && !isDigit(name[0]) &&
               !boundVariables.contains(name) &&
               (after.empty() || (isNumeric && !after.starts_with("("))))
        onUnbound(name);
    }
  }
}

void checkVariables(const syntax::TextBuffer &text,
                    const CommentIndex &comments,
                    FileCheckInvocation invocation,
                    std::map<Span, Diagnostic> &found) {
  // Limit the suggestions, since each one compares with every variable.
  unsigned remainingSuggestionCount = 20;
  StringSet<> &boundVariables = invocation.boundVariables;
  for (Span comment : comments.getDirectives()) {
    std::optional<Directive> directive =
        findDirective(text.getView(comment), invocation.prefixes);
    if (!directive)
      continue;
    if (invocation.hasVariableScope && directive->suffix == "-LABEL")
      for (const auto &entry : make_early_inc_range(boundVariables))
        if (!entry.getKey().starts_with("$"))
          boundVariables.erase(entry.getKey());
    parseVariables(directive->pattern, boundVariables, [&](StringRef name) {
      Span span = getSubstringSpan(name, text, comment);
      std::string message =
          "no earlier directive binds the FileCheck variable '" + name.str() +
          "'";
      std::vector<std::string> names;
      if (remainingSuggestionCount > 0 && remainingSuggestionCount-- &&
          name.size() > 2)
        names.assign(boundVariables.keys().begin(),
                     boundVariables.keys().end());
      llvm::sort(names);
      std::optional<std::string> suggestion = findClosestName(name, names, 1);
      found.emplace(span, suggestion
                              ? createTypoDiagnostic(span, "check-variable",
                                                     message, *suggestion)
                              : Diagnostic{span, Severity::Warning,
                                           "check-variable", message});
    });
  }
}

void collectPassNames(StringRef pipeline, std::vector<std::string> &names);

void collectPassNames(ArrayRef<PipelineElement> elements,
                      std::vector<std::string> &names) {
  for (const PipelineElement &element : elements) {
    if (element.nested)
      collectPassNames(*element.nested, names);
    else
      names.push_back(element.name);
    if (element.name == fixpointPassName)
      collectPassNames(getOptionValue(element, "stages"), names);
  }
}

void collectPassNames(StringRef pipeline, std::vector<std::string> &names) {
  // `resolvePipeline` limits the recursion depth.
  if (std::optional<Pipeline> elements =
          expectedToOptional(resolvePipeline(pipeline, {})))
    collectPassNames(*elements, names);
}

/// Returns the span of the first occurrence of `name` as a complete token in
/// `line`.
std::optional<Span> findNameSpan(const syntax::TextBuffer &text,
                                 const RunLine &line, StringRef name) {
  for (Span span : line.lines) {
    StringRef view = text.getView(span);
    for (size_t offset = 0;
         (offset = view.find(name, offset)) != StringRef::npos; ++offset) {
      StringRef before = view.take_front(offset).rtrim('-');
      StringRef after = view.substr(offset + name.size());
      if ((before.empty() || !isDirectiveChar(before.back())) &&
          (after.empty() || !isDirectiveChar(after.front())))
        return getSubstringSpan(view.substr(offset, name.size()), text, span);
    }
  }
  return std::nullopt;
}

} // namespace

std::vector<Diagnostic> lintFileCheckDirectives(const syntax::TextBuffer &text,
                                                const CommentIndex &comments,
                                                ArrayRef<RunLine> runLines) {
  std::vector<FileCheckInvocation> invocations =
      findFileCheckInvocations(runLines);
  std::map<Span, Diagnostic> found;
  DirectiveTypoChecker typoChecker(invocations);
  for (Span comment : comments.getDirectives())
    if (std::optional<Diagnostic> diagnostic =
            typoChecker.checkComment(text, comment))
      found.emplace(diagnostic->span, *diagnostic);
  for (FileCheckInvocation &invocation : invocations)
    checkVariables(text, comments, std::move(invocation), found);
  auto diagnostics = make_second_range(found);
  return {diagnostics.begin(), diagnostics.end()};
}

std::vector<Diagnostic> lintPassNames(const syntax::TextBuffer &text,
                                      ArrayRef<RunLine> runLines,
                                      const PassNameLookup &passLookup) {
  std::vector<Diagnostic> found;
  for (const RunLine &line : runLines) {
    std::vector<std::string> names;
    for (const Command &command : line.parseCommands())
      if (passLookup.matchesTool(command) &&
          !command.hasFlag("load-pass-plugin") &&
          !command.hasFlag("load-dialect-plugin"))
        collectPassNames(command.getPipelineText(), names);
    for (StringRef name : names) {
      // LLVM's tests use `test-` passes that are not in its libraries.
      if (passLookup.hasPass(name) || name.starts_with("test-"))
        continue;
      std::optional<std::string> suggestion = findClosestName(
          name, passLookup.listPasses(), name.size() < 8 ? 1 : 2);
      if (std::optional<Span> span = findNameSpan(text, line, name);
          span && suggestion)
        found.push_back(createTypoDiagnostic(
            *span, "run-pass", "unknown pass '" + name + "'", *suggestion));
    }
  }
  return found;
}

} // namespace mlird::lit
