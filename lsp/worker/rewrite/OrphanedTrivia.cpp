#include "lsp/worker/rewrite/OrphanedTrivia.h"

#include "compiler/support/Assert.h"
#include "lsp/syntax/Span.h"
#include "lsp/worker/rewrite/TokenMerge.h"

#include "mlir/IR/OpDefinition.h"

#include <functional>
#include <map>

using namespace mlir;

namespace mlird::rewrite {
namespace {

class TriviaReattacher {
public:
  TriviaReattacher(const SourceLayout &layout, const OpProvenance &provenance,
                   const ReplacementMap &replaced)
      : layout(layout), provenance(provenance), replaced(replaced) {}

  OrphanedTriviaMap reattachAll() {
    collectTrivia(layout.getTopLevelBlock(), nullptr);
    OrphanedTriviaMap result;
    for (auto &[block, list] : triviaByBlock)
      result[block] = assignInsertionPoints(*block, list);
    return result;
  }

private:
  using TriviaByOffset = std::multimap<Offset, OrphanedTrivia>;

  /// Returns true if `op` or a nested op is in the output, or was replaced.
  bool isRetained(const SourceOp &op) const {
    return provenance.getOpInstances(&op).primary || replaced.contains(&op) ||
           llvm::any_of(op.regions, [&](const SourceRegion &region) {
             return llvm::any_of(region.blocks, [&](const SourceBlock *block) {
               return llvm::any_of(block->ops, [&](const SourceOp *inner) {
                 return isRetained(*inner);
               });
             });
           });
  }

  /// Returns true if `block` had body ops and none of them remains.
  bool isDeleted(const SourceBlock &block) const {
    return provenance.getBlockInstances(&block).empty() &&
           llvm::none_of(block.ops,
                         [&](const SourceOp *op) { return isRetained(*op); }) &&
           llvm::any_of(block.ops, [](const SourceOp *op) {
             return !op->op->hasTrait<OpTrait::IsTerminator>() ||
                    !op->op->getBlock()->isEntryBlock();
           });
  }

  /// Returns the output block that replaces `block`, or `outer` if there is
  /// none.
  Block *findReplacementBlock(const SourceBlock &block, Block *outer) const {
    ArrayRef<Block *> instances = provenance.getBlockInstances(&block);
    if (instances.size() == 1)
      return instances.front();
    for (const SourceOp *op : llvm::reverse(block.ops))
      if (Operation *primary = provenance.getOpInstances(op).primary;
          primary && !primary->hasTrait<OpTrait::IsTerminator>() &&
          (instances.empty() || provenance.isInSourceBlock(primary)))
        return primary->getBlock();
    return instances.empty() ? outer : instances.front();
  }

  void addLines(Block *targetBlock, Offset offset, ArrayRef<SourceLine> lines,
                StringRef indent, bool wasAtBlockStart = false) {
    if (!lines.empty())
      triviaByBlock[targetBlock].insert({offset,
                                         {SmallVector<SourceLine, 2>(lines),
                                          indent, nullptr, wasAtBlockStart}});
  }

  /// Adds each comment in `text` to `targetBlock` as a separate line.
  void addComments(Block *targetBlock, Offset offset, StringRef text) {
    for (StringRef comment : collectComments(text))
      addLines(targetBlock, offset, SourceLine{"", comment}, "");
  }

  /// Returns the comments directly above `op` and at the end of its last line.
  SmallVector<StringRef> collectAttachedComments(const SourceOp &op) const {
    SmallVector<StringRef> comments;
    for (const SourceLine &line :
         Trivia(layout.getText(op.parent->getTriviaSpan(op.index))).attached)
      comments.push_back(line.text.ltrim());
    comments.append(collectComments(
        Trivia(layout.getText(op.parent->getTriviaSpan(op.index + 1)))
            .trailing));
    return comments;
  }

  /// Moves the comments of `op` to the duplicate that replaced it. Returns
  /// false if there is none in the output.
  bool moveCommentsToDuplicate(const SourceOp &op) {
    const SourceOp *duplicate = replaced.lookup(&op);
    Operation *primary = provenance.getOpInstances(duplicate).primary;
    if (!primary)
      return false;
    for (StringRef comment : collectAttachedComments(op))
      if (!llvm::is_contained(collectAttachedComments(*duplicate), comment))
        addComments(primary->getBlock(), duplicate->span.begin, comment);
    return true;
  }

  void collectTrivia(const SourceBlock &block, Block *outer) {
    Block *targetBlock = findReplacementBlock(block, outer);
    bool isBlockErased = provenance.getBlockInstances(&block).empty();
    if (isBlockErased)
      addComments(targetBlock, block.body.begin,
                  Trivia(layout.getText(block.getTriviaSpan(0))).trailing);
    for (const SourceOp *op : block.ops)
      collectTrivia(*op, targetBlock, isBlockErased);
    if (!isBlockErased)
      return;
    Trivia tail(layout.getText(block.getTriviaSpan(block.ops.size())));
    for (const SourceLine &line :
         llvm::concat<SourceLine>(tail.detached, tail.attached))
      addComments(targetBlock, block.body.end, line.text);
  }

  void collectTrivia(const SourceOp &op, Block *targetBlock,
                     bool isInErasedBlock) {
    const OpProvenance::OpInstances &opInstances =
        provenance.getOpInstances(&op);
    // The comments of an erased loop move with its body, for example into
    // another loop.
    if (!opInstances.primary && op.regions.size() == 1)
      targetBlock = findReplacementBlock(*op.regions[0].blocks[0], targetBlock);
    if (llvm::none_of(opInstances.instances, [&](Operation *instance) {
          return keepsLeadingTrivia(instance, provenance);
        })) {
      Trivia trivia(layout.getText(op.parent->getTriviaSpan(op.index)));
      ArrayRef<SourceLine> detached = trivia.detached;
      if (isInErasedBlock && (!opInstances.primary || op.index == 0) &&
          llvm::all_of(detached, std::mem_fn(&SourceLine::isBlank)))
        detached = {};
      addLines(targetBlock, op.span.begin, detached, op.indent, op.index == 0);
      if (!opInstances.primary && moveCommentsToDuplicate(op))
        return;
      if (!opInstances.primary)
        addLines(targetBlock, op.span.begin, trivia.attached, op.indent);
    }
    bool keepsComments =
        !opInstances.primary &&
        (op.op->hasTrait<OpTrait::IsTerminator>() || isRetained(op));
    if (keepsComments) {
      addComments(targetBlock, op.span.begin,
                  layout.getText({op.span.begin, op.name.begin}));
      for (StringRef segment : layout.getHeaderSegments(op))
        addComments(targetBlock, op.span.begin, segment);
      for (const SourceRegion &region : op.regions)
        addComments(
            targetBlock, op.span.begin,
            layout.getText({region.span.begin, region.blocks[0]->label.end}));
    }
    for (const SourceRegion &region : op.regions)
      for (const SourceBlock *block : region.blocks) {
        if (!isDeleted(*block))
          collectTrivia(*block, findReplacementBlock(*region.blocks.front(),
                                                     targetBlock));
        else if (keepsComments && block == op.regions[0].blocks[0])
          addComments(targetBlock, op.span.begin,
                      Trivia(layout.getText(block->getTriviaSpan(0))).trailing);
      }
    if (keepsComments)
      addComments(targetBlock, op.regions.empty() ? op.span.begin : op.span.end,
                  Trivia(layout.getText(op.parent->getTriviaSpan(op.index + 1)))
                      .trailing);
  }

  /// Returns the trivia of `list`, each positioned after the last op of `block`
  /// that preceded it in the source.
  std::vector<OrphanedTrivia>
  assignInsertionPoints(Block &block, TriviaByOffset &list) const {
    const SourceBlock *sourceBlock = provenance.getSourceBlock(&block);
    auto next = list.rbegin();
    Operation *following = nullptr;
    for (Operation &op : llvm::reverse(block)) {
      const SourceOp *anchorOp = layout.findAnchorOp(op.getLoc());
      bool isAnchor =
          anchorOp && !op.hasTrait<OpTrait::IsTerminator>() &&
          (!sourceBlock || sourceBlock->body.begin <= anchorOp->span.begin);
      for (;
           isAnchor && next != list.rend() && anchorOp->span.end <= next->first;
           ++next)
        next->second.insertBefore = following;
      following = &op;
    }
    for (; next != list.rend(); ++next)
      next->second.insertBefore = following;
    auto orphanedTrivia = llvm::make_second_range(list);
    return {orphanedTrivia.begin(), orphanedTrivia.end()};
  }

  const SourceLayout &layout;
  const OpProvenance &provenance;
  const ReplacementMap &replaced;
  DenseMap<Block *, TriviaByOffset> triviaByBlock;
};

} // namespace

bool keepsLeadingTrivia(Operation *op, const OpProvenance &provenance) {
  const SourceOp *origin = provenance.getOrigin(op);
  if (!origin)
    return false;
  Operation *previous = op->getPrevNode();
  MLIRD_ASSERT(origin->parent->ops[origin->index] == origin,
               "expected `index` to be the op's index in its parent block");
  if (origin->index == 0)
    return !previous && provenance.isInSourceBlock(op);
  return previous && provenance.getOrigin(previous) ==
                         origin->parent->ops[origin->index - 1];
}

OrphanedTriviaMap reattachOrphanedTrivia(const SourceLayout &layout,
                                         const OpProvenance &provenance,
                                         const ReplacementMap &replaced) {
  return TriviaReattacher(layout, provenance, replaced).reattachAll();
}

} // namespace mlird::rewrite
