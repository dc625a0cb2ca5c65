#include "compiler/transforms/IfSpeculation.h"

#include "compiler/analysis/Allowlist.h"
#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/LoopForms.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/transforms/OpRangeUtils.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace mlird {
namespace {

/// Limits the backward search for an equivalent op, so that many ifs take
/// linear time.
constexpr unsigned maxLookBack = 250;

struct EquivalentOpInfo : DenseMapInfo<Operation *> {
  static unsigned getHashValue(Operation *op) {
    return OperationEquivalence::computeHash(
        op, OperationEquivalence::directHashValue,
        OperationEquivalence::ignoreHashValue,
        OperationEquivalence::IgnoreLocations);
  }
  static bool isEqual(Operation *a, Operation *b) {
    if (a == getEmptyKey() || a == getTombstoneKey() || b == getEmptyKey() ||
        b == getTombstoneKey())
      return a == b;
    return OperationEquivalence::isEquivalentTo(
        a, b, OperationEquivalence::IgnoreLocations);
  }
};
using EquivalentOpSet = DenseSet<Operation *, EquivalentOpInfo>;

/// Returns the ops before `op` that may replace ops of its regions.
EquivalentOpSet collectAvailableOps(Operation *op) {
  llvm::SmallDenseSet<OperationName> kinds;
  for (Region &branch : op->getRegions())
    for (Operation &inner : branch.getOps())
      kinds.insert(inner.getName());
  EquivalentOpSet computed;
  for (unsigned seen = 0; seen < maxLookBack; ++seen) {
    if (Operation *previous = op->getPrevNode()) {
      op = previous;
      if (kinds.contains(op->getName()) && isEffectFree(op))
        computed.insert(op);
      continue;
    }
    op = op->getParentOp();
    if (!op || !(isIf(op) || isLoop(op)))
      break;
  }
  return computed;
}

void hoistDirectBranches(Operation *op, RewriterBase &rewriter) {
  if (!hasOpsInBranches(op))
    return;
  EquivalentOpSet computed = collectAvailableOps(op);
  for (Region &branch : op->getRegions()) {
    if (branch.empty())
      continue;
    SmallVector<Operation *> bodyOps(
        llvm::make_pointer_range(branch.front().without_terminator()));
    moveOpRange(rewriter, OpRange::get(&branch.front()),
                OpPosition::getBefore(op));
    for (Operation *moved : bodyOps)
      if (auto [earlier, isNew] = computed.insert(moved); !isNew)
        rewriter.replaceOp(moved, *earlier);
  }
}

/// Returns the innermost op nested in `op` that is not safe to speculate, or
/// null.
Operation *findUnspeculatableOp(Operation *op) {
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      if (!inner.hasTrait<OpTrait::IsTerminator>() &&
          !isSafeToSpeculate(&inner)) {
        Operation *deeper = findUnspeculatableOp(&inner);
        return deeper ? deeper : &inner;
      }
  return nullptr;
}

} // namespace

bool isIf(Operation *op) { return isa<scf::IfOp, affine::AffineIfOp>(op); }

bool hasOpsInBranches(Operation *op) {
  return llvm::any_of(op->getRegions(), [](Region &branch) {
    return !branch.empty() && !branch.front().without_terminator().empty();
  });
}

std::string formatOpName(Operation *op, const ValueNamer &name) {
  StringRef kind = op->getName().getStringRef();
  if (op->getNumResults() != 1)
    return kind.str();
  return (name(op->getResult(0)) + " (" + kind + ")").str();
}

LegalityResult checkSpeculation(Operation *op, const ValueNamer &name) {
  Operation *unsafe = findUnspeculatableOp(op);
  if (!unsafe)
    return LegalityResult::legal();
  if (Operation *unmodeled = findUnmodeledOp(op))
    return LegalityResult::illegal(explainUnmodeledOp(unmodeled));
  std::string opName = formatOpName(unsafe, name);
  if (isEffectFree(unsafe))
    return LegalityResult::illegal(
        opName +
        (mayBranchOnPoison(unsafe) ? " may branch on poison"
         : isModeledLoop(unsafe)   ? " may not end"
                                   : " may trap") +
        " where the condition keeps it from running");
  for (const MemoryAccess &access : collectMemoryAccesses(unsafe))
    if (access.memory)
      return LegalityResult::illegal(
          opName + (access.writes ? " writes " : " reads ") +
          name(access.memory) + " only under the condition");
  return LegalityResult::illegal(opName + " may have side effects");
}

void hoistBranches(Operation *op, RewriterBase &rewriter) {
  // Deduplication may erase an if, but only one that has already been
  // processed.
  SmallVector<Operation *> innermostFirst;
  op->walk([&](Operation *inner) {
    if (isIf(inner))
      innermostFirst.push_back(inner);
  });
  for (Operation *inner : innermostFirst)
    hoistDirectBranches(inner, rewriter);
}

} // namespace mlird
