// Sink.cpp - Sinks ops into the only branch that uses them.
//
//   Before:  %x = arith.muli %a, %b : i32
//            ¦scf.if %c { memref.store %x, %m[] : memref<i32> }
//   After:   scf.if %c { %x = arith.muli %a, %b : i32
//                        memref.store %x, %m[] : memref<i32> }

#include "compiler/analysis/AffineUses.h"
#include "compiler/analysis/Allowlist.h"
#include "compiler/analysis/LoopInvariantAnalysis.h"
#include "compiler/analysis/MemoryAliasAnalysis.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/IfSpeculation.h"
#include "compiler/transforms/OpRangeUtils.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/Transforms/RegionUtils.h"

#include <vector>

using namespace mlir;

namespace mlird {
namespace {

/// Limits the number of ops that a read may cross, so that many ifs take linear
/// time.
constexpr unsigned maxOpsCrossed = 200;

bool isBranching(Operation *op) {
  return isIf(op) || isa<scf::IndexSwitchOp, emithls::IfOp>(op);
}

/// The ops before an if that can move into one of its branches.
class SinkCandidates {
public:
  SinkCandidates(Region &branch, const Selection &selection,
                 size_t max = SIZE_MAX)
      : branch(branch), selection(selection) {
    // Never sink an op into a loop, where it would execute more often.
    for (Operation *op = selection.op; op && isBranching(op);
         op = op->getParentOp())
      depths.try_emplace(op->getBlock(), depths.size());
    visitUsedValuesDefinedAbove(
        branch, branch, [&](OpOperand *use) { pending.push_back(use->get()); });
    while (!pending.empty() && ops.size() < max)
      visitCandidate(pending.pop_back_val().getDefiningOp());
  }

  SmallVector<Operation *> getSortedOps() const {
    SmallVector<Operation *> sorted(ops.begin(), ops.end());
    llvm::sort(sorted, [&](Operation *a, Operation *b) {
      return a->getBlock() == b->getBlock()
                 ? a->isBeforeInBlock(b)
                 : depths.lookup(a->getBlock()) > depths.lookup(b->getBlock());
    });
    return sorted;
  }

  SetVector<Operation *> ops;
  /// Illegal for the first op that only this branch uses and that must stay.
  LegalityResult firstFailure;

private:
  bool isInBranchAfterSinking(Operation *user) const {
    for (; user; user = user->getParentOp())
      if (user->getParentRegion() == &branch || ops.contains(user))
        return true;
    return false;
  }

  void visitCandidate(Operation *op) {
    if (!op || !depths.contains(op->getBlock()) || ops.contains(op) ||
        !mayHaveSSADominance(*op->getParentRegion()) ||
        !llvm::all_of(op->getUsers(), [&](Operation *user) {
          return isInBranchAfterSinking(user);
        }))
      return;
    if (LegalityResult legality = checkSinkingLegality(op); !legality) {
      if (!firstFailure.isIllegal())
        firstFailure = std::move(legality);
      return;
    }
    ops.insert(op);
    op->walk([&](Operation *inner) {
      llvm::append_range(pending, inner->getOperands());
    });
  }

  /// Checks that `op` can sink. Returns not applicable for an op that a user
  /// would not expect to move.
  LegalityResult checkSinkingLegality(Operation *op) const {
    if (!op->hasTrait<OpTrait::ConstantLike>() &&
        op->getParentOp()->hasTrait<OpTrait::AffineScope>())
      for (Value result : op->getResults())
        if (feedsAffineMap(result))
          return LegalityResult::illegal(
              selection.name(result) + " would no longer be an affine symbol");
    if (Operation *unmodeled = findUnmodeledOp(op))
      return LegalityResult::illegal(
          formatOpName(op, selection.name) +
          " must stay: " + explainUnmodeledOp(unmodeled));
    if (!isGuaranteedToContinue(op, *selection.resolver))
      return LegalityResult::notApplicable();
    if (isEffectFree(op))
      return LegalityResult::legal();
    if (op->getNumRegions() > 0 || op->getBlock() != selection.op->getBlock() ||
        !isReadOnly(op, *selection.resolver))
      return LegalityResult::notApplicable();
    std::vector<MemoryAccess> reads =
        collectMemoryAccesses(op, *selection.resolver);
    MemoryAliasAnalysis aliasing(*selection.resolver);
    unsigned crossed = 0;
    // The read also crosses the evaluation of the branch condition.
    for (Operation *next = op; next != selection.op;) {
      next = next->getNextNode();
      if (crossed++ > maxOpsCrossed)
        return LegalityResult::notApplicable();
      if (auto conflict = aliasing.findConflict(
              reads, next == selection.op
                         ? collectDirectAccesses(next, *selection.resolver)
                         : collectMemoryAccesses(next, *selection.resolver)))
        return LegalityResult::illegal(
            formatOpName(op, selection.name) + " must stay before a write: " +
            explainConflict(conflict->first, conflict->second, selection.name));
    }
    return LegalityResult::legal();
  }

  Region &branch;
  const Selection &selection;
  /// The blocks from which ops may be sunk, innermost first.
  DenseMap<Block *, unsigned> depths;
  SmallVector<Value> pending;
};

struct Sink final : Action {
  StringRef getId() const override { return "sink"; }
  TraversalOrder getTraversalOrder() const override {
    return TraversalOrder::UntilFixedPoint;
  }

  ActionPlan createPlan(const Selection &selection) const override {
    return {
        checkLegality(selection), "Sink work into the branch that uses it",
        [&selection](RewriterBase &rewriter) { apply(selection, rewriter); }};
  }

  static LegalityResult checkLegality(const Selection &selection) {
    LegalityResult legality = LegalityResult::notApplicable();
    if (!isBranching(selection.op))
      return legality;
    for (Region &branch : selection.op->getRegions()) {
      SinkCandidates candidates(branch, selection, 1);
      if (!candidates.ops.empty())
        return LegalityResult::legal();
      if (candidates.firstFailure.isIllegal())
        legality = candidates.firstFailure;
    }
    return legality;
  }

  static void apply(const Selection &selection, RewriterBase &rewriter) {
    for (Region &branch : selection.op->getRegions()) {
      if (branch.empty())
        continue;
      OpPosition start = OpPosition::getBlockBegin(&branch.front());
      for (Operation *op : SinkCandidates(branch, selection).getSortedOps())
        moveOpRange(rewriter, OpRange::get(op, op), start);
    }
  }
};
MLIRD_REGISTER(Action, Sink);

} // namespace
} // namespace mlird
