// UnrollBy.cpp - Unrolls a loop by a factor.
//
//   Before:  ¦affine.for %i = 0 to 8 { func.call @use(%i) ... }
//   After:   affine.for %i = 0 to 8 step 2 {
//              func.call @use(%i) ...
//              %i_1 = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
//              func.call @use(%i_1) ...
//            }
//
// A clone of the loop executes the remaining iterations.

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/CountedLoopUtils.h"
#include "compiler/transforms/LoopBoundBuilder.h"
#include "compiler/transforms/LoopCloning.h"
#include "compiler/transforms/LoopGuard.h"
#include "compiler/transforms/LoopPragmaUtils.h"
#include "compiler/transforms/OpRangeUtils.h"
#include "compiler/transforms/OverflowProtection.h"
#include "compiler/transforms/OverflowProver.h"
#include "compiler/transforms/WhileLoopUtils.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

using namespace mlir;

namespace mlird {
namespace {

/// Returns the index at which the remainder loop of `range` starts. Its bounds
/// must have one result each.
AffineExpr getSplitIndex(const AffineRange &range, uint64_t factor) {
  int64_t stride = range.step * static_cast<int64_t>(factor);
  AffineExpr lower = range.lowers.front(), upper = range.uppers.front();
  return lower + (upper - lower).floorDiv(stride) * stride;
}

OverflowProtection planUnrollProtection(const CountedLoop &loop,
                                        uint64_t factor) {
  std::optional<uint64_t> count = getTripCountBounds(loop).getExact();
  if (count && *count % factor == 0)
    return {};
  return OverflowProtection::planForLoop(loop, [&](OverflowProver &prover,
                                                   const AffineRange &range) {
    if (range.lowers.size() + range.uppers.size() == 2)
      return prover.isRepresentable(getSplitIndex(range, factor), range.inputs);
    // With guarded copies, the last increment exceeds that of the source.
    prover.bindIndex(range);
    prover.assumeExecuted(range, loop.getBody());
    return prover.isRepresentable(
        range.index + range.step * static_cast<int64_t>(factor), range.inputs);
  });
}

class LoopUnroller {
public:
  LoopUnroller(RewriterBase &rewriter, const CountedLoop &loop, uint64_t factor)
      : rewriter(rewriter), loop(loop), factor(factor),
        step(getConstantStep(loop)),
        cloner(rewriter, loop, /*replacesLoop=*/false),
        boundBuilder(cloner.getBoundBuilder()) {}

  void run() {
    rewriter.setInsertionPoint(loop.getOp());
    std::optional<uint64_t> count = getTripCountBounds(loop).getExact();
    bool isAffine = isa<affine::AffineForOp>(loop.getOp());
    // With a min or max bound, no single affine bound can express where the
    // remainder starts.
    bool guardsCopies = false;
    if (std::optional<ConstantIterationSpace> constants =
            ConstantIterationSpace::get(loop))
      splitConstant(*constants);
    else if (count && *count % factor == 0 && step)
      multiplyStep();
    else if (!isAffine)
      splitScf();
    else if (loop.getLowerBound().map.getNumResults() +
                 loop.getUpperBound().map.getNumResults() ==
             2)
      splitAffine();
    else {
      multiplyStep();
      guardsCopies = true;
    }
    repeatBody(guardsCopies);
    updateUnrollFactor(rewriter, loop.getOp(), factor);
  }

private:
  /// Clones the loop as the remainder loop, which continues from its results.
  CountedLoop createRemainderLoop() {
    OpBuilder::InsertionGuard restore(rewriter);
    rewriter.setInsertionPointAfter(loop.getOp());
    IRMapping mapping;
    cloneOpRange(rewriter, OpRange::get(loop.getOp(), loop.getOp()), mapping);
    CountedLoop rest = CountedLoop::getDimensions(
        mapping.lookup(loop.getOp()))[loop.getDimension()];
    redirectResults(rewriter, loop.getOp(), "_main", [&] {
      setInits(rewriter, rest, loop.getOp()->getResults());
      return Values(rest.getOp()->getResults());
    });
    return rest;
  }

  void splitConstant(const ConstantIterationSpace &range) {
    uint64_t remainderCount = range.count % factor;
    if (remainderCount == 1 && CountedLoop::get(loop.getOp())) {
      rewriter.setInsertionPointAfter(loop.getOp());
      redirectResults(rewriter, loop.getOp(), "_main", [&] {
        return cloner.cloneLastIteration(loop.getOp()->getResults());
      });
    } else if (remainderCount > 0) {
      LoopBoundBuilder(boundBuilder, createRemainderLoop())
          .setRange(range.getIndex(range.count - remainderCount),
                    remainderCount, range.step);
    }
    boundBuilder.setRange(range.first, range.count / factor,
                          range.step * factor);
  }

  void multiplyStep() {
    boundBuilder.setStep(boundBuilder.createConstantBound(*step * factor));
  }

  void splitAffine() {
    AffineRange range(loop);
    SmallVector<AffineExpr> split = {getSplitIndex(range, factor)};
    if (!isKnownNotBackward(loop))
      split.push_back(range.lowers.front());
    LoopBoundBuilder(boundBuilder, createRemainderLoop())
        .setLowerBound(range.createBound(split));
    boundBuilder.setUpperBound(range.createBound(split.front()));
    multiplyStep();
  }

  void splitScf() {
    using enum LoopBoundBuilder::Operator;
    Value lower = loop.getLowerBound().getSingleValue();
    Value span = boundBuilder.createRangeSize(),
          stride = boundBuilder.createStride(factor, "_stride");
    Value mainRangeSize = boundBuilder.createBinaryOp(
        Sub, span, boundBuilder.createBinaryOp(Rem, span, stride, "_left"),
        "_whole");
    // If the stride overflows, the remainder loop executes all iterations.
    if (!isStrideRepresentable(ValueRangeAnalysis()
                                   .getRange(boundBuilder.createNonZeroStep())
                                   .getUnsignedMax(),
                               factor))
      mainRangeSize = boundBuilder.createSelect(
          boundBuilder.createBinaryOp(LessUnsigned,
                                      boundBuilder.createNonZeroStep(), stride,
                                      "_strides"),
          mainRangeSize, boundBuilder.getOrCreateConstant(0), "_whole");
    Value split =
        boundBuilder.createBinaryOp(Add, mainRangeSize, lower, "_split");
    if (!step)
      runTimeStep = loop.getStep().getSingleValue();
    LoopBoundBuilder(boundBuilder, createRemainderLoop())
        .setLowerBound(BoundMap::get(split));
    boundBuilder.setUpperBound(BoundMap::get(split));
    boundBuilder.setStep(BoundMap::get(stride));
  }

  void repeatBody(bool guardsCopies) {
    OpPosition end = OpPosition::getBlockEnd(loop.getBody());
    rewriter.setInsertionPoint(end.block, end.next);
    Values iterArgs = loop.getYieldedValues();
    Values indices =
        llvm::map_to_vector<4>(CountedLoop::getDimensions(loop.getOp()),
                               [](const CountedLoop &dimension) -> Value {
                                 return dimension.getInductionVar();
                               });
    Value &index = indices[loop.getDimension()];
    for (uint64_t copy = 1; copy < factor; ++copy) {
      std::string suffix = "_" + std::to_string(copy);
      auto buildIteration = [&] {
        index = step ? boundBuilder.createOffsetIndex(loop.getInductionVar(),
                                                      *step * copy, suffix)
                     : boundBuilder.createBinaryOp(LoopBoundBuilder::Add, index,
                                                   runTimeStep, suffix);
        return cloner.cloneAtIndices(indices, iterArgs);
      };
      iterArgs = guardsCopies
                     ? createCopyGuard(copy, suffix, iterArgs, buildIteration)
                     : buildIteration();
    }
    if (!iterArgs.empty())
      rewriter.modifyOpInPlace(&*end.next,
                               [&] { end.next->setOperands(iterArgs); });
  }

  /// Creates a guard that runs `build` if the index of `copy` is in range.
  Values createCopyGuard(uint64_t copy, StringRef suffix, ValueRange iterArgs,
                         BranchBuilder build) {
    AffineRange range(loop);
    SmallVector<BoundComparison> comparisons;
    for (AffineExpr upper : range.uppers)
      comparisons.push_back(
          {range.index, upper, (*step * copy).getZExtValue() + 1});
    return createComparisonGuard(rewriter, boundBuilder,
                                 loop.getBody()->getTerminator(),
                                 getGuardLocation(loop.getOp(), suffix),
                                 range.inputs, comparisons, iterArgs, build);
  }

  RewriterBase &rewriter;
  CountedLoop loop;
  uint64_t factor;
  std::optional<APInt> step;
  Value runTimeStep;
  IterationCloner cloner;
  LoopBoundBuilder &boundBuilder;
};

struct UnrollBy final : Action {
  StringRef getId() const override { return "unroll-by"; }
  static inline const ActionParameter factorParameter{
      factorParameterName, "The unroll factor", {2, 4, 8}, 2};
  ArrayRef<ActionParameter> getParameters() const override {
    return factorParameter;
  }

  ActionPlan createPlan(const Selection &selection) const override {
    Operation *loop = selection.op;
    if (!isLoop(loop))
      return {};
    uint64_t factor = *selection.getArgument(factorParameter);
    bool isFullUnroll =
        !isa<scf::WhileOp>(loop) && coversAllIterations(loop, factor);
    LegalityResult legality = checkLegality(selection, factor, isFullUnroll);
    OverflowProtection protection;
    if (legality && !isFullUnroll && isa<affine::AffineForOp>(loop)) {
      protection = planUnrollProtection(*CountedLoop::get(loop), factor);
      legality = protection.getLegality();
    }
    return {std::move(legality), "Unroll the loop by " + Twine(factor),
            [=](RewriterBase &rewriter) {
              if (isa<scf::WhileOp>(loop))
                return unrollWhileBy(rewriter, loop, factor);
              if (isFullUnroll)
                return unrollFully(rewriter, loop);
              protection.apply(rewriter);
              LoopUnroller(rewriter, CountedLoop::getDimensions(loop).back(),
                           factor)
                  .run();
            }};
  }

  static LegalityResult checkLegality(const Selection &selection,
                                      uint64_t factor, bool isFullUnroll) {
    if (factor < 2)
      return LegalityResult::illegal("the factor must be at least 2");
    if (isa<scf::WhileOp>(selection.op))
      return checkUnrollingLegality(selection.op, factor);
    if (LegalityResult legality = checkRestructuringLegality(selection.op);
        !legality)
      return legality;
    if (getTripCountBounds(selection.op).max == 0)
      return LegalityResult::illegal("the loop never runs");
    if (isFullUnroll)
      return checkFullUnrolling(selection.op);
    CountedLoop loop = CountedLoop::getDimensions(selection.op).back();
    if (getTripCountBounds(loop).max.value_or(factor) < factor &&
        !CountedLoop::get(selection.op))
      return LegalityResult::illegal(selection.name(loop.getInductionVar()) +
                                     " takes fewer than " + Twine(factor) +
                                     " values");
    if (!isStrideRepresentable(
            getConstantStep(loop).value_or(APInt(loop.getIndexWidth(), 1)),
            factor))
      return LegalityResult::illegal(Twine(factor) +
                                     " steps overflow the type of " +
                                     selection.name(loop.getInductionVar()));
    return checkUnrollingLegality(selection.op, factor);
  }

  /// Returns true if the factor covers the trip count, so that no loop remains.
  static bool coversAllIterations(Operation *loop, uint64_t factor) {
    std::optional<uint64_t> count = getTripCountBounds(loop).getExact();
    // A pipeline pragma requires its loop, even with one iteration.
    return count &&
           (*count < factor || (*count == factor && !findPipelinePragma(loop)));
  }
};
MLIRD_REGISTER(Action, UnrollBy);

} // namespace
} // namespace mlird
