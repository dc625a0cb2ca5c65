#include "compiler/transforms/CountedLoopUtils.h"

#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/emithls/LoopRewrites.h"
#include "compiler/transforms/LoopGuard.h"
#include "compiler/transforms/LoopPragmaUtils.h"
#include "compiler/transforms/OpRangeUtils.h"
#include "compiler/transforms/WhileLoopUtils.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace mlird {
namespace {

/// Appends the conditions that `operands[chosen]` is the first maximum of
/// `operands` if `isMax`, and otherwise the first minimum.
void addExtremumComparisons(ArrayRef<AffineExpr> operands, size_t chosen,
                            bool isMax,
                            SmallVectorImpl<BoundComparison> &comparisons) {
  for (auto [position, operand] : llvm::enumerate(operands))
    if (position != chosen)
      comparisons.push_back({isMax ? operand : operands[chosen],
                             isMax ? operands[chosen] : operand,
                             position < chosen ? 1U : 0U});
}

void unrollParallelLoop(RewriterBase &rewriter, Operation *loop) {
  SmallVector<CountedLoop, 2> dimensions = CountedLoop::getDimensions(loop);
  IterationCloner cloner(rewriter, dimensions.front(), /*replacesLoop=*/true);
  Values iterArgs = dimensions.front().getInits();
  for (uint64_t point : llvm::seq(*getTripCountBounds(loop).getExact())) {
    Values indices(dimensions.size());
    for (const CountedLoop &dimension : llvm::reverse(dimensions)) {
      ConstantIterationSpace range = *ConstantIterationSpace::get(dimension);
      indices[dimension.getDimension()] =
          cloner.getBoundBuilder().getOrCreateConstant(
              range.getIndex(point % range.count));
      point /= range.count;
    }
    iterArgs = cloner.cloneAtIndices(indices, iterArgs);
  }
  rewriter.replaceOp(loop, iterArgs);
}

} // namespace

AffineRange::AffineRange(const CountedLoop &loop) {
  BoundMap lower = loop.getLowerBound(), upper = loop.getUpperBound();
  unsigned lowerDims = lower.map.getNumDims(),
           upperDims = upper.map.getNumDims();
  unsigned dims = lowerDims + upperDims + 1;
  llvm::append_range(inputs.operands,
                     ArrayRef(lower.operands).take_front(lowerDims));
  llvm::append_range(inputs.operands,
                     ArrayRef(upper.operands).take_front(upperDims));
  inputs.operands.push_back(loop.getInductionVar());
  llvm::append_range(inputs.operands,
                     ArrayRef(lower.operands).drop_front(lowerDims));
  llvm::append_range(inputs.operands,
                     ArrayRef(upper.operands).drop_front(upperDims));
  MLIRContext *context = loop.getOp()->getContext();
  inputs.map = AffineMap::get(dims, inputs.operands.size() - dims, context);
  llvm::append_range(lowers, lower.map.getResults());
  llvm::append_range(uppers, upper.map.shiftDims(lowerDims)
                                 .shiftSymbols(lower.map.getNumSymbols())
                                 .getResults());
  index = getAffineDimExpr(dims - 1, context);
  step = loop.getStep().map.getSingleConstantResult();
}

Values getBoundOperands(ArrayRef<CountedLoop> loops) {
  Values operands;
  for (const CountedLoop &loop : loops)
    for (const BoundMap &bound : {loop.getLowerBound(), loop.getUpperBound()})
      llvm::append_range(operands, bound.operands);
  return operands;
}

AffineExpr getLastIndexExpr(AffineExpr lower, AffineExpr upper, int64_t step) {
  return lower + (upper - lower - 1).floorDiv(step) * step;
}

SmallVector<AffineExpr, 2> shiftExprs(ArrayRef<AffineExpr> exprs,
                                      int64_t offset) {
  return llvm::map_to_vector<2>(exprs,
                                [&](AffineExpr expr) { return expr + offset; });
}

std::optional<ConstantIterationSpace>
ConstantIterationSpace::get(const CountedLoop &loop) {
  std::optional<APInt> first = getSingleValue(
      ValueRangeAnalysis().getLowerBoundRange(loop.getLowerBound()));
  std::optional<APInt> step = getConstantStep(loop);
  if (!first || !step ||
      !getSingleValue(
          ValueRangeAnalysis().getUpperBoundRange(loop.getUpperBound())))
    return std::nullopt;
  std::optional<uint64_t> count = getTripCountBounds(loop).getExact();
  if (!count)
    return std::nullopt;
  return ConstantIterationSpace{*first, *step, *count};
}

LegalityResult checkRestructuringLegality(Operation *loop) {
  if (isa<scf::ParallelOp>(loop) && loop->hasAttr("mapping"))
    return LegalityResult::illegal(
        "its `mapping` assigns the loop to hardware as it is");
  for (const CountedLoop &dimension : CountedLoop::getDimensions(loop))
    if (isIllFormed(dimension))
      return LegalityResult::illegal(
          getConstantStep(dimension) ? "the index overflows on its last step"
                                     : "the step is not positive");
  if (LegalityResult legality = checkLoopNotPinned(loop); !legality)
    return legality;
  return LegalityResult::legal();
}

LegalityResult checkPeeling(Operation *loop) {
  if (LegalityResult legality = checkRestructuringLegality(loop); !legality)
    return legality;
  if (getTripCountBounds(loop).max == 0)
    return LegalityResult::illegal("the loop never runs");
  if (getTripCountBounds(loop).max == 1)
    return checkFullUnrolling(loop);
  CountedLoop first = CountedLoop::getDimensions(loop).front();
  if (getTripCountBounds(first).max == 1)
    return LegalityResult::illegal("its first index takes only one value");
  return checkCloningLegality(loop,
                              first.getLowerBound().map.getNumResults() *
                                  first.getUpperBound().map.getNumResults());
}

IterationCloner::IterationCloner(RewriterBase &rewriter,
                                 const CountedLoop &loop, bool replacesLoop)
    : rewriter(rewriter), loop(loop),
      isAffine(isa<affine::AffineForOp>(loop.getOp())),
      isKnownNotEmpty(isKnownToRun(loop)), count(getTripCountBounds(loop)),
      constants(ConstantIterationSpace::get(loop)),
      boundBuilder(rewriter, loop), body(loop.getBody(), replacesLoop) {}

/// Clones the scf.parallel with its first induction variable fixed to `index`.
Values IterationCloner::cloneParallelSlice(Value index, ValueRange iterArgs) {
  IRMapping mapping;
  cloneOpRange(rewriter, OpRange::get(loop.getOp(), loop.getOp()), mapping);
  auto slice = cast<scf::ParallelOp>(mapping.lookup(loop.getOp()));
  rewriter.replaceAllUsesWith(mapping.lookup(loop.getInductionVar()), index);
  rewriter.modifyOpInPlace(slice, [&] {
    slice.getBody()->eraseArgument(0);
    slice.getLowerBoundMutable().erase(0);
    slice.getUpperBoundMutable().erase(0);
    slice.getStepMutable().erase(0);
    slice.getInitValsMutable().assign(iterArgs);
  });
  return slice.getResults();
}

Values IterationCloner::cloneAtIndices(ValueRange indices,
                                       ValueRange iterArgs) {
  if (indices.size() < CountedLoop::getDimensions(loop.getOp()).size())
    return cloneParallelSlice(indices.front(), iterArgs);
  Values arguments = indices;
  llvm::append_range(arguments, iterArgs);
  Values yielded = body.cloneOps(rewriter, arguments);
  if (!loop.isParallel())
    return yielded;
  for (auto [reduction, sum, value] : llvm::zip(
           loop.getBody()->getTerminator()->getRegions(), iterArgs, yielded))
    value = BlockCloner(&reduction.front(), false)
                .cloneOps(rewriter, {sum, value})
                .front();
  return yielded;
}

Value IterationCloner::getNonEmptyCondition() {
  OpBuilder::InsertionGuard restore(rewriter);
  rewriter.setInsertionPoint(loop.getOp());
  if (!nonEmptyCondition)
    nonEmptyCondition =
        isKnownNotEmpty
            ? boundBuilder.getOrCreateConstant(-1, rewriter.getI1Type())
            : boundBuilder.createBinaryOp(
                  LoopBoundBuilder::Less, loop.getLowerBound().getSingleValue(),
                  loop.getUpperBound().getSingleValue(), "_runs");
  return nonEmptyCondition;
}

Values IterationCloner::cloneIteration(uint64_t iteration, ValueRange iterArgs,
                                       const Twine &suffix) {
  if (constants)
    return cloneAtIndices(
        boundBuilder.getOrCreateConstant(constants->getIndex(iteration)),
        iterArgs);
  bool isCertain = iteration < count.min || (iteration == 0 && isKnownNotEmpty);
  Location location = getGuardLocation(loop.getOp(), suffix);
  Values values = iterArgs;

  if (isAffine) {
    AffineRange range(loop);
    for (auto [chosen, lower] : llvm::enumerate(range.lowers)) {
      uint64_t offset = static_cast<uint64_t>(range.step) * iteration;
      AffineExpr index = lower + static_cast<int64_t>(offset);
      SmallVector<BoundComparison> comparisons;
      addExtremumComparisons(range.lowers, chosen, true, comparisons);
      if (!isCertain)
        for (AffineExpr upper : range.uppers)
          comparisons.push_back({lower, upper, offset + 1});
      values = createComparisonGuard(
          rewriter, boundBuilder, loop.getOp(), location, range.inputs,
          comparisons, values, [&] {
            return cloneAtIndices(boundBuilder.materializeBound(
                                      range.createBound(index), true, suffix),
                                  values);
          });
    }
    return values;
  }

  APInt offset = iteration == 0 ? APInt::getZero(loop.getIndexWidth())
                                : *getConstantStep(loop) * iteration;
  auto cloneBody = [&] {
    return cloneAtIndices(
        boundBuilder.createOffsetIndex(loop.getLowerBound().getSingleValue(),
                                       offset, suffix),
        values);
  };
  if (isCertain)
    return cloneBody();
  if (iteration == 0)
    return createGuard(rewriter, location, getNonEmptyCondition(), values,
                       cloneBody);
  if (!span)
    span = boundBuilder.createRangeSize();
  Value isInRange = boundBuilder.createBinaryOp(
      LoopBoundBuilder::LessUnsigned, boundBuilder.getOrCreateConstant(offset),
      span, suffix + "_runs");
  return createGuard(rewriter, location, isInRange, values, cloneBody);
}

/// Returns the last value of the induction variable of an scf loop. It is
/// undefined if the loop is empty.
Value IterationCloner::getLastIndex() {
  if (last)
    return last;
  using enum LoopBoundBuilder::Operator;
  OpBuilder::InsertionGuard restore(rewriter);
  rewriter.setInsertionPoint(loop.getOp());
  bool isDense = getConstantStep(loop) == 1;
  last = boundBuilder.createBinaryOp(Sub, loop.getUpperBound().getSingleValue(),
                                     boundBuilder.getOrCreateConstant(1),
                                     isDense ? "_last" : "_top");
  if (isDense)
    return last;
  Value reach = boundBuilder.createBinaryOp(
      Sub, last, loop.getLowerBound().getSingleValue(), "_reach");
  Value slack = boundBuilder.createBinaryOp(
      Rem, reach, boundBuilder.createNonZeroStep(), "_slack");
  return last = boundBuilder.createBinaryOp(Sub, last, slack, "_last");
}

Values IterationCloner::cloneLastIteration(ValueRange iterArgs) {
  if (constants)
    return cloneIteration(constants->count - 1, iterArgs, "_last");
  Location location = getGuardLocation(loop.getOp(), "_last");
  Values values = iterArgs;
  if (!isAffine)
    return createGuard(rewriter, location, getNonEmptyCondition(), values,
                       [&] { return cloneAtIndices(getLastIndex(), values); });

  AffineRange range(loop);
  for (auto [low, lower] : llvm::enumerate(range.lowers))
    for (auto [high, upper] : llvm::enumerate(range.uppers)) {
      SmallVector<BoundComparison> comparisons;
      addExtremumComparisons(range.lowers, low, true, comparisons);
      addExtremumComparisons(range.uppers, high, false, comparisons);
      if (!isKnownNotEmpty)
        comparisons.push_back({lower, upper, 1});
      AffineExpr index = getLastIndexExpr(lower, upper, range.step);
      values = createComparisonGuard(
          rewriter, boundBuilder, loop.getOp(), location, range.inputs,
          comparisons, values, [&] {
            return cloneAtIndices(boundBuilder.materializeBound(
                                      range.createBound(index), true, "_last"),
                                  values);
          });
    }
  return values;
}

void IterationCloner::dropFirstIteration() {
  if (constants)
    return boundBuilder.setRange(constants->getIndex(1), constants->count - 1,
                                 constants->step);
  if (isAffine) {
    AffineRange range(loop);
    return boundBuilder.setLowerBound(
        range.createBound(shiftExprs(range.lowers, range.step)));
  }
  rewriter.setInsertionPoint(loop.getOp());
  Value lower = loop.getLowerBound().getSingleValue(),
        step = loop.getStep().getSingleValue();
  Value second = boundBuilder.createBinaryOp(LoopBoundBuilder::Add, lower, step,
                                             "_second");
  ValueRangeAnalysis ranges;
  bool mayWrap =
      (loop.isUnsigned() ? ranges.getRange(lower).unsignedAddMayOverflow(
                               ranges.getRange(step))
                         : ranges.getRange(lower).signedAddMayOverflow(
                               ranges.getRange(step))) !=
      llvm::ConstantRange::OverflowResult::NeverOverflows;
  if (mayWrap || !getConstantStep(loop))
    second = boundBuilder.createSelect(getNonEmptyCondition(), second, lower,
                                       "_from");
  boundBuilder.setLowerBound(BoundMap::get(second));
}

void IterationCloner::dropLastIteration() {
  if (constants)
    return boundBuilder.setRange(constants->first, constants->count - 1,
                                 constants->step);
  if (isAffine) {
    AffineRange range(loop);
    return boundBuilder.setUpperBound(
        range.createBound(shiftExprs(range.uppers, -range.step)));
  }
  rewriter.setInsertionPoint(loop.getOp());
  boundBuilder.setUpperBound(BoundMap::get(
      boundBuilder.createSelect(getNonEmptyCondition(), getLastIndex(),
                                loop.getUpperBound().getSingleValue(), "_to")));
}

LegalityResult checkFullUnrolling(Operation *loop) {
  if (isa<scf::WhileOp>(loop))
    return checkWhileUnrolling(loop);
  if (LegalityResult legality = checkRestructuringLegality(loop); !legality)
    return legality;
  TripCount count = getTripCountBounds(loop);
  if (count.max == 0)
    return LegalityResult::legal();
  if (auto hlsFor = dyn_cast<emithls::ForOp>(loop); hlsFor && count.max == 1)
    return emithls::checkLoopInliningLegality(hlsFor);

  std::optional<CountedLoop> counted = CountedLoop::get(loop);
  bool isLimited =
      counted ? count.max && (count.max == 1 || getConstantStep(*counted))
              : llvm::all_of(
                    CountedLoop::getDimensions(loop),
                    [](const CountedLoop &dimension) {
                      return ConstantIterationSpace::get(dimension).has_value();
                    }) &&
                    count.getExact();
  if (!isLimited || (!count.getExact() && *count.max > maxUnrollCount))
    return LegalityResult::illegal("the trip count is not a constant");
  if (*count.max > maxUnrollCount && getUnrollHint(loop) != UnrollHint::Always)
    return LegalityResult::illegal(
        llvm::formatv("trip count {0} exceeds the unroll limit {1}", *count.max,
                      maxUnrollCount));
  if (findPipelinePragma(loop))
    return LegalityResult::illegal(
        "no loop would be left for its pipeline pragma");
  return checkUnrollingLegality(
      loop, llvm::SaturatingMultiply<uint64_t>(
                *count.max,
                counted ? counted->getLowerBound().map.getNumResults() : 1));
}

void unrollFully(RewriterBase &rewriter, Operation *loop) {
  rewriter.setInsertionPoint(loop);
  if (isa<scf::WhileOp>(loop))
    return unrollWhile(rewriter, loop);
  uint64_t max = *getTripCountBounds(loop).max;
  auto hlsFor = dyn_cast<emithls::ForOp>(loop);
  if (hlsFor && max == 1)
    return emithls::inlineTrivialLoop(rewriter, hlsFor);
  if (max == 0)
    return rewriter.replaceOp(
        loop, Values(CountedLoop::getDimensions(loop).front().getInits()));
  std::optional<CountedLoop> counted = CountedLoop::get(loop);
  if (!counted)
    return unrollParallelLoop(rewriter, loop);

  Values iterArgs = counted->getInits();
  {
    IterationCloner cloner(rewriter, *counted, /*replacesLoop=*/true);
    for (uint64_t iteration : llvm::seq(max))
      iterArgs =
          cloner.cloneIteration(iteration, iterArgs, "_" + Twine(iteration));
    rewriter.replaceAllOpUsesWith(loop, iterArgs);
  }
  emithls::eraseWithEmptiedLoops(rewriter, loop);
}

} // namespace mlird
