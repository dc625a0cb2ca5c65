#include "lsp/features/PlainText.h"

#include "llvm/ADT/StringExtras.h"

namespace mlird::features {

/// Appends `line` to `out` without its inline markup.
static void appendWithoutInlineMarkup(llvm::StringRef line, std::string &out) {
  while (!line.empty()) {
    if (line.size() > 1 && line[0] == '\\' && llvm::isPunct(line[1])) {
      out += line[1];
      line = line.drop_front(2);
    } else if (line.starts_with("`")) {
      llvm::StringRef delimiter =
          line.take_while([](char c) { return c == '`'; });
      auto [code, rest] = line.drop_front(delimiter.size()).split(delimiter);
      out += code;
      line = rest;
    } else if (line.starts_with("](")) {
      out += "] (";
      line = line.drop_front(2);
    } else if (!line.consume_front("**")) {
      out += line.front();
      line = line.drop_front();
    }
  }
}

std::string convertMarkdownToPlainText(llvm::StringRef markdown) {
  std::string text;
  llvm::StringRef fence;
  for (llvm::StringRef line : llvm::split(markdown, '\n')) {
    llvm::StringRef content = line.trim();
    if (!fence.empty()) {
      if (content.starts_with(fence))
        fence = {};
      else
        text += line.str() + "\n";
    } else if (content.starts_with("```")) {
      fence = content.take_while([](char c) { return c == '`'; });
    } else if (content != "---" &&
               !(content.empty() && text.ends_with("\n\n"))) {
      bool isHeading =
          content.starts_with("#") && content.ltrim('#').starts_with(" ");
      appendWithoutInlineMarkup(isHeading ? content.ltrim("# ") : line, text);
      text += '\n';
    }
  }
  return text;
}

} // namespace mlird::features
