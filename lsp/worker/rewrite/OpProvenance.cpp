#include "lsp/worker/rewrite/OpProvenance.h"

#include "compiler/support/Assert.h"
#include "compiler/support/ir/LocationTags.h"

#include "mlir/IR/OpDefinition.h"

using namespace mlir;

namespace mlird::rewrite {

OpProvenance::OpProvenance(const SourceLayout &layout, Block &top)
    : layout(layout) {
  computeOrigins(top, &layout.getTopLevelBlock(), 0);
  for (const auto &[origin, opInstances] : instancesBySourceOp)
    MLIRD_ASSERT(opInstances.primary &&
                     getOrigin(opInstances.primary) == origin,
                 "expected the primary op to be an instance of its source op");
}

const OpProvenance::OpInstances &
OpProvenance::getOpInstances(const SourceOp *op) const {
  static const OpInstances erased;
  auto found = instancesBySourceOp.find(op);
  return found == instancesBySourceOp.end() ? erased : found->second;
}

bool OpProvenance::isPrimary(Operation *op) const {
  return getOpInstances(getOrigin(op)).primary == op;
}

bool OpProvenance::isGenericForm(Operation *op) const {
  const SourceOp *origin = getOrigin(op);
  return origin && layout.getText(origin->name).starts_with("\"");
}

bool OpProvenance::hasChangedSyntax(Operation *op) const {
  const SourceOp *origin = getOrigin(op);
  return origin && origin->op->getName() != op->getName();
}

bool OpProvenance::isInSourceBlock(Operation *op) const {
  return ops.lookup(op).unmovedDepth > 0;
}

bool OpProvenance::isUnmoved(Operation *op) const {
  for (; op->getParentOp(); op = op->getParentOp())
    if (!isInSourceBlock(op) || !isPrimary(op))
      return false;
  return true;
}

ArrayRef<Block *>
OpProvenance::getBlockInstances(const SourceBlock *block) const {
  auto found = blockInstances.find(block);
  if (found == blockInstances.end())
    return {};
  return found->second;
}

bool OpProvenance::hasSameStructure(Region &region, const SourceOp &origin) {
  if (region.getRegionNumber() >= origin.op->getNumRegions())
    return false;
  Region &old = origin.op->getRegion(region.getRegionNumber());
  if (region.empty() || old.empty())
    return region.empty() == old.empty();
  if (!llvm::equal(region.getArgumentTypes(), old.getArgumentTypes()))
    return false;
  return origin.findRegion(region.getRegionNumber()) ||
         llvm::range_size(region.getOps()) == llvm::range_size(old.getOps());
}

void OpProvenance::computeOrigins(Block &block, const SourceBlock *sourceBlock,
                                  unsigned unmovedDepth) {
  if (sourceBlock) {
    sourceBlocks[&block] = sourceBlock;
    blockInstances[sourceBlock].push_back(&block);
    Block *outer = block.getParentOp()->getBlock();
    if (const SourceBlock *outerSourceBlock = getSourceBlock(outer);
        outerSourceBlock && outerSourceBlock->parent &&
        outerSourceBlock->parent->parent == sourceBlock) {
      trailingTriviaBlocks[&block] = outerSourceBlock;
      trailingTriviaBlocks[outer] = sourceBlock;
    }
  }
  for (Operation &op : block) {
    const SourceOp *origin = layout.findSourceOp(op.getLoc());
    bool isConverted = origin && isConvertedOp(&op);
    auto isSameKind = [&] {
      return isConverted || (origin && origin->op->getName() == op.getName());
    };
    // Transforms often rebuild a terminator instead of changing it.
    if (!isSameKind() && sourceBlock && !sourceBlock->ops.empty() &&
        op.hasTrait<OpTrait::IsTerminator>())
      origin = sourceBlock->ops.back();
    OpOrigin opOrigin;
    if (isSameKind()) {
      opOrigin = {origin, origin->parent == sourceBlock ? unmovedDepth + 1 : 0};
      OpInstances &opInstances = instancesBySourceOp[origin];
      opInstances.instances.push_back(&op);
      if (!opInstances.primary ||
          opOrigin.unmovedDepth > ops.lookup(opInstances.primary).unmovedDepth)
        opInstances.primary = &op;
      ops[&op] = opOrigin;
    }
    for (Region &region : op.getRegions())
      computeOrigins(region, opOrigin);
  }
}

void OpProvenance::computeOrigins(Region &region, const OpOrigin &parent) {
  const SourceRegion *sourceRegion =
      parent.origin ? parent.origin->findRegion(region.getRegionNumber())
                    : nullptr;
  llvm::SmallPtrSet<const SourceBlock *, 4> unassignedBlocks;
  if (sourceRegion)
    unassignedBlocks.insert_range(llvm::drop_begin(sourceRegion->blocks));
  for (Block &block : region) {
    const SourceBlock *sourceBlock = sourceRegion && block.isEntryBlock()
                                         ? sourceRegion->blocks.front()
                                         : nullptr;
    for (auto op = block.begin();
         !sourceBlock && !unassignedBlocks.empty() && op != block.end(); ++op)
      if (const SourceOp *anchorOp = layout.findAnchorOp(op->getLoc());
          anchorOp && unassignedBlocks.erase(anchorOp->parent))
        sourceBlock = anchorOp->parent;
    computeOrigins(block, sourceBlock, parent.unmovedDepth);
  }
}

} // namespace mlird::rewrite
