// FoldingRanges.cpp - Finds the multi-line ops of a block by bisection.

#include "lsp/features/FoldingRanges.h"

#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

namespace mlird::features {
namespace {

using namespace syntax;
using Kind = Token::Kind;

class FoldingRangeCollector {
public:
  FoldingRangeCollector(const TextBuffer &text, bool lineFoldingOnly)
      : text(text), lineFoldingOnly(lineFoldingOnly) {}

  void addChunk(const Chunk &chunk, bool isSplitFile) {
    Span span = chunk.getSpan();
    if (isSplitFile)
      addLineRange(
          chunk.getSeparatorSpan().size() ? span.begin : getLineEnd(span.begin),
          span.end < text.size() ? getPreviousLineEnd(span.end) : span.end,
          FoldingRange::Kind::Chunk);
    addBlock(chunk.getBody(), span);
    while (!worklist.empty())
      addOpRange(worklist.pop_back_val());
  }

  std::vector<FoldingRange> ranges;

private:
  static constexpr Offset minConstantSize = 1024;

  Offset getLineEnd(Offset offset) const {
    return text.getLineSpan(text.getLineNumber(offset)).end;
  }
  Offset getPreviousLineEnd(Offset offset) const {
    uint32_t line = text.getLineNumber(offset);
    return line ? text.getLineSpan(line - 1).end : 0;
  }
  uint32_t countLineBreaks(Span span) const {
    return text.getLineNumber(span.end) - text.getLineNumber(span.begin);
  }

  void addLineRange(Offset begin, Offset end,
                    FoldingRange::Kind kind = FoldingRange::Kind::Code) {
    if (begin < end && countLineBreaks({begin, end}) > 0)
      ranges.push_back({{begin, end}, kind});
  }

  void addBlock(const Block &block, Span contents) {
    llvm::ArrayRef<const Op *> ops = block.getOps();
    if (ops.empty())
      return addComments(contents);
    addComments({contents.begin, ops.front()->getSpan().begin});
    addComments({ops.back()->getSpan().end, contents.end});
    worklist.push_back(ops);
  }

  void addOpRange(llvm::ArrayRef<const Op *> ops) {
    Span span{ops.front()->getSpan().begin, ops.back()->getSpan().end};
    if (countLineBreaks(span) == ops.size() - 1 &&
        (lineFoldingOnly || span.size() < minConstantSize))
      return;
    if (ops.size() == 1)
      return addOp(*ops[0]);
    size_t half = ops.size() / 2;
    addComments({ops[half - 1]->getSpan().end, ops[half]->getSpan().begin});
    worklist.push_back(ops.drop_front(half));
    worklist.push_back(ops.take_front(half));
  }

  void addOp(const Op &op) {
    Span span = op.getSpan();
    if (op.getRegions().empty()) {
      if (countLineBreaks(span) > 0)
        return addLineRange(getLineEnd(span.begin), span.end);
      return addConstants(span);
    }
    for (const Region *region : op.getRegions())
      addRegion(*region);
  }

  void addRegion(const Region &region) {
    Span contents = region.getSpan();
    ++contents.begin;
    contents.end -= region.isClosed();
    // Excludes the line of the `}`, because it may open the next region.
    addLineRange(contents.begin, lineFoldingOnly && region.isClosed()
                                     ? getPreviousLineEnd(contents.end)
                                     : contents.end);
    llvm::ArrayRef<const Block *> blocks = region.getBlocks();
    for (size_t i = 0; i < blocks.size(); ++i) {
      Span label = blocks[i]->getLabelSpan();
      if (blocks.size() > 1 && label.size() > 0 && !blocks[i]->getOps().empty())
        addLineRange(label.end, blocks[i]->getOps().back()->getSpan().end);
      addBlock(*blocks[i], {label.end, i + 1 < blocks.size()
                                           ? blocks[i + 1]->getLabelSpan().begin
                                           : contents.end});
    }
  }

  /// Adds the long strings and `<...>` literals in `getSpan`.
  void addConstants(Span span) {
    int depth = 0;
    Offset begin = 0;
    for (Lexer lexer(text, span); Token token = lexer.lexToken();) {
      Span contents;
      if (token.is(Kind::Less) && depth++ == 0)
        begin = token.span.end;
      else if (token.is(Kind::Greater) && depth > 0 && --depth == 0)
        contents = {begin, token.span.begin};
      else if (token.is(Kind::String) && depth == 0)
        contents = token.span;
      if (contents.size() >= minConstantSize)
        ranges.push_back({contents});
    }
  }

  /// Adds the groups of comment lines in `gap`, which has no other tokens.
  void addComments(Span gap) {
    if (gap.size() < llvm::StringRef("//\n//").size() ||
        countLineBreaks(gap) == 0)
      return;
    Span group;
    uint32_t nextLine = 0;
    Lexer lexer(text, gap, Lexer::CommentMode::Keep);
    while (Token comment = lexer.lexToken()) {
      if (!comment.startsLine && gap.begin > text.getBomSize())
        continue;
      uint32_t line = text.getLineNumber(comment.span.begin);
      if (line != nextLine || group.end == 0) {
        addLineRange(group.begin, group.end, FoldingRange::Kind::Comment);
        group.begin = comment.span.end;
      }
      group.end = comment.span.end;
      nextLine = line + 1;
    }
    addLineRange(group.begin, group.end, FoldingRange::Kind::Comment);
  }

  const TextBuffer &text;
  const bool lineFoldingOnly;
  llvm::SmallVector<llvm::ArrayRef<const Op *>> worklist;
};

} // namespace

std::vector<FoldingRange> findFoldingRanges(const Document &document,
                                            bool lineFoldingOnly) {
  FoldingRangeCollector collector(document.getText(), lineFoldingOnly);
  for (const Chunk *chunk : document.getChunks())
    collector.addChunk(*chunk, document.getChunks().size() > 1);
  llvm::sort(collector.ranges,
             [](const FoldingRange &a, const FoldingRange &b) {
               return a.span < b.span;
             });
  return std::move(collector.ranges);
}

} // namespace mlird::features
