// LowerMemRefSelect.cpp - Replaces a run-time selection among memrefs with an
// integer index.
//
// A select, or a loop that swaps two buffers, then forwards an index into a
// fixed set of buffers, and each access branches on that index.

#include "compiler/analysis/MemRefCasts.h"
#include "compiler/lowering/FoldMemRefViews.h"
#include "compiler/lowering/ValueNameUtils.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Dominance.h"
#include "llvm/ADT/EquivalenceClasses.h"

#include <cstdint>

using namespace mlir;

namespace mlird {
namespace {

/// A set of values that may refer to the same buffers.
struct BufferAliasSet {
  SmallVector<Value> members;
  llvm::SetVector<Value> buffers;
  /// The operands through which one of `buffers` flows into the set.
  SmallVector<OpOperand *> incomingOperands;
  SmallVector<Operation *> accesses;
  bool hasOtherUses = false;
};

/// Replaces `access` with an if-else chain that contains one clone of it for
/// each of `buffers`.
void createAccessDispatch(Operation *access, ArrayRef<Value> buffers) {
  OpOperand &bufferOperand =
      access->getOpOperand(isa<memref::StoreOp>(access) ? 1 : 0);
  Value selector = bufferOperand.get();
  Location location = stripValueName(access->getLoc());
  OpBuilder builder(access);
  SmallVector<scf::IfOp> chain;
  auto cloneAccess = [&](Value buffer) {
    bufferOperand.set(buffer);
    Operation *copy = builder.clone(*access);
    copy->setLoc(location);
    return copy;
  };
  for (auto [index, buffer] : llvm::enumerate(buffers.drop_back())) {
    Value caseValue = arith::ConstantOp::create(
        builder, location, builder.getIntegerAttr(selector.getType(), index));
    Value matches = arith::CmpIOp::create(
        builder, location, arith::CmpIPredicate::eq, selector, caseValue);
    chain.push_back(scf::IfOp::create(builder, access->getLoc(),
                                      access->getResultTypes(), matches, true,
                                      true));
    builder.setInsertionPointToEnd(chain.back().thenBlock());
    scf::YieldOp::create(builder, location, cloneAccess(buffer)->getResults());
    builder.setInsertionPointToEnd(chain.back().elseBlock());
  }
  Operation *result = cloneAccess(buffers.back());
  for (scf::IfOp branch : llvm::reverse(chain)) {
    builder.setInsertionPointToEnd(branch.elseBlock());
    scf::YieldOp::create(builder, location, result->getResults());
    result = branch;
  }
  access->replaceAllUsesWith(result);
  access->erase();
}

void replaceBuffersWithIndices(BufferAliasSet &aliasSet, MLIRContext *context) {
  auto type = IntegerType::get(context,
                               llvm::Log2_64_Ceil(aliasSet.buffers.size()) + 1);
  for (OpOperand *incomingOperand : aliasSet.incomingOperands) {
    OpBuilder builder(incomingOperand->getOwner());
    int64_t index =
        llvm::find(aliasSet.buffers, stripMemRefCasts(incomingOperand->get())) -
        aliasSet.buffers.begin();
    incomingOperand->set(arith::ConstantOp::create(
        builder, stripValueName(incomingOperand->getOwner()->getLoc()),
        builder.getIntegerAttr(type, index)));
  }
  for (Value member : aliasSet.members) {
    member.setType(type);
    if (auto cast = member.getDefiningOp<memref::CastOp>()) {
      member.replaceAllUsesWith(cast->getOperand(0));
      cast.erase();
    }
  }
  for (Operation *access : aliasSet.accesses)
    createAccessDispatch(access, aliasSet.buffers.getArrayRef());
}

} // namespace

SmallVector<Value, 2> getForwardingTargets(OpOperand &use) {
  Operation *user = use.getOwner(), *parent = user->getParentOp();
  unsigned position = use.getOperandNumber();
  if (isa<arith::SelectOp, memref::CastOp>(user))
    return {user->getResult(0)};
  if (auto loop = dyn_cast<scf::ForOp>(user))
    return {loop.getTiedLoopRegionIterArg(&use), loop.getTiedLoopResult(&use)};
  if (auto loop = dyn_cast<scf::WhileOp>(user))
    return {loop.getBeforeArguments()[position]};
  if (isa<scf::ConditionOp>(user))
    return {parent->getRegion(1).getArgument(position - 1),
            parent->getResult(position - 1)};
  if (!isa<scf::YieldOp>(user))
    return {};
  if (auto loop = dyn_cast<scf::WhileOp>(parent))
    return {loop.getBeforeArguments()[position]};
  if (auto loop = dyn_cast<scf::ForOp>(parent))
    return {loop.getRegionIterArg(position), loop.getResult(position)};
  return isa<scf::IfOp>(parent)
             ? SmallVector<Value, 2>{parent->getResult(position)}
             : SmallVector<Value, 2>();
}

bool isRuntimeSelectedBuffer(Value buffer) {
  buffer = stripMemRefCasts(buffer);
  Operation *owner = buffer.getDefiningOp();
  return isa<arith::SelectOp, scf::ForOp, scf::IfOp, scf::WhileOp>(
      owner ? owner : buffer.getParentBlock()->getParentOp());
}

bool lowerMemRefSelects(Operation *function) {
  llvm::EquivalenceClasses<Value> classes;
  SmallVector<OpOperand *> uses;
  function->walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands()) {
      if (!isa<BaseMemRefType>(use.get().getType()))
        continue;
      uses.push_back(&use);
      SmallVector<Value, 2> receivers = getForwardingTargets(use);
      if (isRuntimeSelectedBuffer(use.get()))
        receivers.push_back(use.get());
      for (Value receiver : receivers)
        if (isRuntimeSelectedBuffer(receiver))
          classes.unionSets(receiver, receivers.front());
    }
  });

  llvm::MapVector<Value, BufferAliasSet> aliasSets;
  for (OpOperand *use : uses) {
    SmallVector<Value, 2> receivers = getForwardingTargets(*use);
    if (isRuntimeSelectedBuffer(use->get())) {
      BufferAliasSet &aliasSet = aliasSets[classes.getLeaderValue(use->get())];
      if (isa<memref::LoadOp>(use->getOwner()) ||
          (isa<memref::StoreOp>(use->getOwner()) &&
           use->getOperandNumber() == 1))
        aliasSet.accesses.push_back(use->getOwner());
      else
        aliasSet.hasOtherUses |= receivers.empty();
    } else if (!receivers.empty() &&
               isRuntimeSelectedBuffer(receivers.front())) {
      BufferAliasSet &aliasSet =
          aliasSets[classes.getLeaderValue(receivers.front())];
      aliasSet.incomingOperands.push_back(use);
      // Any index is valid for poison.
      if (!use->get().getDefiningOp<ub::PoisonOp>())
        aliasSet.buffers.insert(stripMemRefCasts(use->get()));
    }
  }

  bool hasChanged = false;
  for (auto &[leader, aliasSet] : aliasSets) {
    // A buffer that a loop allocates in each iteration cannot be identified by
    // one index.
    DominanceInfo dominance;
    auto isAvailableAtAccesses = [&](Value buffer) {
      return buffer.getParentBlock()->getParentOp() == function &&
             isa<MemRefType>(buffer.getType()) &&
             llvm::all_of(aliasSet.accesses, [&](Operation *access) {
               return dominance.dominates(buffer, access);
             });
    };
    if (aliasSet.hasOtherUses || aliasSet.buffers.empty() ||
        !llvm::all_of(aliasSet.buffers, isAvailableAtAccesses))
      continue;
    aliasSet.members = llvm::to_vector(classes.members(leader));
    replaceBuffersWithIndices(aliasSet, function->getContext());
    hasChanged = true;
  }
  return hasChanged;
}

} // namespace mlird
