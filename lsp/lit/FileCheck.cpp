#include "lsp/lit/FileCheck.h"

#include "compiler/config/TypoCorrection.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace mlird::lit {

bool isFileCheck(const Command &command) {
  return StringRef(command.tool).ends_with_insensitive("filecheck");
}

FileCheckInvocation parseFileCheckInvocation(const Command &command) {
  FileCheckInvocation invocation;
  invocation.hasVariableScope = command.hasFlag("enable-var-scope");
  for (StringRef flag : {"check-prefix", "check-prefixes"})
    for (StringRef list : command.getFlagValues(flag))
      for (StringRef prefix : split(list, ','))
        invocation.prefixes.push_back(prefix.str());
  if (invocation.prefixes.empty())
    invocation.prefixes.emplace_back("CHECK");
  // -DNAME=1, -D NAME=1 and -D#%x,NAME=1
  for (StringRef word : command.arguments)
    if (word.consume_front("-D") || word.contains('=')) {
      StringRef name = word.split('=').first;
      invocation.boundVariables.insert(
          name.substr(name.find_last_of("#,") + 1));
    }
  return invocation;
}

std::vector<FileCheckInvocation>
findFileCheckInvocations(ArrayRef<RunLine> runLines) {
  std::vector<FileCheckInvocation> invocations;
  for (const Command &command : collectCommands(runLines))
    if (isFileCheck(command) && is_contained(command.arguments, "%s"))
      invocations.push_back(parseFileCheckInvocation(command));
  return invocations;
}

bool isDirectiveChar(char next) {
  return isAlnum(next) || next == '-' || next == '_';
}

StringRef stripCountSuffix(StringRef word) {
  auto [head, count] = word.rsplit('-');
  return !count.empty() && all_of(count, isDigit) &&
                 computeEditDistance(head.take_back(5).upper(), "COUNT", 2) <= 2
             ? head
             : word;
}

std::optional<Directive> findDirective(StringRef comment,
                                       ArrayRef<std::string> prefixes) {
  for (size_t colon = 0; (colon = comment.find(':', colon)) != StringRef::npos;
       ++colon) {
    StringRef head = comment.take_front(colon);
    bool isLiteral = head.consume_back("{LITERAL}");
    size_t size = 0;
    while (size < head.size() && isDirectiveChar(head[head.size() - size - 1]))
      ++size;
    StringRef word = stripCountSuffix(head.take_back(size));
    if (word == "COM" || word == "RUN")
      break;
    for (const std::string &prefix : prefixes)
      if (StringRef suffix = word; suffix.consume_front(prefix) &&
                                   is_contained(directiveSuffixes, suffix))
        return Directive{word, suffix,
                         isLiteral ? "" : comment.substr(colon + 1)};
  }
  return std::nullopt;
}

} // namespace mlird::lit
