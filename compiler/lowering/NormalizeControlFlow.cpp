// NormalizeControlFlow.cpp - Normalizes every loop and branch to scf.for,
// scf.if or scf.while.
//
// Unlike `lower-affine`, it preserves the names of induction variables, and
// keeps index arithmetic as affine.apply, which guarantees that it does not
// overflow.

#include "compiler/lowering/LowerToLoops.h"
#include "compiler/lowering/ValueNameUtils.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IntegerSet.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cstdint>
#include <optional>
#include <utility>

using namespace mlir;
using namespace mlir::affine;

namespace mlird {
namespace {

/// Returns `x` if `expr` is `x * -1`, and null otherwise.
AffineExpr matchProductWithMinusOne(AffineExpr expr) {
  if (expr.getKind() != AffineExprKind::Mul)
    return nullptr;
  auto product = cast<AffineBinaryOpExpr>(expr);
  return product.getRHS() == -1 ? product.getLHS() : nullptr;
}

/// Returns `x` and `c` if `expr` is `x + c` with a constant `c` whose negation
/// does not overflow. Returns `expr` and 0 otherwise.
std::pair<AffineExpr, int64_t> splitConstantOffset(AffineExpr expr) {
  if (expr.getKind() == AffineExprKind::Add) {
    auto sum = cast<AffineBinaryOpExpr>(expr);
    if (auto offset = dyn_cast<AffineConstantExpr>(sum.getRHS());
        offset && offset.getValue() != INT64_MIN)
      return {sum.getLHS(), offset.getValue()};
  }
  return {expr, 0};
}

class ControlFlowNormalizer {
public:
  ControlFlowNormalizer(MLIRContext *context, TargetKind targetKind)
      : rewriter(context), targetKind(targetKind) {}

  void normalizeOp(Operation *op) {
    rewriter.setInsertionPoint(op);
    location = stripValueName(op->getLoc());
    llvm::TypeSwitch<Operation *>(op)
        .Case<AffineForOp, AffineParallelOp, AffineIfOp, AffineLoadOp,
              AffineStoreOp, AffineVectorLoadOp, AffineVectorStoreOp,
              AffineDelinearizeIndexOp, scf::ParallelOp, scf::ForallOp,
              scf::IndexSwitchOp>([&](auto typedOp) { lowerOp(typedOp); })
        .Case([&](AffinePrefetchOp prefetch) {
          if (targetKind == TargetKind::Cpu)
            memref::PrefetchOp::create(
                rewriter, location, prefetch.getMemref(),
                expandMapResults(prefetch.getAffineMap(),
                                 prefetch.getMapOperands()),
                prefetch.getIsWrite(), prefetch.getLocalityHint(),
                prefetch.getIsDataCache());
          rewriter.eraseOp(prefetch);
        })
        .Case([&](AffineLinearizeIndexOp linearize) {
          (void)lowerAffineLinearizeIndexOp(rewriter, linearize);
        })
        .Case<scf::ExecuteRegionOp, memref::AllocaScopeOp>([&](Operation *) {
          bool releasesStack =
              targetKind == TargetKind::Cpu && isa<memref::AllocaScopeOp>(op) &&
              llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
          if (op->getRegion(0).hasOneBlock() && !releasesStack)
            rewriter.replaceOp(op, inlineBlock(op->getRegion(0).front(), {}));
        });
  }

private:
  struct IterationBounds {
    Value lower, upper, step;
  };
  using BodyBuilder =
      function_ref<SmallVector<Value>(ValueRange indices, ValueRange iterArgs)>;

  Value createIndexConstant(int64_t value) {
    return arith::ConstantIndexOp::create(rewriter, location, value);
  }

  Value createAffineApply(AffineMap map, AffineExpr expr, ValueRange operands) {
    if (auto constantExpr = dyn_cast<AffineConstantExpr>(expr))
      return createIndexConstant(constantExpr.getValue());
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      return operands[dim.getPosition()];
    if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
      return operands[map.getNumDims() + symbol.getPosition()];
    return AffineApplyOp::create(
        rewriter, location,
        AffineMap::get(map.getNumDims(), map.getNumSymbols(), expr), operands);
  }

  SmallVector<Value> expandMapResults(AffineMap map, ValueRange operands) {
    return llvm::map_to_vector(map.getResults(), [&](AffineExpr expr) {
      return createAffineApply(map, expr, operands);
    });
  }

  template <typename MinOrMax>
  Value createBound(AffineMap map, ValueRange operands) {
    if (map.getNumResults() == 1)
      return createAffineApply(map, map.getResult(0), operands);
    return MinOrMax::create(rewriter, location, map, operands);
  }

  /// Moves the ops of `block` to the insertion point, with `arguments`
  /// replacing its block arguments. Returns the yielded values.
  SmallVector<Value> inlineBlock(Block &block, ValueRange arguments) {
    Operation *terminator = block.getTerminator();
    rewriter.inlineBlockBefore(&block, rewriter.getInsertionBlock(),
                               rewriter.getInsertionPoint(), arguments);
    SmallVector<Value> yielded(terminator->getOperands());
    rewriter.eraseOp(terminator);
    return yielded;
  }

  /// Replaces `op` with one `scf.for` for each of `ranges`. The block arguments
  /// of its body must start with its induction variables.
  void replaceWithLoopNest(Operation *op, ArrayRef<IterationBounds> ranges,
                           ValueRange inits, BodyBuilder buildBody) {
    Block &body = op->getRegion(0).front();
    SmallVector<scf::ForOp> nest;
    SmallVector<Value> indices, iterArgs(inits);
    for (auto [range, index] : llvm::zip(ranges, body.getArguments())) {
      auto loop = scf::ForOp::create(
          rewriter, op->getLoc(), range.lower, range.upper, range.step,
          iterArgs, [](OpBuilder &, Location, Value, ValueRange) {});
      loop.getInductionVar().setLoc(index.getLoc());
      // A parallel loop has no iteration arguments, so its accumulators are
      // named after its results.
      ValueRange originalArguments =
          body.getArguments().drop_front(ranges.size());
      for (auto [iterArg, nameSource] :
           llvm::zip(loop.getRegionIterArgs(),
                     originalArguments.empty() ? ValueRange(op->getResults())
                                               : originalArguments))
        iterArg.setLoc(getNamedLocation(nameSource));
      indices.push_back(loop.getInductionVar());
      iterArgs.assign(loop.getRegionIterArgs().begin(),
                      loop.getRegionIterArgs().end());
      nest.push_back(loop);
      rewriter.setInsertionPointToEnd(loop.getBody());
    }
    if (!nest.empty())
      nest.back()->setDiscardableAttrs(getLoopAnnotations(op));
    Location terminatorLocation = body.getTerminator()->getLoc();
    SmallVector<Value> results = buildBody(indices, iterArgs);
    for (scf::ForOp loop : llvm::reverse(nest)) {
      rewriter.setInsertionPointToEnd(loop.getBody());
      scf::YieldOp::create(rewriter, terminatorLocation, results);
      results = loop.getResults();
    }
    rewriter.replaceOp(op, results);
  }

  void lowerOp(AffineForOp op) {
    IterationBounds range{createBound<AffineMaxOp>(op.getLowerBoundMap(),
                                                   op.getLowerBoundOperands()),
                          createBound<AffineMinOp>(op.getUpperBoundMap(),
                                                   op.getUpperBoundOperands()),
                          createIndexConstant(op.getStepAsInt())};
    replaceWithLoopNest(op, range, op.getInits(),
                        [&](ValueRange indices, ValueRange iterArgs) {
                          SmallVector<Value> arguments(indices);
                          llvm::append_range(arguments, iterArgs);
                          return inlineBlock(*op.getBody(), arguments);
                        });
  }

  void lowerOp(AffineParallelOp op) {
    SmallVector<IterationBounds> ranges;
    for (auto [dim, step] : llvm::enumerate(op.getSteps()))
      ranges.push_back({createBound<AffineMaxOp>(op.getLowerBoundMap(dim),
                                                 op.getLowerBoundsOperands()),
                        createBound<AffineMinOp>(op.getUpperBoundMap(dim),
                                                 op.getUpperBoundsOperands()),
                        createIndexConstant(step)});
    SmallVector<arith::AtomicRMWKind> kinds;
    SmallVector<Value> inits;
    for (auto [reduction, type] :
         llvm::zip(op.getReductions(), op.getResultTypes())) {
      kinds.push_back(
          arith::AtomicRMWKind(cast<IntegerAttr>(reduction).getInt()));
      // `assign` has no identity value, so the op remains for the target to
      // reject.
      if (kinds.back() == arith::AtomicRMWKind::assign)
        return;
      inits.push_back(
          arith::getIdentityValue(kinds.back(), type, rewriter, location));
    }
    replaceWithLoopNest(
        op, ranges, inits, [&](ValueRange indices, ValueRange iterArgs) {
          SmallVector<Value> values = inlineBlock(*op.getBody(), indices);
          for (auto [value, kind, accumulator] :
               llvm::zip(values, kinds, iterArgs))
            value = arith::getReductionOp(kind, rewriter, location, accumulator,
                                          value);
          return values;
        });
  }

  void lowerOp(scf::ParallelOp op) {
    SmallVector<IterationBounds> ranges;
    for (auto [lowerBound, upperBound, step] :
         llvm::zip(op.getLowerBound(), op.getUpperBound(), op.getStep()))
      ranges.push_back({lowerBound, upperBound, step});
    replaceWithLoopNest(
        op, ranges, op.getInitVals(),
        [&](ValueRange indices, ValueRange iterArgs) {
          auto reduce = cast<scf::ReduceOp>(op.getBody()->getTerminator());
          rewriter.inlineBlockBefore(op.getBody(), rewriter.getInsertionBlock(),
                                     rewriter.getInsertionPoint(), indices);
          SmallVector<Value> accumulators;
          for (auto [region, accumulator, value] : llvm::zip(
                   reduce.getReductions(), iterArgs, reduce.getOperands()))
            accumulators.push_back(
                inlineBlock(region.front(), {accumulator, value}).front());
          rewriter.eraseOp(reduce);
          return accumulators;
        });
  }

  void lowerOp(scf::ForallOp op) {
    if (op.getNumResults() > 0)
      return;
    SmallVector<IterationBounds> ranges;
    for (auto [lowerBound, upperBound, step] :
         llvm::zip(op.getLowerBound(rewriter), op.getUpperBound(rewriter),
                   op.getStep(rewriter)))
      ranges.push_back({lowerBound, upperBound, step});
    replaceWithLoopNest(op, ranges, {}, [&](ValueRange indices, ValueRange) {
      return inlineBlock(*op.getBody(), indices);
    });
  }

  /// Returns an `arith.cmpi` that evaluates `constraint`. For example,
  /// `i - j - 1 >= 0` becomes `i > j`. Each operand is a constant or a
  /// subexpression of `constraint`, so it overflows only if `constraint` does.
  Value createConstraintCheck(AffineMap map, AffineExpr constraint,
                              bool isEquality, ValueRange operands) {
    using Predicate = arith::CmpIPredicate;
    auto createComparison = [&](Predicate predicate, AffineExpr lhs,
                                AffineExpr rhs) -> Value {
      Value left = createAffineApply(map, lhs, operands);
      Value right = createAffineApply(map, rhs, operands);
      return arith::CmpIOp::create(rewriter, location,
                                   isEquality ? Predicate::eq : predicate, left,
                                   right);
    };
    auto [expr, offset] = splitConstantOffset(constraint);
    if (AffineExpr subtrahend = matchProductWithMinusOne(expr))
      return createComparison(Predicate::sle, subtrahend,
                              rewriter.getAffineConstantExpr(offset));
    if (expr.getKind() == AffineExprKind::Add &&
        (offset == 0 || (offset == -1 && !isEquality))) {
      auto sum = cast<AffineBinaryOpExpr>(expr);
      Predicate predicate = offset == 0 ? Predicate::sge : Predicate::sgt;
      if (AffineExpr subtrahend = matchProductWithMinusOne(sum.getRHS()))
        return createComparison(predicate, sum.getLHS(), subtrahend);
      if (AffineExpr subtrahend = matchProductWithMinusOne(sum.getLHS()))
        return createComparison(predicate, sum.getRHS(), subtrahend);
    }
    return createComparison(Predicate::sge, expr,
                            rewriter.getAffineConstantExpr(-offset));
  }

  void populateBranch(Region &branch, Region &source) {
    rewriter.createBlock(&branch);
    Location terminatorLocation = source.front().getTerminator()->getLoc();
    scf::YieldOp::create(rewriter, terminatorLocation,
                         inlineBlock(source.front(), {}));
  }

  void lowerOp(AffineIfOp op) {
    IntegerSet set = op.getIntegerSet();
    auto map =
        AffineMap::get(set.getNumDims(), set.getNumSymbols(), op.getContext());
    Value condition;
    for (auto [constraint, isEquality] :
         llvm::zip(set.getConstraints(), set.getEqFlags())) {
      Value isSatisfied =
          createConstraintCheck(map, constraint, isEquality, op.getOperands());
      condition = condition ? arith::AndIOp::create(rewriter, location,
                                                    condition, isSatisfied)
                            : isSatisfied;
    }
    if (!condition)
      condition = arith::ConstantIntOp::create(rewriter, location, 1, 1);
    auto branch = scf::IfOp::create(rewriter, op.getLoc(), op.getResultTypes(),
                                    condition, false, false);
    populateBranch(branch.getThenRegion(), op.getThenRegion());
    if (op.hasElse())
      populateBranch(branch.getElseRegion(), op.getElseRegion());
    rewriter.replaceOp(op, branch);
  }

  void lowerOp(scf::IndexSwitchOp op) {
    Location terminatorLocation =
        op.getDefaultBlock().getTerminator()->getLoc();
    SmallVector<scf::IfOp> chain;
    for (auto [label, region] : llvm::zip(op.getCases(), op.getCaseRegions())) {
      Value matches =
          arith::CmpIOp::create(rewriter, location, arith::CmpIPredicate::eq,
                                op.getArg(), createIndexConstant(label));
      chain.push_back(scf::IfOp::create(
          rewriter, op.getLoc(), op.getResultTypes(), matches, false, false));
      populateBranch(chain.back().getThenRegion(), region);
      rewriter.createBlock(&chain.back().getElseRegion());
    }
    SmallVector<Value> results = inlineBlock(op.getDefaultBlock(), {});
    for (scf::IfOp branch : llvm::reverse(chain)) {
      rewriter.setInsertionPointToEnd(branch.elseBlock());
      scf::YieldOp::create(rewriter, terminatorLocation, results);
      results = branch.getResults();
    }
    rewriter.replaceOp(op, results);
  }

  void lowerOp(AffineDelinearizeIndexOp op) {
    SmallVector<Value> operands{op.getLinearIndex()}, indices;
    AffineExpr stride = rewriter.getAffineConstantExpr(1);
    SmallVector<OpFoldResult> sizes = op.getPaddedBasis();
    for (OpResult result : llvm::reverse(op.getResults())) {
      AffineExpr index = rewriter.getAffineDimExpr(0).floorDiv(stride);
      if (unsigned dim = result.getResultNumber()) {
        AffineExpr size = rewriter.getAffineSymbolExpr(operands.size() - 1);
        if (std::optional<int64_t> constantSize =
                getConstantIntValue(sizes[dim]))
          size = rewriter.getAffineConstantExpr(*constantSize);
        else
          operands.push_back(cast<Value>(sizes[dim]));
        index = index % size;
        stride = stride * size;
      }
      indices.insert(
          indices.begin(),
          AffineApplyOp::create(rewriter, getNamedLocation(result),
                                AffineMap::get(1, operands.size() - 1, index),
                                operands));
    }
    rewriter.replaceOp(op, indices);
  }

  void lowerOp(AffineLoadOp op) {
    rewriter.replaceOpWithNewOp<memref::LoadOp>(
        op, op.getMemRef(), expandMapResults(op.getMap(), op.getMapOperands()));
  }

  void lowerOp(AffineVectorLoadOp op) {
    rewriter.replaceOpWithNewOp<vector::LoadOp>(
        op, op.getType(), op.getMemRef(),
        expandMapResults(op.getMap(), op.getMapOperands()));
  }

  void lowerOp(AffineVectorStoreOp op) {
    rewriter.replaceOpWithNewOp<vector::StoreOp>(
        op, op.getValue(), op.getMemRef(),
        expandMapResults(op.getMap(), op.getMapOperands()));
  }

  void lowerOp(AffineStoreOp op) {
    rewriter.replaceOpWithNewOp<memref::StoreOp>(
        op, op.getValue(), op.getMemRef(),
        expandMapResults(op.getMap(), op.getMapOperands()));
  }

  IRRewriter rewriter;
  TargetKind targetKind;
  /// The location of the op being lowered, without the name of its result.
  Location location = rewriter.getUnknownLoc();
};

} // namespace

LogicalResult normalizeControlFlow(ModuleOp module, TargetKind targetKind) {
  WalkResult liftResult = module.walk([&](Operation *op) -> WalkResult {
    if (isa<func::FuncOp, scf::ExecuteRegionOp>(op) ||
        op->getName().getStringRef() == "gpu.func")
      return targetKind == TargetKind::Cpu && !containsTensors(op)
                 ? success()
                 : liftCFToSCF(op->getRegion(0));
    if (isa<AffineDmaStartOp, AffineDmaWaitOp>(op))
      return emitError(op->getLoc(),
                       "the target does not support DMA; use memref.copy");
    return success();
  });
  if (liftResult.wasInterrupted())
    return failure();
  ControlFlowNormalizer normalizer(module.getContext(), targetKind);
  module.walk([&](Operation *op) { normalizer.normalizeOp(op); });
  return success();
}

} // namespace mlird
