#include "compiler/analysis/LoopInvariantAnalysis.h"

#include "compiler/analysis/Allowlist.h"
#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/DependenceAnalysis.h"
#include "compiler/analysis/LoopForms.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/emithls/OpModel.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cstdint>
#include <optional>

using namespace mlir;

namespace mlird {
namespace {

/// Returns whether the body of `loop` executes whenever `loop` does.
bool executesBody(Operation *loop) {
  if (isLoop(loop))
    return isKnownToRun(loop);
  std::optional<SmallVector<int64_t>> extents = getConstantExtents(loop);
  return extents &&
         llvm::all_of(*extents, [](int64_t extent) { return extent > 0; });
}

class InvariantSearch {
public:
  InvariantSearch(Operation *loop, const CallResolver &resolver,
                  const ValueNamer &name)
      : loop(loop), resolver(resolver), name(name),
        dependences(loop, resolver) {}

  void visitNestedOps(Operation *parent) {
    for (Region &region : parent->getRegions())
      for (Operation &op : region.getOps())
        if (hasInvariantOperands(&op) && canHoist(&op)) {
          hoistedOps.insert(&op);
          found.ops.push_back(&op);
        } else if (isModeledLoop(&op) ||
                   isa<scf::IfOp, scf::IndexSwitchOp, affine::AffineIfOp,
                       emithls::IfOp>(op)) {
          visitNestedOps(&op);
        }
  }

  LoopInvariantOps found;

private:
  bool hasInvariantOperands(Operation *op) const {
    auto isInvariant = [&](Value value) {
      return !isDefinedInside(value, loop) || isDefinedInside(value, op) ||
             hoistedOps.contains(value.getDefiningOp());
    };
    return op->getNumResults() > 0 &&
           !op->walk<WalkOrder::PreOrder>([&](Operation *inner) {
                return llvm::all_of(inner->getOperands(), isInvariant)
                           ? WalkResult::advance()
                           : WalkResult::interrupt();
              }).wasInterrupted();
  }

  bool canHoist(Operation *op) {
    if (isSafeToSpeculate(op))
      return true;
    if (!isReadOnly(op, resolver)) {
      if (found.legality.isIllegal())
        return false;
      if (Operation *unmodeled = findUnmodeledOp(op))
        found.legality =
            LegalityResult::illegal(name(op->getResult(0)) + " must stay: " +
                                    explainUnmodeledOp(unmodeled));
      else if (lookupOpModel(op)->identity == OpModel::Identity::Buffer ||
               exposesLocalAddress(op))
        found.legality = LegalityResult::illegal(
            name(op->getResult(0)) +
            " must stay: it may be a distinct buffer in each "
            "iteration");
      return false;
    }
    LegalityResult legality = checkHoistingLegality(op);
    if (!legality && !found.legality.isIllegal())
      found.legality = LegalityResult::illegal(
          name(op->getResult(0)) + " must stay: " + legality.getReason());
    return legality.isLegal();
  }

  LegalityResult checkHoistingLegality(Operation *op) {
    std::vector<MemoryAccess> reads = collectMemoryAccesses(op, resolver);
    LegalityResult legality = checkGuaranteedExecution(op);
    // A conflicting write is the more useful reason, but only the first reason
    // is reported.
    if (!reads.empty() && (legality || !found.legality.isIllegal())) {
      if (!accesses)
        accesses =
            dependences.groupAccesses(collectMemoryAccesses(loop, resolver), 1);
      if (auto write = dependences.findDependence(
              dependences.groupAccesses(reads, 0), *accesses))
        return LegalityResult::illegal(write->formatOverwriteReason(name));
    }
    if (legality && !isGuaranteedToContinue(op, resolver) &&
        !isEffectFree(loop))
      return LegalityResult::illegal("it may not end");
    if (legality)
      return legality;
    return LegalityResult::illegal(
        legality.getReason() +
        (!reads.empty()          ? ", and then it may read out of bounds"
         : mayBranchOnPoison(op) ? ", and it may branch on poison"
         : isModeledLoop(op)     ? ", and it may not end"
                                 : ", and it may trap"));
  }

  /// Checks that the first iteration of `loop` always executes `op`.
  LegalityResult checkGuaranteedExecution(Operation *op) {
    for (; op != loop; op = op->getParentOp()) {
      Operation *parent = op->getParentOp();
      if (!isModeledLoop(parent))
        return LegalityResult::illegal("a branch guards it");
      auto whileOp = dyn_cast<scf::WhileOp>(parent);
      bool isInConditionRegion =
          whileOp && op->getBlock() == whileOp.getBeforeBody();
      auto [runs, isNew] = knownToRun.try_emplace(parent);
      if (isNew)
        runs->second = executesBody(parent);
      if (!isInConditionRegion && !runs->second)
        return LegalityResult::illegal(parent == loop
                                           ? "the loop may not run"
                                           : "the inner loop may not run");
      Operation *stop =
          whileOp ? findFirstNonContinuingOp(whileOp.getBeforeBody()) : nullptr;
      if (!stop || isInConditionRegion)
        stop = findFirstNonContinuingOp(op->getBlock());
      if (stop &&
          (stop->getBlock() != op->getBlock() || stop->isBeforeInBlock(op)))
        return LegalityResult::illegal(stop->getName().getStringRef() +
                                       " may stop the program first");
    }
    return LegalityResult::legal();
  }

  /// Returns the first op of `block` that may prevent the later ops from
  /// executing, or null.
  Operation *findFirstNonContinuingOp(Block *block) {
    auto [entry, isNew] = stops.try_emplace(block);
    if (!isNew)
      return entry->second;
    auto stop = llvm::find_if(*block, [&](Operation &op) {
      return !isGuaranteedToContinue(&op, resolver);
    });
    return entry->second = stop == block->end() ? nullptr : &*stop;
  }

  Operation *loop;
  const CallResolver &resolver;
  const ValueNamer &name;
  DependenceAnalysis dependences;
  DenseSet<Operation *> hoistedOps;
  std::optional<DependenceAnalysis::AccessGroups> accesses;
  DenseMap<Operation *, bool> knownToRun;
  DenseMap<Block *, Operation *> stops;
};

} // namespace

LoopInvariantOps findInvariants(Operation *loop, const CallResolver &resolver,
                                const ValueNamer &name) {
  InvariantSearch search(loop, resolver, name);
  search.visitNestedOps(loop);
  if (!search.found.ops.empty())
    search.found.legality = LegalityResult::legal();
  return std::move(search.found);
}

bool isReadOnly(Operation *op, const CallResolver &resolver) {
  if (op->getNumResults() == 0)
    return false;
  if (isEffectFree(op))
    return true;
  auto isScalarOrVector = [](Value result) {
    Type type = result.getType();
    return !isAllocation(result) &&
           (type.isIntOrIndexOrFloat() || isa<VectorType, ComplexType>(type));
  };
  return llvm::all_of(op->getResults(), isScalarOrVector) &&
         !exposesLocalAddress(op) &&
         llvm::none_of(
             collectMemoryAccesses(op, resolver),
             [](const MemoryAccess &access) { return access.writes; });
}

} // namespace mlird
