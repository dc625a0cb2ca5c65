// ToScf.cpp - Converts an affine loop and its nested affine ops to scf, memref
// and arith ops.
//
//   Before:  ¦affine.for %i = 0 to 8 { affine.store %x, %a[%i] }
//   After:   scf.for %i = %c0 to %c8 step %c1 { memref.store %x, %a[%i] }

#include "compiler/analysis/AffineUses.h"
#include "compiler/analysis/CountedLoop.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/LocationTags.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/ConversionUtils.h"
#include "compiler/transforms/LoopBoundBuilder.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IntegerSet.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cstdint>
#include <map>
#include <vector>

using namespace mlir;

namespace mlird {
namespace {

bool hasScfEquivalent(Operation *op) {
  // MLIR's verifier does not compare the operand count with the bound maps.
  if (auto loop = dyn_cast<affine::AffineParallelOp>(op))
    return op->getNumResults() == 0 && op->getRegion(0).getNumArguments() > 0 &&
           op->getNumOperands() == loop.getLowerBoundsMap().getNumInputs() +
                                       loop.getUpperBoundsMap().getNumInputs();
  return isa<affine::AffineForOp, affine::AffineIfOp, affine::AffineLoadOp,
             affine::AffineStoreOp, affine::AffineApplyOp, affine::AffineMinOp,
             affine::AffineMaxOp>(op);
}

LegalityResult checkScfConversion(const Selection &selection) {
  Operation *root = selection.op;
  if (!hasScfEquivalent(root))
    return LegalityResult::illegal(
        "expected an affine.parallel with an index and without a reduction, "
        "and with one operand for each input of its bounds");
  LegalityResult legality = checkResultsReplaceable(selection);
  root->walk([&](Operation *op) {
    if (!legality || hasScfEquivalent(op))
      return;
    for (OpOperand &use : op->getOpOperands())
      if (getAffineRole(use) != AffineRole::None &&
          isDefinedInside(use.get(), root))
        legality = LegalityResult::illegal(
            op->getName().getStringRef() + " cannot be converted, and needs " +
            selection.name(use.get()) + " to be an affine index");
  });
  return legality;
}

class ScfConverter {
public:
  explicit ScfConverter(RewriterBase &rewriter) : rewriter(rewriter) {}

  /// Converts `root`, an affine loop, and its nested ops.
  void convertNest(Operation *root) {
    SmallVector<Operation *> ops;
    root->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (hasScfEquivalent(op))
        ops.push_back(op);
    });
    for (Operation *op : ops) {
      rewriter.setInsertionPoint(op);
      TypeSwitch<Operation *>(op)
          .Case<affine::AffineForOp, affine::AffineParallelOp,
                affine::AffineIfOp, affine::AffineLoadOp,
                affine::AffineStoreOp>([&](auto typed) { convertOp(typed); })
          .Case<affine::AffineApplyOp, affine::AffineMinOp,
                affine::AffineMaxOp>(
              [&](auto typed) { convertIndexOp(typed, typed.getMap()); });
    }
  }

private:
  /// Returns a builder that names its values after an induction variable among
  /// `operands`, or else after that of the outermost converted loop.
  LoopBoundBuilder createBuilder(ValueRange operands) {
    for (Value operand : operands)
      if (auto loop = CountedLoop::getFromInductionVar(operand);
          loop && !loop->isUnsigned() &&
          isa<scf::ForOp, scf::ParallelOp>(loop->getOp()))
        return {rewriter, *loop};
    return {rewriter, CountedLoop::getDimensions(rootLoop).front()};
  }

  template <typename Terminator>
  void replaceLoop(Operation *loop, Operation *replacement) {
    replaceConvertedOp(rewriter, loop, replacement);
    convertTerminators<Terminator>(rewriter, replacement);
    if (!rootLoop)
      rootLoop = replacement;
  }

  void convertOp(affine::AffineForOp loop) {
    CountedLoop counted = *CountedLoop::get(loop);
    BoundMap lower = counted.getLowerBound(), upper = counted.getUpperBound();
    int64_t step = loop.getStepAsInt();
    // `setScfRange` replaces the placeholder operands.
    Value placeholder = loop.getInductionVar();
    Operation *replacement = scf::ForOp::create(
        rewriter, getConvertedLocation<scf::ForOp>(loop), placeholder,
        placeholder, placeholder, loop.getInits());
    replaceLoop<scf::YieldOp>(loop, replacement);
    setScfRange(rewriter, *CountedLoop::get(replacement), lower, upper, step);
  }

  void convertOp(affine::AffineParallelOp loop) {
    SmallVector<BoundMap, 2> lowers, uppers;
    for (unsigned dimension : llvm::seq(loop.getNumDims())) {
      lowers.push_back(
          {loop.getLowerBoundMap(dimension), loop.getLowerBoundsOperands()});
      uppers.push_back(
          {loop.getUpperBoundMap(dimension), loop.getUpperBoundsOperands()});
    }
    SmallVector<int64_t, 8> steps = loop.getSteps();
    ValueRange placeholders = loop.getBody()->getArguments();
    Operation *replacement = scf::ParallelOp::create(
        rewriter, getConvertedLocation<scf::ParallelOp>(loop), placeholders,
        placeholders, placeholders);
    replaceLoop<scf::ReduceOp>(loop, replacement);
    for (const CountedLoop &dimension :
         CountedLoop::getDimensions(replacement)) {
      unsigned index = dimension.getDimension();
      setScfRange(rewriter, dimension, lowers[index], uppers[index],
                  steps[index]);
    }
  }

  void convertOp(affine::AffineIfOp branch) {
    IntegerSet set = branch.getIntegerSet();
    BoundMap inputs{AffineMap::get(set.getNumDims(), set.getNumSymbols(),
                                   rewriter.getContext()),
                    branch->getOperands()};
    LoopBoundBuilder builder = createBuilder(inputs.operands);
    Location location = builder.getNamedLocation("_holds");
    Value condition;
    for (auto [constraint, isEquality] :
         llvm::zip(set.getConstraints(), set.getEqFlags())) {
      Value value = builder.materializeBound(
          createSimplifiedBound(constraint, inputs), true, "_constraint");
      Value holds = arith::CmpIOp::create(
          rewriter, location,
          isEquality ? arith::CmpIPredicate::eq : arith::CmpIPredicate::sge,
          value, builder.getOrCreateConstant(0));
      if (condition)
        holds = arith::AndIOp::create(rewriter, location, condition, holds);
      condition = holds;
    }
    Operation *replacement =
        scf::IfOp::create(rewriter, getConvertedLocation<scf::IfOp>(branch),
                          branch->getResultTypes(), condition);
    replaceConvertedOp(rewriter, branch, replacement);
    convertTerminators<scf::YieldOp>(rewriter, replacement);
  }

  /// Replaces `access`, an affine load or store, with a `NewOp` whose first
  /// operands are `leading`. Equal subscripts in a block share one value.
  template <typename NewOp>
  void convertAccess(auto access, auto... leading) {
    BoundMap subscripts{access.getAffineMap(), access.getMapOperands()};
    // A builder erases its unused ops, so it must outlive their first user.
    std::vector<LoopBoundBuilder> builders;
    SmallVector<Value> indices;
    for (AffineExpr expr : subscripts.map.getResults()) {
      BoundMap subscript = createSimplifiedBound(expr, subscripts);
      std::vector<const void *> key = {access->getBlock(),
                                       subscript.map.getAsOpaquePointer()};
      for (Value operand : subscript.operands)
        key.push_back(operand.getAsOpaquePointer());
      Value &index = subscriptCache[key];
      if (!index)
        index = builders.emplace_back(createBuilder(subscript.operands))
                    .materializeBound(subscript, true, "_index");
      indices.push_back(index);
    }
    replaceConvertedOp(rewriter, access,
                       NewOp::create(rewriter,
                                     getConvertedLocation<NewOp>(access),
                                     leading..., ValueRange(indices)));
    // A builder may have reused the constants of an earlier one.
    while (!builders.empty())
      builders.pop_back();
  }

  void convertOp(affine::AffineLoadOp load) {
    convertAccess<memref::LoadOp>(load, load.getMemRef());
  }

  void convertOp(affine::AffineStoreOp store) {
    convertAccess<memref::StoreOp>(store, store.getValueToStore(),
                                   store.getMemRef());
  }

  /// Replaces `op`, an affine.apply, affine.min or affine.max of `map`.
  void convertIndexOp(Operation *op, AffineMap map) {
    LoopBoundBuilder builder = createBuilder(op->getOperands());
    Value value = builder.materializeBound(
        {map, op->getOperands()}, isa<affine::AffineMaxOp>(op), "_index");
    Operation *definition = value.getDefiningOp();
    if (definition &&
        definition->getLoc() == builder.getNamedLocation("_index") &&
        value.use_empty())
      definition->setLoc(
          withTag(op->getLoc(), definition->getName().getStringRef()));
    rewriter.replaceOp(op, value);
  }

  RewriterBase &rewriter;
  Operation *rootLoop = nullptr;
  /// Maps a block, a map and its operands to the value of that subscript.
  std::map<std::vector<const void *>, Value> subscriptCache;
};

struct ToScf final : Action {
  StringRef getId() const override { return "to-scf"; }
  TraversalOrder getTraversalOrder() const override {
    return TraversalOrder::OuterFirst;
  }

  ActionPlan createPlan(const Selection &selection) const override {
    Operation *loop = selection.op;
    if (!isa<affine::AffineForOp, affine::AffineParallelOp>(loop))
      return {};
    return {checkScfConversion(selection), "Convert to scf",
            [loop](RewriterBase &rewriter) {
              rewriter.getContext()
                  ->loadDialect<memref::MemRefDialect, scf::SCFDialect>();
              ScfConverter(rewriter).convertNest(loop);
            }};
  }
};
MLIRD_REGISTER(Action, ToScf);

} // namespace
} // namespace mlird
