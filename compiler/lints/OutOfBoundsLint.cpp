// OutOfBoundsLint.cpp - Warns about out-of-bounds accesses to a memref or
// tensor.
//
// It warns only with a witness: induction variable values for which the access
// executes and its subscript is out of range. It tries the first and last
// iteration of each loop.

#include "compiler/analysis/AccessRegion.h"
#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/LinearConstraintSystem.h"
#include "compiler/analysis/Lint.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

using namespace mlir;
using llvm::ConstantRange;

namespace mlird {
namespace {

/// Limits the search, which doubles with each loop.
constexpr size_t maxNestDepth = 6;

struct Witness {
  SmallVector<std::pair<Value, APInt>> indices;
  int64_t subscript = 0;

  ValueRangeAnalysis createRangeAnalysis() const {
    ValueRangeAnalysis ranges;
    for (const auto &[index, value] : indices)
      ranges.assumeRange(index, value);
    return ranges;
  }
};

/// Returns the first and last value of the induction variable of `loop`, or an
/// empty list if it may not execute.
SmallVector<APInt, 2> getFirstAndLastIndex(const CountedLoop &loop,
                                           ValueRangeAnalysis ranges) {
  std::optional<APInt> lower =
      getSingleValue(ranges.getLowerBoundRange(loop.getLowerBound()));
  std::optional<APInt> upper =
      getSingleValue(ranges.getUpperBoundRange(loop.getUpperBound()));
  std::optional<APInt> step = getConstantStep(loop);
  if (!lower || !upper || !step ||
      !(loop.isUnsigned() ? lower->ult(*upper) : lower->slt(*upper)))
    return {};
  APInt stride = step->zextOrTrunc(lower->getBitWidth());
  APInt last = *lower + (*upper - *lower - 1).udiv(stride) * stride;
  return {lower->zextOrTrunc(loop.getIndexWidth()),
          last.zextOrTrunc(loop.getIndexWidth())};
}

struct CounterexampleSearch {
  const BoundMap &indices;
  AffineExpr subscript;
  int64_t size;

  bool searchLoops(ArrayRef<CountedLoop> loops, Witness &witness) const {
    if (loops.empty()) {
      std::optional<APInt> value = getSingleValue(
          witness.createRangeAnalysis().getRange(subscript, indices));
      witness.subscript = value ? value->getSExtValue() : 0;
      return value && (witness.subscript < 0 || witness.subscript >= size);
    }
    for (const APInt &end :
         getFirstAndLastIndex(loops.front(), witness.createRangeAnalysis())) {
      witness.indices.emplace_back(loops.front().getInductionVar(), end);
      if (searchLoops(loops.drop_front(), witness))
        return true;
      witness.indices.pop_back();
    }
    return false;
  }
};

/// Returns the loops that enclose `op` with no branch in between, outermost
/// first.
SmallVector<CountedLoop> collectUnguardedLoops(Operation *op) {
  SmallVector<CountedLoop> loops;
  for (Operation *outer = op->getParentOp(); outer;
       outer = outer->getParentOp()) {
    SmallVector<CountedLoop, 2> dimensions = CountedLoop::getDimensions(outer);
    if (dimensions.empty() || loops.size() + dimensions.size() > maxNestDepth)
      break;
    loops.insert(loops.begin(), dimensions.begin(), dimensions.end());
  }
  return loops;
}

std::optional<Witness> findWitness(Operation *op,
                                   const CounterexampleSearch &search) {
  SmallVector<CountedLoop> loops = collectUnguardedLoops(op);
  // Outer loops with unknown bounds may be ignored, like branches.
  for (size_t count = 0; count <= loops.size(); ++count)
    if (Witness witness;
        search.searchLoops(ArrayRef(loops).take_back(count), witness))
      return witness;
  return std::nullopt;
}

bool mayBeReached(Operation *op) {
  for (Operation *inner = op; inner->getBlock(); inner = inner->getParentOp())
    if (!inner->getBlock()->isEntryBlock() ||
        (isLoop(inner) && getTripCountBounds(inner).max == 0))
      return false;
  LinearConstraintSystem system;
  return !system.isInfeasible(system.getPathConstraints(op));
}

struct OutOfBoundsLint final : Lint {
  StringRef getCode() const override { return "out-of-bounds"; }

  void check(Operation *op, const ValueNamer &name,
             std::vector<LintDiagnostic> &diagnostics) const override {
    std::optional<Subscripts> access = getSubscripts(op);
    if (!access)
      return;
    ValueRangeAnalysis ranges;
    for (auto [dimension, size, subscript] :
         llvm::enumerate(cast<ShapedType>(access->base.getType()).getShape(),
                         access->indices.map.getResults())) {
      if (ShapedType::isDynamic(size))
        continue;
      ConstantRange range = ranges.getRange(subscript, access->indices);
      if (range.isFullSet() || range.isEmptySet() ||
          range.getUnsignedMax().ult(size))
        continue;
      std::optional<Witness> witness =
          findWitness(op, {access->indices, subscript, size});
      if (!witness || !mayBeReached(op))
        continue;
      SmallVector<std::string> assignments;
      for (const auto &[index, value] : witness->indices)
        assignments.push_back(name(index) + " = " +
                              llvm::toString(value, 10, true));
      diagnostics.push_back(
          {op, LintDiagnostic::Level::Warning,
           llvm::formatv("index {0} is out of bounds{1}{2}: dimension {3} of "
                         "{4} has size {5}",
                         witness->subscript,
                         assignments.empty() ? "" : " when ",
                         llvm::join(assignments, ", "), dimension,
                         name(access->base), size)});
      return;
    }
  }
};

} // namespace
MLIRD_REGISTER(Lint, OutOfBoundsLint);
} // namespace mlird
