// PlainText.h - Converts documentation for a client that cannot render
// Markdown.

#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>

namespace mlird::features {

/// Returns `markdown` without its fences, rules, heading marks, code span and
/// emphasis delimiters, and escapes. Code is unchanged.
std::string convertMarkdownToPlainText(llvm::StringRef markdown);

} // namespace mlird::features
