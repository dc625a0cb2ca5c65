// EliminateMemRefIterArgs.cpp - Removes memrefs from the iteration arguments
// and results of `scf` ops.
//
// Neither HLS nor SPIR-V has pointers, so each access must reference its buffer
// directly.

#include "compiler/analysis/MemRefCasts.h"
#include "compiler/lowering/FoldMemRefViews.h"
#include "compiler/lowering/LowerToLoops.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <utility>

using namespace mlir;

namespace mlird {
namespace {

class MemRefIterArgEliminator {
public:
  MemRefIterArgEliminator(Operation *op, bool mayCopy)
      : op(op), mayCopy(mayCopy), rewriter(op) {}

  void eliminateMemRefs() {
    mayCopy &= !hasDynamicMemRefIterArg();
    BitVector results(op->getNumResults());
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      results =
          removeIterArgs(*loop.getBody(), loop.getBody()->getTerminator());
      for (unsigned index : results.set_bits())
        op->getResult(index).replaceAllUsesWith(loop.getInitArgs()[index]);
      eraseLastOperands(op, results);
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      results = removeFromWhile(loop);
    } else if (op->getNumResults() > 0) {
      auto branch = cast<scf::IfOp>(op);
      results = removeResults({branch.thenYield(), branch.elseYield()});
    }
    if (results.any())
      rewriter.eraseOpResults(op, results);
  }

private:
  /// Returns whether `op` is a loop with a dynamically shaped memref iteration
  /// argument that cannot be removed. That buffer could alias the destination
  /// of a copy.
  bool hasDynamicMemRefIterArg() const {
    auto isDynamic = [](Type type) {
      auto buffer = dyn_cast<BaseMemRefType>(type);
      return buffer && !buffer.hasStaticShape();
    };
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return llvm::any_of(
          loop.getRegionIterArgs(), [&](BlockArgument argument) {
            return isDynamic(argument.getType()) &&
                   stripMemRefCasts(
                       loop.getTiedLoopYieldedValue(argument)->get()) !=
                       argument;
          });
    return isa<scf::WhileOp>(op) &&
           (llvm::any_of(op->getOperandTypes(), isDynamic) ||
            llvm::any_of(op->getResultTypes(), isDynamic));
  }

  Value createAllocation(MemRefType type) {
    return memref::AllocOp::create(rewriter, op->getLoc(),
                                   MemRefType::Builder(type).setLayout({}));
  }

  void insertCopyBefore(Operation *terminator, Value source, Value target) {
    rewriter.setInsertionPoint(terminator);
    memref::CopyOp::create(rewriter, terminator->getLoc(), source, target);
  }

  /// Replaces the memref iteration arguments of `entry` with their initial
  /// values, inserting copies before `yield` where required. Returns the mask
  /// of the removed arguments.
  BitVector removeIterArgs(Block &entry, Operation *yield) {
    unsigned count = yield->getNumOperands();
    auto arguments = llvm::to_vector(entry.getArguments().take_back(count));
    OperandRange inits = op->getOperands().take_back(count);
    BitVector removed(count);
    SmallVector<std::pair<Value, Value>> copies;
    for (const auto &[index, argument, init] :
         llvm::enumerate(arguments, inits)) {
      if (!isa<MemRefType>(argument.getType()))
        continue;
      Value next = stripMemRefCasts(yield->getOperand(index));
      if (next != argument && next != stripMemRefCasts(init)) {
        auto type = cast<MemRefType>(argument.getType());
        if (!mayCopy || !type.hasStaticShape())
          continue;
        // The following copies may overwrite any buffer that the body does not
        // allocate.
        if (!next.getDefiningOp<memref::AllocOp>() ||
            next.getParentBlock() != yield->getBlock()) {
          rewriter.setInsertionPoint(yield);
          Value saved = createAllocation(type);
          insertCopyBefore(yield, std::exchange(next, saved), saved);
        }
        copies.push_back({next, argument});
      }
      removed.set(index);
    }
    for (auto [source, target] : copies)
      insertCopyBefore(yield, source, target);
    eraseLastOperands(yield, removed);
    for (unsigned index : removed.set_bits()) {
      arguments[index].replaceAllUsesWith(inits[index]);
      entry.eraseArgument(arguments[index].getArgNumber());
    }
    return removed;
  }

  /// Returns a buffer, defined before `op`, that contains what each of
  /// `terminators` yields for `result`. Returns null if a required copy is not
  /// possible.
  Value getOrCreateResultBuffer(OpResult result,
                                ArrayRef<Operation *> terminators) {
    auto yieldedBuffers =
        llvm::map_to_vector(terminators, [&](Operation *terminator) {
          return stripMemRefCasts(terminator->getOperands().take_back(
              op->getNumResults())[result.getResultNumber()]);
        });
    auto type = cast<MemRefType>(result.getType());
    Value buffer = yieldedBuffers.front();
    rewriter.setInsertionPoint(op);
    if (!llvm::all_equal(yieldedBuffers) ||
        op->isAncestor(buffer.getParentBlock()->getParentOp())) {
      if (!mayCopy || !type.hasStaticShape())
        return nullptr;
      buffer = createAllocation(type);
      for (auto [terminator, value] : llvm::zip(terminators, yieldedBuffers)) {
        // Replace an allocation that is local to a branch with the result
        // buffer, which avoids a copy.
        auto allocation = value.getDefiningOp<memref::AllocOp>();
        if (isa<scf::IfOp>(op) && allocation &&
            allocation->getBlock() == terminator->getBlock() &&
            value.getType() == buffer.getType())
          rewriter.replaceOp(allocation, buffer);
        else
          insertCopyBefore(terminator, value, buffer);
      }
      rewriter.setInsertionPoint(op);
    }
    return castBufferIfNeeded(rewriter, buffer, type);
  }

  BitVector removeResults(ArrayRef<Operation *> terminators,
                          Block *afterBlock = nullptr) {
    BitVector removed(op->getNumResults());
    for (OpResult result : op->getResults()) {
      Value buffer = isa<MemRefType>(result.getType())
                         ? getOrCreateResultBuffer(result, terminators)
                         : nullptr;
      if (!buffer)
        continue;
      result.replaceAllUsesWith(buffer);
      if (afterBlock)
        afterBlock->getArgument(result.getResultNumber())
            .replaceAllUsesWith(buffer);
      removed.set(result.getResultNumber());
    }
    for (Operation *terminator : terminators)
      eraseLastOperands(terminator, removed);
    if (afterBlock)
      afterBlock->eraseArguments(removed);
    return removed;
  }

  BitVector removeFromWhile(scf::WhileOp loop) {
    // A buffer that both regions forward unchanged equals its initial value.
    scf::ConditionOp condition = loop.getConditionOp();
    for (auto [forwarded, afterArgument] :
         llvm::zip(condition.getArgs(), loop.getAfterArguments())) {
      auto sourceArgument =
          dyn_cast<BlockArgument>(stripMemRefCasts(forwarded));
      if (!sourceArgument ||
          sourceArgument.getOwner() != loop.getBeforeBody() ||
          !isa<MemRefType>(sourceArgument.getType()))
        continue;
      OpOperand &next =
          loop.getYieldOp()->getOpOperand(sourceArgument.getArgNumber());
      if (stripMemRefCasts(next.get()) == afterArgument)
        next.set(loop.getInits()[sourceArgument.getArgNumber()]);
    }
    eraseLastOperands(op,
                      removeIterArgs(*loop.getBeforeBody(), loop.getYieldOp()));
    return removeResults({condition}, loop.getAfterBody());
  }

  Operation *op;
  bool mayCopy;
  IRRewriter rewriter;
};

} // namespace

void eraseLastOperands(Operation *op, const BitVector &mask) {
  unsigned first = op->getNumOperands() - mask.size();
  for (unsigned index = mask.size(); index-- > 0;)
    if (mask[index])
      op->eraseOperand(first + index);
}

void eliminateMemRefIterArgs(
    ModuleOp module, function_ref<bool(Operation *)> hasValueSemantics) {
  module.walk([&](Operation *op) {
    if (isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op))
      MemRefIterArgEliminator(op, hasValueSemantics(op)).eliminateMemRefs();
  });
}

} // namespace mlird
