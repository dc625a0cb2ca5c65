// SyntaxTemplate.h - The syntax template of an op, for snippets and signature
// help.
//
// A template is the text that follows the op's name. `${name}` is a placeholder
// (a list if the name ends in `...`), `$[` and `$]` enclose an optional group,
// and `{$0}` is a region.

#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace mlird::ods {

struct TemplateToken {
  enum class Kind { Text, Placeholder, Region, BeginOptional, EndOptional };
  Kind kind;
  llvm::StringRef text;

  bool isList() const { return text.ends_with("..."); }
};

std::vector<TemplateToken> tokenizeTemplate(llvm::StringRef syntaxTemplate);

/// Returns `syntaxTemplate` formatted for display. Calls `onPlaceholder` with
/// the range of each placeholder in the result.
std::string formatTemplate(
    llvm::StringRef syntaxTemplate,
    llvm::function_ref<void(size_t begin, size_t end)> onPlaceholder = {});

/// Returns `syntaxTemplate` in LSP snippet syntax, without its optional groups.
std::string convertTemplateToSnippet(llvm::StringRef syntaxTemplate);

} // namespace mlird::ods
