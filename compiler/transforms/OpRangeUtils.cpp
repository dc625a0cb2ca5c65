#include "compiler/transforms/OpRangeUtils.h"

#include <iterator>

using namespace mlir;

namespace mlird {
namespace {

/// Moves the ops from `begin` to `end` to the position `to`.
void moveOps(RewriterBase &rewriter, Block::iterator begin, Block::iterator end,
             OpPosition to) {
  for (Operation &op : llvm::make_early_inc_range(llvm::make_range(begin, end)))
    rewriter.moveOpBefore(&op, to.block, to.next);
}

/// Joins two blocks, keeping the predecessors of `first` and the successors of
/// `second`.
void mergeAdjacentBlocks(RewriterBase &rewriter, Block *first, Block *second) {
  moveOps(rewriter, second->begin(), second->end(), {first, first->end()});
  rewriter.eraseBlock(second);
}

/// Returns the blocks of `range` except the first.
SmallVector<Block *> collectLaterBlocks(OpRange range) {
  SmallVector<Block *> blocks;
  for (Block *block = range.begin.block; block != range.end.block;)
    blocks.push_back(block = block->getNextNode());
  return blocks;
}

} // namespace

OpPosition OpPosition::getBefore(Operation *op) {
  return {op->getBlock(), op->getIterator()};
}

OpPosition OpPosition::getAfter(Operation *op) {
  return {op->getBlock(), std::next(op->getIterator())};
}

OpPosition OpPosition::getBlockBegin(Block *block) {
  return {block, block->begin()};
}

OpPosition OpPosition::getBlockEnd(Block *block) {
  if (!block->empty() && block->back().hasTrait<OpTrait::IsTerminator>())
    return getBefore(&block->back());
  return {block, block->end()};
}

OpPosition OpPosition::get(const OpBuilder &builder) {
  return {builder.getInsertionBlock(), builder.getInsertionPoint()};
}

OpRange OpRange::get(Operation *first, Operation *last) {
  return {OpPosition::getBefore(first), OpPosition::getAfter(last)};
}

OpRange OpRange::get(Block *block) {
  return {OpPosition::getBlockBegin(block), OpPosition::getBlockEnd(block)};
}

DetachedOps DetachedOps::extract(RewriterBase &rewriter, OpRange range) {
  OpBuilder::InsertionGuard guard(rewriter);
  DetachedOps detached;
  Block *first = range.begin.block, *last = range.end.block;
  Block *entry = rewriter.createBlock(detached.blocks.get());
  moveOps(rewriter, range.begin.next,
          first == last ? range.end.next : first->end(), {entry, entry->end()});
  if (first == last)
    return detached;
  SmallVector<Block *> later = collectLaterBlocks(range);
  moveOps(rewriter, range.end.next, last->end(), {first, first->end()});
  for (Block *block : later)
    rewriter.moveBlockBefore(block, detached.blocks.get(),
                             detached.blocks->end());
  return detached;
}

DetachedOps DetachedOps::clone(RewriterBase &rewriter, OpRange range,
                               IRMapping &mapping) {
  OpBuilder::InsertionGuard guard(rewriter);
  DetachedOps detached;
  SmallVector<Block *> originals = {range.begin.block};
  rewriter.createBlock(detached.blocks.get());
  for (Block *block : collectLaterBlocks(range)) {
    originals.push_back(block);
    Block *copy =
        rewriter.createBlock(detached.blocks.get(), detached.blocks->end());
    mapping.map(block, copy);
    for (BlockArgument argument : block->getArguments())
      mapping.map(argument,
                  copy->addArgument(argument.getType(), argument.getLoc()));
  }
  for (auto [block, copy] : llvm::zip(originals, *detached.blocks)) {
    rewriter.setInsertionPointToEnd(&copy);
    for (Operation &op : llvm::make_range(
             block == range.begin.block ? range.begin.next : block->begin(),
             block == range.end.block ? range.end.next : block->end()))
      rewriter.clone(op, mapping);
  }
  // A block may use a value that a textually later block defines.
  if (originals.size() > 1)
    detached.blocks->walk([&](Operation *op) {
      for (OpOperand &operand : op->getOpOperands())
        operand.set(mapping.lookupOrDefault(operand.get()));
    });
  return detached;
}

OpPosition DetachedOps::reinsert(RewriterBase &rewriter,
                                 OpPosition position) && {
  Block *entry = &blocks->front(), *last = &blocks->back();
  if (entry == last) {
    moveOps(rewriter, entry->begin(), entry->end(), position);
    rewriter.eraseBlock(entry);
    return position;
  }
  bool hasRest = position.next != position.block->end();
  moveOps(rewriter, position.next, position.block->end(), {last, last->end()});
  mergeAdjacentBlocks(rewriter, position.block, entry);
  rewriter.inlineRegionBefore(*blocks, *position.block->getParent(),
                              std::next(position.block->getIterator()));
  return {last, hasRest ? position.next : last->end()};
}

void DetachedOps::erase(RewriterBase &rewriter) && {
  for (Block &block : *blocks)
    block.dropAllReferences();
  while (!blocks->empty())
    rewriter.eraseBlock(&blocks->back());
}

void moveOpRange(RewriterBase &rewriter, OpRange range, OpPosition position) {
  if (position.next == range.begin.next)
    return;
  // The ops after the range move to the range's first block.
  if (position.block == range.end.block && position.block != range.begin.block)
    position = {range.begin.block, position.next == position.block->end()
                                       ? range.begin.block->end()
                                       : position.next};
  DetachedOps::extract(rewriter, range).reinsert(rewriter, position);
}

void cloneOpRange(RewriterBase &rewriter, OpRange range, IRMapping &mapping) {
  OpPosition after = DetachedOps::clone(rewriter, range, mapping)
                         .reinsert(rewriter, OpPosition::get(rewriter));
  rewriter.setInsertionPoint(after.block, after.next);
}

} // namespace mlird
