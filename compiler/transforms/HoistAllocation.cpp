// HoistAllocation.cpp - Allocates a temporary buffer once per loop.
//
// Before:  ¦scf.for ... { %t = memref.alloc() ... memref.dealloc %t }
// After:   %t = memref.alloc()
//          scf.for ... { ... }
//          memref.dealloc %t
//
// A new buffer has undefined contents, so an iteration may find those that the
// previous one left.

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/MemoryAliasAnalysis.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/LoopGuard.h"
#include "compiler/transforms/OpRangeUtils.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SetVector.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

using namespace mlir;

namespace mlird {
namespace {

/// A buffer of at most this many scalars may be allocated without need.
constexpr uint64_t maxSpeculatedElementCount = 1 << 14;
/// Limits the search through the computation of a size.
constexpr unsigned maxSizeDepth = 16;

bool isAllocationOp(Operation *op) {
  return isa<memref::AllocOp, memref::AllocaOp>(op);
}

bool isParallelLoop(Operation *op) {
  return isa<scf::ParallelOp, scf::ForallOp, affine::AffineParallelOp>(op);
}

/// Returns true if `op` runs its regions on the current thread and stack frame.
bool isSequentialControlFlow(Operation *op) {
  return (isLoop(op) && !isParallelLoop(op) && !getSchedulingOp(op)) ||
         isa<scf::IfOp, scf::IndexSwitchOp, affine::AffineIfOp>(op);
}

/// Returns true if `allocation` succeeds whatever values its operands have.
bool isSafeToAllocateEarly(Operation *allocation) {
  auto type = cast<MemRefType>(allocation->getResult(0).getType());
  bool isHeap = isa<memref::AllocOp>(allocation);
  ValueRangeAnalysis ranges;
  auto vector = dyn_cast<VectorType>(type.getElementType());
  uint64_t elementCount = vector ? vector.getNumElements() : 1;
  unsigned operandIndex = 0;
  for (int64_t staticSize : type.getShape()) {
    uint64_t size = staticSize;
    if (ShapedType::isDynamic(staticSize))
      size = ranges.getRange(allocation->getOperand(operandIndex++))
                 .getUnsignedMax()
                 .getLimitedValue();
    elementCount = llvm::SaturatingMultiply(elementCount, size);
  }
  return elementCount <= maxSpeculatedElementCount ||
         (isHeap && type.hasStaticShape());
}

/// The move of one allocation out of one loop.
class AllocationHoist {
public:
  AllocationHoist(Operation *allocation, Operation *loop,
                  const Selection &selection)
      : allocation(allocation), loop(loop), at(selection) {}

  LegalityResult analyze() {
    LegalityResult legality = checkOperands();
    if (legality)
      legality = checkUses();
    if (legality)
      legality = checkExecution();
    if (legality)
      return legality;
    return LegalityResult::illegal(
        at.name(allocation->getResult(0)) +
        " cannot be hoisted: " + legality.getReason());
  }

  /// Moves the ops. `analyze` must have succeeded.
  void apply(RewriterBase &rewriter) const {
    Operation *anchor = loop;
    // Inside an outer loop, an allocation that did not run before and is never
    // freed would use more memory in each iteration.
    if (isSpeculative && !deallocation && allocation->getNumOperands() == 0)
      for (Operation *parent = loop->getParentOp();
           isSequentialControlFlow(parent); parent = parent->getParentOp())
        if (isLoop(parent))
          anchor = parent;
    for (Operation *op : sizeOps)
      if (loop->isAncestor(op))
        moveOpRange(rewriter, OpRange::get(op, op),
                    OpPosition::getBefore(anchor));
    moveOpRange(rewriter, OpRange::get(allocation, allocation),
                OpPosition::getBefore(anchor));
    if (deallocation)
      moveOpRange(rewriter, OpRange::get(deallocation, deallocation),
                  OpPosition::getAfter(anchor));
  }

  /// Whether the loop must first be put in a branch on its trip count.
  bool needsGuard = false;

private:
  LegalityResult checkOperands() {
    if (isParallelLoop(loop))
      return LegalityResult::illegal(
          "the iterations of a parallel loop would share it");
    for (Value operand : allocation->getOperands())
      if (!collectSizeOps(operand, 0))
        return LegalityResult::illegal("its size " + at.name(operand) +
                                       " is not loop-invariant");
    return LegalityResult::legal();
  }

  /// Adds the ops in the loop that compute `value` to `sizeOps`. Returns false
  /// if they cannot all move in front of the loop.
  bool collectSizeOps(Value value, unsigned depth) {
    Operation *op = value.getDefiningOp();
    if (!isDefinedInside(value, loop) || sizeOps.contains(op))
      return true;
    if (!op || depth == maxSizeDepth || op->getNumRegions() > 0 ||
        !isSafeToSpeculate(op) ||
        !llvm::all_of(op->getOperands(), [&](Value operand) {
          return collectSizeOps(operand, depth + 1);
        }))
      return false;
    sizeOps.insert(op);
    return true;
  }

  /// Follows the buffer through views, selects and callees, to prove that no
  /// reference outlives the iteration, and finds its deallocation.
  LegalityResult checkUses() {
    Value buffer = allocation->getResult(0);
    SetVector<Value> aliases;
    aliases.insert(buffer);
    for (size_t next = 0; next < aliases.size(); ++next)
      for (OpOperand &use : aliases[next].getUses()) {
        Operation *user = use.getOwner();
        StringRef userName = user->getName().getStringRef();
        if (hasEffect<MemoryEffects::Free>(user, use.get())) {
          if (deallocation || use.get() != buffer ||
              !isa<memref::DeallocOp>(user) ||
              user->getBlock() != allocation->getBlock())
            return LegalityResult::illegal(
                userName + " frees it in another block or through a view");
          deallocation = user;
        } else if (isa<ViewLikeOpInterface, memref::TransposeOp,
                       arith::SelectOp>(user)) {
          for (Value result : user->getResults())
            if (!result.getType().isIndex())
              aliases.insert(result);
        } else if (FunctionOpInterface callee =
                       isa<func::CallOp>(user)
                           ? getVisibleCallee(user, *at.resolver)
                           : nullptr) {
          aliases.insert(callee.getArgument(use.getOperandNumber()));
        } else if (!isNonCapturingUse(use)) {
          return LegalityResult::illegal(
              "it may outlive the iteration through " + userName);
        }
      }
    return LegalityResult::legal();
  }

  /// Checks that the allocation cannot fail where it would not have run.
  LegalityResult checkExecution() {
    LegalityResult legality = LegalityResult::legal();
    for (Operation *op = allocation; op != loop && legality;
         op = op->getParentOp())
      legality = checkReached(op);
    std::optional<CountedLoop> counted = CountedLoop::get(loop);
    bool mayBeEmpty = counted && !isKnownToRun(*counted);
    isSpeculative = !legality || mayBeEmpty;
    if (!isSpeculative || isSafeToAllocateEarly(allocation))
      return LegalityResult::legal();
    if (!legality)
      return LegalityResult::illegal(legality.getReason() +
                                     ", and then its size may be invalid");
    if (getTripCountBounds(loop).max == 0)
      return LegalityResult::illegal("the loop never runs");
    needsGuard = true;
    isSpeculative = false;
    return LegalityResult::legal();
  }

  /// Checks that `op` executes whenever its parent does. Assumes that a counted
  /// `loop` has at least one iteration.
  LegalityResult checkReached(Operation *op) const {
    Operation *parent = op->getParentOp();
    if (!isLoop(parent))
      return LegalityResult::illegal("a branch may skip it");
    auto whileOp = dyn_cast<scf::WhileOp>(parent);
    bool isAfterCondition = whileOp && op->getBlock() == whileOp.getAfterBody();
    if ((whileOp ? isAfterCondition : parent != loop) && !isKnownToRun(parent))
      return LegalityResult::illegal("its loop may not run");
    auto mayStop = [&](Operation &earlier) {
      return !isGuaranteedToContinue(&earlier, *at.resolver);
    };
    if (std::any_of(op->getBlock()->begin(), op->getIterator(), mayStop) ||
        (isAfterCondition && llvm::any_of(*whileOp.getBeforeBody(), mayStop)))
      return LegalityResult::illegal("an earlier op may stop the program");
    return LegalityResult::legal();
  }

  Operation *allocation, *loop, *deallocation = nullptr;
  const Selection &at;
  /// In the order in which they can be moved.
  SetVector<Operation *> sizeOps;
  bool isSpeculative = false;
};

/// Appends the allocations in `parent` and in its sequential control flow.
void collectAllocations(Operation *parent,
                        SmallVectorImpl<Operation *> &allocations) {
  for (Region &region : parent->getRegions())
    for (Operation &op : region.getOps())
      if (isAllocationOp(&op))
        allocations.push_back(&op);
      else if (isSequentialControlFlow(&op))
        collectAllocations(&op, allocations);
}

/// The allocations that can be hoisted out of the selected or enclosing loop.
struct AllocationPlan {
  explicit AllocationPlan(const Selection &selection) : loop(selection.op) {
    auto isAnyLoop = [](Operation *op) {
      return isLoop(op) || isParallelLoop(op);
    };
    SmallVector<Operation *> allocations;
    if (isAnyLoop(loop)) {
      collectAllocations(loop, allocations);
    } else if (isAllocationOp(loop)) {
      do
        loop = loop->getParentOp();
      while (!isAnyLoop(loop) && isSequentialControlFlow(loop));
      if (isAnyLoop(loop) && !getSchedulingOp(loop))
        allocations.push_back(selection.op);
    }
    for (Operation *allocation : allocations) {
      AllocationHoist hoist(allocation, loop, selection);
      LegalityResult result = hoist.analyze();
      if (result)
        hoists.push_back(std::move(hoist));
      if (result || !legality.isApplicable())
        legality = std::move(result);
    }
  }

  Operation *loop;
  std::vector<AllocationHoist> hoists;
  LegalityResult legality;
};

struct HoistAllocation final : Action {
  StringRef getId() const override { return "hoist-allocation"; }
  TraversalOrder getTraversalOrder() const override {
    return TraversalOrder::OuterFirst;
  }

  ActionPlan createPlan(const Selection &selection) const override {
    AllocationPlan plan(selection);
    LegalityResult legality = plan.legality;
    return {std::move(legality),
            isAllocationOp(selection.op)
                ? "Hoist this allocation out of the loop"
                : "Hoist allocations out of the loop",
            [plan = std::move(plan)](RewriterBase &rewriter) {
              apply(plan, rewriter);
            }};
  }

  static void apply(const AllocationPlan &plan, RewriterBase &rewriter) {
    if (llvm::any_of(plan.hoists, std::mem_fn(&AllocationHoist::needsGuard)))
      guardByTripCount(rewriter, plan.loop, *CountedLoop::get(plan.loop));
    for (const AllocationHoist &hoist : plan.hoists)
      hoist.apply(rewriter);
  }
};
MLIRD_REGISTER(Action, HoistAllocation);

} // namespace
} // namespace mlird
