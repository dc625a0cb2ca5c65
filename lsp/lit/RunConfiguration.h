// RunConfiguration.h - Derives from a test's RUN lines how its file is parsed.
//
// RUN lines that depend on a project's lit substitutions, or that pass the file
// to a tool of another kind, get the defaults of a file without RUN lines.

#pragma once

#include "lsp/lit/RunLines.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Document.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird::lit {

inline constexpr llvm::StringLiteral defaultSplitMarker = "// -----";

struct RunConfiguration {
  /// Empty if the file is not split.
  std::string splitMarker = defaultSplitMarker.str();
  /// False if no command compares diagnostics with the `expected-*` comments.
  bool matchesExpectations = true;
  /// True if a command fails on a note that no comment expects.
  bool rejectsUnexpectedNotes = false;
  /// True if each command uses `not` or `only-expected`, so that an error does
  /// not fail the test.
  bool toleratesErrors = false;
  /// True if a tool with its own verifiers checks the `expected-*` comments.
  bool hasProjectVerifiers = false;
};

RunConfiguration computeRunConfiguration(llvm::ArrayRef<RunLine> runLines);

/// Returns true if `command` may contain a project's lit substitution.
bool hasUnknownSubstitution(const Command &command);

/// Returns a text of the same size as `document` whose chunks are those that
/// `splitMarker` delimits, or nullopt if `document` already has them.
std::optional<std::string> applySplitMarker(const syntax::Document &document,
                                            llvm::StringRef splitMarker);

/// Lowers the errors in `diagnostics` to information, except crashes.
void downgradeErrors(std::vector<Diagnostic> &diagnostics);

} // namespace mlird::lit
