// IncrementalReparser.h - Builds a chunk's syntax tree, and updates it after an
// edit.
//
// Reparses the shortest sequence of sibling ops after which the parser
// resynchronizes with the old tree. If there is none, retries in an enclosing
// block.

#pragma once

#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/Parser.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"

#include <cstdint>
#include <optional>

namespace mlird::syntax {

class IncrementalReparser {
public:
  IncrementalReparser(TreeStorage &storage, Chunk &chunk)
      : storage(storage), chunk(chunk) {}

  /// Parses the text after `separator` into the empty chunk. Returns the next
  /// separator or the `End` token.
  Token parseChunk(Span separator);
  /// Updates the tree after `edit`, which is already applied to the text and
  /// changed no separator. Returns a span that covers the edit and every token
  /// whose role may have changed.
  Span reparseAfterEdit(Span edit, Span lines, Offset sizeDelta,
                        int32_t braceBalanceDelta);
  /// Moves the chunk by `sizeDelta` after an edit that precedes it.
  void shiftChunk(Offset sizeDelta) { chunk.topLevelBlock.start += sizeDelta; }

private:
  void reparseDirtyRanges(const DirtyRanges &dirtyRanges);
  bool reparseSiblings(Block &block, const DirtyRanges &dirtyRanges);
  std::optional<Offset> findContentBegin(const Block &block,
                                         const DirtyRanges &dirtyRanges) const;
  void spliceOps(Block &block, size_t first, size_t last, Block &parsedBlock,
                 Parser &parser, const DirtyRanges &dirtyRanges);
  void updateAncestors(Block &block, Offset sizeDelta);
  void invalidateIndentMismatches(DirtyRanges &dirtyRanges);
  void recordIndentMismatches(const Parser &parser);
  static void shiftOpsFrom(Block &block, size_t index, Offset sizeDelta);
  static void updateDepth(Block &block, uint32_t newOpDepth);

  TreeStorage &storage;
  Chunk &chunk;
  Span changedSpan;
};

} // namespace mlird::syntax
