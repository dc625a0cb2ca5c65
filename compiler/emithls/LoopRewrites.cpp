#include "compiler/emithls/LoopRewrites.h"

#include "compiler/support/Assert.h"

#include "mlir/IR/PatternMatch.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstdint>
#include <optional>

using namespace mlir;

namespace mlird::emithls {
namespace {

template <typename Pragma>
bool hasOp(ForOp loop) {
  return !loop.getBody()->getOps<Pragma>().empty();
}

bool containsAnotherLoop(ForOp parent, ForOp loop) {
  return parent.getBody()
      ->walk<WalkOrder::PreOrder>([&](Operation *op) {
        if (op == loop)
          return WalkResult::skip();
        return isa<LoopLikeOpInterface, DynamicForOp, WhileOp>(op)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

std::optional<int64_t> computeTotalTripCount(ForOp outer, ForOp inner) {
  std::optional<uint64_t> tripCount =
      llvm::checkedMulUnsigned(outer.getTripCount(), inner.getTripCount());
  if (!tripCount || *tripCount > INT64_MAX)
    return std::nullopt;
  return *tripCount;
}

} // namespace

LegalityResult checkLoopInliningLegality(ForOp loop) {
  if (loop.getTripCount() != 1)
    return LegalityResult::illegal(llvm::formatv(
        "the loop runs {0} times, not once", loop.getTripCount()));
  for (Operation &op : *loop.getBody())
    if (isa<LineBufferOp, WindowOp, AccumulateOp>(op))
      return LegalityResult::illegal(
          llvm::formatv("its '{0}' belongs to this loop", op.getName()));
  if (!hasOp<PipelineOp>(loop))
    return LegalityResult::legal();
  auto parent = dyn_cast<ForOp>(loop->getParentOp());
  if (!parent)
    return LegalityResult::illegal(
        "its pipeline pragma has no parent loop to move to");
  if (containsAnotherLoop(parent, loop))
    return LegalityResult::illegal(
        "its pipeline pragma would move to the parent loop, and unroll the "
        "other loop there");
  return LegalityResult::legal();
}

void inlineTrivialLoop(RewriterBase &rewriter, ForOp loop) {
  Block *body = loop.getBody();
  for (Operation &op : llvm::make_early_inc_range(*body)) {
    if (isa<PipelineOp>(op) &&
        !hasOp<PipelineOp>(cast<ForOp>(loop->getParentOp())))
      rewriter.moveOpBefore(&op, &loop->getBlock()->front());
    else if (isa<PipelineOp, UnrollOp>(op))
      rewriter.eraseOp(&op);
  }
  if (Value inductionVar = loop.getInductionVariable();
      !inductionVar.use_empty()) {
    rewriter.setInsertionPoint(loop);
    rewriter.replaceAllUsesWith(
        inductionVar, VariableOp::create(rewriter, inductionVar.getLoc(),
                                         TypedAttr(loop.getLowerBoundAttr())));
  }
  while (!body->empty())
    rewriter.moveOpBefore(&body->front(), loop);
  eraseWithEmptiedLoops(rewriter, loop);
}

LegalityResult checkCollapseLegality(ForOp outer, const ValueNamer &name) {
  if (!llvm::hasSingleElement(*outer.getBody()) || !hasOp<ForOp>(outer))
    return LegalityResult::illegal(
        "the loop must hold another loop and nothing else");
  auto inner = cast<ForOp>(outer.getBody()->front());
  for (ForOp loop : {outer, inner})
    if (!loop.getInductionVariable().use_empty())
      return LegalityResult::illegal("the body uses the index " +
                                     name(loop.getInductionVariable()));
  if (!computeTotalTripCount(outer, inner))
    return LegalityResult::illegal(
        llvm::formatv("the trip count {0} x {1} overflows a 64-bit index",
                      outer.getTripCount(), inner.getTripCount()));
  if (hasOp<UnrollOp>(inner) && inner.getTripCount() > INT32_MAX)
    return LegalityResult::illegal(
        "the inner loop's unroll factor would overflow");
  return LegalityResult::legal();
}

void collapseLoops(RewriterBase &rewriter, ForOp outer, ForOp inner) {
  MLIRD_ASSERT(inner->getParentOp() == outer,
               "'inner' must be a child of 'outer'");
  MLIRD_ASSERT(outer.getInductionVariable().use_empty() &&
                   inner.getInductionVariable().use_empty(),
               "the induction variables must be unused");
  MLIRD_ASSERT(computeTotalTripCount(outer, inner),
               "the total trip count must fit in int64_t");
  // A full unroll must not extend to the iterations of the outer loop.
  for (UnrollOp unroll : inner.getBody()->getOps<UnrollOp>())
    if (!unroll.getFactor())
      rewriter.modifyOpInPlace(unroll,
                               [&] { unroll.setFactor(inner.getTripCount()); });
  rewriter.modifyOpInPlace(outer, [&] {
    outer.setBounds({0, *computeTotalTripCount(outer, inner), 1});
  });
  while (!inner.getBody()->empty())
    rewriter.moveOpBefore(&inner.getBody()->front(), inner);
  rewriter.eraseOp(inner);
}

void eraseWithEmptiedLoops(RewriterBase &rewriter, Operation *op) {
  while (isa<ForOp>(op->getParentOp()) &&
         llvm::hasSingleElement(*op->getBlock()))
    op = op->getParentOp();
  rewriter.eraseOp(op);
}

} // namespace mlird::emithls
