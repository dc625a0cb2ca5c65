// Canonicalize.cpp - Defines the canonicalization patterns of emithls ops.

#include "compiler/emithls/EmitHLS.h"
#include "compiler/emithls/LoopRewrites.h"

#include "mlir/IR/PatternMatch.h"

#include <algorithm>
#include <string>

using namespace mlir;

namespace mlird::emithls {
namespace {

struct RemoveTrivialLoop final : OpRewritePattern<ForOp> {
  using OpRewritePattern::OpRewritePattern;
  LogicalResult matchAndRewrite(ForOp loop,
                                PatternRewriter &rewriter) const override {
    if (!checkLoopInliningLegality(loop))
      return failure();
    inlineTrivialLoop(rewriter, loop);
    return success();
  }
};

struct CollapseUnusedOuterLoop final : OpRewritePattern<ForOp> {
  using OpRewritePattern::OpRewritePattern;
  LogicalResult matchAndRewrite(ForOp loop,
                                PatternRewriter &rewriter) const override {
    if (!checkCollapseLegality(loop, [](Value) { return std::string(); }))
      return failure();
    collapseLoops(rewriter, loop, cast<ForOp>(loop.getBody()->front()));
    return success();
  }
};

bool isNamedByPragma(VariableOp variable) {
  return isa<ArrayType>(variable.getType()) &&
         llvm::any_of(variable->getUsers(), isPragma);
}

} // namespace

void ForOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                        MLIRContext *context) {
  patterns.add<RemoveTrivialLoop, CollapseUnusedOuterLoop>(context);
}

LogicalResult IncludeOp::canonicalize(IncludeOp op, PatternRewriter &rewriter) {
  if (!op->getPrevNode())
    return failure();
  auto previous = dyn_cast<IncludeOp>(op->getPrevNode());
  if (previous && previous.getHeader() < op.getHeader())
    return failure();

  Block *file = op->getBlock();
  SmallVector<IncludeOp> includes(file->getOps<IncludeOp>());
  llvm::sort(includes, [](IncludeOp a, IncludeOp b) {
    return a.getHeader() > b.getHeader();
  });
  IncludeOp first;
  for (IncludeOp include : includes) {
    if (first && first.getHeader() == include.getHeader()) {
      rewriter.eraseOp(include);
      continue;
    }
    first = include;
    if (include != &file->front())
      rewriter.moveOpBefore(include, &file->front());
  }
  return success();
}

LogicalResult VariableOp::canonicalize(VariableOp op,
                                       PatternRewriter &rewriter) {
  if (!getConstantAttr(op))
    return failure();
  auto function = dyn_cast_if_present<FunctionOpInterface>(
      op->getParentWithTrait<OpTrait::IsIsolatedFromAbove>());
  if (!function)
    return failure();
  Block &entry = function.front();
  if (op->getBlock() != &entry) {
    rewriter.moveOpBefore(op, &entry.front());
    return success();
  }
  if (isNamedByPragma(op))
    return failure();
  for (VariableOp earlier : entry.getOps<VariableOp>()) {
    if (earlier == op)
      break;
    if (getConstantAttr(earlier) == getConstantAttr(op) &&
        earlier.getType() == op.getType() && !isNamedByPragma(earlier)) {
      rewriter.replaceOp(op, earlier);
      return success();
    }
  }
  return failure();
}

LogicalResult ExprOp::canonicalize(ExprOp op, PatternRewriter &rewriter) {
  auto inner = op.getYielded().getDefiningOp<ExprOp>();
  if (!inner || inner != &op.getBody()->front() ||
      !isa<YieldOp>(inner->getNextNode()))
    return failure();
  rewriter.moveOpBefore(inner, op);
  rewriter.replaceOp(op, inner);
  return success();
}

LogicalResult InlineOp::canonicalize(InlineOp op, PatternRewriter &rewriter) {
  Block *block = op->getBlock();
  if (std::all_of(block->begin(), op->getIterator(), llvm::IsaPred<InlineOp>))
    return failure();
  rewriter.moveOpBefore(op, &block->front());
  return success();
}

LogicalResult PipelineOp::canonicalize(PipelineOp op,
                                       PatternRewriter &rewriter) {
  for (Operation *inner = op; inner; inner = inner->getParentOp())
    if (isa<PipelineOp, ForOp>(inner) &&
        isa_and_present<PipelineOp>(inner->getPrevNode())) {
      eraseWithEmptiedLoops(rewriter, op);
      return success();
    }
  return failure();
}

} // namespace mlird::emithls
