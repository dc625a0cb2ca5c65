#include "compiler/transforms/LoopPragmaUtils.h"

#include "compiler/analysis/Allowlist.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/emithls/OpModel.h"

#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"

using namespace mlir;

namespace mlird {

UnrollHint getUnrollHint(Operation *loop) {
  if (auto unroll = findPragma<emithls::UnrollOp>(loop))
    return !unroll.getFactor()       ? UnrollHint::Always
           : unroll.getFactor() == 1 ? UnrollHint::Never
                                     : UnrollHint::None;
  auto isSet = [](BoolAttr flag) { return flag && flag.getValue(); };
  for (NamedAttribute attribute : loop->getDiscardableAttrs()) {
    auto annotation = dyn_cast<LLVM::LoopAnnotationAttr>(attribute.getValue());
    if (!annotation || !annotation.getUnroll())
      continue;
    if (isSet(annotation.getUnroll().getDisable()))
      return UnrollHint::Never;
    if (isSet(annotation.getUnroll().getFull()))
      return UnrollHint::Always;
  }
  return UnrollHint::None;
}

Operation *findPipelinePragma(Operation *loop) {
  return findPragma<emithls::PipelineOp>(loop);
}

Operation *findUnrollPragma(Operation *loop) {
  return findPragma<emithls::UnrollOp>(loop);
}

bool isLoopPragma(Operation *op) {
  return isa<emithls::PipelineOp, emithls::UnrollOp>(op);
}

OpPosition getPositionAfterLoopPragmas(Block *body) {
  return {body, llvm::find_if_not(
                    *body, [](Operation &op) { return isLoopPragma(&op); })};
}

bool isOuterPragma(Operation *op, Block *body) {
  return emithls::isPragma(op) &&
         llvm::none_of(op->getOperands(), [&](Value operand) {
           return operand.getParentBlock() == body;
         });
}

LegalityResult checkLoopNotPinned(Operation *loop) {
  if (Operation *unmodeled = findUnmodeledOp(loop))
    return LegalityResult::illegal(explainUnmodeledOp(unmodeled));
  LegalityResult legality = LegalityResult::legal();
  SetVector<Value> buffers;
  loop->walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      if (isa<BaseMemRefType>(operand.getType()))
        buffers.insert(operand);
    OpModel::PinnedLoops pinned = lookupOpModel(op)->pinnedLoops;
    if (pinned == OpModel::PinnedLoops::None ||
        (pinned == OpModel::PinnedLoops::Parent && op->getParentOp() != loop))
      return WalkResult::advance();
    legality = LegalityResult::illegal("its " + op->getName().getStringRef() +
                                       " depends on the loop as it is");
    return WalkResult::interrupt();
  });
  if (!legality)
    return legality;
  for (Value buffer : buffers)
    if (Operation *user = findPinningUser(buffer))
      return LegalityResult::illegal("the loop accesses the buffer of " +
                                     user->getName().getStringRef() +
                                     ", which depends on the loop as it is");
  // A transform forwards bounds, initial and yielded values to other uses.
  SmallVector<Operation *> forwardingOps = {loop};
  for (Region &region : loop->getRegions())
    if (region.front().mightHaveTerminator())
      forwardingOps.push_back(region.front().getTerminator());
  for (Operation *op : forwardingOps)
    if (llvm::any_of(op->getOperands(), isReadAtUse))
      return LegalityResult::illegal(
          "an operand of " + op->getName().getStringRef() +
          " is a variable or an expression that is evaluated at each use");
  return LegalityResult::legal();
}

void updateUnrollFactor(RewriterBase &rewriter, Operation *loop,
                        uint64_t factor) {
  auto unroll = findPragma<emithls::UnrollOp>(loop);
  if (!unroll || !unroll.getFactor())
    return;
  uint64_t remainingFactor = llvm::divideCeil(*unroll.getFactor(), factor);
  if (remainingFactor <= 1)
    rewriter.eraseOp(unroll);
  else
    rewriter.modifyOpInPlace(unroll,
                             [&] { unroll.setFactor(remainingFactor); });
}

} // namespace mlird
