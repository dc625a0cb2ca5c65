#include "lsp/ods/generator/AssemblyFormatParser.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>

namespace mlird::ods {
namespace {

/// Parses a format that mlir-tblgen has accepted, so it has no error handling.
class AssemblyFormatParser {
public:
  AssemblyFormatParser(llvm::StringRef format,
                       const llvm::StringMap<std::string> &variableTemplates)
      : rest(format), variableTemplates(variableTemplates) {}

  /// Parses elements up to a `)` or `|`, and returns their template.
  std::string parseSequence() {
    std::string syntaxTemplate;
    while (!(rest = rest.ltrim(" \t\r\n^")).empty() &&
           !llvm::StringRef(")|").contains(rest.front()))
      syntaxTemplate += parseElement();
    return syntaxTemplate;
  }

private:
  bool consumeIf(llvm::StringRef text) {
    rest = rest.ltrim();
    return rest.consume_front(text);
  }

  llvm::StringRef consumeChars(size_t size) {
    llvm::StringRef taken = rest.take_front(size);
    rest = rest.substr(size);
    return taken;
  }

  llvm::StringRef parseKeyword() {
    return consumeChars(std::max<size_t>(1, rest.find_if_not([](char c) {
      return llvm::isAlnum(c) || c == '_' || c == '-';
    })));
  }

  /// Parses a directive's parenthesized arguments, and returns their text.
  llvm::StringRef parseDirectiveArguments() {
    consumeIf("(");
    size_t size = 0;
    for (int depth = 1; depth && size < rest.size(); ++size)
      depth += (rest[size] == '(') - (rest[size] == ')');
    return consumeChars(size).drop_back().trim();
  }

  /// Returns `text` with the leading space that MLIR's generated printers would
  /// emit.
  std::string addSpacing(llvm::StringRef text, bool isPunctuation = false) {
    bool omitsSpace = isPunctuation &&
                      llvm::StringRef(followsPunctuation ? ">)}]," : "<>()[]},")
                          .contains(text);
    std::string result = (needsSpace && !omitsSpace ? " " : "") + text.str();
    needsSpace = !(isPunctuation && llvm::StringRef("<({[").contains(text));
    followsPunctuation = isPunctuation;
    return result;
  }

  std::string parseLiteral() {
    llvm::StringRef text = consumeChars(rest.find('`'));
    consumeIf("`");
    if (!text.trim().empty() && text != "\\n")
      return addSpacing(text,
                        !llvm::isAlpha(text.front()) && text.front() != '_');
    needsSpace = false;
    return text.empty() ? "" : " ";
  }

  static std::string wrapInOptionalGroup(const std::string &syntaxTemplate) {
    return syntaxTemplate.empty() ? "" : "$[" + syntaxTemplate + "$]";
  }

  std::string parseOptionalGroup() {
    ++groupDepth;
    std::string syntaxTemplate = parseSequence();
    --groupDepth;
    consumeIf(")");
    if (!consumeIf(":")) {
      consumeIf("?");
      return wrapInOptionalGroup(syntaxTemplate);
    }
    // One of the two branches is required.
    consumeIf("(");
    std::string elseBranch = parseSequence();
    consumeIf(")");
    consumeIf("?");
    return wrapInOptionalGroup(syntaxTemplate) + elseBranch;
  }

  std::string parseOilistClauses() {
    std::string syntaxTemplate;
    consumeIf("(");
    ++groupDepth;
    do
      syntaxTemplate += wrapInOptionalGroup(parseSequence());
    while (consumeIf("|"));
    --groupDepth;
    consumeIf(")");
    return syntaxTemplate;
  }

  std::string createTypePlaceholder(llvm::StringRef variable) {
    variable.consume_front("$");
    bool isList =
        llvm::StringRef(variableTemplates.lookup(variable)).contains("...");
    if (variable == "operands" || variable == "results")
      variable = variable.drop_back();
    return "${" + variable.str() + (isList ? " types...}" : " type}");
  }

  /// Parses a `custom` directive. Its syntax is defined in C++, so the
  /// placeholder is named after its first variable.
  std::string parseCustomDirective() {
    consumeIf("<");
    llvm::StringRef name = parseKeyword();
    consumeIf(">");
    llvm::StringRef first = parseDirectiveArguments().split(',').first;
    if (first.consume_front("type("))
      return addSpacing(createTypePlaceholder(first.drop_back()));
    if (!first.consume_front("$"))
      return addSpacing("${" + llvm::convertToSnakeFromCamelCase(name) + "}");
    if (name == "DynamicIndexList")
      return addSpacing("[${" + first.str() + "...}]");
    needsSpace |= !followsPunctuation;
    return addSpacing(variableTemplates.lookup(first) == "{$0}"
                          ? "{$0}"
                          : "${" + first.str() + "}");
  }

  std::string parseElement() {
    if (consumeIf("`"))
      return parseLiteral();
    if (consumeIf("("))
      return parseOptionalGroup();
    if (consumeIf("$")) {
      std::string variableTemplate = variableTemplates.lookup(parseKeyword());
      if (!variableTemplate.starts_with('?'))
        return variableTemplate.empty() ? "" : addSpacing(variableTemplate);
      variableTemplate = addSpacing(variableTemplate.substr(1));
      return groupDepth ? variableTemplate
                        : wrapInOptionalGroup(variableTemplate);
    }
    llvm::StringRef directive = parseKeyword();
    if (directive == "oilist")
      return parseOilistClauses();
    if (directive == "qualified") {
      consumeIf("(");
      std::string syntaxTemplate = parseSequence();
      consumeIf(")");
      return syntaxTemplate;
    }
    if (directive == "type")
      return addSpacing(createTypePlaceholder(parseDirectiveArguments()));
    if (directive == "functional-type") {
      auto [inputs, results] = parseDirectiveArguments().split(',');
      return addSpacing("(" + createTypePlaceholder(inputs.trim()) + ") -> " +
                        createTypePlaceholder(results.trim()));
    }
    if (directive == "custom")
      return parseCustomDirective();
    if (directive == "operands")
      return addSpacing("${%operands...}");
    if (directive == "successors")
      return addSpacing("${^successors...}");
    return directive == "regions" ? addSpacing("{$0}") : "";
  }

  llvm::StringRef rest;
  const llvm::StringMap<std::string> &variableTemplates;
  unsigned groupDepth = 0;
  bool needsSpace = true, followsPunctuation = false;
};

} // namespace

std::string
convertFormatToTemplate(llvm::StringRef format,
                        const llvm::StringMap<std::string> &variableTemplates) {
  return AssemblyFormatParser(format, variableTemplates).parseSequence();
}

} // namespace mlird::ods
