#include "compiler/transforms/LoopCloning.h"

#include "compiler/analysis/MemoryEffects.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/LoopBoundBuilder.h"
#include "compiler/transforms/LoopPragmaUtils.h"
#include "compiler/transforms/OpRangeUtils.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IntegerSet.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <optional>

using namespace mlir;

namespace mlird {
namespace {

/// Allows 26 ops per iteration at the maximum unroll count, as NIR does.
constexpr uint64_t maxCopiedOps = 26 * maxUnrollCount;
constexpr uint64_t maxHintedOps = 1 << 16;

template <typename Yield>
Values fillBranch(RewriterBase &rewriter, Operation *branch,
                  ValueRange otherwise, BranchBuilder build) {
  auto name = dyn_cast<NameLoc>(branch->getLoc());
  Location location = name ? name.getChildLoc() : branch->getLoc();
  rewriter.setInsertionPointToStart(&branch->getRegion(0).front());
  Values yielded = build();
  if (!otherwise.empty()) {
    Yield::create(rewriter, location, yielded);
    rewriter.setInsertionPointToStart(&branch->getRegion(1).front());
    Yield::create(rewriter, location, otherwise);
  }
  rewriter.setInsertionPointAfter(branch);
  return branch->getResults();
}

} // namespace

LegalityResult checkCloningLegality(Operation *loop, uint64_t copies) {
  if (LegalityResult legality = checkLoopNotPinned(loop); !legality)
    return legality;
  if (copies <= 1)
    return LegalityResult::legal();
  uint64_t size = 0;
  loop->walk([&](Operation *op) {
    size += op != loop && !op->hasTrait<OpTrait::IsTerminator>();
  });
  uint64_t ops = llvm::SaturatingMultiply(std::max<uint64_t>(size, 1), copies);
  uint64_t limit =
      getUnrollHint(loop) == UnrollHint::Always ? maxHintedOps : maxCopiedOps;
  if (ops > limit)
    return LegalityResult::illegal(llvm::formatv(
        "{0} copies of the body would exceed the limit of {1} ops", copies,
        limit));
  return LegalityResult::legal();
}

LegalityResult checkUnrollingLegality(Operation *loop, uint64_t copies) {
  if (copies > 1 && getUnrollHint(loop) == UnrollHint::Never)
    return LegalityResult::illegal("the loop is marked not to be unrolled");
  return checkCloningLegality(loop, copies);
}

BlockCloner::BlockCloner(Block *block, bool replacesBlock)
    : block(block), keepsPragmas(replacesBlock) {
  OpRange bodyOps = OpRange::get(block);
  for (Operation &op : llvm::make_range(bodyOps.begin.next, bodyOps.end.next))
    ops.push_back(&op);
  if (bodyOps.end.next != block->end())
    results = bodyOps.end.next->getOperands();
}

Values BlockCloner::cloneOps(RewriterBase &rewriter, ValueRange arguments) {
  IRMapping mapping;
  mapping.map(block->getArguments(), arguments);
  if (!ops.empty())
    cloneOpRange(rewriter, OpRange::get(ops.front(), ops.back()), mapping);
  for (Operation *op : ops) {
    if (isLoopPragma(op) || (!keepsPragmas && isOuterPragma(op, block)))
      rewriter.eraseOp(mapping.lookup(op));
    else if (!op->use_empty())
      usedCopies.push_back(mapping.lookup(op));
  }
  keepsPragmas = false;
  return llvm::map_to_vector<4>(
      results, [&](Value result) { return mapping.lookupOrDefault(result); });
}

void BlockCloner::eraseUnusedCopies(RewriterBase &rewriter) {
  for (Operation *copy : llvm::reverse(usedCopies))
    if (copy->use_empty() && isSafeToSpeculate(copy))
      rewriter.eraseOp(copy);
}

Values createGuard(RewriterBase &rewriter, Location location, Value condition,
                   ValueRange otherwise, BranchBuilder build) {
  if (std::optional<APInt> holds =
          getSingleValue(ValueRangeAnalysis().getRange(condition)))
    return holds->isOne() ? build() : Values(otherwise);
  return createIf(rewriter, location, condition, otherwise, build);
}

Values createIf(RewriterBase &rewriter, Location location, Value condition,
                ValueRange otherwise, BranchBuilder build) {
  return fillBranch<scf::YieldOp>(
      rewriter,
      scf::IfOp::create(rewriter, location, otherwise.getTypes(), condition,
                        /*withElseRegion=*/!otherwise.empty()),
      otherwise, build);
}

Values createGuard(RewriterBase &rewriter, Location location,
                   const BoundMap &constraints, ValueRange otherwise,
                   BranchBuilder build) {
  BoundMap simple =
      createSimplifiedBound(constraints.map.getResults(), constraints);
  SmallVector<AffineExpr> undecided;
  ValueRangeAnalysis ranges;
  for (AffineExpr constraint : simple.map.getResults()) {
    if (ranges.getRange(constraint, simple).isAllNegative())
      return otherwise;
    if (!ranges.getRange(constraint, simple).isAllNonNegative())
      undecided.push_back(constraint);
  }
  if (undecided.empty())
    return build();
  simple = createSimplifiedBound(undecided, simple);
  auto set = IntegerSet::get(
      simple.map.getNumDims(), simple.map.getNumSymbols(),
      simple.map.getResults(), SmallVector<bool>(undecided.size(), false));
  return fillBranch<affine::AffineYieldOp>(
      rewriter,
      affine::AffineIfOp::create(rewriter, location, otherwise.getTypes(), set,
                                 simple.operands,
                                 /*withElseRegion=*/!otherwise.empty()),
      otherwise, build);
}

void setInits(RewriterBase &rewriter, const CountedLoop &loop,
              ValueRange inits) {
  Operation *op = loop.getOp();
  rewriter.modifyOpInPlace(op, [&] {
    op->setOperands(op->getNumOperands() - inits.size(), inits.size(), inits);
  });
}

void redirectResults(RewriterBase &rewriter, Operation *loop, StringRef suffix,
                     BranchBuilder build) {
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(loop->getUses()));
  Values results = build();
  for (OpOperand *use : uses)
    rewriter.modifyOpInPlace(use->getOwner(), [&] {
      use->set(results[cast<OpResult>(use->get()).getResultNumber()]);
    });
  Operation *replacement =
      results.empty() ? nullptr : results[0].getDefiningOp();
  if (!replacement || replacement->getNumRegions() == 0 ||
      replacement == loop || !llvm::equal(replacement->getResults(), results) ||
      (replacement->getBlock() != loop->getBlock() &&
       !replacement->isAncestor(loop)) ||
      (replacement->getBlock() == loop->getBlock() &&
       replacement->isBeforeInBlock(loop)))
    return;
  rewriter.modifyOpInPlace(replacement, [&] {
    replacement->setLoc(
        withValueName(replacement->getLoc(), joinResultNames(loop)));
  });
  rewriter.modifyOpInPlace(loop, [&] {
    loop->setLoc(withValueName(loop->getLoc(), joinResultNames(loop, suffix)));
  });
}

Location getGuardLocation(Operation *loop, const Twine &suffix) {
  if (loop->getNumResults() == 0)
    return getGeneratedLocation(loop);
  return withValueName(getGeneratedLocation(loop),
                       getBaseName(loop->getResult(0), "result") + suffix);
}

} // namespace mlird
