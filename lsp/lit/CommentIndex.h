// CommentIndex.h - An incremental index of the comments that lit, FileCheck and
// -verify-diagnostics read.
//
// An edit rescans only the edited lines.

#pragma once

#include "lsp/syntax/Span.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace mlird::lit {

/// The spans of test comments, in text order. Each extends from `//` to the end
/// of the line.
class CommentIndex {
public:
  explicit CommentIndex(const syntax::TextBuffer &text);
  /// Updates the index after `replaced` was replaced by `insertedSize` bytes in
  /// `text`. Returns true if the text of `getDirectives()` may have changed.
  bool applyEdit(const syntax::TextBuffer &text, Span replaced,
                 Offset insertedSize);

  /// Returns the comments that may be lit or FileCheck directives.
  llvm::ArrayRef<Span> getDirectives() const { return directiveSpans; }
  /// Returns the comments that may be for -verify-diagnostics.
  llvm::ArrayRef<Span> getExpectations() const { return expectationSpans; }

private:
  CommentIndex(const syntax::TextBuffer &text, Span lines);

  std::vector<Span> directiveSpans, expectationSpans;
};

/// Returns the span in `text` of `substring`, which must point into the view of
/// `enclosingSpan`.
inline Span getSubstringSpan(llvm::StringRef substring,
                             const syntax::TextBuffer &text,
                             Span enclosingSpan) {
  Offset begin = enclosingSpan.begin +
                 (substring.data() - text.getView(enclosingSpan).data());
  return {begin, Offset(begin + substring.size())};
}

} // namespace mlird::lit
