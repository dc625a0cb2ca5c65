// IncrementalReparser.cpp - Finds the range of ops to reparse, and splices in
// the result.

#include "lsp/syntax/IncrementalReparser.h"

#include "compiler/support/Assert.h"
#include "lsp/syntax/BoundaryHeuristics.h"
#include "lsp/syntax/DefinitionTable.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace mlird::syntax {

Token IncrementalReparser::parseChunk(Span separator) {
  chunk.topLevelBlock.start = separator.end;
  chunk.separatorSize = separator.size();
  chunk.version = ++storage.lastVersion;
  Parser parser(storage, separator.end, 0);
  while (parser.getNextAction(nullptr, std::nullopt) == Parser::ParseAction::Op)
    parser.parseOp(chunk.topLevelBlock, separator.end);
  chunk.size = parser.getLookahead().token.span.begin - separator.end;
  recordIndentMismatches(parser);
  chunk.braceBalance = parser.getBraceBalance();
  if (!chunk.isBalanced() && !chunk.indentMismatches.empty()) {
    DirtyRanges dirtyRanges;
    invalidateIndentMismatches(dirtyRanges);
    reparseDirtyRanges(dirtyRanges);
  }
  return parser.getLookahead().token;
}

Span IncrementalReparser::reparseAfterEdit(Span edit, Span lines,
                                           Offset sizeDelta,
                                           int32_t braceBalanceDelta) {
  Offset base = chunk.topLevelBlock.start;
  MLIRD_ASSERT(lines.begin <= edit.begin && edit.end <= lines.end,
               "expected `lines` to contain `edit`");
  DirtyRanges dirtyRanges{edit, sizeDelta, {lines}};
  llvm::erase_if(chunk.indentMismatches, [&](Offset mismatch) {
    return lines.containsInclusive(base + mismatch);
  });
  int32_t before =
      std::exchange(chunk.braceBalance, chunk.braceBalance + braceBalanceDelta);
  if ((before <=> 0) != (chunk.braceBalance <=> 0))
    invalidateIndentMismatches(dirtyRanges);
  for (Offset &mismatch : chunk.indentMismatches)
    if (base + mismatch > lines.end)
      mismatch += sizeDelta;
  chunk.size += sizeDelta;
  chunk.version = ++storage.lastVersion;
  changedSpan = {lines.begin, lines.end + sizeDelta};
  reparseDirtyRanges(dirtyRanges);
  return changedSpan;
}

/// Moves the chunk's indentation mismatches to `dirtyRanges`. The parser
/// records them again.
void IncrementalReparser::invalidateIndentMismatches(DirtyRanges &dirtyRanges) {
  for (Offset mismatch : std::exchange(chunk.indentMismatches, {}))
    dirtyRanges.ranges.push_back({chunk.topLevelBlock.start + mismatch,
                                  chunk.topLevelBlock.start + mismatch});
  llvm::sort(dirtyRanges.ranges);
}

void IncrementalReparser::recordIndentMismatches(const Parser &parser) {
  std::vector<Offset> &mismatches = chunk.indentMismatches;
  for (Offset mismatch : parser.getIndentMismatches()) {
    mismatch -= chunk.topLevelBlock.start;
    auto insertionPoint = llvm::lower_bound(mismatches, mismatch);
    if (insertionPoint == mismatches.end() || *insertionPoint != mismatch)
      mismatches.insert(insertionPoint, mismatch);
  }
}

void IncrementalReparser::reparseDirtyRanges(const DirtyRanges &dirtyRanges) {
  llvm::SmallVector<Block *> path{&chunk.topLevelBlock};
  while (size_t count =
             path.back()->countOpsBefore(dirtyRanges.getBeginOffset())) {
    const Region *region = path.back()->getOps()[count - 1]->findRegionAt(
        dirtyRanges.getBeginOffset() - 1);
    if (!region || region->getSpan().end <= dirtyRanges.getEndOffset() + 1)
      break;
    const Block *inner = region->findBlockAt(dirtyRanges.getBeginOffset() - 1);
    if (!inner)
      break;
    path.push_back(const_cast<Block *>(inner));
  }
  // Exponentially growing strides avoid quadratic cost for a brace edit in deep
  // nesting.
  for (size_t attemptCount = 0; !reparseSiblings(*path.back(), dirtyRanges);
       ++attemptCount) {
    MLIRD_ASSERT(path.size() > 1,
                 "expected the reparse of the top-level block to succeed");
    path.pop_back_n(std::min(path.size() - 1, size_t(1) << attemptCount / 2));
  }
}

/// Returns the offset where the ops of `block` may begin, or nullopt if the
/// edit may have changed it.
std::optional<Offset>
IncrementalReparser::findContentBegin(const Block &block,
                                      const DirtyRanges &dirtyRanges) const {
  Span label = block.getLabelSpan();
  if (!block.region)
    return label.end;
  if (label.size() > 0)
    return block.isLabelComplete && label.end <= dirtyRanges.getBeginOffset()
               ? std::optional(label.end)
               : std::nullopt;
  if (computeRegionConfidence(Lexer(storage.text, label.end)) <
      block.region->parseContext.requiredConfidence)
    return std::nullopt;
  return label.end;
}

bool IncrementalReparser::reparseSiblings(Block &block,
                                          const DirtyRanges &dirtyRanges) {
  using Step = Parser::ParseAction;
  const Region *region = block.region;
  llvm::ArrayRef<const Op *> ops = block.getOps();
  // Only the op directly before the dirty ranges may have used them as
  // lookahead.
  size_t before = block.countOpsBefore(dirtyRanges.getBeginOffset());
  size_t first = before ? before - 1 : 0;
  std::optional<Offset> begin = before ? ops[first]->getSpan().begin
                                       : findContentBegin(block, dirtyRanges);
  if (!begin)
    return false;

  Parser parser(storage, *begin, chunk.braceBalance, &block, dirtyRanges);
  Block parsedBlock(storage);
  std::optional<uint32_t> lastIndent;
  size_t last = first;
  Step action =
      before ? Step::Op
             : parser.getNextAction(region ? &region->parseContext : nullptr,
                                    lastIndent);
  // Returns 0, which is never after the dirty ranges, if there is no such
  // offset.
  auto getOldOffsetAfterDirtyRanges = [&] {
    Offset offset = parser.getOldOffset().value_or(0);
    return offset > dirtyRanges.getEndOffset() ? offset : 0;
  };
  while (action == Step::Op) {
    if (Offset offset = getOldOffsetAfterDirtyRanges()) {
      while (last < ops.size() && ops[last]->getSpan().begin < offset)
        ++last;
      if (last < ops.size() && ops[last]->getSpan().begin == offset)
        break;
    }
    lastIndent = parser.getLookahead().indent;
    parser.parseOp(parsedBlock, block.getBeginOffset());
    action = parser.getNextAction(region ? &region->parseContext : nullptr,
                                  lastIndent);
  }

  if (action != Step::Op) {
    last = ops.size();
    bool isSynchronized = !region;
    if (Offset offset = region ? getOldOffsetAfterDirtyRanges() : 0) {
      const Block *blockAtOffset = region->findBlockAt(offset);
      if (action == Step::Close)
        isSynchronized = region->closed &&
                         offset + 1 == region->getSpan().end &&
                         blockAtOffset == &block;
      else if (action == Step::Label)
        isSynchronized = blockAtOffset != &block &&
                         blockAtOffset->getBeginOffset() == offset &&
                         region->findBlockAt(offset - 1) == &block;
      isSynchronized &=
          first > 0 || !parsedBlock.children.empty() || block.labelSize > 0;
    }
    if (!isSynchronized) {
      for (Op *op : parsedBlock.children)
        if (op->block == &parsedBlock)
          Op::destroy(op);
      return false;
    }
  }
  recordIndentMismatches(parser);
  spliceOps(block, first, last, parsedBlock, parser, dirtyRanges);
  return true;
}

void IncrementalReparser::spliceOps(Block &block, size_t first, size_t last,
                                    Block &parsedBlock, Parser &parser,
                                    const DirtyRanges &dirtyRanges) {
  std::vector<Op *> &ops = block.children;
  MLIRD_ASSERT(first <= last && last <= ops.size(),
               "expected a range of the block's ops");
  llvm::ArrayRef<Op *> replaced =
      llvm::ArrayRef(ops).slice(first, last - first);
  shiftOpsFrom(block, last, dirtyRanges.sizeDelta);
  parser.reparentReusedNodes();
  changedSpan = {std::min(changedSpan.begin, parser.getReparsedSpan().begin),
                 std::max(changedSpan.end, parser.getReparsedSpan().end)};
  uint32_t removedDepth = 0;
  for (Op *op : replaced) {
    removedDepth = std::max(removedDepth, op->fullDepth);
    if (block.definitions)
      block.definitions->removeOp(*op);
    if (op->block == &block)
      Op::destroy(op);
  }
  for (Op *op : parsedBlock.children) {
    op->block = &block;
    op->position += first;
  }
  size_t count = parsedBlock.children.size();
  if (count > replaced.size())
    ops.insert(ops.begin() + last, count - replaced.size(), nullptr);
  else
    ops.erase(ops.begin() + first + count, ops.begin() + last);
  llvm::copy(parsedBlock.children, ops.begin() + first);

  MLIRD_ASSERT(count == 0 ||
                   (ops[first]->getIndex() == first &&
                    ops[first + count - 1]->getIndex() == first + count - 1),
               "expected the spliced ops to store their indices");
  if (removedDepth >= block.depth || parsedBlock.depth > block.depth)
    updateDepth(block, parsedBlock.depth);
  updateAncestors(block, dirtyRanges.sizeDelta);
  ++storage.layoutVersion;
  if (block.definitions)
    for (Op *op : parsedBlock.children)
      block.definitions->addOp(*op);
}

void IncrementalReparser::updateAncestors(Block &block, Offset sizeDelta) {
  for (Block *inner = &block; inner->region;) {
    Region &region = *inner->region;
    Op &op = *region.op;
    for (Block *later : llvm::reverse(region.children)) {
      if (later == inner)
        break;
      later->start += sizeDelta;
    }
    for (Region *later : op.children)
      if (later->start > region.start)
        later->start += sizeDelta;
    region.size += sizeDelta;
    op.size += sizeDelta;
    op.version = ++storage.lastVersion;
    uint32_t oldDepth = op.fullDepth;
    op.recomputeDepth();
    inner = op.block;
    MLIRD_ASSERT(op.getIndex() < inner->children.size() &&
                     inner->children[op.getIndex()] == &op,
                 "expected an op at its index in its parent block");
    shiftOpsFrom(*inner, op.getIndex() + 1, sizeDelta);
    if (op.fullDepth != oldDepth)
      updateDepth(*inner, op.fullDepth);
  }
}

/// Moves the ops of `block` from `index` on by `sizeDelta`, by making them the
/// lazily shifted suffix.
void IncrementalReparser::shiftOpsFrom(Block &block, size_t index,
                                       Offset sizeDelta) {
  std::vector<Op *> &ops = block.children;
  MLIRD_ASSERT(index <= ops.size() && block.shiftedOpCount <= ops.size(),
               "expected the shifted ops to be a suffix of the block");
  size_t firstShiftedIndex = ops.size() - block.shiftedOpCount;
  for (size_t i = index; i < firstShiftedIndex; ++i) {
    ops[i]->position = int32_t(i - ops.size());
    ops[i]->start -= block.pendingShift;
  }
  for (size_t i = firstShiftedIndex; i < index; ++i) {
    ops[i]->position = i;
    ops[i]->start += block.pendingShift;
  }
  block.shiftedOpCount = ops.size() - index;
  block.pendingShift += sizeDelta;
}

/// Recomputes the depth of `block`. `newOpDepth` is the depth of its new or
/// changed ops.
void IncrementalReparser::updateDepth(Block &block, uint32_t newOpDepth) {
  uint32_t depth = std::max(block.labelDepth, newOpDepth);
  for (const Op *op : block.children) {
    if (depth >= block.depth)
      break;
    depth = std::max(depth, op->fullDepth);
  }
  block.depth = depth;
}

} // namespace mlird::syntax
