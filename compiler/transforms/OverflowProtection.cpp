#include "compiler/transforms/OverflowProtection.h"

#include "compiler/analysis/TripCount.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/transforms/LoopBoundBuilder.h"
#include "compiler/transforms/LoopCloning.h"
#include "compiler/transforms/LoopGuard.h"
#include "compiler/transforms/OpRangeUtils.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

#include <cstdint>

using namespace mlir;

namespace mlird {
namespace {

/// The magnitudes to which loop versioning limits operands, in order of
/// preference.
constexpr int64_t operandMagnitudes[] = {int64_t(1) << 48, int64_t(1) << 24};

/// Returns the limits of `operands` to [-`magnitude`, `magnitude`], except
/// those that the range of the operand decides.
SmallVector<OperandLimit, 2> createOperandLimits(ArrayRef<Value> operands,
                                                 int64_t magnitude) {
  SmallVector<OperandLimit, 2> limits;
  ValueRangeAnalysis ranges;
  for (Value operand : SetVector<Value>(llvm::from_range, operands)) {
    llvm::ConstantRange range = ranges.getRange(operand);
    for (int64_t limit : {-magnitude, magnitude})
      if (range.getSignedMin().slt(limit) && range.getSignedMax().sgt(limit))
        limits.push_back({operand, limit, limit > 0});
  }
  return limits;
}

} // namespace

OverflowProtection::OverflowProtection(ArrayRef<CountedLoop> loops,
                                       ArrayRef<bool> isInvariant,
                                       ArrayRef<Value> operands,
                                       NestProof prove)
    : root(loops.front().getOp()) {
  const OverflowProver initialProver(root);
  const SmallVector<bool> isKnownNonEmpty = llvm::map_to_vector(
      loops, [](const CountedLoop &loop) { return isKnownToRun(loop); });
  SmallVector<bool> isNonEmpty = isKnownNonEmpty;
  auto isProven = [&] {
    OverflowProver prover = initialProver;
    for (const OperandLimit &limit : limits)
      prover.assumeLimit(limit);
    return prove(prover, isNonEmpty);
  };
  if (isProven())
    return;

  for (size_t level : llvm::seq(loops.size()))
    isNonEmpty[level] = isNonEmpty[level] || isInvariant[level];
  bool isSufficient = isNonEmpty != isKnownNonEmpty && isProven();
  for (int64_t magnitude : operandMagnitudes)
    if (!isSufficient) {
      limits = createOperandLimits(operands, magnitude);
      isSufficient = isProven();
    }
  if (!isSufficient || (!limits.empty() && !checkCloningLegality(root, 1))) {
    legality = LegalityResult::illegal(
        isSufficient ? "a new loop bound may overflow `index`, and the loop "
                       "cannot be copied for the operands that cause this"
                     : "a new loop bound may overflow `index`, because a "
                       "bound or step is too large");
    return;
  }

  // Remove each condition that the proof does not need.
  for (auto [level, loop] : llvm::enumerate(loops))
    if (isNonEmpty[level] && !isKnownNonEmpty[level]) {
      isNonEmpty[level] = false;
      isNonEmpty[level] = !isProven();
      if (isNonEmpty[level])
        guardedLoops.push_back(loop);
    }
  for (size_t position = limits.size(); position-- > 0;) {
    OperandLimit limit = limits[position];
    limits.erase(limits.begin() + position);
    if (!isProven())
      limits.insert(limits.begin() + position, limit);
  }
}

OverflowProtection OverflowProtection::planForLoop(const CountedLoop &loop,
                                                   LoopProof prove) {
  if (!isa<affine::AffineForOp>(loop.getOp()) ||
      ConstantIterationSpace::get(loop))
    return {};
  AffineRange range(loop);
  return {loop, /*isInvariant=*/true, getBoundOperands(loop),
          [&](OverflowProver &prover, ArrayRef<bool> isNonEmpty) {
            prover.assumeReached(range);
            if (isNonEmpty.front())
              prover.assumeNonEmpty(range, loop.getBody());
            return prove(prover, range);
          }};
}

void OverflowProtection::apply(RewriterBase &rewriter) const {
  for (const CountedLoop &loop : guardedLoops)
    if (!isKnownToRun(loop))
      guardByTripCount(rewriter, root, loop);
  if (!limits.empty())
    createVersions(rewriter);
}

/// Moves the nest into a branch on `limits`, with a copy in the other branch.
void OverflowProtection::createVersions(RewriterBase &rewriter) const {
  using enum LoopBoundBuilder::Operator;
  OpBuilder::InsertionGuard insertionGuard(rewriter);
  rewriter.setInsertionPoint(root);
  LoopBoundBuilder boundBuilder(rewriter, *CountedLoop::get(root));
  Value condition;
  for (auto [value, limit, isUpper] : limits) {
    Value constant = boundBuilder.getOrCreateConstant(limit);
    Value isInRange =
        boundBuilder.createBinaryOp(LessEqual, isUpper ? value : constant,
                                    isUpper ? constant : value, "_in_range");
    condition = condition ? boundBuilder.createBinaryOp(And, condition,
                                                        isInRange, "_in_range")
                          : isInRange;
  }
  redirectResults(rewriter, root, "_in_range", [&] {
    auto branch = scf::IfOp::create(
        rewriter, getGuardLocation(root, "_versioned"), root->getResultTypes(),
        condition, /*withElseRegion=*/true);
    auto yieldResults = [&](Operation *loop) {
      rewriter.setInsertionPointAfter(loop);
      if (loop->getNumResults() > 0)
        scf::YieldOp::create(rewriter, getGeneratedLocation(root),
                             loop->getResults());
    };
    IRMapping mapping;
    rewriter.setInsertionPointToStart(branch.elseBlock());
    cloneOpRange(rewriter, OpRange::get(root, root), mapping);
    yieldResults(mapping.lookup(root));
    rewriter.moveOpBefore(root, branch.thenBlock(),
                          branch.thenBlock()->begin());
    yieldResults(root);
    return Values(branch.getResults());
  });
}

} // namespace mlird
