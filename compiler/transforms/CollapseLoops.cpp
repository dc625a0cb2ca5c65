// CollapseLoops.cpp - Collapses a rectangular loop nest into one loop.
//
//   Before:  ¦affine.for %i = 0 to 4 { affine.for %j = 0 to 8 { ... } }
//   After:   affine.for %i_j = 0 to 32 { ... }
//
// An induction variable that the body uses is recovered by division.

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/emithls/LoopRewrites.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/CountedLoopUtils.h"
#include "compiler/transforms/LoopBoundBuilder.h"
#include "compiler/transforms/LoopCloning.h"
#include "compiler/transforms/LoopGuard.h"
#include "compiler/transforms/LoopNest.h"
#include "compiler/transforms/LoopPragmaUtils.h"
#include "compiler/transforms/OpRangeUtils.h"
#include "compiler/transforms/OverflowProtection.h"
#include "compiler/transforms/OverflowProver.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

using namespace mlir;

namespace mlird {
namespace {

using Loops = ArrayRef<CountedLoop>;
using enum LoopBoundBuilder::Operator;

LegalityResult checkTotalTripCount(Loops loops) {
  uint64_t product = 1;
  for (const CountedLoop &loop : loops)
    product = llvm::SaturatingMultiply(
        product, std::max<uint64_t>(getTripCountBounds(loop).min, 1));
  if (product > INT64_MAX)
    return LegalityResult::illegal(
        "the product of the trip counts overflows 64 bits");
  return LegalityResult::legal();
}

bool hasSymbolicBounds(const CountedLoop &loop) {
  return llvm::all_of(getBoundOperands(loop), [](Value operand) {
    return affine::isValidSymbol(operand);
  });
}

/// Returns the expressions whose minimum is the trip count of `range`, or
/// negative if it is backward.
SmallVector<AffineExpr, 2> getTripCountExprs(const AffineRange &range) {
  return llvm::map_to_vector<2>(range.uppers, [&](AffineExpr upper) {
    return (upper - range.lowers.front()).ceilDiv(range.step);
  });
}

/// Returns the protection of the product of `getTripCountExprs` of the first of
/// the affine `loops` and the trip counts of the others.
OverflowProtection planProductProtection(Loops loops) {
  const CountedLoop &outer = loops.front();
  AffineRange range(outer);
  SmallVector<AffineRange, 2> factors = {range};
  unsigned constantWidth = 0;
  for (const CountedLoop &loop : loops.drop_front()) {
    if (std::optional<uint64_t> exact = getTripCountBounds(loop).getExact())
      constantWidth += llvm::Log2_64_Ceil(*exact);
    else
      factors.emplace_back(loop);
  }
  unsigned factorWidth =
      (62 - std::min(constantWidth, 62U)) / factors.size() + 1;
  return {outer, /*isInvariant=*/true, getBoundOperands(loops),
          [&](OverflowProver &prover, ArrayRef<bool> isNonEmpty) {
            prover.assumeReached(range);
            if (isNonEmpty.front())
              prover.assumeNonEmpty(range, outer.getBody());
            // The product is then the number of iterations that execute.
            if (range.uppers.size() == 1 &&
                (isNonEmpty.front() || isKnownNotBackward(outer)))
              return prover.isRepresentable(getTripCountExprs(range),
                                            range.inputs);
            return llvm::all_of(factors, [&](const AffineRange &factor) {
              return prover.isRepresentable(getTripCountExprs(factor),
                                            factor.inputs, factorWidth);
            });
          }};
}

/// Checks that the innermost loop of `nest` can be collapsed into the others.
LegalityResult checkInnermostLoop(const LoopNest &nest,
                                  const ValueNamer &name) {
  const CountedLoop &inner = nest.getLoops().back();
  const CountedLoop &outer = nest.getLoops().drop_back().back();
  if (!nest.isInvariant(inner.getLowerBound()) ||
      !nest.isInvariant(inner.getUpperBound()))
    return LegalityResult::illegal("the range of " +
                                   name(inner.getInductionVar()) +
                                   " changes within the nest");
  if (findUnrollPragma(outer.getOp()))
    return LegalityResult::illegal("the unroll pragma of " +
                                   name(outer.getInductionVar()) +
                                   " would have no loop of its own");
  if (findUnrollPragma(inner.getOp()) &&
      getTripCountBounds(inner).min > INT32_MAX)
    return LegalityResult::illegal("the unroll factor would overflow");
  for (const CountedLoop &loop : {outer, inner}) {
    if (getTripCountBounds(loop).max == 0)
      return LegalityResult::illegal(
          "the loop over " + name(loop.getInductionVar()) + " never runs");
    if (loop.getIndexWidth() > IndexType::kInternalStorageBitWidth)
      return LegalityResult::illegal(name(loop.getInductionVar()) +
                                     " is wider than `index`");
    if (loop.getLowerBound().map.getNumResults() > 1)
      return LegalityResult::illegal(
          "the lower bound of " + name(loop.getInductionVar()) + " is a max");
  }
  // Affine maps can divide only by symbols.
  if (isa<affine::AffineForOp>(inner.getOp()) &&
      !getTripCountBounds(inner).getExact() && !hasSymbolicBounds(inner))
    return LegalityResult::illegal("the trip count of " +
                                   name(inner.getInductionVar()) +
                                   " depends on an outer index");
  return checkTotalTripCount(nest.getLoops());
}

/// Returns the deepest nest that can be collapsed, and the failure reason if it
/// has only one loop.
std::pair<LoopNest, LegalityResult> findNest(const Selection &selection) {
  std::optional<LoopNest> nest(selection);
  while (true) {
    LegalityResult legality = nest->checkExtension();
    if (legality)
      legality = checkInnermostLoop(nest->getExtendedNest(), selection.name);
    if (!legality)
      return {*nest,
              nest->getLoops().size() > 1 ? LegalityResult::legal() : legality};
    nest.emplace(nest->getExtendedNest());
  }
}

class LoopCollapser {
public:
  /// `loops` are either perfectly nested or the dimensions of one op. If
  /// `clampsOuterCount`, an affine nest computes its outermost trip count like
  /// the inner ones, as a non-negative symbol.
  LoopCollapser(RewriterBase &rewriter, Loops loops,
                bool clampsOuterCount = false)
      : rewriter(rewriter), loops(loops), root(loops.front().getOp()),
        body(loops.back().getBody()), clampsOuterCount(clampsOuterCount) {
    LoopBoundBuilder outermost(rewriter, loops.front());
    for (const CountedLoop &loop : loops)
      boundBuilders.emplace_back(outermost, loop);
  }

  void run() {
    SmallVector<std::string> baseNames;
    for (const CountedLoop &loop : loops)
      baseNames.push_back(getBaseName(loop.getInductionVar(), "i"));
    Type type = rewriter.getIndexType();
    Block *rootBody = loops.front().getBody();
    flatIndex =
        rootBody->addArgument(type, withValueName(getGeneratedLocation(root),
                                                  llvm::join(baseNames, "_")));
    BoundMap total = isa<affine::AffineForOp>(root) ? recoverByAffineMaps()
                                                    : recoverByArithmetic();
    if (isa<emithls::ForOp>(root))
      return collapseHLSLoops();
    size_t oldIndices = CountedLoop::getDimensions(root).size();
    mergeBodies();

    rewriter.modifyOpInPlace(root, [&] {
      replaceInductionVariables(oldIndices);
      setHeader(total);
    });
  }

private:
  void setInsertionPointToBody() {
    rewriter.setInsertionPoint(body, getPositionAfterLoopPragmas(body).next);
  }

  BoundMap recoverByArithmetic() {
    Type type = flatIndex.getType();
    LoopBoundBuilder &outermost = boundBuilders.front();
    rewriter.setInsertionPoint(root);
    Values counts;
    Value total;
    uint64_t product = 1;
    for (auto [loop, boundBuilder] : llvm::zip(loops, boundBuilders)) {
      std::optional<uint64_t> exact = getTripCountBounds(loop).getExact();
      product *= exact.value_or(0);
      counts.push_back(
          exact ? boundBuilder.getOrCreateConstant(static_cast<int64_t>(*exact),
                                                   type)
                : boundBuilder.createCast(
                      boundBuilder.createBinaryOp(
                          CeilDiv, boundBuilder.createRangeSize(),
                          boundBuilder.createNonZeroStep(), "_trips"),
                      type, "_count"));
      if (!isa<emithls::ForOp>(root))
        total = total ? outermost.createBinaryOp(Mul, total, counts.back(),
                                                 "_total")
                      : counts.back();
    }

    setInsertionPointToBody();
    Value rest = flatIndex;
    for (size_t level = loops.size(); level-- > 0;) {
      const CountedLoop &loop = loops[level];
      LoopBoundBuilder &boundBuilder = boundBuilders[level];
      Value iteration =
          level == 0
              ? rest
              : boundBuilder.createBinaryOp(Rem, rest, counts[level], "_trip");
      if (level > 0)
        rest = boundBuilders[level - 1].createBinaryOp(Div, rest, counts[level],
                                                       "_trip");
      Value offset = boundBuilder.createBinaryOp(
          Mul,
          boundBuilder.createCast(iteration, loop.getInductionVar().getType(),
                                  "_narrow"),
          boundBuilder.materializeBound(loop.getStep(), true, ""), "_offset");
      replaceIndex(
          loop, boundBuilder.createBinaryOp(Add, offset,
                                            boundBuilder.materializeBound(
                                                loop.getLowerBound(), true, ""),
                                            ""));
    }
    return total ? BoundMap::get(total)
                 : BoundMap::get(static_cast<int64_t>(product),
                                 root->getContext());
  }

  BoundMap recoverByAffineMaps() {
    rewriter.setInsertionPoint(root);
    Value outerCount =
        clampsOuterCount
            ? createAffineTripCount(loops.front(), boundBuilders.front())
            : Value();
    // The trip counts of the inner loops, as constants or as the last symbols.
    Values counts;
    for (auto [loop, boundBuilder] :
         llvm::drop_begin(llvm::zip(loops, boundBuilders)))
      counts.push_back(createAffineTripCount(loop, boundBuilder));

    auto bindTripCountSymbols = [&](AffineRange &range) {
      unsigned first = range.inputs.map.getNumSymbols();
      range.inputs.operands[range.inputs.map.getNumDims() - 1] = flatIndex;
      llvm::append_range(range.inputs.operands, counts);
      range.inputs.map =
          AffineMap::get(range.inputs.map.getNumDims(), first + counts.size(),
                         root->getContext());
      return llvm::map_to_vector(
          llvm::seq<unsigned>(counts.size()),
          [&](unsigned k) { return rewriter.getAffineSymbolExpr(first + k); });
    };
    setInsertionPointToBody();
    for (auto [level, loop] : llvm::enumerate(loops)) {
      AffineRange range(loop);
      SmallVector<AffineExpr> sizes = bindTripCountSymbols(range);
      AffineExpr iteration = range.index;
      for (AffineExpr size : llvm::reverse(ArrayRef(sizes).drop_front(level)))
        iteration = iteration.floorDiv(size);
      if (level > 0)
        iteration = iteration % sizes[level - 1];
      if (!loop.getInductionVar().use_empty())
        replaceIndex(loop, boundBuilders[level].materializeBound(
                               range.createBound(range.lowers.front() +
                                                 iteration * range.step),
                               true, ""));
    }

    AffineRange range(loops.front());
    if (outerCount)
      counts.insert(counts.begin(), outerCount);
    SmallVector<AffineExpr> sizes = bindTripCountSymbols(range);
    SmallVector<AffineExpr, 2> totals = getTripCountExprs(range);
    if (outerCount)
      totals = {rewriter.getAffineConstantExpr(1)};
    for (AffineExpr &total : totals)
      for (AffineExpr size : sizes)
        total = total * size;
    return range.createBound(totals);
  }

  /// Returns the trip count of `loop`, whose bounds must be symbols unless the
  /// count is a constant.
  Value createAffineTripCount(const CountedLoop &loop,
                              LoopBoundBuilder &boundBuilder) {
    if (std::optional<uint64_t> exact = getTripCountBounds(loop).getExact())
      return boundBuilder.getOrCreateConstant(static_cast<int64_t>(*exact));
    AffineRange range(loop);
    SmallVector<AffineExpr, 2> exprs = getTripCountExprs(range);
    OverflowProver prover(root);
    prover.assumeReached(range);
    if (!prover.isRepresentable(exprs, range.inputs)) {
      Value lower =
          boundBuilder.materializeBound(loop.getLowerBound(), true, "_from");
      Value upper =
          boundBuilder.materializeBound(loop.getUpperBound(), false, "_to");
      Value span = boundBuilder.createBinaryOp(
          Sub, boundBuilder.createBinaryOp(Max, upper, lower, "_end"), lower,
          "_span");
      return boundBuilder.createBinaryOp(
          CeilDiv, span, boundBuilder.getOrCreateConstant(range.step),
          "_count");
    }
    Value count = boundBuilder.materializeBound(range.createBound(exprs), false,
                                                "_trips");
    // Two backward ranges would have a positive product.
    if (ValueRangeAnalysis().getRange(count).isAllNonNegative())
      return count;
    BoundMap clamped = BoundMap::get(count);
    clamped.map = clamped.map.insertResult(
        getAffineConstantExpr(0, count.getContext()), 1);
    return boundBuilder.materializeBound(clamped, true, "_count");
  }

  /// Replaces the induction variable of `loop` with `index`, whose op takes
  /// over its name.
  void replaceIndex(const CountedLoop &loop, Value index) {
    Operation *op = index.getDefiningOp();
    if (op && op->getBlock() == body)
      op->setLoc(withValueName(op->getLoc(),
                               getBaseName(loop.getInductionVar(), "i")));
    rewriter.replaceAllUsesWith(loop.getInductionVar(), index);
  }

  /// Collapses the `emithls.for` loops pairwise, from the innermost one, and
  /// makes the flat index the induction variable.
  void collapseHLSLoops() {
    for (size_t level = loops.size() - 1; level > 0; --level)
      emithls::collapseLoops(rewriter,
                             cast<emithls::ForOp>(loops[level - 1].getOp()),
                             cast<emithls::ForOp>(loops[level].getOp()));
    rewriter.modifyOpInPlace(root, [&] { replaceInductionVariables(1); });
  }

  /// Replaces the first `count` arguments of the root's body with the flat
  /// index, which is the last argument.
  void replaceInductionVariables(size_t count) {
    Block *rootBody = loops.front().getBody();
    rootBody->eraseArguments(0, count);
    rewriter.replaceAllUsesWith(
        flatIndex,
        rootBody->insertArgument(0U, flatIndex.getType(), flatIndex.getLoc()));
    rootBody->eraseArgument(rootBody->getNumArguments() - 1);
  }

  void mergeBodies() {
    Block *rootBody = loops.front().getBody();
    if (body == rootBody)
      return;
    rewriter.replaceAllUsesWith(loops.back().getIterArgs(),
                                loops.front().getIterArgs());
    for (auto [outer, inner] :
         llvm::zip(loops.front().getIterArgs(), loops.back().getIterArgs()))
      outer.setLoc(inner.getLoc());
    Operation *second = loops[1].getOp(), *oldYield = second->getNextNode();
    moveOpRange(rewriter,
                {OpPosition::getBlockBegin(body), {body, body->end()}},
                {rootBody, rootBody->end()});
    DetachedOps::extract(rewriter,
                         OpRange::get(second, oldYield ? oldYield : second))
        .erase(rewriter);
  }

  void setHeader(const BoundMap &total) {
    LoopBoundBuilder &boundBuilder = boundBuilders.front();
    Type type = rewriter.getIndexType();
    if (auto parallel = dyn_cast<scf::ParallelOp>(root)) {
      parallel.getLowerBoundMutable().assign(
          boundBuilder.getOrCreateConstant(0));
      parallel.getUpperBoundMutable().assign(total.getSingleValue());
      parallel.getStepMutable().assign(boundBuilder.getOrCreateConstant(1));
    } else if (auto scfFor = dyn_cast<scf::ForOp>(root)) {
      scfFor.setUnsignedCmp(false);
      scfFor->setOperands(0, 3,
                          {boundBuilder.getOrCreateConstant(0, type),
                           total.getSingleValue(),
                           boundBuilder.getOrCreateConstant(1, type)});
    } else {
      boundBuilder.setLowerBound(BoundMap::get(0, root->getContext()));
      boundBuilder.setUpperBound(total);
      boundBuilder.setStep(BoundMap::get(1, root->getContext()));
    }
  }

  RewriterBase &rewriter;
  Loops loops;
  Operation *root;
  Block *body;
  bool clampsOuterCount;
  std::vector<LoopBoundBuilder> boundBuilders;
  BlockArgument flatIndex;
};

struct CollapseLoops final : Action {
  StringRef getId() const override { return "collapse-loops"; }
  TraversalOrder getTraversalOrder() const override {
    return TraversalOrder::UntilFixedPoint;
  }

  ActionPlan createPlan(const Selection &selection) const override {
    StringRef title = "Collapse the loops into one";
    SmallVector<CountedLoop, 2> dimensions =
        CountedLoop::getDimensions(selection.op);
    if (dimensions.empty())
      return {};
    if (dimensions.size() > 1) {
      LegalityResult legality = checkRestructuringLegality(selection.op);
      return {legality ? checkTotalTripCount(dimensions) : legality, title,
              [dimensions](RewriterBase &rewriter) {
                LoopCollapser(rewriter, dimensions).run();
              }};
    }
    auto [nest, legality] = findNest(selection);
    OverflowProtection protection;
    bool clampsOuterCount = false;
    if (legality && isa<affine::AffineForOp>(selection.op)) {
      protection = planProductProtection(nest.getLoops());
      const CountedLoop &outer = dimensions.front();
      clampsOuterCount =
          !protection.isUnnecessary() &&
          (hasSymbolicBounds(outer) || getTripCountBounds(outer).getExact());
      if (clampsOuterCount)
        protection = {};
      legality = protection.getLegality();
    }
    return {std::move(legality), title,
            [nest = std::move(nest), protection,
             clampsOuterCount](RewriterBase &rewriter) {
              nest.hoistOps(rewriter);
              guardInnerHeaders(rewriter, nest.getLoops(),
                                HeaderHazard::MayBeUndefined);
              protection.apply(rewriter);
              nest.sinkOps(rewriter);
              LoopCollapser(rewriter, nest.getLoops(), clampsOuterCount).run();
            }};
  }
};
MLIRD_REGISTER(Action, CollapseLoops);

} // namespace
} // namespace mlird
