// ExpectedDiagnostics.h - Parses and matches `expected-*` comments as
// -verify-diagnostics does.

#pragma once

#include "lsp/lit/CommentIndex.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/TextBuffer.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace mlird::lit {

struct ExpectedDiagnostic {
  /// From `expected-` to the end of the line.
  Span span;
  /// "error", "warning", "remark" or "note".
  llvm::StringRef kind;
  /// The zero-based target line, which may be outside the text. Unset for
  /// `@unknown`.
  std::optional<int64_t> line;
  llvm::StringRef pattern;
  bool isRegex = false;
  bool isMatched = false;
};

/// Returns the expected diagnostics in `comments`. They reference the storage
/// of `text`.
std::vector<ExpectedDiagnostic>
findExpectedDiagnostics(const syntax::TextBuffer &text,
                        const CommentIndex &comments);

/// Removes and returns the elements of `diagnostics` that match `expectations`,
/// and marks the matched expectations.
std::vector<Diagnostic>
matchExpectedDiagnostics(const syntax::TextBuffer &text,
                         llvm::MutableArrayRef<ExpectedDiagnostic> expectations,
                         std::vector<Diagnostic> &diagnostics);

/// Returns a fix that adds `expected-*` comments for `diagnostic` and its
/// notes.
Fix createExpectedDiagnosticFix(const syntax::TextBuffer &text,
                                const Diagnostic &diagnostic);

} // namespace mlird::lit
