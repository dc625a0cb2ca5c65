// Bufferize.cpp - Converts tensors to memrefs.
//
// `insertTensorCopies` decides which operands are copied. Upstream's op models
// then rewrite each op in place; the One-Shot analysis is never run.

#include "compiler/lowering/Deallocation.h"
#include "compiler/lowering/LowerToLoops.h"
#include "compiler/lowering/Materializations.h"
#include "compiler/lowering/TensorCopies.h"
#include "compiler/lowering/ValueNameUtils.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

#include <optional>
#include <utility>

using namespace mlir;

namespace mlird {
namespace {

/// Converts `op` to tensor semantics, since upstream decomposes a softmax only
/// on tensors.
void convertSoftmaxToTensors(linalg::SoftmaxOp op) {
  if (op.hasPureTensorSemantics())
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto convertToTensor = [&](Value buffer) -> Value {
    if (isa<TensorType>(buffer.getType()))
      return buffer;
    return bufferization::ToTensorOp::create(
        builder, memref::getTensorTypeFromMemRefType(buffer.getType()), buffer,
        /*restrict=*/true);
  };
  Value input = convertToTensor(op.getInput()),
        output = convertToTensor(op.getOutput());
  Value result = linalg::SoftmaxOp::create(builder, output.getType(), input,
                                           output, op.getDimension())
                     ->getResult(0);
  if (op->getNumResults() == 0)
    bufferization::MaterializeInDestinationOp::create(builder, result,
                                                      op.getOutput())
        .setWritable(true);
  else
    op->getResult(0).replaceAllUsesWith(result);
  op.erase();
}

/// Replaces `op` with an `scf.if` if it selects between two tensors by a scalar
/// condition.
void convertSelectToIf(RewriterBase &rewriter, arith::SelectOp op) {
  if (!isa<TensorType>(op.getType()) ||
      !op.getCondition().getType().isInteger())
    return;
  auto branch = scf::IfOp::create(rewriter, op.getLoc(), op.getType(),
                                  op.getCondition(), /*withElseRegion=*/true);
  for (auto [region, value] :
       llvm::zip(branch->getRegions(), op->getOperands().drop_front())) {
    rewriter.setInsertionPointToEnd(&region.front());
    scf::YieldOp::create(rewriter, op.getLoc(), value);
  }
  rewriter.replaceOp(op, branch);
}

/// Replaces a poison tensor with an uninitialized one.
void convertPoisonToEmpty(RewriterBase &rewriter, ub::PoisonOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getType());
  if (!type)
    return;
  SmallVector<Value> sizes;
  while (sizes.size() < type.getNumDynamicDims())
    sizes.push_back(arith::ConstantIndexOp::create(rewriter, op.getLoc(), 0));
  rewriter.replaceOpWithNewOp<tensor::EmptyOp>(op, type, sizes);
}

/// Rewrites the tensor ops of `module` that are not bufferizable into ops that
/// are.
void decomposeTensorOps(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](Operation *op) {
    rewriter.setInsertionPoint(op);
    if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op)) {
      if (auto results = softmax.decomposeOperation(rewriter);
          succeeded(results))
        rewriter.replaceOp(op, *results);
    } else if (auto pack = dyn_cast<linalg::PackOp>(op)) {
      (void)linalg::lowerPack(rewriter, pack);
    } else if (auto unpack = dyn_cast<linalg::UnPackOp>(op)) {
      (void)linalg::lowerUnPack(rewriter, unpack);
    } else if (auto select = dyn_cast<arith::SelectOp>(op)) {
      convertSelectToIf(rewriter, select);
    } else if (auto poison = dyn_cast<ub::PoisonOp>(op)) {
      convertPoisonToEmpty(rewriter, poison);
    } else if (isa<bufferization::DeallocTensorOp>(op)) {
      rewriter.eraseOp(op);
    } else if (auto bitcast = dyn_cast<tensor::BitcastOp>(op)) {
      if (arith::BitcastOp::areCastCompatible(op->getOperandTypes(),
                                              op->getResultTypes()))
        rewriter.replaceOpWithNewOp<arith::BitcastOp>(op, bitcast.getType(),
                                                      bitcast.getSource());
    }
  });
  RewritePatternSet patterns(module.getContext());
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  walkAndApplyPatterns(module, std::move(patterns));
  module.walk([&](tensor::EmptyOp empty) {
    rewriter.setInsertionPoint(empty);
    rewriter.replaceOpWithNewOp<bufferization::AllocTensorOp>(
        empty, empty.getType(), empty.getDynamicSizes());
  });
}

/// Emits an error at `location` and fails if `types` contains a sparse tensor,
/// which bufferization would store as a dense one.
LogicalResult checkDenseTensors(Location location, TypeRange types) {
  for (Type type : types)
    if (auto tensor = dyn_cast<RankedTensorType>(type);
        tensor && tensor.getEncoding() &&
        tensor.getEncoding().getDialect().getNamespace() == "sparse_tensor")
      return emitError(location, "cannot lower the sparse layout of ")
             << type
             << "; run the 'sparsification-and-bufferization' pass first";
  return success();
}

LogicalResult checkBufferizable(ModuleOp module) {
  WalkResult result = module.walk([](Operation *op) -> WalkResult {
    auto function = dyn_cast<func::FuncOp>(op);
    if (failed(checkDenseTensors(
            op->getLoc(), function ? TypeRange(function.getArgumentTypes())
                                   : TypeRange(op->getResultTypes()))))
      return failure();
    if (op->getBlock() && !op->getParentRegion()->hasOneBlock() &&
        containsTensors(op))
      return emitError(op->getLoc())
             << "cannot bufferize tensors in a multi-block region of '"
             << op->getParentOp()->getName() << "'; use 'scf' ops";
    if (isa<bufferization::BufferizableOpInterface, tensor::YieldOp>(op) ||
        !bufferization::hasTensorSemantics(op) || isOpTriviallyDead(op))
      return success();
    return emitError(op->getLoc())
           << "'" << op->getName()
           << "' cannot be bufferized; use linalg.generic, slices or "
              "tensor.extract";
  });
  return failure(result.wasInterrupted());
}

/// Preserves the argument names and annotations of the loops that bufferization
/// rebuilds.
class LoopMetadata {
public:
  explicit LoopMetadata(ModuleOp module) {
    module.walk([&](LoopLikeOpInterface loop) {
      if (!bufferization::hasTensorSemantics(loop))
        return;
      annotations[loop.getLoc()] = getLoopAnnotations(loop);
      for (Region &region : loop->getRegions())
        locations[{loop.getLoc(), region.getRegionNumber()}] =
            llvm::map_to_vector(region.getArguments(), getNamedLocation);
    });
  }

  void restoreMetadata(ModuleOp module) const {
    module.walk([&](LoopLikeOpInterface loop) {
      if (!isa<scf::ForOp>(loop))
        for (NamedAttribute annotation : annotations.lookup(loop.getLoc()))
          loop->setAttr(annotation.getName(), annotation.getValue());
      for (Region &region : loop->getRegions())
        for (auto [argument, location] : llvm::zip(
                 region.getArguments(),
                 locations.lookup({loop.getLoc(), region.getRegionNumber()})))
          argument.setLoc(location);
    });
  }

private:
  DenseMap<std::pair<Location, unsigned>, SmallVector<Location>> locations;
  DenseMap<Location, SmallVector<NamedAttribute, 1>> annotations;
};

LogicalResult convertTensorsToBuffers(ModuleOp root, TargetKind targetKind) {
  bufferization::OneShotBufferizationOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.setFunctionBoundaryTypeConversion(
      bufferization::LayoutMapOption::IdentityLayoutMap);
  LoopMetadata loopMetadata(root);
  if (failed(insertTensorCopies(root, options, targetKind)))
    return failure();
  WalkResult result = root.walk([&](ModuleOp module) -> WalkResult {
    bufferization::BufferizationState state;
    return bufferization::bufferizeModuleOp(module, options, state);
  });
  loopMetadata.restoreMetadata(root);
  return failure(result.wasInterrupted());
}

} // namespace

LogicalResult bufferizeTensors(ModuleOp module, TargetKind targetKind) {
  // A rebuilt op keeps its location. An op that shares its location with an op
  // that forwards a memref is conservatively assumed to forward one too.
  DenseSet<Location> memrefForwardingLocations;
  module.walk([&](RegionBranchOpInterface op) {
    auto isMemref = llvm::IsaPred<BaseMemRefType>;
    if (llvm::any_of(op->getResultTypes(), isMemref) ||
        llvm::any_of(op->getOperandTypes(), isMemref))
      memrefForwardingLocations.insert(op.getLoc());
  });
  module.walk(convertSoftmaxToTensors);
  std::optional<TemporaryDeallocator> deallocator;
  if (containsTensors(module)) {
    if (failed(materializeInMemRefs(module)))
      return failure();
    decomposeTensorOps(module);
    if (failed(checkBufferizable(module)))
      return failure();
    if (targetKind == TargetKind::Cpu)
      deallocator.emplace(module);
    if (failed(convertTensorsToBuffers(module, targetKind)))
      return failure();
  }
  eliminateMemRefIterArgs(module, [&](Operation *op) {
    return !memrefForwardingLocations.contains(op->getLoc());
  });
  return deallocator ? deallocator->insertDeallocations() : success();
}

} // namespace mlird
