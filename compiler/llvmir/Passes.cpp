// Passes.cpp - Defines the passes that the lowering to LLVM IR requires in
// addition to upstream's.

#include "compiler/lowering/FoldMemRefViews.h"
#include "compiler/lowering/LowerToLoops.h"
#include "compiler/support/Extension.h"
#include "compiler/support/Registry.h"

#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Transforms/DialectConversion.h"

#include <cstdint>
#include <optional>

using namespace mlir;

namespace mlird {

#define GEN_PASS_DEF_BUFFERIZETOLOOPSPASS
#define GEN_PASS_DEF_COMPLETEMATHFORLLVMPASS
#include "compiler/llvmir/Passes.h.inc"

namespace {

/// Replaces an allocation with a static strided layout, which upstream cannot
/// lower to LLVM, with a view of a one-dimensional allocation.
template <typename Allocation>
void flattenStridedAllocation(Allocation op) {
  MemRefType type = op.getType();
  auto range =
      type.getLayout().isIdentity() ? std::nullopt : getOffsetRange(type);
  if (!range || range->first < 0 || range->second == INT64_MAX ||
      op->getNumOperands() > 0)
    return;
  auto [strides, offset] = type.getStridesAndOffset();
  OpBuilder builder(op);
  Value storage = Allocation::create(
      builder, op.getLoc(),
      MemRefType::get({range->second + 1}, type.getElementType(), AffineMap(),
                      type.getMemorySpace()),
      op.getAlignmentAttr());
  op->replaceAllUsesWith(memref::ReinterpretCastOp::create(
      builder, op.getLoc(), type, storage, offset, type.getShape(), strides));
  op.erase();
}

/// Replaces `op` with a `memref.reinterpret_cast` if one dimension expands to
/// several dynamic ones, on which `expand-strided-metadata` crashes.
void convertDynamicExpandShape(memref::ExpandShapeOp op) {
  SmallVector<ReassociationIndices, 4> groups = op.getReassociationIndices();
  MemRefType type = op.getResultType();
  if (llvm::none_of(groups, [&](const ReassociationIndices &group) {
        return llvm::count_if(group, [&](int64_t dimension) {
                 return type.isDynamicDim(dimension);
               }) > 1;
      }))
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto source = memref::ExtractStridedMetadataOp::create(builder, op.getSrc());
  SmallVector<OpFoldResult> sizes = op.getMixedOutputShape();
  SmallVector<OpFoldResult> strides(sizes.size());
  auto [staticStrides, staticOffset] = type.getStridesAndOffset();
  auto getStaticOrDynamic = [&](int64_t staticValue,
                                Value dynamicValue) -> OpFoldResult {
    if (ShapedType::isStatic(staticValue))
      return builder.getIndexAttr(staticValue);
    return dynamicValue;
  };
  for (auto [group, sourceStride] : llvm::zip(groups, source.getStrides())) {
    Value stride = sourceStride;
    for (int64_t dimension : llvm::reverse(group)) {
      strides[dimension] = getStaticOrDynamic(staticStrides[dimension], stride);
      stride =
          arith::MulIOp::create(builder, stride,
                                getValueOrCreateConstantIndexOp(
                                    builder, op.getLoc(), sizes[dimension]));
    }
  }
  op->replaceAllUsesWith(memref::ReinterpretCastOp::create(
      builder, type, source.getBaseBuffer(),
      getStaticOrDynamic(staticOffset, source.getOffset()), sizes, strides));
  op.erase();
}

/// Casts the operand of `op` to the default memory space, which `free`
/// requires.
void castToDefaultMemorySpace(memref::DeallocOp op) {
  auto type = dyn_cast<MemRefType>(op.getMemref().getType());
  if (!type || !type.getMemorySpace())
    return;
  OpBuilder builder(op);
  MemRefType defaultType = MemRefType::Builder(type).setMemorySpace({});
  op.getMemrefMutable().assign(memref::MemorySpaceCastOp::create(
      builder, op.getLoc(), defaultType, op.getMemref()));
}

struct BufferizeToLoops final
    : impl::BufferizeToLoopsPassBase<BufferizeToLoops> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registerLoopLoweringDialects(registry);
  }
  void runOnOperation() override {
    if (failed(lowerToLoops(getOperation(), TargetKind::Cpu)))
      return signalPassFailure();
    getOperation().walk(flattenStridedAllocation<memref::AllocOp>);
    getOperation().walk(flattenStridedAllocation<memref::AllocaOp>);
    getOperation().walk(convertDynamicExpandShape);
    getOperation().walk(castToDefaultMemorySpace);
  }
};

/// Replaces `op` by a minimum and a maximum. Upstream's expansion swaps the
/// bounds, and so always returns the upper one.
LogicalResult expandClamp(math::ClampFOp op, PatternRewriter &rewriter) {
  Value bounded = arith::MinimumFOp::create(
      rewriter, op.getLoc(), op.getValue(), op.getMax(), op.getFastmath());
  rewriter.replaceOpWithNewOp<arith::MaximumFOp>(op, bounded, op.getMin(),
                                                 op.getFastmath());
  return success();
}

struct CompleteMath final : impl::CompleteMathForLlvmPassBase<CompleteMath> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](Operation *op) {
      rewriter.setInsertionPoint(op);
      if (isa<math::IsInfOp, math::IsNormalOp>(op) &&
          LLVM::isCompatibleType(op->getOperand(0).getType()))
        rewriter.replaceOpWithNewOp<LLVM::IsFPClass>(
            op, op->getResult(0).getType(), op->getOperand(0),
            isa<math::IsInfOp>(op) ? llvm::fcInf : llvm::fcNormal);
    });
    RewritePatternSet patterns(&getContext());
    populateMathToLibmConversionPatterns(patterns);
    patterns.add(expandClamp);
    ConversionTarget target(getContext());
    target.markUnknownOpDynamicallyLegal([](Operation *op) {
      return !isa<math::ExpM1Op, math::Log1pOp, math::CbrtOp, math::ErfOp,
                  math::ErfcOp, math::AsinhOp, math::AcoshOp, math::AtanhOp,
                  math::ClampFOp>(op);
    });
    if (failed(applyPartialConversion(getOperation(), target,
                                      std::move(patterns))))
      signalPassFailure();
  }
};

struct LlvmPassesExtension final : Extension {
  void addDialects(DialectRegistry &registry) const override {
    registerBuiltinDialectTranslation(registry);
    registerLLVMDialectTranslation(registry);
  }
  void addPasses() const override {
    PassRegistration<BufferizeToLoops>();
    PassRegistration<CompleteMath>();
  }
};

MLIRD_REGISTER(Extension, LlvmPassesExtension);

} // namespace
} // namespace mlird
