// LoopFusion.cpp - Fuses adjacent loops, then forwards stores to loads through
// their memrefs.
//
// The `fuse-loops` action checks and applies each fusion.

#include "compiler/analysis/CallResolver.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/hls/transforms/Passes.h"
#include "compiler/transforms/Action.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlird::emithls;

namespace mlird::hls {
namespace {

void fuseAdjacentLoops(Block &block, const CallResolver &resolver) {
  IRRewriter rewriter(block.getParent()->getContext());
  const Action &fusion = *findAction("fuse-loops");
  for (Operation &op : block) {
    Selection selection{.op = &op, .resolver = &resolver};
    if (isa<ForOp>(op))
      while (ActionPlan plan = planAction(fusion, selection)) {
        rewriter.setInsertionPoint(&op);
        plan.apply(rewriter);
      }
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        fuseAdjacentLoops(inner, resolver);
  }
}

/// Returns true if `memory` is an allocation that is only loaded, stored and
/// freed.
bool isPrivateAllocation(Value memory) {
  return isa_and_present<memref::AllocOp, memref::AllocaOp>(
             memory.getDefiningOp()) &&
         llvm::all_of(memory.getUses(), [](OpOperand &use) {
           Operation *user = use.getOwner();
           return isa<memref::LoadOp, memref::DeallocOp>(user) ||
                  (isa<memref::StoreOp>(user) && use.getOperandNumber() == 1);
         });
}

/// Returns the one of `stores` whose value `load` must read, or null.
memref::StoreOp findReachingStore(memref::LoadOp load,
                                  ArrayRef<memref::StoreOp> stores) {
  auto isSameIndex = [](Value a, Value b) {
    return a == b
               ? isStable(a)
               : getConstantAttr(a) && getConstantAttr(a) == getConstantAttr(b);
  };
  for (memref::StoreOp store : stores) {
    Block *block = store->getBlock();
    Operation *reader = block->findAncestorOpInBlock(*load);
    auto isInterveningStore = [&](memref::StoreOp other) {
      Operation *writer = block->findAncestorOpInBlock(*other);
      return writer && store->isBeforeInBlock(writer) &&
             !reader->isBeforeInBlock(writer);
    };
    if (reader && store->isBeforeInBlock(reader) &&
        isStable(store.getValue()) &&
        llvm::equal(store.getIndices(), load.getIndices(), isSameIndex) &&
        llvm::none_of(stores, isInterveningStore))
      return store;
  }
  return nullptr;
}

/// Erases `op`, and each enclosing loop that is left with only pragmas.
void eraseWithEmptyLoops(Operation *op) {
  while (isa<ForOp>(op->getParentOp()) &&
         llvm::all_of(*op->getBlock(), [&](Operation &other) {
           return &other == op || isPragma(&other);
         }))
    op = op->getParentOp();
  op->erase();
}

void forwardStoresToLoads(Value memory) {
  SmallVector<memref::StoreOp> stores;
  for (Operation *user : memory.getUsers())
    if (auto store = dyn_cast<memref::StoreOp>(user))
      stores.push_back(store);
  for (Operation *user : llvm::to_vector(memory.getUsers())) {
    auto load = dyn_cast<memref::LoadOp>(user);
    // A load in an `expr` executes where the result of the `expr` is used.
    if (!load || load->getParentOfType<ExprOp>())
      continue;
    if (memref::StoreOp store = findReachingStore(load, stores)) {
      load.replaceAllUsesWith(store.getValue());
      eraseWithEmptyLoops(load);
    }
  }
  auto isNeeded = [](Operation *user) {
    return isa<memref::LoadOp>(user) ||
           llvm::any_of(user->getOperands(), [](Value operand) {
             return operand.getDefiningOp<ExprOp>() && !isStable(operand);
           });
  };
  if (llvm::any_of(memory.getUsers(), isNeeded))
    return;
  for (Operation *user : llvm::to_vector(memory.getUsers()))
    eraseWithEmptyLoops(user);
  eraseWithEmptyLoops(memory.getDefiningOp());
}

} // namespace

void fuseLoops(FuncOp function, const CallResolver &resolver) {
  fuseAdjacentLoops(*function.getBody(), resolver);
  SmallVector<Value> buffers;
  function.walk([&](Operation *op) {
    if (op->getNumResults() == 1 && isPrivateAllocation(op->getResult(0)))
      buffers.push_back(op->getResult(0));
  });
  llvm::for_each(buffers, forwardStoresToLoads);
}

} // namespace mlird::hls
