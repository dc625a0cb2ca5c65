#include "compiler/transforms/ConversionUtils.h"

#include "compiler/analysis/AffineUses.h"
#include "compiler/transforms/LoopBoundBuilder.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

using namespace mlir;

namespace mlird {

LegalityResult checkResultsReplaceable(const Selection &selection) {
  for (Value result : selection.op->getResults())
    if (!affine::isTopLevelValue(result) && feedsAffineMap(result))
      return LegalityResult::illegal(
          selection.name(result) + " would no longer be a valid affine index");
  return LegalityResult::legal();
}

void replaceConvertedOp(RewriterBase &rewriter, Operation *op,
                        Operation *replacement) {
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    replacement->setDiscardableAttr(attribute.getName(), attribute.getValue());
  for (auto [from, to] :
       llvm::zip(op->getRegions(), replacement->getRegions())) {
    if (!to.empty())
      rewriter.eraseBlock(&to.front());
    rewriter.inlineRegionBefore(from, to, to.end());
  }
  rewriter.replaceOp(op, replacement->getResults());
}

void setScfRange(RewriterBase &rewriter, const CountedLoop &loop,
                 const BoundMap &lower, const BoundMap &upper, int64_t step) {
  LoopBoundBuilder boundBuilder(rewriter, loop);
  boundBuilder.setLowerBound(lower);
  boundBuilder.setUpperBound(upper);
  boundBuilder.setStep(BoundMap::get(step, rewriter.getContext()));
}

void eraseKeepingComments(RewriterBase &rewriter, Operation *op) {
  // The source rewriter deletes the comments of an op only if it is erased
  // without a replacement.
  rewriter.replaceOp(op, SmallVector<Value>(op->getResults()));
}

} // namespace mlird
