#include "compiler/transforms/LoopGuard.h"

#include "compiler/analysis/MemoryEffects.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/CountedLoopUtils.h"
#include "compiler/transforms/LoopBoundBuilder.h"
#include "compiler/transforms/LoopCloning.h"
#include "compiler/transforms/OverflowProver.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SetVector.h"

#include <cstdint>

using namespace mlir;

namespace mlird {
namespace {

/// A loop of at most this many iterations may run without need.
constexpr uint64_t maxUnguardedTripCount = uint64_t(1) << 32;
/// Limits the search through the computation of a loop header.
constexpr size_t maxHeaderValueCount = 64;

bool hasVariableDivisor(AffineMap map) {
  bool isVariable = false;
  map.walkExprs([&](AffineExpr expr) {
    if (llvm::is_contained({AffineExprKind::Mod, AffineExprKind::FloorDiv,
                            AffineExprKind::CeilDiv},
                           expr.getKind()))
      isVariable |=
          !isa<AffineConstantExpr>(cast<AffineBinaryOpExpr>(expr).getRHS());
  });
  return isVariable;
}

/// Returns true if `getOp` can turn a small negative number into a huge
/// positive one, as `(n - 1) / 2` does for an unsigned `n` of 0, or is a huge
/// constant.
bool mayCreateHugeValue(Operation *op) {
  APInt constant;
  if (matchPattern(op, m_ConstantInt(&constant)))
    return !constant.isSignedIntN(33);
  if (!isa<arith::DivUIOp, arith::CeilDivUIOp, arith::ShRUIOp, index::DivUOp,
           index::CeilDivUOp, index::ShrUOp>(op))
    return false;
  return isa_and_present<arith::AddIOp, arith::SubIOp, index::AddOp,
                         index::SubOp>(op->getOperand(0).getDefiningOp());
}

bool hasInvariantBounds(const CountedLoop &loop, Operation *root) {
  return llvm::none_of(getBoundOperands(loop), [&](Value value) {
    return isDefinedInside(value, root);
  });
}

/// Returns the value of `comparison`, computed without overflow.
Value materializeComparison(LoopBoundBuilder &boundBuilder,
                            const BoundComparison &comparison,
                            const BoundMap &inputs) {
  using enum LoopBoundBuilder::Operator;
  Value lower = boundBuilder.materializeBound(
      createSimplifiedBound(comparison.lower, inputs), true, "_lower");
  Value upper = boundBuilder.materializeBound(
      createSimplifiedBound(comparison.upper, inputs), false, "_upper");
  Value isOrdered = boundBuilder.createBinaryOp(
      comparison.distance == 0 ? LessEqual : Less, lower, upper, "_runs");
  if (comparison.distance <= 1)
    return isOrdered;
  Value offset =
      boundBuilder.getOrCreateConstant(APInt(64, comparison.distance - 1));
  Value isInRange = boundBuilder.createBinaryOp(
      LessUnsigned, offset,
      boundBuilder.createBinaryOp(Sub, upper, lower, "_span"), "_in_range");
  return boundBuilder.createBinaryOp(And, isOrdered, isInRange, "_runs");
}

} // namespace

Values createComparisonGuard(RewriterBase &rewriter,
                             LoopBoundBuilder &boundBuilder,
                             Operation *position, Location location,
                             const BoundMap &inputs,
                             ArrayRef<BoundComparison> comparisons,
                             ValueRange otherwise, BranchBuilder build) {
  if (comparisons.empty())
    return build();
  SmallVector<AffineExpr> constraints;
  SmallVector<BoundComparison> unproven;
  OverflowProver prover(position);
  for (auto [lower, upper, distance] : comparisons) {
    if (distance <= INT32_MAX) {
      int64_t offset = static_cast<int64_t>(distance);
      if (AffineExpr difference = upper - lower - offset;
          prover.isRepresentable(difference, inputs)) {
        constraints.push_back(difference);
        continue;
      }
      if (offset > 1 && prover.isRepresentable(lower + (offset - 1), inputs)) {
        unproven.push_back({lower + (offset - 1), upper, 1});
        continue;
      }
    }
    unproven.push_back({lower, upper, distance});
  }
  auto buildComparisons = [&] {
    Value condition;
    for (const BoundComparison &comparison : unproven) {
      Value holds = materializeComparison(boundBuilder, comparison, inputs);
      condition = condition
                      ? boundBuilder.createBinaryOp(LoopBoundBuilder::And,
                                                    condition, holds, "_runs")
                      : holds;
    }
    return condition
               ? createGuard(rewriter, location, condition, otherwise, build)
               : build();
  };
  return createGuard(rewriter, location,
                     createSimplifiedBound(constraints, inputs), otherwise,
                     buildComparisons);
}

HeaderHazard getHeaderHazard(const CountedLoop &loop) {
  if (mayBranchOnPoison(loop.getOp()))
    return HeaderHazard::MayBeUndefined;
  llvm::SmallSetVector<Value, 8> values;
  for (const BoundMap &bound :
       {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()}) {
    if (hasVariableDivisor(bound.map))
      return HeaderHazard::MayBeUndefined;
    values.insert_range(bound.operands);
  }
  bool mayBeHuge = false;
  for (size_t next = 0; next < values.size(); ++next) {
    Operation *op = values[next].getDefiningOp();
    if (!op)
      continue;
    if (next >= maxHeaderValueCount)
      return HeaderHazard::MayBeUndefined;
    mayBeHuge |= mayCreateHugeValue(op);
    for (Value operand : op->getOperands())
      if (operand.getType().isIntOrIndex())
        values.insert(operand);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        if (!block.empty())
          values.insert_range(block.back().getOperands());
  }

  ValueRangeAnalysis ranges;
  llvm::ConstantRange step = ranges.getLowerBoundRange(loop.getStep());
  if (!step.getSignedMin().isStrictlyPositive())
    return HeaderHazard::MayNotTerminate;
  TripCount count = getTripCountBounds(loop);
  bool isShort = count.max && *count.max <= maxUnguardedTripCount;
  if (!isShort &&
      (mayBeHuge || loop.isUnsigned() || count.min > maxUnguardedTripCount))
    return HeaderHazard::MayNotTerminate;
  // A narrow index that steps over the end of its type starts again.
  if (loop.getIndexWidth() >= IndexType::kInternalStorageBitWidth ||
      count.getExact())
    return HeaderHazard::None;
  llvm::ConstantRange upper = ranges.getUpperBoundRange(loop.getUpperBound());
  llvm::ConstantRange overshoot = step.subtract(APInt(loop.getIndexWidth(), 1));
  bool mayWrap = (loop.isUnsigned() ? upper.unsignedAddMayOverflow(overshoot)
                                    : upper.signedAddMayOverflow(overshoot)) !=
                 llvm::ConstantRange::OverflowResult::NeverOverflows;
  return mayWrap ? HeaderHazard::MayNotTerminate : HeaderHazard::None;
}

void guardByTripCount(RewriterBase &rewriter, Operation *root,
                      const CountedLoop &loop) {
  OpBuilder::InsertionGuard insertionGuard(rewriter);
  rewriter.setInsertionPoint(root);
  Values inits = CountedLoop::getDimensions(root).front().getInits();
  Location location = getGuardLocation(root, "_guarded");
  auto moveRoot = [&] {
    rewriter.moveOpBefore(root, rewriter.getInsertionBlock(),
                          rewriter.getInsertionPoint());
    return Values(root->getResults());
  };
  redirectResults(rewriter, root, "_nonempty", [&] {
    if (isa<affine::AffineForOp>(loop.getOp())) {
      AffineRange range(loop);
      SmallVector<BoundComparison> comparisons;
      for (AffineExpr upper : range.uppers)
        for (AffineExpr lower : range.lowers)
          comparisons.push_back({lower, upper, 1});
      LoopBoundBuilder boundBuilder(
          LoopBoundBuilder(rewriter, CountedLoop::getDimensions(root).front()),
          loop);
      return createComparisonGuard(rewriter, boundBuilder, root, location,
                                   range.inputs, comparisons, inits, moveRoot);
    }
    Value isNonEmpty = arith::CmpIOp::create(
        rewriter,
        withValueName(getGeneratedLocation(root),
                      getBaseName(loop.getInductionVar(), "i") + "_runs"),
        loop.isUnsigned() ? arith::CmpIPredicate::ult
                          : arith::CmpIPredicate::slt,
        loop.getLowerBound().getSingleValue(),
        loop.getUpperBound().getSingleValue());
    return createIf(rewriter, location, isNonEmpty, inits, moveRoot);
  });
}

void guardInnerHeaders(RewriterBase &rewriter, ArrayRef<CountedLoop> loops,
                       HeaderHazard minimumHazard) {
  Operation *root = loops.front().getOp();
  auto isHazardous = [&](const CountedLoop &loop) {
    return getHeaderHazard(loop) >= minimumHazard;
  };
  for (auto [level, loop] : llvm::enumerate(loops))
    if (llvm::any_of(loops.drop_front(level + 1), isHazardous) &&
        !isKnownToRun(loop) && hasInvariantBounds(loop, root))
      guardByTripCount(rewriter, root, loop);
}

} // namespace mlird
