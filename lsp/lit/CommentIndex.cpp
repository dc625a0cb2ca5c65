#include "lsp/lit/CommentIndex.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>

using namespace llvm;

namespace mlird::lit {
namespace {

/// Replaces the spans in `old` with `newSpans`, and moves the later ones by
/// `sizeDelta`. Returns true if a span was removed or added.
bool replaceSpans(std::vector<Span> &spans, Span old, Offset sizeDelta,
                  ArrayRef<Span> newSpans) {
  auto first =
      partition_point(spans, [&](Span span) { return span.begin < old.begin; });
  auto last =
      partition_point(spans, [&](Span span) { return span.begin <= old.end; });
  for (Span &later : make_range(last, spans.end()))
    later = {later.begin + sizeDelta, later.end + sizeDelta};
  bool hasChanged = first != last || !newSpans.empty();
  spans.insert(spans.erase(first, last), newSpans.begin(), newSpans.end());
  return hasChanged;
}

} // namespace

CommentIndex::CommentIndex(const syntax::TextBuffer &text)
    : CommentIndex(text, {0, text.size()}) {}

// Like the test tools, this treats `//` inside an MLIR string as a comment.
CommentIndex::CommentIndex(const syntax::TextBuffer &text, Span lines) {
  for (Offset offset = lines.begin; offset < lines.end;) {
    StringRef bytes = text.getViewFrom(offset).take_front(lines.end - offset);
    size_t slash = bytes.find('/');
    if (slash == StringRef::npos || !bytes.substr(slash).starts_with("//")) {
      offset += std::min(slash, bytes.size() - 1) + 1;
      continue;
    }
    Span span{Offset(offset + slash),
              text.getLineSpan(text.getLineNumber(offset + slash)).end};
    StringRef comment = text.getView(span);
    if (comment.contains("expected-"))
      expectationSpans.push_back(span);
    if (comment.contains(':') || comment.contains("CHECK"))
      directiveSpans.push_back(span);
    offset = span.end;
  }
}

bool CommentIndex::applyEdit(const syntax::TextBuffer &text, Span replaced,
                             Offset insertedSize) {
  // An LF inserted after a CR belongs to the line before the edit.
  Span lines{
      std::min(text.getLineSpan(text.getLineNumber(replaced.begin)).begin,
               replaced.begin),
      std::max(
          text.getLineSpan(text.getLineNumber(replaced.begin + insertedSize))
              .end,
          replaced.begin + insertedSize)};
  Offset sizeDelta = insertedSize - replaced.size();
  Span old{lines.begin, lines.end - sizeDelta};
  CommentIndex rescanned(text, lines);
  replaceSpans(expectationSpans, old, sizeDelta, rescanned.expectationSpans);
  return replaceSpans(directiveSpans, old, sizeDelta, rescanned.directiveSpans);
}

} // namespace mlird::lit
