// CheckPatterns.h - Converts a tool's output to FileCheck directives.

#pragma once

#include "lsp/syntax/Document.h"
#include "lsp/syntax/SyntaxTree.h"

#include "llvm/ADT/ArrayRef.h"

#include <string>
#include <vector>

namespace mlird::tools {

struct CheckLine {
  /// An element of `lit::directiveSuffixes`.
  llvm::StringRef suffix;
  std::string pattern;

  bool operator==(const CheckLine &) const = default;
};

/// The directives for the output from a symbol, or from the start of a chunk,
/// to the next symbol.
struct CheckSection {
  size_t chunkIndex = 0;
  /// Empty at the start of a chunk.
  llvm::StringRef symbol;
  std::vector<CheckLine> lines;
};

struct SymbolDefinition {
  size_t chunkIndex;
  llvm::StringRef name;
  const syntax::Op *op;
};

/// Returns the symbols at the top level and in modules, in text order.
std::vector<SymbolDefinition> collectSymbols(const syntax::Document &document);

/// Returns the sections that match `output`, with variables named after the
/// values of `source`. No variable's name ends in one of `prefixes`, and
/// `temporaryDirectory` is matched by a regular expression.
std::vector<CheckSection> createCheckSections(
    const syntax::Document &source, const syntax::Document &output,
    llvm::ArrayRef<std::string> prefixes, llvm::StringRef temporaryDirectory);

/// Returns a pattern that matches `literal`.
std::string escapePattern(llvm::StringRef literal);

} // namespace mlird::tools
