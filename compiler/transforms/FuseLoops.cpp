// FuseLoops.cpp - Fuses a loop with the next one, if their trip counts are
// equal.
//
//   Before:  ¦affine.for %i = 0 to 8 { A(%i) }
//            affine.for %j = 0 to 8 { B(%j) }
//   After:   affine.for %i = 0 to 8 { A(%i) B(%i) }
//
// The ops between the two move before or after the fused loop.

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/DependenceAnalysis.h"
#include "compiler/analysis/LinearConstraintSystem.h"
#include "compiler/analysis/MemoryAliasAnalysis.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/CountedLoopUtils.h"
#include "compiler/transforms/LoopBoundBuilder.h"
#include "compiler/transforms/LoopNest.h"
#include "compiler/transforms/LoopPragmaUtils.h"
#include "compiler/transforms/OpRangeUtils.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/OperationSupport.h"

#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <vector>

using namespace mlir;

namespace mlird {
namespace {

/// The maximum number of ops between two loops that count as adjacent.
constexpr unsigned maxOpsBetween = 64;
/// The maximum depth to which the computations of two bounds are compared.
constexpr unsigned maxComparedDepth = 6;

Operation *findNextLoop(Operation *loop) {
  Operation *next = loop->getNextNode();
  for (unsigned skipped = 0; next && skipped <= maxOpsBetween; ++skipped) {
    if (isLoop(next))
      return next;
    next = next->getNextNode();
  }
  return nullptr;
}

bool isEquivalent(Operation *a, Operation *b) {
  return OperationEquivalence::isEquivalentTo(
      a, b, OperationEquivalence::exactValueMatch, nullptr,
      OperationEquivalence::IgnoreLocations);
}

/// Returns true if `a` and `b` are the same value or have equivalent
/// computations.
bool isSameValue(Value a, Value b, unsigned depth = 0) {
  Operation *first = a.getDefiningOp(), *second = b.getDefiningOp();
  return a == b || (first && second && depth < maxComparedDepth &&
                    first->getNumResults() == 1 &&
                    first->getNumRegions() == 0 && isEffectFree(first) &&
                    OperationEquivalence::isEquivalentTo(
                        first, second,
                        [&](Value x, Value y) {
                          return success(isSameValue(x, y, depth + 1));
                        },
                        nullptr, OperationEquivalence::IgnoreLocations));
}

bool isSameValue(const BoundMap &a, const BoundMap &b) {
  return a.map == b.map &&
         llvm::equal(a.operands, b.operands,
                     [](Value x, Value y) { return isSameValue(x, y); });
}

/// Returns the difference between the induction variables of `second` and
/// `first` in each iteration, if the loops have the same trip count and step.
std::optional<int64_t> computeIndexShift(const CountedLoop &first,
                                         const CountedLoop &second) {
  if (first.getInductionVar().getType() != second.getInductionVar().getType() ||
      first.isUnsigned() != second.isUnsigned())
    return std::nullopt;
  std::optional<APInt> step = getConstantStep(first);
  if (step ? step != getConstantStep(second)
           : !isSameValue(first.getStep(), second.getStep()))
    return std::nullopt;
  LinearConstraintSystem system;
  SmallVector<LinearExpr, 1> lowers = system.getLowerBounds(first);
  LinearExpr shift = system.getLowerBounds(second).front() - lowers.front();
  if (isSameValue(first.getLowerBound(), second.getLowerBound()))
    shift = 0;
  auto isShifted = [&](ArrayRef<LinearExpr> a, ArrayRef<LinearExpr> b) {
    return llvm::equal(a, b, [&](const LinearExpr &x, const LinearExpr &y) {
      return x + shift == y;
    });
  };
  auto isSameBound = [&](const BoundMap &a, const BoundMap &b) {
    return shift == 0 && isSameValue(a, b);
  };
  std::optional<uint64_t> count = getTripCountBounds(first).getExact();
  if (!shift.getIfConstant() || abs(shift.getConstant()) > INT32_MAX ||
      !(isSameBound(first.getLowerBound(), second.getLowerBound()) ||
        isShifted(lowers, system.getLowerBounds(second))) ||
      !(isSameBound(first.getUpperBound(), second.getUpperBound()) ||
        isShifted(system.getUpperBounds(first),
                  system.getUpperBounds(second)) ||
        (count && count == getTripCountBounds(second).getExact())))
    return std::nullopt;
  return int64_t(shift.getConstant());
}

/// Returns true if `user` or a nested op uses a result of `op`.
bool usesResultOf(Operation *user, Operation *op) {
  return llvm::any_of(op->getUsers(),
                      [&](Operation *use) { return user->isAncestor(use); });
}

struct FusionPlan {
  explicit FusionPlan(const Selection &selection)
      : selection(selection), first(selection.op),
        second(findNextLoop(selection.op)),
        firstLoops(CountedLoop::getDimensions(first)) {
    if (second)
      secondLoops = CountedLoop::getDimensions(second);
  }

  LegalityResult checkLegality() {
    if (firstLoops.empty() || secondLoops.empty())
      return LegalityResult::notApplicable();
    if (LegalityResult legality = checkHeaders(); !legality)
      return legality;
    if (usesResultOf(second, first))
      return LegalityResult::illegal("the second loop needs " +
                                     selection.name(first->getResult(0)) +
                                     " from the first");
    firstAccesses = collectMemoryAccesses(first, *selection.resolver);
    secondAccesses = collectMemoryAccesses(second, *selection.resolver);
    if (LegalityResult legality = planInterveningOps(); !legality)
      return legality;
    if (LegalityResult legality = checkDependences(); !legality)
      return legality;
    if (!isGuaranteedToContinue(first, *selection.resolver) &&
        llvm::any_of(
            llvm::concat<MemoryAccess>(firstAccesses, secondAccesses),
            [](const MemoryAccess &access) { return !access.memory; }) &&
        !isSafeToSpeculate(second))
      return LegalityResult::illegal(
          "the first loop may stop the program before the second starts");
    return LegalityResult::legal();
  }

  void apply(RewriterBase &rewriter) {
    dropOverflowFlags(rewriter, reassociatedOps);
    for (Operation *op : hoistedOps)
      moveOpRange(rewriter, OpRange::get(op, op), OpPosition::getBefore(first));
    for (Operation &op : llvm::make_early_inc_range(*secondLoops[0].getBody()))
      if (isLoopPragma(&op))
        rewriter.eraseOp(&op);
    Block *body = firstLoops.front().getBody();
    for (auto [kept, merged, shift] :
         llvm::zip(firstLoops, secondLoops, shifts)) {
      OpPosition end = OpPosition::getBlockEnd(body);
      rewriter.setInsertionPoint(end.block, end.next);
      LoopBoundBuilder boundBuilder(rewriter, kept);
      Value index = boundBuilder.createOffsetIndex(
          kept.getInductionVar(),
          APInt(64, shift, true).sextOrTrunc(kept.getIndexWidth()), "");
      if (Operation *op = index.getDefiningOp())
        op->setLoc(merged.getInductionVar().getLoc());
      rewriter.replaceAllUsesWith(merged.getInductionVar(), index);
    }
    moveOpRange(rewriter, OpRange::get(secondLoops[0].getBody()),
                OpPosition::getBlockEnd(body));
    if (second->getNumResults() == 0)
      return rewriter.eraseOp(second);
    mergeIterArgs(rewriter);
  }

private:
  LegalityResult checkHeaders() {
    if (first->getName() != second->getName() ||
        firstLoops.size() != secondLoops.size())
      return LegalityResult::illegal("the next loop is of another kind");
    for (Operation *loop : {first, second}) {
      if (LegalityResult legality = checkRestructuringLegality(loop); !legality)
        return legality;
      if (LegalityResult legality = checkLoopNotPinned(loop); !legality)
        return legality;
    }
    for (auto [a, b] : llvm::zip(firstLoops, secondLoops)) {
      std::optional<int64_t> shift = computeIndexShift(a, b);
      if (!shift)
        return LegalityResult::illegal(
            "the next loop may have another range than " +
            selection.name(a.getInductionVar()));
      shifts.push_back(*shift);
    }
    if (firstLoops.front().isParallel() && second->getNumResults() > 0)
      return LegalityResult::illegal("the second loop has a reduction");
    for (auto pragmaOf : {findPipelinePragma, findUnrollPragma}) {
      Operation *a = pragmaOf(first), *b = pragmaOf(second);
      if (a && b ? !isEquivalent(a, b) : a || b)
        return LegalityResult::illegal("the loops differ in their " +
                                       (a ? a : b)->getName().getStringRef());
    }
    return LegalityResult::legal();
  }

  /// Hoists each op between the loops above the first one if that is legal.
  /// Otherwise the op stays, and the second loop moves past it.
  LegalityResult planInterveningOps() {
    MemoryAliasAnalysis aliasing(*selection.resolver);
    SmallVector<Operation *> passed = {first};
    std::vector<MemoryAccess> passedAccesses = firstAccesses;
    bool mayStop = !isGuaranteedToContinue(first, *selection.resolver);
    for (Operation *op = first->getNextNode(); op != second;
         op = op->getNextNode()) {
      std::vector<MemoryAccess> accesses =
          collectMemoryAccesses(op, *selection.resolver);
      bool continues = isGuaranteedToContinue(op, *selection.resolver);
      if (llvm::none_of(
              passed,
              [&](Operation *other) { return usesResultOf(op, other); }) &&
          (isSafeToSpeculate(op) || (!mayStop && continues)) &&
          !aliasing.findConflict(passedAccesses, accesses)) {
        hoistedOps.push_back(op);
        continue;
      }
      std::string reason =
          (op->getName().getStringRef() + " must stay between the loops").str();
      if (auto conflict = aliasing.findConflict(accesses, secondAccesses))
        return LegalityResult::illegal(
            reason + ": " +
            explainConflict(conflict->first, conflict->second, selection.name));
      if (!continues || usesResultOf(second, op))
        return LegalityResult::illegal(reason);
      passed.push_back(op);
      llvm::append_range(passedAccesses, accesses);
    }
    return LegalityResult::legal();
  }

  /// Checks the memory dependences between the loops. The first loop reads only
  /// stream elements that were written before the second loop starts, so it is
  /// irrelevant whether their streams alias.
  LegalityResult checkDependences() {
    std::vector<MemoryAccess> streamReads, others, otherSecondAccesses;
    for (const MemoryAccess &access : firstAccesses)
      (access.kind == MemoryAccess::Kind::Dequeue ? streamReads : others)
          .push_back(access);
    llvm::copy_if(
        secondAccesses, std::back_inserter(otherSecondAccesses),
        [&](const MemoryAccess &access) {
          return access.kind != MemoryAccess::Kind::Enqueue ||
                 llvm::any_of(streamReads, [&](const MemoryAccess &streamRead) {
                   return streamRead.memory == access.memory;
                 });
        });
    if (LegalityResult legality =
            checkDependences(streamReads, otherSecondAccesses);
        !legality)
      return legality;
    return checkDependences(others, secondAccesses);
  }

  LegalityResult checkDependences(ArrayRef<MemoryAccess> firstLoopAccesses,
                                  ArrayRef<MemoryAccess> secondLoopAccesses) {
    if (firstLoopAccesses.empty())
      return LegalityResult::legal();
    DependenceAnalysis dependences(nullptr, *selection.resolver);
    if (!firstLoops.front().isParallel())
      dependences.allowReductionReordering();
    DependenceAnalysis::AccessGroups earlier = dependences.groupAccesses(
                                         firstLoopAccesses, 0),
                                     later = dependences.groupAccesses(
                                         secondLoopAccesses, 1);
    for (auto [a, b, shift] : llvm::zip(firstLoops, secondLoops, shifts)) {
      LinearExpr distance = dependences.getInductionVar(a, 0) + shift -
                            dependences.getInductionVar(b, 1);
      // The iterations of scf.parallel are unordered, so check both directions.
      for (int64_t sign : {1, -1}) {
        if (sign < 0 && !a.isParallel())
          continue;
        if (auto found = dependences.findDependence(
                earlier, later, {distance * llvm::DynamicAPInt(sign) - 1}))
          return LegalityResult::illegal(found->formatReason(
              selection.name,
              "may be used by the second loop before the first is "
              "done with it"));
      }
    }
    llvm::append_range(reassociatedOps, dependences.getReassociatedOps());
    return LegalityResult::legal();
  }

  /// Appends the iter_args of the second loop to the first. An op cannot gain
  /// results, so a new op takes over the first loop's body.
  void mergeIterArgs(RewriterBase &rewriter) {
    const CountedLoop &merged = secondLoops.front();
    Block *body = firstLoops.front().getBody();
    for (BlockArgument iterArgs : merged.getIterArgs())
      rewriter.replaceAllUsesWith(
          iterArgs, body->addArgument(iterArgs.getType(), iterArgs.getLoc()));
    Operation *yield = body->getTerminator();
    bool hadResults = first->getNumResults() > 0;
    rewriter.modifyOpInPlace(yield, [&] {
      yield->insertOperands(yield->getNumOperands(), merged.getYieldedValues());
      if (!hadResults)
        yield->setLoc(merged.getBody()->getTerminator()->getLoc());
    });
    if (auto affineFor = dyn_cast<affine::AffineForOp>(first))
      affineFor.getInitsMutable().append(merged.getInits());
    else
      cast<scf::ForOp>(first).getInitArgsMutable().append(merged.getInits());

    std::string names = hadResults ? joinResultNames(first) + "," : "";
    OperationState state(
        withValueName(first->getLoc(), names + joinResultNames(second)),
        first->getName());
    state.addOperands(first->getOperands());
    state.addTypes(first->getResultTypes());
    state.addTypes(second->getResultTypes());
    state.addAttributes(first->getAttrs());
    state.addRegion();
    rewriter.setInsertionPoint(first);
    Operation *both = rewriter.create(state);
    rewriter.inlineRegionBefore(first->getRegion(0), both->getRegion(0),
                                both->getRegion(0).end());
    rewriter.replaceOp(second,
                       both->getResults().take_back(second->getNumResults()));
    rewriter.replaceOp(first,
                       both->getResults().take_front(first->getNumResults()));
  }

  const Selection &selection;
  Operation *first, *second;
  SmallVector<CountedLoop, 2> firstLoops, secondLoops;
  SmallVector<int64_t, 2> shifts;
  std::vector<MemoryAccess> firstAccesses, secondAccesses;
  SmallVector<Operation *> hoistedOps, reassociatedOps;
};

struct FuseLoops final : Action {
  StringRef getId() const override { return "fuse-loops"; }
  TraversalOrder getTraversalOrder() const override {
    return TraversalOrder::UntilFixedPoint;
  }

  ActionPlan createPlan(const Selection &selection) const override {
    if (!isLoop(selection.op))
      return {};
    FusionPlan fusion(selection);
    LegalityResult legality = fusion.checkLegality();
    return {std::move(legality), "Fuse with the next loop",
            [fusion = std::move(fusion)](RewriterBase &rewriter) mutable {
              fusion.apply(rewriter);
            }};
  }
};
MLIRD_REGISTER(Action, FuseLoops);

} // namespace
} // namespace mlird
