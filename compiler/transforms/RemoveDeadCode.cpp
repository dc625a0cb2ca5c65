// RemoveDeadCode.cpp - Erases ops that have no effect and no user.
//
// At a dead op, it erases that op and the ops that only it uses. At a function,
// loop or branch, it erases the nested dead ops and unreachable blocks.
//
//   Before:  %square = arith.muli %a, %a : i32
//            ¦%cube = arith.muli %square, %a : i32
//            return %a : i32
//   After:   return %a : i32

#include "compiler/analysis/Allowlist.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/transforms/Action.h"

#include "mlir/IR/RegionGraphTraits.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/DepthFirstIterator.h"

using namespace mlir;

namespace mlird {
namespace {

bool hasUnreachableBlock(Region &region) {
  return !region.empty() && !region.hasOneBlock() &&
         llvm::range_size(llvm::depth_first(&region.front())) <
             region.getBlocks().size();
}

/// Returns true if the regions of `op` may be searched for dead code. Those of
/// an unregistered op have unknown semantics.
bool canVisitRegions(Operation *op) {
  return op->isRegistered() && !op->hasTrait<OpTrait::SymbolTable>();
}

/// The outermost dead ops in `root`, and the regions that have unreachable
/// blocks.
struct DeadCode {
  explicit DeadCode(Operation *root) {
    root->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isDead(op))
        ops.insert(op);
      if (ops.contains(op) || !canVisitRegions(op))
        return WalkResult::skip();
      for (Region &region : op->getRegions())
        if (hasUnreachableBlock(region))
          regions.push_back(&region);
      return WalkResult::advance();
    });
  }
  SetVector<Operation *> ops;
  SmallVector<Region *> regions;
};

void eraseDeadOpsTransitively(SetVector<Operation *> candidates,
                              RewriterBase &rewriter) {
  DenseSet<Operation *> erased;
  while (!candidates.empty()) {
    Operation *op = candidates.pop_back_val();
    if (erased.contains(op) || !isDead(op))
      continue;
    // An emithls.for must not be left without a body.
    while (isa<emithls::ForOp>(op->getParentOp()) &&
           llvm::hasSingleElement(*op->getBlock()))
      op = op->getParentOp();
    op->walk([&](Operation *inner) {
      erased.insert(inner);
      for (Value operand : inner->getOperands())
        if (Operation *definition = operand.getDefiningOp())
          candidates.insert(definition);
    });
    rewriter.eraseOp(op);
  }
}

struct RemoveDeadCode final : Action {
  StringRef getId() const override { return "remove-dead-code"; }

  ActionPlan createPlan(const Selection &selection) const override {
    Operation *root = selection.op;
    DeadCode dead(root);
    LegalityResult legality = checkLegality(selection, dead);
    StringRef title = dead.ops.contains(root) ? "Remove the unused op"
                                              : "Remove dead code inside";
    return {std::move(legality), title,
            [root, dead = std::move(dead)](RewriterBase &rewriter) mutable {
              apply(root, std::move(dead), rewriter);
            }};
  }

  static LegalityResult checkLegality(const Selection &selection,
                                      const DeadCode &dead) {
    if (!dead.ops.empty() || !dead.regions.empty())
      return LegalityResult::legal();
    if (selection.op->getNumResults() > 0 && isOpTriviallyDead(selection.op))
      if (Operation *unmodeled = findUnmodeledOp(selection.op))
        return LegalityResult::illegal(explainUnmodeledOp(unmodeled));
    return LegalityResult::notApplicable();
  }

  static void apply(Operation *root, DeadCode dead, RewriterBase &rewriter) {
    for (; !dead.regions.empty(); dead = DeadCode(root))
      (void)eraseUnreachableBlocks(rewriter, *dead.regions.front());
    eraseDeadOpsTransitively(std::move(dead.ops), rewriter);
  }
};
MLIRD_REGISTER(Action, RemoveDeadCode);

} // namespace
} // namespace mlird
