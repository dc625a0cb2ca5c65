#include "lsp/worker/rewrite/Diff.h"

#include "compiler/support/Assert.h"
#include "lsp/diff/SequenceAlignment.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/STLExtras.h"

#include <string>

using namespace mlir;

namespace mlird::rewrite {
namespace {

/// Splits `text` into lines that include their terminators. The last element is
/// the text after the last terminator, and may be empty.
std::vector<StringRef> splitLines(StringRef text) {
  std::vector<StringRef> lines;
  const char *begin = text.begin();
  for (const char *c = begin; c != text.end(); ++c)
    if (*c == '\n' || (*c == '\r' && (c + 1 == text.end() || c[1] != '\n'))) {
      lines.emplace_back(begin, c + 1 - begin);
      begin = c + 1;
    }
  lines.emplace_back(begin, text.end() - begin);
  return lines;
}

} // namespace

std::vector<TextEdit> computeLineEdits(StringRef from, StringRef to) {
  std::vector<StringRef> oldLines = splitLines(from), newLines = splitLines(to);
  std::vector<TextEdit> edits;
  const char *oldCursor = from.begin(), *newCursor = to.begin();
  auto replaceUpTo = [&](const char *oldEnd, const char *newEnd) {
    MLIRD_ASSERT(oldCursor <= oldEnd && newCursor <= newEnd,
                 "expected the edits to be ordered and disjoint");
    if (oldCursor != oldEnd || newCursor != newEnd)
      edits.push_back(
          {{Offset(oldCursor - from.begin()), Offset(oldEnd - from.begin())},
           std::string(newCursor, newEnd)});
  };
  for (auto [line, match] : zip(oldLines, alignSequences(oldLines, newLines))) {
    if (!match)
      continue;
    replaceUpTo(line.begin(), newLines[*match].begin());
    oldCursor = line.end();
    newCursor = newLines[*match].end();
  }
  replaceUpTo(from.end(), to.end());
  return edits;
}

} // namespace mlird::rewrite
