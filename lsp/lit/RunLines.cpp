#include "lsp/lit/RunLines.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <iterator>
#include <tuple>
#include <utility>

using namespace llvm;

namespace mlird::lit {
namespace {

// Definitions that each use the previous one twice grow exponentially.
constexpr size_t maxScriptBytes = 1 << 16;

/// Returns true if the opt tool flag `name` is a driver option rather than a
/// pass.
bool isDriverFlag(StringRef name) {
  for (StringRef start : {"mlir-",
                          "verify-diag",
                          "verify-each",
                          "verify-round",
                          "split-input",
                          "allow-unreg",
                          "emit-bytecode",
                          "elide-resource",
                          "no-implicit-module",
                          "output-split",
                          "debug",
                          "load-",
                          "irdl-file",
                          "dump-pass",
                          "remark",
                          "print-op-generic",
                          "print-debuginfo",
                          "parsing-diagnostics",
                          "log-",
                          "show-dialects",
                          "list-passes",
                          "help",
                          "version"})
    if (name.starts_with(start))
      return true;
  return name.size() <= 1;
}

/// Splits `--name=value`. The name is empty if `word` is not a flag.
std::pair<StringRef, StringRef> splitFlag(StringRef word) {
  if (!word.starts_with("-"))
    return {};
  return word.ltrim('-').split('=');
}

/// Removes one shell word from `rest`, and returns it unquoted.
std::string consumeShellWord(StringRef &rest) {
  std::string word;
  char quote = 0;
  for (; !rest.empty(); rest = rest.drop_front()) {
    char next = rest.front();
    if (!quote && (isSpace(next) || StringRef("|;&<>").contains(next)))
      break;
    if (next == '\\' && rest.size() > 1 &&
        (!quote || (quote == '"' && StringRef("\"\\$").contains(rest[1])))) {
      rest = rest.drop_front();
      word += rest.front();
    } else if (quote ? next == quote : next == '"' || next == '\'') {
      quote = quote ? 0 : next;
    } else {
      word += next;
    }
  }
  return word;
}

Command parseCommand(ArrayRef<std::string> words) {
  words = words.drop_while([](StringRef word) {
    return word == "not" || word == "env" || word == "--crash" ||
           (word.contains('=') && !word.starts_with("-"));
  });
  if (words.empty())
    return {};
  StringRef tool = sys::path::filename(words[0]);
  if (auto [name, version] = tool.rsplit('-');
      !version.empty() && all_of(version, isDigit))
    tool = name;
  return {tool.str(), words.drop_front().vec()};
}

void replaceAll(std::string &text, StringRef name, StringRef value) {
  for (size_t offset = 0;
       (offset = text.find(name, offset)) != std::string::npos &&
       text.size() < maxScriptBytes;
       offset += value.size())
    text.replace(offset, name.size(), value);
}

/// Returns `path` quoted for use inside a shell string delimited by `quote`, or
/// outside any if `quote` is 0.
std::string quoteForShell(StringRef path, char quote) {
  std::string text = "'";
  for (char next : path)
    text += next == '\'' ? R"('\'')" : std::string(1, next);
  text += "'";
  return quote ? quote + text + quote : text;
}

/// Evaluates a lit `%if` condition. Features depend on the project's lit
/// configuration, so all except `false` and other systems' are assumed
/// available.
bool evaluateCondition(StringRef condition) {
  return any_of(split(condition, "||"), [](StringRef alternative) {
    return all_of(split(alternative, "&&"), [](StringRef feature) {
      feature = feature.trim("() \t");
      bool isNegated = feature.consume_front("!");
      return isNegated ==
             (feature == "false" ||
              (feature.starts_with("system-") && feature != "system-linux"));
    });
  });
}

/// Replaces each `%if condition %{ a %} %else %{ b %}` with the selected
/// branch, starting from the last, which has no nested conditional.
std::string expandConditionals(std::string script) {
  for (size_t offset; (offset = script.rfind("%if ")) != std::string::npos;) {
    auto [condition, branches] =
        StringRef(script).substr(offset + 4).split("%{");
    auto [first, rest] = branches.split("%}");
    StringRef second;
    if (rest.ltrim().starts_with("%else"))
      std::tie(second, rest) = rest.split("%{").second.split("%}");
    script = script.substr(0, offset) +
             ((evaluateCondition(condition) ? first : second) + rest).str();
  }
  return script;
}

std::string applySubstitutions(StringRef script, const TestPaths &paths) {
  const std::pair<StringRef, std::string> substitutions[] = {
      {"%s", paths.sourceCopy},
      {"%S", paths.sourceDirectory},
      {"%p", paths.sourceDirectory},
      {"%t", paths.temporaryDirectory + "/output.tmp"},
      {"%T", paths.temporaryDirectory},
      {"%{pathsep}", ":"},
      {"%%", "%"}};
  std::string text;
  char quote = 0;
  while (!script.empty()) {
    const auto *found = find_if(substitutions, [&](const auto &substitution) {
      return script.starts_with(substitution.first);
    });
    if (found != std::end(substitutions)) {
      text += quoteForShell(found->second, quote);
      script = script.drop_front(found->first.size());
      continue;
    }
    char next = script.front();
    if (quote ? next == quote : next == '"' || next == '\'')
      quote = quote ? 0 : next;
    StringRef taken = script.take_front(next == '\\' && quote != '\'' ? 2 : 1);
    text += taken;
    script = script.drop_front(taken.size());
  }
  return text;
}

} // namespace

std::vector<StringRef> Command::getFlagValues(StringRef name) const {
  std::vector<StringRef> values;
  for (const auto &[index, word] : enumerate(arguments)) {
    auto [flag, value] = splitFlag(word);
    if (flag == name && StringRef(word).contains('='))
      values.push_back(value);
    else if (flag == name && index + 1 < arguments.size())
      values.push_back(arguments[index + 1]);
  }
  return values;
}

bool Command::hasFlag(StringRef flag) const {
  return any_of(arguments,
                [&](StringRef word) { return splitFlag(word).first == flag; });
}

bool Command::allowsUnregisteredDialects() const {
  return hasFlag("allow-unregistered-dialect");
}

std::string Command::getPipelineText() const {
  if (!StringRef(tool).ends_with("opt"))
    return "";
  for (StringRef flag : {"pass-pipeline", "p"})
    for (StringRef text : getFlagValues(flag))
      return text.str();
  std::vector<std::string> passes;
  for (StringRef word : arguments)
    if (auto [name, options] = splitFlag(word); !isDriverFlag(name))
      passes.push_back(options.empty() ? name.str()
                                       : (name + "{" + options + "}").str());
  return join(passes, ",");
}

std::vector<Command> RunLine::parseCommands() const {
  std::vector<Command> commands;
  std::vector<std::string> words;
  for (StringRef rest = script; !(rest = rest.ltrim()).empty();) {
    if (StringRef("<>").contains(rest.front())) {
      rest = rest.ltrim("<>&").ltrim();
      consumeShellWord(rest);
    } else if (StringRef("|;&").contains(rest.front())) {
      rest = rest.ltrim("|;&");
      commands.push_back(parseCommand(std::exchange(words, {})));
    } else if (std::string word = consumeShellWord(rest); word == "%{") {
      // The preceding words are the condition of lit's `%if`.
      words.clear();
    } else if (word != "%}" && !(word == "2" && rest.starts_with(">"))) {
      words.push_back(std::move(word));
    }
  }
  commands.push_back(parseCommand(words));
  return commands;
}

std::vector<RunLine> findRunLines(const syntax::TextBuffer &text,
                                  const CommentIndex &comments) {
  std::vector<RunLine> runLines;
  std::vector<std::pair<std::string, std::string>> definitions;
  RunLine current;
  for (Span span : comments.getDirectives()) {
    StringRef comment = text.getView(span).ltrim("/ \t");
    auto [keyword, rest] = comment.split(':');
    if (keyword != "RUN" && keyword != "DEFINE" && keyword != "REDEFINE")
      continue;
    current.lines.push_back(getSubstringSpan(comment, text, span));
    rest = rest.trim();
    bool continues = rest.consume_back("\\");
    current.script += rest;
    if (continues)
      continue;
    if (keyword == "RUN") {
      for (const auto &[name, value] : reverse(definitions))
        replaceAll(current.script, name, value);
      runLines.push_back(std::move(current));
    } else if (auto [name, value] = StringRef(current.script).split('=');
               name.starts_with("%{")) {
      auto old = find_if(definitions, [&](const auto &definition) {
        return definition.first == name.trim();
      });
      if (old == definitions.end())
        definitions.emplace_back(name.trim(), value.trim());
      else
        old->second = value.trim();
    }
    current = {};
  }
  return runLines;
}

std::vector<Command> collectCommands(ArrayRef<RunLine> lines) {
  std::vector<Command> commands;
  for (const RunLine &line : lines)
    append_range(commands, line.parseCommands());
  return commands;
}

std::string buildScript(ArrayRef<RunLine> lines, size_t index,
                        const TestPaths &paths) {
  auto usesTemporaryFiles = [](const RunLine &line) {
    return StringRef(line.script).contains_insensitive("%t");
  };
  // A branch may be empty, but a shell command group may not.
  auto buildCommandGroup = [&](const RunLine &line) {
    return "{ :; " +
           applySubstitutions(expandConditionals(line.script), paths) + "\n}";
  };
  std::string script;
  for (const RunLine &line : lines.take_front(index))
    if (usesTemporaryFiles(lines[index]) && usesTemporaryFiles(line))
      script += buildCommandGroup(line) + " &&\n";
  return script + buildCommandGroup(lines[index]) + "\n";
}

} // namespace mlird::lit
