// Document.cpp - Splits the text into chunks, and dispatches each edit to its
// chunk.

#include "lsp/syntax/Document.h"

#include "compiler/support/Assert.h"
#include "lsp/syntax/IncrementalReparser.h"
#include "lsp/syntax/Lexer.h"

#include <algorithm>
#include <iterator>

namespace mlird::syntax {
namespace {

struct LineScanResult {
  int32_t braceBalance = 0;
  bool hasSeparator = false;
};

LineScanResult scanLines(const TextBuffer &text, Span lines) {
  LineScanResult result;
  for (Lexer lexer(text, lines); Token token = lexer.lexToken();) {
    result.braceBalance +=
        token.is(Token::Kind::LeftBrace) - token.is(Token::Kind::RightBrace);
    result.hasSeparator |= token.is(Token::Kind::Separator);
  }
  return result;
}

} // namespace

Document::Document(std::string bytes)
    : storage(std::make_unique<TreeStorage>(TextBuffer(std::move(bytes)))) {
  parseChunks(0, 0, {getText().getBomSize(), getText().getBomSize()},
              getText().size());
}

/// Replaces the chunks in [first, last) with those parsed from `separator` to
/// `end`.
void Document::parseChunks(size_t first, size_t last, Span separator,
                           Offset end) {
  std::vector<std::unique_ptr<Chunk>> newChunks;
  do {
    newChunks.push_back(std::make_unique<Chunk>(*storage));
    separator = IncrementalReparser(*storage, *newChunks.back())
                    .parseChunk(separator)
                    .span;
  } while (separator.begin < end);
  ownedChunks.insert(ownedChunks.erase(ownedChunks.begin() + first,
                                       ownedChunks.begin() + last),
                     std::make_move_iterator(newChunks.begin()),
                     std::make_move_iterator(newChunks.end()));
  chunkList.clear();
  for (const std::unique_ptr<Chunk> &chunk : ownedChunks)
    chunkList.push_back(chunk.get());
}

void Document::applyEdit(Span span, llvm::StringRef replacement) {
  TextBuffer &text = storage->text;
  span.end = std::min(span.end, text.size());
  span.begin = std::min(span.begin, span.end);
  if (span.size() == 0 && replacement.empty())
    return;
  Span lines{
      text.getLineSpan(text.getLineNumber(span.begin)).begin,
      std::max(span.end, text.getLineSpan(text.getLineNumber(span.end)).end)};
  Offset sizeDelta = replacement.size() - span.size();
  // A separator on the first edited line ends the preceding chunk.
  size_t first = getChunkIndex(lines.begin);
  if (first > 0 && chunkList[first]->getSeparatorSpan().begin == lines.begin)
    --first;
  size_t last = getChunkIndex(lines.end) + 1;

  Offset bomSize = text.getBomSize();
  LineScanResult before = scanLines(text, lines);
  text.replace(span, replacement);
  LineScanResult after = scanLines(text, {lines.begin, lines.end + sizeDelta});
  for (size_t laterIndex = last; laterIndex < ownedChunks.size(); ++laterIndex)
    IncrementalReparser(*storage, *ownedChunks[laterIndex])
        .shiftChunk(sizeDelta);
  Span changed;
  if (before.hasSeparator || after.hasSeparator || span.begin < bomSize ||
      bomSize != text.getBomSize()) {
    Span separator = first ? chunkList[first]->getSeparatorSpan()
                           : Span{text.getBomSize(), text.getBomSize()};
    changed = {first ? separator.begin : 0,
               chunkList[last - 1]->getSpan().end + sizeDelta};
    parseChunks(first, last, separator, changed.end);
  } else {
    changed = IncrementalReparser(*storage, *ownedChunks[first])
                  .reparseAfterEdit(span, lines, sizeDelta,
                                    after.braceBalance - before.braceBalance);
  }
  ++storage->layoutVersion;
  MLIRD_ASSERT(chunkList.back()->getSpan().end == text.size(),
               "expected the last chunk to end at the end of the text");
  editHistory[editCount++ % editHistory.size()] = {
      changed.begin,
      text.size() - std::max(changed.end, lines.end + sizeDelta)};
}

Span Document::getChangedSpanSince(uint64_t revision) const {
  if (revision == editCount)
    return {};
  if (editCount - revision > editHistory.size())
    return {0, getText().size()};
  UnchangedExtent unchanged = editHistory[revision % editHistory.size()];
  while (++revision < editCount) {
    unchanged.prefixSize =
        std::min(unchanged.prefixSize,
                 editHistory[revision % editHistory.size()].prefixSize);
    unchanged.suffixSize =
        std::min(unchanged.suffixSize,
                 editHistory[revision % editHistory.size()].suffixSize);
  }
  return {unchanged.prefixSize, getText().size() - unchanged.suffixSize};
}

void Document::walk(Span span,
                    llvm::function_ref<bool(const Op &)> visitOp) const {
  for (size_t i = getChunkIndex(span.begin), last = getChunkIndex(span.end);
       i <= last; ++i)
    syntax::walk(chunkList[i]->getBody(), span, visitOp);
}

size_t Document::getChunkIndex(Offset offset) const {
  return std::partition_point(chunkList.begin() + 1, chunkList.end(),
                              [&](const Chunk *chunk) {
                                return chunk->getSeparatorSpan().begin <=
                                       offset;
                              }) -
         chunkList.begin() - 1;
}

const Chunk &Document::getChunkAt(Offset offset) const {
  return *chunkList[getChunkIndex(offset)];
}

const Op *Document::findOpAt(Offset offset) const {
  const Op *containingOp =
      findInnermostOp(getChunkAt(offset).getBody(), offset);
  if (offset == 0 || (containingOp && containingOp->getSpan().begin == offset))
    return containingOp;
  return findInnermostOp(getChunkAt(offset - 1).getBody(), offset - 1);
}

Span Document::findTokenSpanAt(Offset offset) const {
  Offset begin = getText().getLineSpan(getText().getLineNumber(offset)).begin;
  // Start at the op, since one line may contain an entire module.
  if (const Op *op = findOpAt(offset))
    begin = std::max(begin, op->getSpan().begin);
  for (Lexer lexer(getText(), {begin, offset + 1});
       Token token = lexer.lexToken();)
    if (token.span.contains(offset))
      return token.span;
  return {offset, offset};
}

} // namespace mlird::syntax
