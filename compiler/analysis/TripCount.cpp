#include "compiler/analysis/TripCount.h"

#include "compiler/analysis/LinearConstraintSystem.h"
#include "compiler/analysis/ValueRangeAnalysis.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <algorithm>
#include <utility>

using namespace mlir;
using llvm::ConstantRange;
using llvm::DynamicAPInt;

namespace mlird {
namespace {

/// The number of iterations of an scf.while that `getTripCountBounds`
/// simulates.
constexpr uint64_t maxTripCountSimulation = 4;

/// The minimum and maximum of a range, as signed integers that are wide enough
/// for sums not to wrap.
struct WideBounds {
  WideBounds(const ConstantRange &range, bool isUnsigned) {
    unsigned wide = std::max(range.getBitWidth(), 64U) + 2;
    min = isUnsigned ? range.getUnsignedMin().zext(wide)
                     : range.getSignedMin().sext(wide);
    max = isUnsigned ? range.getUnsignedMax().zext(wide)
                     : range.getSignedMax().sext(wide);
  }
  APInt min, max;
};

/// Returns the number of iterations that cover `span` with `step`, saturated to
/// 64 bits.
uint64_t computeTripCount(const APInt &span, const APInt &step) {
  if (span.isNonPositive())
    return 0;
  return ((span - 1).udiv(step) + 1).getLimitedValue();
}

/// Narrows `span`, the range of upper - lower, where the bounds of `loop`
/// differ by a constant.
void narrowByDifference(const CountedLoop &loop, WideBounds &span) {
  LinearConstraintSystem system;
  SmallVector<LinearExpr, 1> lowers = system.getLowerBounds(loop);
  std::optional<APInt> smallest;
  bool allConstant = true;
  for (const LinearExpr &upper : system.getUpperBounds(loop))
    for (const LinearExpr &lower : lowers) {
      std::optional<DynamicAPInt> distance = (upper - lower).getIfConstant();
      if (!distance || abs(*distance) > INT64_MAX) {
        allConstant = false;
        continue;
      }
      APInt wide(span.max.getBitWidth(), int64_t(*distance), /*isSigned=*/true);
      smallest = smallest ? llvm::APIntOps::smin(*smallest, wide) : wide;
    }
  if (smallest)
    span.max = llvm::APIntOps::smin(span.max, *smallest);
  if (allConstant)
    span.min = span.max;

  // If lower + n wraps, the loop is empty, so n is still an upper bound.
  Value lower = loop.getLowerBound().getSingleValue(),
        upper = loop.getUpperBound().getSingleValue();
  auto sum = upper ? upper.getDefiningOp<arith::AddIOp>() : nullptr;
  if (!sum || !llvm::is_contained(sum->getOperands(), lower))
    return;
  Value added = sum.getLhs() == lower ? sum.getRhs() : sum.getLhs();
  span.max = llvm::APIntOps::smin(
      span.max,
      WideBounds(ValueRangeAnalysis().getRange(added), /*isUnsigned=*/true)
          .max);
}

/// Returns true if upper - lower >= `distance` wherever `loop` is reached.
bool isRangeSizeAtLeast(const CountedLoop &loop, int64_t distance) {
  LinearConstraintSystem system;
  Constraints pathConstraints = system.getPathConstraints(loop.getOp());
  SmallVector<LinearExpr, 1> lowers = system.getLowerBounds(loop);
  for (const LinearExpr &upper : system.getUpperBounds(loop))
    for (const LinearExpr &lower : lowers) {
      Constraints constraints = pathConstraints;
      constraints.push_back(lower - upper + (distance - 1));
      if (!system.isInfeasible(constraints))
        return false;
    }
  return true;
}

/// Simulates `loop` on value ranges, assuming that every unknown condition is
/// true. Calls `visit` with the ranges of each iteration until it returns
/// false.
void simulateWhileLoop(scf::WhileOp loop,
                       function_ref<bool(ValueRangeAnalysis &)> visit) {
  ValueRangeAnalysis outside, previous;
  ValueRange sources = loop.getInits();
  // A value defined outside the loop has the same range in every iteration.
  loop.walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      if (getIntegerWidth(operand.getType()) && !isDefinedInside(operand, loop))
        outside.assumeRange(operand, outside.getRange(operand));
  });
  // Stop tracking a value that is unknown in two consecutive iterations. Most
  // loop-carried values are, and tracking them would dominate the run time.
  DenseMap<Value, unsigned> timesUnknown;
  while (true) {
    ValueRangeAnalysis iteration = outside;
    auto bindRanges = [&](ValueRange targets, ValueRange values,
                          ValueRangeAnalysis &from) {
      for (auto [target, value] : llvm::zip(targets, values))
        if (getIntegerWidth(target.getType()) && timesUnknown[target] < 2) {
          ConstantRange range = from.getRange(value);
          timesUnknown[target] =
              range.isFullSet() ? timesUnknown[target] + 1 : 0;
          iteration.assumeRange(target, range);
        }
    };
    bindRanges(loop.getBeforeArguments(), sources, previous);
    bindRanges(loop.getAfterArguments(), loop.getConditionOp().getArgs(),
               iteration);
    if (!visit(iteration))
      return;
    previous = std::move(iteration);
    sources = loop.getYieldOp().getOperands();
  }
}

} // namespace

bool isIllFormed(const CountedLoop &loop) {
  ValueRangeAnalysis ranges;
  auto getWideBounds = [&](const ConstantRange &range) {
    return WideBounds(range, loop.isUnsigned());
  };
  WideBounds step = getWideBounds(ranges.getLowerBoundRange(loop.getStep()));
  if (step.max.isNonPositive())
    return true;
  WideBounds lower =
      getWideBounds(ranges.getLowerBoundRange(loop.getLowerBound()));
  WideBounds upper =
      getWideBounds(ranges.getUpperBoundRange(loop.getUpperBound()));
  if (step.min != step.max || lower.min != lower.max ||
      upper.min != upper.max || upper.max.sle(lower.max))
    return false;
  APInt last = upper.max - 1 - (upper.max - 1 - lower.max).urem(step.max);
  return (last + step.max)
      .sgt(getWideBounds(ConstantRange::getFull(loop.getIndexWidth())).max);
}

TripCount getTripCountBounds(const CountedLoop &loop) {
  if (isIllFormed(loop))
    return {};
  ValueRangeAnalysis ranges;
  WideBounds lower(ranges.getLowerBoundRange(loop.getLowerBound()),
                   loop.isUnsigned());
  WideBounds span(ranges.getUpperBoundRange(loop.getUpperBound()),
                  loop.isUnsigned());
  WideBounds step(ranges.getLowerBoundRange(loop.getStep()), loop.isUnsigned());
  span.min -= lower.max;
  span.max -= lower.min;
  if (span.min != span.max)
    narrowByDifference(loop, span);
  if (step.min.isNonPositive())
    step.min = 1;
  uint64_t max = computeTripCount(span.max, step.min);
  return {computeTripCount(span.min, step.max),
          max == UINT64_MAX ? std::nullopt : std::optional(max)};
}

TripCount getTripCountBounds(Operation *loop) {
  if (isa<scf::WhileOp>(loop)) {
    WhileConditionTrace trace =
        evaluateWhileConditions(loop, maxTripCountSimulation);
    TripCount count;
    while (count.min < trace.outcomes.size() &&
           trace.outcomes[count.min] == WhileConditionTrace::Outcome::Continues)
      ++count.min;
    if (trace.isTerminating())
      count.max = trace.outcomes.size() - 1;
    return count;
  }
  uint64_t min = 1, max = 1;
  for (const CountedLoop &dimension : CountedLoop::getDimensions(loop)) {
    TripCount count = getTripCountBounds(dimension);
    min = llvm::SaturatingMultiply(min, count.min);
    max = llvm::SaturatingMultiply(max, count.max.value_or(UINT64_MAX));
  }
  return {min, max == UINT64_MAX ? std::nullopt : std::optional(max)};
}

bool isKnownToRun(const CountedLoop &loop) {
  return isRangeSizeAtLeast(loop, 1);
}

bool isKnownToRun(Operation *loop) {
  if (isa<scf::WhileOp>(loop))
    return evaluateWhileConditions(loop, 0).outcomes.front() ==
           WhileConditionTrace::Outcome::Continues;
  return llvm::all_of(CountedLoop::getDimensions(loop),
                      [](const CountedLoop &one) { return isKnownToRun(one); });
}

bool isKnownNotBackward(const CountedLoop &loop) {
  return isRangeSizeAtLeast(loop, 0);
}

WhileConditionTrace evaluateWhileConditions(Operation *loop, uint64_t limit) {
  using enum WhileConditionTrace::Outcome;
  auto whileOp = cast<scf::WhileOp>(loop);
  WhileConditionTrace trace;
  simulateWhileLoop(whileOp, [&](ValueRangeAnalysis &iteration) {
    std::optional<APInt> holds = getSingleValue(
        iteration.getRange(whileOp.getConditionOp().getCondition()));
    trace.outcomes.push_back(!holds           ? Unknown
                             : holds->isOne() ? Continues
                                              : Exits);
    return !trace.isTerminating() && trace.outcomes.size() <= limit;
  });
  return trace;
}

std::optional<uint64_t> estimateWhileTripCount(Operation *loop,
                                               uint64_t limit) {
  SmallVector<std::pair<Value, int64_t>> subscripts;
  auto addSubscripts = [&](auto access) {
    for (auto [subscript, extent] :
         llvm::zip(access.getIndices(), access.getMemRefType().getShape()))
      if (ShapedType::isStatic(extent) && isDefinedInside(subscript, loop))
        subscripts.emplace_back(subscript, extent);
  };
  loop->walk([&](memref::LoadOp load) { addSubscripts(load); });
  loop->walk([&](memref::StoreOp store) { addSubscripts(store); });
  if (subscripts.empty())
    return std::nullopt;

  uint64_t tripCount = 0;
  simulateWhileLoop(
      cast<scf::WhileOp>(loop), [&](ValueRangeAnalysis &iteration) {
        for (auto [subscript, extent] : subscripts)
          if (iteration.getRange(subscript).getUnsignedMin().uge(extent))
            return false;
        return ++tripCount <= limit;
      });
  if (tripCount == 0 || tripCount > limit)
    return std::nullopt;
  return tripCount;
}

} // namespace mlird
