// Parser.h - Parses tokens into a sequence of sibling ops, reusing nodes of the
// old tree.
//
// The parse of an op depends only on the lines from its first token to the
// token after it, and on whether the chunk's braces are balanced. The old tree
// is unmodified until `reparentReusedNodes`.

#pragma once

#include "lsp/syntax/BoundaryHeuristics.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

namespace mlird::syntax {

/// An edit and the ranges that it invalidates, in pre-edit offsets.
struct DirtyRanges {
  Span edit;
  /// The change in text size. Wraps around if the text shrank.
  Offset sizeDelta = 0;
  /// In text order: the complete lines that contain `edit`, without the last
  /// line terminator, and the offset of each token that may now parse
  /// differently.
  std::vector<Span> ranges;

  Offset getBeginOffset() const { return ranges.front().begin; }
  Offset getEndOffset() const { return ranges.back().end; }
  /// Returns true if no dirty range overlaps or is adjacent to `span`.
  bool isDisjointFrom(Span span) const {
    auto next = llvm::partition_point(
        ranges, [&](Span part) { return part.end < span.begin; });
    return next == ranges.end() || span.end < next->begin;
  }
};

class Parser {
public:
  /// Creates a parser at `begin`. `chunkBraceBalance` is the chunk's count of
  /// `{` minus its count of `}`. `old` is a block of the chunk's tree; if it is
  /// null, no node is reused.
  Parser(TreeStorage &storage, Offset begin, int32_t chunkBraceBalance,
         const Block *old = nullptr, DirtyRanges dirtyRanges = {});

  /// The parser's action on a token between ops.
  enum class ParseAction : uint8_t { Op, Label, Close, Abandon };
  /// Returns the action for the lookahead token. `region` is null at the top
  /// level.
  ParseAction getNextAction(const Region::ParseContext *region,
                            std::optional<uint32_t> lastIndent);
  /// Parses the op that begins at the lookahead token, and appends it to
  /// `block`.
  void parseOp(Block &block, Offset blockBegin);
  /// Moves the old nodes that were reused to their new parents.
  void reparentReusedNodes();

  const Lookahead &getLookahead() const { return lookahead; }
  /// Returns the pre-edit offset of the lookahead token, or nullopt if the edit
  /// inserted it.
  std::optional<Offset> getOldOffset() const;
  /// Returns the count of `{` minus the count of `}` among the consumed tokens.
  int32_t getBraceBalance() const { return balance; }
  /// Returns the offsets of the tokens where braces and indentation disagree.
  llvm::ArrayRef<Offset> getIndentMismatches() const {
    return indentMismatches;
  }
  /// Returns a span that covers the keywords and identifiers of all ops that
  /// were not reused. Its end precedes its begin if there are none.
  Span getReparsedSpan() const { return reparsedSpan; }

private:
  enum Bracket : uint8_t { Paren, Square, Brace, Angle };

  /// An op that is being parsed.
  struct OpFrame {
    Op *op;
    /// The op that began at this position before the edit, or null.
    const Op *oldOp;
    Offset begin;
    size_t firstReusedIndex;
    OpParseState state;
    std::array<uint32_t, 4> openCounts{};
    uint32_t consecutiveMinusCount = 0;
    Offset lastWordEnd = 0;
    /// The region of the op that is being parsed, or null in the header.
    Region *region = nullptr;
    Offset regionBegin = 0;
    std::optional<uint32_t> lastIndent;
  };

  /// A reused op or region, and its position in the new tree.
  struct ReusedNode {
    Op *op;
    Region *region;
    Block *block;
    Offset start;
    uint32_t position;
  };

  void consumeToken();
  void seek(Offset offset);
  uint32_t computeLineIndent(Offset lineBegin) const;
  bool isAtEnd() const;
  bool recordIndentMismatch(bool preferIndentation);

  void beginOp(Block &block, Offset blockBegin);
  bool parseHeader(OpFrame &frame);
  bool isHeaderEnd(const OpFrame &frame);
  void consumeHeaderToken(OpFrame &frame);
  void trackBrackets(OpFrame &frame);
  bool beginRegion(OpFrame &frame);
  Block &addBlock(OpFrame &frame, Offset begin);
  void parseLabel(OpFrame &frame);
  void finishOp(Block &block, Offset blockBegin);
  void appendOp(Block &block, Op *op, Offset start, bool isReused);

  const Op *findOldOpAtLookahead();
  bool isOutsideDirtyRanges(const Op &old) const;
  bool hasUnchangedEnd(const Op &old);
  bool reuseRegion(OpFrame &frame, const Region::ParseContext &context);
  static bool haveSameStructure(const Op &left, const Op &right);

  TreeStorage &storage;
  int32_t chunkBraceBalance;
  DirtyRanges dirtyRanges;
  /// The position at which the last search of the old tree ended.
  const Block *oldBlock;
  size_t oldIndex = 0;

  Lookahead lookahead;
  Offset lastEnd = 0;
  int32_t balance = 0;
  std::vector<OpFrame> frames;
  std::vector<Bracket> brackets;
  std::vector<ReusedNode> reusedNodes;
  std::vector<Offset> indentMismatches;
  Span reparsedSpan{std::numeric_limits<Offset>::max(), 0};
};

} // namespace mlird::syntax
