#include "compiler/execution/LowerGpuLaunch.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/PatternMatch.h"

#include <array>

using namespace mlir;

namespace mlird::execution {
namespace {

/// Replaces the ops in `launch` that query an ID or a size with the
/// corresponding arguments of its body.
void replaceIdQueries(gpu::LaunchOp launch, RewriterBase &rewriter) {
  auto getComponent = [](gpu::KernelDim3 values, auto op) {
    return std::array<Value, 3>{values.x, values.y,
                                values.z}[unsigned(op.getDimension())];
  };
  launch.getBody().walk([&](Operation *op) {
    rewriter.setInsertionPoint(op);
    Value value;
    if (auto threadId = dyn_cast<gpu::ThreadIdOp>(op))
      value = getComponent(launch.getThreadIds(), threadId);
    else if (auto blockId = dyn_cast<gpu::BlockIdOp>(op))
      value = getComponent(launch.getBlockIds(), blockId);
    else if (auto blockDim = dyn_cast<gpu::BlockDimOp>(op))
      value = getComponent(launch.getBlockSize(), blockDim);
    else if (auto gridDim = dyn_cast<gpu::GridDimOp>(op))
      value = getComponent(launch.getGridSize(), gridDim);
    else if (auto globalId = dyn_cast<gpu::GlobalIdOp>(op))
      value = arith::AddIOp::create(
          rewriter, op->getLoc(),
          arith::MulIOp::create(rewriter, op->getLoc(),
                                getComponent(launch.getBlockIds(), globalId),
                                getComponent(launch.getBlockSize(), globalId)),
          getComponent(launch.getThreadIds(), globalId));
    if (value)
      rewriter.replaceOp(op, value);
  });
}

LogicalResult lowerLaunch(gpu::LaunchOp launch) {
  if (launch.getAsyncToken() || launch.hasClusterSize() ||
      launch.getNumWorkgroupAttributions() > 0 ||
      launch.getNumPrivateAttributions() > 0)
    return emitError(launch.getLoc(),
                     "cannot run a 'gpu.launch' that has an async token, "
                     "clusters, or workgroup or private memory");
  WalkResult barrierSearch = launch.walk([](gpu::BarrierOp op) -> WalkResult {
    return emitError(op.getLoc(), "cannot run 'gpu.barrier', since the threads "
                                  "of 'gpu.launch' run sequentially");
  });
  if (barrierSearch.wasInterrupted())
    return failure();

  IRRewriter rewriter(launch.getContext());
  replaceIdQueries(launch, rewriter);
  Location location = launch.getLoc();
  rewriter.setInsertionPoint(launch);
  Value zero = arith::ConstantIndexOp::create(rewriter, location, 0);
  Value one = arith::ConstantIndexOp::create(rewriter, location, 1);
  auto createLoop = [&](Value id, Value size, Value sizeOperand) {
    auto loop = scf::ForOp::create(rewriter, location, zero, sizeOperand, one);
    rewriter.setInsertionPointToStart(loop.getBody());
    id.replaceAllUsesWith(loop.getInductionVar());
    size.replaceAllUsesWith(sizeOperand);
  };
  auto createLoops = [&](gpu::KernelDim3 ids, gpu::KernelDim3 sizes,
                         gpu::KernelDim3 operands) {
    createLoop(ids.z, sizes.z, operands.z);
    createLoop(ids.y, sizes.y, operands.y);
    createLoop(ids.x, sizes.x, operands.x);
  };
  createLoops(launch.getBlockIds(), launch.getGridSize(),
              launch.getGridSizeOperandValues());
  createLoops(launch.getThreadIds(), launch.getBlockSize(),
              launch.getBlockSizeOperandValues());

  Region &body =
      scf::ExecuteRegionOp::create(rewriter, location, TypeRange()).getRegion();
  body.takeBody(launch.getBody());
  body.front().eraseArguments(0, body.getNumArguments());
  for (Block &block : body)
    if (auto terminator = dyn_cast<gpu::TerminatorOp>(block.getTerminator())) {
      rewriter.setInsertionPoint(terminator);
      rewriter.replaceOpWithNewOp<scf::YieldOp>(terminator);
    }
  launch.erase();
  return success();
}

} // namespace

LogicalResult lowerGpuLaunches(ModuleOp module) {
  module.walk([](Operation *op) {
    if (isa<gpu::HostRegisterOp, gpu::HostUnregisterOp>(op))
      op->erase();
  });
  WalkResult result = module.walk(
      [](gpu::LaunchOp launch) { return WalkResult(lowerLaunch(launch)); });
  return failure(result.wasInterrupted());
}

} // namespace mlird::execution
