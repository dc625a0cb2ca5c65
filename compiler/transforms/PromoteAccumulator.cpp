// PromoteAccumulator.cpp - Replaces an element that a loop reads and writes in
// each iteration with an iter_arg.
//
//   Before:  ¦affine.for %k = 0 to 8 { %sum = load %c[%j] ... store %next,
//   %c[%j] } After:   %sum_init = load %c[%j]
//            %sum_final = affine.for %k = 0 to 8 iter_args(%sum = %sum_init) {
//              ... affine.yield %next
//            }
//            store %sum_final, %c[%j]

#include "compiler/analysis/AccessRegion.h"
#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/DependenceAnalysis.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/ConversionUtils.h"
#include "compiler/transforms/CountedLoopUtils.h"
#include "compiler/transforms/IterArgUtils.h"
#include "compiler/transforms/LoopBoundBuilder.h"
#include "compiler/transforms/LoopGuard.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

using namespace mlir;

namespace mlird {
namespace {

/// The maximum number of elements that one application considers.
constexpr size_t maxAccumulatorCount = 32;

/// A loop-invariant element, and its loads and stores directly in a loop body.
struct Accumulator {
  Subscripts subscripts;
  /// In program order.
  SmallVector<Operation *> ops;
};

bool isElementStore(Operation *op) {
  return isa<affine::AffineStoreOp, memref::StoreOp>(op);
}

/// Returns the loop-invariant elements that the body of `loop` first loads and
/// later stores.
std::vector<Accumulator> findAccumulators(const CountedLoop &loop) {
  std::vector<Accumulator> found;
  for (Operation &op : loop.getBodyOps()) {
    if ((!isElementStore(&op) &&
         !isa<affine::AffineLoadOp, memref::LoadOp>(op)) ||
        llvm::any_of(op.getOperands(), isReadAtUse) ||
        llvm::any_of(op.getOperands().drop_front(isElementStore(&op) ? 1 : 0),
                     [&](Value operand) {
                       return isDefinedInside(operand, loop.getOp());
                     }))
      continue;
    Subscripts subscripts = *getSubscripts(&op);
    subscripts.indices = createSimplifiedBound(
        subscripts.indices.map.getResults(), subscripts.indices);
    auto same = llvm::find_if(found, [&](const Accumulator &other) {
      return other.subscripts.base == subscripts.base &&
             other.subscripts.indices.map == subscripts.indices.map &&
             other.subscripts.indices.operands == subscripts.indices.operands;
    });
    if (same != found.end())
      same->ops.push_back(&op);
    else if (found.size() < maxAccumulatorCount)
      found.push_back({std::move(subscripts), {&op}});
  }
  llvm::erase_if(found, [](const Accumulator &accumulator) {
    Operation *first = accumulator.ops.front();
    return isElementStore(first) ||
           llvm::none_of(accumulator.ops, isElementStore) ||
           isa<BaseMemRefType>(first->getResult(0).getType());
  });
  return found;
}

/// Removes those of `accumulators` that another op of the loop may access. The
/// result is legal if any remain.
LegalityResult filterAccumulators(const Selection &selection,
                                  std::vector<Accumulator> &accumulators) {
  Operation *loop = selection.op;
  if (LegalityResult legality = checkRestructuringLegality(loop); !legality)
    return legality;
  if (LegalityResult legality = checkResultsReplaceable(selection); !legality)
    return legality;
  if (getTripCountBounds(loop).max == 0)
    return LegalityResult::illegal("the loop never runs");
  if (!isGuaranteedToContinue(loop, *selection.resolver))
    return LegalityResult::illegal(
        "the loop may stop the program, or access unknown memory");
  std::vector<MemoryAccess> accesses =
      collectMemoryAccesses(loop, *selection.resolver);
  DependenceAnalysis dependences(loop, *selection.resolver);
  std::string reason;
  llvm::erase_if(accumulators, [&](const Accumulator &accumulator) {
    SmallPtrSet<Operation *, 4> ops(accumulator.ops.begin(),
                                    accumulator.ops.end());
    std::vector<MemoryAccess> own, others;
    for (const MemoryAccess &access : accesses)
      (ops.contains(access.op) ? own : others).push_back(access);
    std::optional<Dependence> found =
        dependences.findDependence(dependences.groupAccesses(own, 0),
                                   dependences.groupAccesses(others, 1));
    if (found && reason.empty())
      reason = found->formatReason(
          selection.name, "may be both the accumulator and accessed by " +
                              found->second.op->getName().getStringRef());
    return found.has_value();
  });
  return accumulators.empty() ? LegalityResult::illegal(reason)
                              : LegalityResult::legal();
}

/// Promotes `accumulator` in `loop`, and returns the loop that replaces it.
CountedLoop promoteAccumulator(RewriterBase &rewriter, const CountedLoop &loop,
                               const Accumulator &accumulator) {
  Operation *load = accumulator.ops.front();
  Operation *lastStore =
      *llvm::find_if(llvm::reverse(accumulator.ops), isElementStore);
  Value init = load->getResult(0);
  std::string name = getBaseName(init, "accumulator");
  rewriter.moveOpBefore(load, loop.getOp());
  rewriter.modifyOpInPlace(load, [&] {
    load->setLoc(withValueName(load->getLoc(), name + "_init"));
  });
  CountedLoop extended =
      appendIterArg(rewriter, loop, init, name, name + "_final");
  Value current = extended.getIterArgs().back();
  rewriter.replaceAllUsesExcept(init, current, extended.getOp());
  for (Operation *op : llvm::drop_begin(accumulator.ops)) {
    if (!isElementStore(op)) {
      rewriter.replaceOp(op, current);
      continue;
    }
    current = op->getOperand(0);
    if (op != lastStore)
      eraseKeepingComments(rewriter, op);
  }
  setYieldedValue(rewriter, extended, extended.getIterArgs().size() - 1,
                  current);
  rewriter.moveOpAfter(lastStore, extended.getOp());
  rewriter.modifyOpInPlace(lastStore, [&] {
    lastStore->setOperand(0, extended.getOp()->getResults().back());
  });
  return extended;
}

struct PromoteAccumulator final : Action {
  StringRef getId() const override { return "promote-accumulator"; }

  ActionPlan createPlan(const Selection &selection) const override {
    if (!isa<scf::ForOp, affine::AffineForOp>(selection.op))
      return {};
    CountedLoop loop = *CountedLoop::get(selection.op);
    std::vector<Accumulator> accumulators = findAccumulators(loop);
    if (accumulators.empty())
      return {};
    LegalityResult legality = filterAccumulators(selection, accumulators);
    return {std::move(legality), "Promote the accumulator to an iter_arg",
            [loop, promoted = std::move(accumulators)](RewriterBase &rewriter) {
              // The element may be out of bounds if the loop is empty.
              if (!isKnownToRun(loop))
                guardByTripCount(rewriter, loop.getOp(), loop);
              CountedLoop current = loop;
              for (const Accumulator &accumulator : promoted)
                current = promoteAccumulator(rewriter, current, accumulator);
            }};
  }
};
MLIRD_REGISTER(Action, PromoteAccumulator);

} // namespace
} // namespace mlird
