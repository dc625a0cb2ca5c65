#include "compiler/hls/transforms/Passes.h"

#include "compiler/analysis/MemoryEffects.h"
#include "compiler/support/Extension.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/PassAdaptor.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <functional>

using namespace mlir;
using namespace mlird::emithls;

namespace mlird::hls {

#define GEN_PASS_DEF_FOLDEXPRESSIONPASS
#define GEN_PASS_DEF_FUSEOPERATORPASS
#define GEN_PASS_DEF_MERGECASTCHAINPASS
#define GEN_PASS_DEF_LOOPFUSIONPASS
#define GEN_PASS_DEF_RESOLVEHELPERSPASS
#define GEN_PASS_DEF_INSERTINCLUDESPASS
#include "compiler/hls/transforms/Passes.h.inc"

namespace {

template <auto rewrite>
LogicalResult runOnEachFunction(Operation *root) {
  root->walk([](FuncOp function) { rewrite(function); });
  root->walk([](ForOp loop) {
    if (loop.getBody()->empty())
      loop.erase();
  });
  return success();
}

LogicalResult fuseAllLoops(Operation *root) {
  // Under a nested pass manager, other threads modify the other functions.
  WholeModuleCallResolver wholeFile;
  const CallResolver &resolver =
      root->getParentOp() ? CallResolver::getConservative() : wholeFile;
  root->walk([&](FuncOp function) { fuseLoops(function, resolver); });
  return success();
}

LogicalResult resolveAllHelpers(Operation *root) {
  return failure(root->walk([](FuncOp function) -> WalkResult {
                       return resolveHelpers(function);
                     })
                     .wasInterrupted());
}

LogicalResult insertAllIncludes(Operation *root) {
  root->walk(insertIncludes);
  return success();
}

struct DialectPasses final : Extension {
  void addPasses() const override {
    registerPass(createAdaptedPass<impl::FoldExpressionPassBase,
                                   runOnEachFunction<foldExpressions>>);
    registerPass(createAdaptedPass<impl::FuseOperatorPassBase,
                                   runOnEachFunction<fuseOperators>>);
    registerPass(createAdaptedPass<impl::MergeCastChainPassBase,
                                   runOnEachFunction<mergeCastChains>>);
    registerPass(createAdaptedPass<impl::LoopFusionPassBase, fuseAllLoops>);
    registerPass(
        createAdaptedPass<impl::ResolveHelpersPassBase, resolveAllHelpers>);
    registerPass(
        createAdaptedPass<impl::InsertIncludesPassBase, insertAllIncludes>);
  }
};
MLIRD_REGISTER(Extension, DialectPasses);

} // namespace

bool isStable(Value value) { return !isReadAtUse(value); }

bool mayWriteBetween(Operation *first, Operation *end) {
  for (Operation *op = first; op != end; op = op->getNextNode())
    if (llvm::any_of(collectMemoryAccesses(op),
                     std::mem_fn(&MemoryAccess::writes)))
      return true;
  return false;
}

bool isUnchangedBetween(Value value, Operation *earlier, Operation *later) {
  return isStable(value) || (earlier->getBlock() == later->getBlock() &&
                             !mayWriteBetween(earlier, later));
}

void eraseIfDead(Value value) {
  SetVector<Operation *> candidates;
  auto addCandidate = [&](Value unused) {
    // Keep declarations, because a pass may still refer to them.
    if (Operation *op = unused.getDefiningOp(); op && !isa<VariableOp>(op))
      candidates.insert(op);
  };
  addCandidate(value);
  while (!candidates.empty()) {
    Operation *op = candidates.pop_back_val();
    if (!isDead(op))
      continue;
    llvm::for_each(op->getOperands(), addCandidate);
    op->erase();
  }
}

} // namespace mlird::hls
