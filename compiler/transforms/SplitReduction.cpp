// SplitReduction.cpp - Splits a loop-carried reduction into partial results.
//
//   Before:  ¦%r = for ... iter_args(%a = %init) { yield %a + %x }
//   After:   %p, %q = for ... iter_args(%a = %init, %b = 0) { yield %b, %a + %x
//   }
//            %r = %p + %q
//
// The partial results rotate, so an update depends only on the one `factor`
// iterations earlier. This needs no unrolling, and holds for any trip count.

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/Reductions.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/ConversionUtils.h"
#include "compiler/transforms/CountedLoopUtils.h"
#include "compiler/transforms/IterArgUtils.h"
#include "compiler/transforms/LoopBoundBuilder.h"
#include "compiler/transforms/LoopNest.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cstdint>
#include <string>
#include <utility>

using namespace mlir;

namespace mlird {
namespace {

constexpr uint64_t maxPartialResultCount = 64;

struct CarriedReduction {
  /// The index of the iter_arg.
  unsigned index;
  SmallVector<Operation *> combiners;
};

/// Returns the initial value of the added partial results of a reduction with
/// `combiner`: its identity, or `init` if the operator is idempotent.
Value createPartialInit(RewriterBase &rewriter, Location location,
                        Operation *combiner, Value init) {
  Type type = init.getType();
  TypedAttr identity;
  if (isa<arith::AddIOp, arith::SubIOp, arith::XOrIOp>(combiner))
    identity = rewriter.getZeroAttr(type);
  else if (isa<arith::AddFOp, arith::SubFOp, math::FmaOp>(combiner))
    identity = rewriter.getFloatAttr(type, -0.0);
  else if (isa<arith::MulIOp, arith::MulFOp>(combiner))
    identity = rewriter.getOneAttr(type);
  else
    return init;
  return arith::ConstantOp::create(rewriter, location, identity);
}

/// Returns the combination of the partial results `left` and `right` of a
/// reduction with `combiner`.
Value combinePartialResults(RewriterBase &rewriter, Location location,
                            Operation *combiner, Value left, Value right) {
  if (isa<arith::SubIOp>(combiner))
    return arith::AddIOp::create(rewriter, location, left, right);
  if (isa<arith::SubFOp, math::FmaOp>(combiner))
    return arith::AddFOp::create(rewriter, location, left, right,
                                 arith::FastMathFlags::reassoc);
  Operation *clone = rewriter.clone(*combiner);
  rewriter.modifyOpInPlace(clone, [&] {
    clone->setOperands({left, right});
    clone->setLoc(location);
  });
  return clone->getResult(0);
}

/// Splits `reduction` of `loop` into `factor` partial results, and returns the
/// loop that replaces it.
CountedLoop splitReduction(RewriterBase &rewriter, CountedLoop loop,
                           const CarriedReduction &reduction, uint64_t factor) {
  dropOverflowFlags(rewriter, reduction.combiners);
  Operation *combiner = reduction.combiners.front();
  Location unknown = rewriter.getUnknownLoc();
  std::string name =
      getBaseName(loop.getIterArgs()[reduction.index], "partial");
  std::string resultName =
      getBaseName(loop.getOp()->getResult(reduction.index), "result");
  rewriter.setInsertionPoint(loop.getOp());
  Value init =
      createPartialInit(rewriter, withValueName(unknown, name + "_identity"),
                        combiner, loop.getInits()[reduction.index]);

  Value updated = loop.getYieldedValues()[reduction.index];
  unsigned firstAdded = loop.getIterArgs().size(), previous = reduction.index;
  for (uint64_t part = 1; part < factor; ++part) {
    loop = appendIterArg(rewriter, loop, init, name + "_" + Twine(part),
                         resultName + "_part" + Twine(part));
    setYieldedValue(rewriter, loop, previous, loop.getIterArgs().back());
    previous = loop.getIterArgs().size() - 1;
  }
  setYieldedValue(rewriter, loop, previous, updated);

  Value result = loop.getOp()->getResult(reduction.index), total = result;
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(result.getUses()));
  rewriter.setInsertionPointAfter(loop.getOp());
  for (Value part : loop.getOp()->getResults().drop_front(firstAdded))
    total = combinePartialResults(rewriter,
                                  withValueName(unknown, resultName + "_total"),
                                  combiner, total, part);
  for (OpOperand *use : uses)
    rewriter.modifyOpInPlace(use->getOwner(), [&] { use->set(total); });
  return loop;
}

/// Returns the reductions among the scalar iter_args of `loop`.
SmallVector<CarriedReduction, 1> findReductions(const CountedLoop &loop) {
  SmallVector<CarriedReduction, 1> reductions;
  for (auto [index, iterArg] : llvm::enumerate(loop.getIterArgs())) {
    if (!iterArg.getType().isSignlessIntOrIndexOrFloat())
      continue;
    auto combiners = matchReduction(iterArg);
    if (combiners && !combiners->empty() &&
        isa<arith::ArithDialect, math::MathDialect>(
            combiners->front()->getDialect()))
      reductions.push_back({static_cast<unsigned>(index), *combiners});
  }
  return reductions;
}

/// Returns an illegal result if an op without `fastmath<reassoc>` combines a
/// float iter_arg of `loop`, and otherwise a result that is not applicable.
LegalityResult explainMissingReassoc(const Selection &selection,
                                     const CountedLoop &loop) {
  for (BlockArgument iterArg : loop.getIterArgs())
    for (Operation *user : iterArg.getUsers())
      if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, math::FmaOp>(user) &&
          !bitEnumContainsAll(cast<arith::ArithFastMathInterface>(user)
                                  .getFastMathFlagsAttr()
                                  .getValue(),
                              arith::FastMathFlags::reassoc))
        return LegalityResult::illegal(
            "splitting " + selection.name(iterArg) +
            " changes its rounding; expected fastmath<reassoc> on " +
            user->getName().getStringRef());
  return LegalityResult::notApplicable();
}

struct SplitReduction final : Action {
  StringRef getId() const override { return "split-reduction"; }
  static inline const ActionParameter factorParameter{
      factorParameterName, "The number of partial results", {4}, 4};
  ArrayRef<ActionParameter> getParameters() const override {
    return factorParameter;
  }

  ActionPlan createPlan(const Selection &selection) const override {
    if (!isa<scf::ForOp, affine::AffineForOp>(selection.op))
      return {};
    CountedLoop loop = *CountedLoop::get(selection.op);
    uint64_t factor = *selection.getArgument(factorParameter);
    std::string title =
        "Split the reduction into " + std::to_string(factor) + " parts";
    SmallVector<CarriedReduction, 1> reductions = findReductions(loop);
    if (reductions.empty())
      return {explainMissingReassoc(selection, loop), title};
    if (factor < 2 || factor > maxPartialResultCount)
      return {LegalityResult::illegal("expected a factor from 2 to " +
                                      Twine(maxPartialResultCount) +
                                      ", but got " + Twine(factor)),
              title};
    LegalityResult legality = checkRestructuringLegality(selection.op);
    if (legality)
      legality = checkResultsReplaceable(selection);
    return {std::move(legality), title,
            [loop, factor,
             planned = std::move(reductions)](RewriterBase &rewriter) {
              CountedLoop current = loop;
              for (const CarriedReduction &reduction : planned)
                current = splitReduction(rewriter, current, reduction, factor);
            }};
  }
};
MLIRD_REGISTER(Action, SplitReduction);

} // namespace
} // namespace mlird
