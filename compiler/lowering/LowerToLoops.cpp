#include "compiler/lowering/LowerToLoops.h"

#include "compiler/lowering/Deallocation.h"
#include "compiler/lowering/FoldMemRefViews.h"
#include "compiler/lowering/HostOnlyOps.h"
#include "compiler/lowering/LowerComplex.h"
#include "compiler/lowering/LowerTosaAndQuant.h"
#include "compiler/lowering/ValueNameUtils.h"
#include "compiler/support/Extension.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;

namespace mlird {

#define GEN_PASS_DEF_LOWERTOLOOPSPASS
#include "compiler/lowering/Passes.h.inc"

namespace {

/// Assigns the SSA names in the body of `op` to the loads and induction
/// variables of `loops`.
void preserveValueNames(linalg::LinalgOp op, const linalg::LinalgLoops &loops) {
  unsigned depth = 0;
  auto getInductionVariable = [](Operation *loop) {
    return cast<scf::ForOp>(loop).getInductionVar();
  };
  for (auto [loop, extent] : llvm::zip(loops, op.getStaticLoopRanges()))
    if (extent != 1)
      nameInductionVar(getInductionVariable(loop), depth++);
  for (auto index : op.getBlock()->getOps<linalg::IndexOp>())
    if (getNonNumericSourceName(index))
      getInductionVariable(loops[index.getDim()]).setLoc(index.getLoc());
  if (loops.empty())
    return;
  // The innermost loop starts with a load from each buffer, in order.
  auto load = loops.back()->getRegion(0).op_begin<memref::LoadOp>();
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    if (op.isScalar(operand))
      continue;
    if (auto name =
            getNonNumericSourceName(op.getMatchingBlockArgument(operand)))
      (*load)->setLoc(withValueName(op.getLoc(), *name));
    ++load;
  }
}

/// Replaces `copy` with a linalg op if it would need MLIR's runtime library.
void convertStridedCopy(memref::CopyOp copy) {
  auto source = dyn_cast<MemRefType>(copy.getSource().getType());
  auto target = dyn_cast<MemRefType>(copy.getTarget().getType());
  if (!source || !target ||
      (source.getLayout().isIdentity() && target.getLayout().isIdentity()))
    return;
  OpBuilder builder(copy);
  linalg::makeMemRefCopyOp(builder, copy.getLoc(), copy.getSource(),
                           copy.getTarget());
  copy.erase();
}

/// Replaces each `bufferization.clone` in `module` with an allocation and a
/// copy.
LogicalResult expandClones(ModuleOp module) {
  WalkResult result = module.walk([](bufferization::CloneOp op) -> WalkResult {
    if (failed(cloneOperand(op.getInputMutable())))
      return failure();
    OpBuilder builder(op);
    op.replaceAllUsesWith(
        castBufferIfNeeded(builder, op.getInput(), op.getType()));
    op.erase();
    return success();
  });
  return failure(result.wasInterrupted());
}

/// Replaces each load from a large constant splat in `module` with its element,
/// and erases a private global that no other op uses.
void foldSplatLoads(ModuleOp module) {
  constexpr int64_t maxStoredElements = 1024;
  SymbolTableCollection symbols;
  DenseMap<Operation *, bool> isUsed;
  module.walk([&](memref::GetGlobalOp address) {
    auto global = symbols.lookupNearestSymbolFrom<memref::GlobalOp>(
        address, address.getNameAttr());
    auto splat =
        dyn_cast_if_present<SplatElementsAttr>(global.getConstantInitValue());
    if (!splat || splat.getNumElements() <= maxStoredElements ||
        !splat.getElementType().isSignlessIntOrIndexOrFloat())
      return;
    bool hasOtherUsers = global.isPublic();
    for (Operation *user : address->getUsers()) {
      OpBuilder builder(user);
      if (isa<memref::LoadOp>(user))
        user->replaceAllUsesWith(arith::ConstantOp::create(
            builder, user->getLoc(), splat.getSplatValue<TypedAttr>()));
      else
        hasOtherUsers = true;
    }
    isUsed[global] |= hasOtherUsers;
  });
  if (isUsed.empty())
    return;
  module.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (isa<memref::LoadOp, memref::GetGlobalOp>(op) && op->use_empty())
      op->erase();
  });
  for (auto [global, hasUsers] : isUsed)
    if (!hasUsers)
      global->erase();
}

LogicalResult lowerLinalgToLoops(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  WalkResult result = module.walk([&](linalg::LinalgOp op) -> WalkResult {
    if (!op.hasPureBufferSemantics() && op->getNumResults() > 0)
      return op->emitOpError("could not be bufferized");
    rewriter.setInsertionPoint(op);
    FailureOr<linalg::LinalgLoops> loops =
        linalg::linalgOpToLoops(rewriter, op);
    if (failed(loops))
      return op->emitOpError("could not be lowered to loops");
    preserveValueNames(op, *loops);
    for (auto [loop, extent] : llvm::zip(*loops, op.getStaticLoopRanges()))
      if (extent == 1)
        (void)cast<scf::ForOp>(loop).promoteIfSingleIteration(rewriter);
    rewriter.eraseOp(op);
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

struct LowerToLoops final : impl::LowerToLoopsPassBase<LowerToLoops> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registerLoopLoweringDialects(registry);
  }
  void runOnOperation() override {
    if (failed(lowerToLoops(getOperation())))
      signalPassFailure();
  }
};

struct LowerToLoopsExtension final : Extension {
  void addPasses() const override { PassRegistration<LowerToLoops>(); }
};
MLIRD_REGISTER(Extension, LowerToLoopsExtension);

} // namespace

void registerLoopLoweringDialects(DialectRegistry &registry) {
  registry
      .insert<affine::AffineDialect, arith::ArithDialect,
              bufferization::BufferizationDialect, linalg::LinalgDialect,
              math::MathDialect, memref::MemRefDialect, scf::SCFDialect,
              tensor::TensorDialect, ub::UBDialect, vector::VectorDialect>();
}

bool containsTensors(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return WalkResult(failure(bufferization::hasTensorSemantics(op)));
      })
      .wasInterrupted();
}

SmallVector<NamedAttribute, 1> getLoopAnnotations(Operation *op) {
  return llvm::filter_to_vector<1>(
      op->getAttrs(), [](NamedAttribute attribute) {
        return isa<LLVM::LoopAnnotationAttr>(attribute.getValue());
      });
}

LogicalResult lowerToLoops(ModuleOp module, TargetKind targetKind) {
  eraseTransformScripts(module);
  if ((targetKind == TargetKind::Accelerator &&
       failed(eraseInstrumentation(module))) ||
      failed(lowerTosaAndQuant(module)) || failed(expandClones(module)) ||
      failed(normalizeControlFlow(module, targetKind)) ||
      failed(bufferizeTensors(module, targetKind)))
    return failure();
  if (targetKind == TargetKind::Cpu)
    module.walk(convertStridedCopy);
  // The second normalization lowers the scf.forall ops that remain after
  // bufferization.
  if (failed(lowerLinalgToLoops(module)) ||
      failed(normalizeControlFlow(module, targetKind)) ||
      failed(expandComplexArithmetic(module)))
    return failure();
  if (targetKind == TargetKind::Cpu)
    return success();
  foldSplatLoads(module);
  return convertComplexToVectors(module);
}

} // namespace mlird
