#include "lsp/ods/SyntaxTemplate.h"

#include <algorithm>

namespace mlird::ods {

using Kind = TemplateToken::Kind;

std::vector<TemplateToken> tokenizeTemplate(llvm::StringRef syntaxTemplate) {
  std::vector<TemplateToken> tokens;
  while (!syntaxTemplate.empty()) {
    if (syntaxTemplate.consume_front("{$0}")) {
      tokens.push_back({Kind::Region});
    } else if (syntaxTemplate.consume_front("$[")) {
      tokens.push_back({Kind::BeginOptional});
    } else if (syntaxTemplate.consume_front("$]")) {
      tokens.push_back({Kind::EndOptional});
    } else if (syntaxTemplate.consume_front("${")) {
      auto [name, rest] = syntaxTemplate.split('}');
      tokens.push_back({Kind::Placeholder, name});
      syntaxTemplate = rest;
    } else {
      size_t end =
          std::min(syntaxTemplate.find('$', 1), syntaxTemplate.find("{$0}"));
      tokens.push_back({Kind::Text, syntaxTemplate.substr(0, end)});
      syntaxTemplate = syntaxTemplate.substr(end);
    }
  }
  return tokens;
}

std::string
formatTemplate(llvm::StringRef syntaxTemplate,
               llvm::function_ref<void(size_t, size_t)> onPlaceholder) {
  std::string text;
  unsigned pendingGroupCount = 0;
  for (TemplateToken token : tokenizeTemplate(syntaxTemplate)) {
    if (token.kind == Kind::BeginOptional) {
      ++pendingGroupCount;
      continue;
    }
    if (pendingGroupCount && token.text.consume_front(" "))
      text += ' ';
    for (; pendingGroupCount; --pendingGroupCount)
      text += "⟨";
    if (token.kind == Kind::Placeholder && onPlaceholder)
      onPlaceholder(text.size(), text.size() + token.text.size());
    text += token.kind == Kind::Region        ? "{ ... }"
            : token.kind == Kind::EndOptional ? "⟩"
                                              : token.text;
  }
  return text;
}

std::string convertTemplateToSnippet(llvm::StringRef syntaxTemplate) {
  std::string snippet;
  unsigned optionalDepth = 0, tabStopCount = 0;
  for (TemplateToken token : tokenizeTemplate(syntaxTemplate)) {
    optionalDepth += token.kind == Kind::BeginOptional;
    optionalDepth -= token.kind == Kind::EndOptional;
    if (optionalDepth)
      continue;
    token.text.consume_back("...");
    if (token.kind == Kind::Text)
      snippet += token.text;
    else if (token.kind == Kind::Placeholder)
      snippet +=
          "${" + std::to_string(++tabStopCount) + ":" + token.text.str() + "}";
    else if (token.kind == Kind::Region)
      snippet += "{\n\t$" + std::to_string(++tabStopCount) + "\n}";
  }
  return snippet;
}

} // namespace mlird::ods
