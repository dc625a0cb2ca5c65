// ToParallel.cpp - Converts a loop whose iterations are independent to a
// parallel loop.
//
//   Before:  ¦affine.for %i = 0 to 8 { ... }
//   After:   affine.parallel (%i) = (0) to (8) { ... }
//
// An scf.for becomes an scf.parallel, with an scf.reduce for its reductions.

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/DependenceAnalysis.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/analysis/Reductions.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/LocationTags.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/ConversionUtils.h"
#include "compiler/transforms/CountedLoopUtils.h"
#include "compiler/transforms/LoopBoundBuilder.h"
#include "compiler/transforms/LoopNest.h"
#include "compiler/transforms/LoopPragmaUtils.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cstdint>
#include <vector>

using namespace mlir;

namespace mlird {
namespace {

/// Returns true if one commutative op of the loop body combines `iterArg` with
/// another value, and its result is only yielded.
bool isSingleOpReduction(BlockArgument iterArg) {
  if (!iterArg.hasOneUse() || !matchReduction(iterArg))
    return false;
  Operation *combiner = *iterArg.user_begin();
  return combiner->getNumOperands() == 2 &&
         combiner->hasTrait<OpTrait::IsCommutative>() &&
         combiner->hasOneUse() &&
         *combiner->user_begin() == iterArg.getOwner()->getTerminator();
}

LegalityResult checkParallelReductions(const Selection &selection,
                                       const CountedLoop &loop) {
  for (BlockArgument iterArg : loop.getIterArgs()) {
    if (!matchReduction(iterArg))
      return LegalityResult::illegal(selection.name(iterArg) +
                                     " depends on the order of the iterations");
    if (!isSingleOpReduction(iterArg))
      return LegalityResult::illegal(
          "expected one commutative op in the loop body to update " +
          selection.name(iterArg));
    if (isa<affine::AffineForOp>(loop.getOp()))
      return LegalityResult::illegal(
          "affine.parallel has no initial value for " +
          selection.name(iterArg) + "; apply to-scf first");
  }
  return LegalityResult::legal();
}

LegalityResult checkParallelConversion(const Selection &selection) {
  CountedLoop loop = *CountedLoop::get(selection.op);
  if (!loop.getInductionVar().getType().isIndex() || loop.isUnsigned())
    return LegalityResult::illegal(
        "expected " + selection.name(loop.getInductionVar()) +
        " to be a signed induction variable of type index");
  if (LegalityResult legality = checkRestructuringLegality(selection.op);
      !legality)
    return legality;
  for (Operation &op : loop.getBodyOps())
    if (isLoopPragma(&op))
      return LegalityResult::illegal("its " + op.getName().getStringRef() +
                                     " requires a sequential loop");
  if (LegalityResult legality = checkParallelReductions(selection, loop);
      !legality)
    return legality;

  DependenceAnalysis dependences(selection.op, *selection.resolver);
  std::vector<MemoryAccess> accesses =
      collectMemoryAccesses(selection.op, *selection.resolver);
  DependenceAnalysis::AccessGroups earlier =
      dependences.groupAccesses(accesses, 0);
  DependenceAnalysis::AccessGroups later =
      dependences.groupAccesses(accesses, 1);
  if (auto found = dependences.findDependence(
          earlier, later,
          {dependences.getInductionVar(loop, 1) -
           dependences.getInductionVar(loop, 0) - 1}))
    return LegalityResult::illegal(found->formatReason(
        selection.name, "may be used again at a later " +
                            selection.name(loop.getInductionVar())));
  return checkResultsReplaceable(selection);
}

void convertToParallel(RewriterBase &rewriter, affine::AffineForOp loop) {
  AffineMap lower = loop.getLowerBoundMap(), upper = loop.getUpperBoundMap();
  int64_t step = loop.getStepAsInt();
  replaceConvertedOp(
      rewriter, loop,
      affine::AffineParallelOp::create(
          rewriter, getConvertedLocation<affine::AffineParallelOp>(loop),
          TypeRange(), ArrayRef<arith::AtomicRMWKind>(), ArrayRef(lower),
          loop.getLowerBoundOperands(), ArrayRef(upper),
          loop.getUpperBoundOperands(), ArrayRef(step)));
}

void convertToParallel(RewriterBase &rewriter, scf::ForOp loop) {
  Block *body = loop.getBody();
  Operation *yield = body->getTerminator();
  SmallVector<OpOperand *> termUses;
  SmallVector<Value> terms;
  for (BlockArgument iterArg : loop.getRegionIterArgs()) {
    OpOperand &use = *iterArg.use_begin();
    termUses.push_back(
        &use.getOwner()->getOpOperand(1 - use.getOperandNumber()));
    terms.push_back(termUses.back()->get());
  }
  rewriter.setInsertionPoint(yield);
  auto reduce = scf::ReduceOp::create(
      rewriter, getConvertedLocation<scf::ReduceOp>(yield), ValueRange(terms));
  rewriter.eraseOp(yield);

  Location unknown = rewriter.getUnknownLoc();
  for (auto [iterArg, termUse, region] :
       llvm::zip(loop.getRegionIterArgs(), termUses, reduce->getRegions())) {
    Block &block = region.front();
    Operation *combiner = termUse->getOwner();
    block.getArgument(0).setLoc(iterArg.getLoc());
    block.getArgument(1).setLoc(
        withValueName(unknown, getBaseName(iterArg, "reduction") + "_term"));
    rewriter.moveOpBefore(combiner, &block, block.end());
    rewriter.replaceAllUsesWith(iterArg, block.getArgument(0));
    rewriter.modifyOpInPlace(combiner,
                             [&] { termUse->set(block.getArgument(1)); });
    dropOverflowFlags(rewriter, combiner);
    rewriter.setInsertionPointToEnd(&block);
    scf::ReduceReturnOp::create(rewriter, unknown, combiner->getResult(0));
  }
  body->eraseArguments(1, terms.size());

  OperandRange operands = loop->getOperands();
  rewriter.setInsertionPoint(loop);
  replaceConvertedOp(rewriter, loop,
                     scf::ParallelOp::create(
                         rewriter, getConvertedLocation<scf::ParallelOp>(loop),
                         ValueRange(operands.slice(0, 1)),
                         ValueRange(operands.slice(1, 1)),
                         ValueRange(operands.slice(2, 1)),
                         ValueRange(operands.drop_front(3))));
}

struct ToParallel final : Action {
  StringRef getId() const override { return "to-parallel"; }

  ActionPlan createPlan(const Selection &selection) const override {
    Operation *loop = selection.op;
    if (!isa<scf::ForOp, affine::AffineForOp>(loop))
      return {};
    return {checkParallelConversion(selection), "Convert to a parallel loop",
            [loop](RewriterBase &rewriter) {
              if (auto scfLoop = dyn_cast<scf::ForOp>(loop))
                convertToParallel(rewriter, scfLoop);
              else
                convertToParallel(rewriter, cast<affine::AffineForOp>(loop));
            }};
  }
};
MLIRD_REGISTER(Action, ToParallel);

} // namespace
} // namespace mlird
