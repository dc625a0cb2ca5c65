// SplitFile.h - The parts of a test that LLVM's `split-file` extracts.
//
// Each `//--- name` line begins a separate file, in any language.

#pragma once

#include "lsp/lit/CommentIndex.h"
#include "lsp/lit/RunLines.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/TextBuffer.h"

#include <vector>

namespace mlird::lit {

bool runsSplitFile(llvm::ArrayRef<RunLine> runLines);

class SplitFile {
public:
  /// Splits `text` into parts. There is only one unless a RUN line runs
  /// `split-file`.
  SplitFile(const syntax::TextBuffer &text, const CommentIndex &comments);

  bool isSplit() const { return parts.size() > 1; }
  bool isMlirAt(Offset offset) const { return getPartAt(offset).isMlir; }
  bool areInSamePart(Offset a, Offset b) const {
    return &getPartAt(a) == &getPartAt(b);
  }

private:
  struct Part {
    Offset begin;
    bool isMlir;
  };
  const Part &getPartAt(Offset offset) const;

  std::vector<Part> parts{{0, true}};
};

} // namespace mlird::lit
