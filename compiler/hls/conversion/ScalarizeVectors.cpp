// ScalarizeVectors.cpp - Replaces each vector with one scalar for each lane.
//
// Two passes of the SPIR-V lowering expand the vector dialect's ops. This file
// removes the vectors that SPIR-V can express and C++ cannot: those in
// signatures, memrefs and scf ops, and those of two to four lanes.

#include "compiler/hls/conversion/ScalarizeVectors.h"

#include "compiler/hls/conversion/Layouts.h"
#include "compiler/lowering/NestedPipeline.h"
#include "compiler/lowering/ValueNameUtils.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/DialectConversion.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

using namespace mlir;

namespace mlird::hls {
namespace {

constexpr int64_t maxLaneCount = 4096;

/// Returns `type` or its element type if that is a vector type, or else null.
VectorType findVectorType(Type type) {
  auto buffer = dyn_cast<BaseMemRefType>(type);
  return dyn_cast<VectorType>(buffer ? buffer.getElementType() : type);
}

/// Runs the SPIR-V pass `name` on `module`, and names this target in its
/// errors.
LogicalResult runVectorPass(ModuleOp module, StringRef name) {
  // The index width of a SPIR-V environment does not apply.
  for (Operation *op = module; op; op = op->getParentOp())
    op->removeAttr("spirv.target_env");
  ScopedDiagnosticHandler handler(
      module.getContext(), [](Diagnostic &diagnostic) {
        constexpr StringLiteral spirvName = "SPIR-V for Vulkan";
        std::string message = diagnostic.str();
        if (size_t position = StringRef(message).find(spirvName);
            position != StringRef::npos) {
          diagnostic =
              Diagnostic(diagnostic.getLocation(), diagnostic.getSeverity());
          diagnostic << Twine(
              message.replace(position, spirvName.size(), "HLS C++"));
        }
        return failure();
      });
  return runNestedPipeline(module, name);
}

/// Returns the lanes of `value` in row-major order, or `value` if it is a
/// scalar.
SmallVector<Value> getOrCreateLanes(ImplicitLocOpBuilder &builder,
                                    Value value) {
  if (!isa<VectorType>(value.getType()))
    return {value};
  if (auto producer = value.getDefiningOp<vector::FromElementsOp>())
    return llvm::to_vector_of<Value>(producer.getElements());
  DenseElementsAttr constant;
  if (!matchPattern(value, m_Constant(&constant)))
    return llvm::to_vector_of<Value>(
        vector::ToElementsOp::create(builder, value).getElements());
  SmallVector<Value> lanes;
  for (TypedAttr lane : constant.getValues<TypedAttr>())
    lanes.push_back(arith::ConstantOp::create(builder, lane));
  return lanes;
}

/// Returns `indices` followed by the position of `lane` in `type`.
SmallVector<Value> createLaneIndices(ImplicitLocOpBuilder &builder,
                                     ValueRange indices, VectorType type,
                                     int64_t lane) {
  SmallVector<Value> result(indices);
  for (int64_t index : delinearize(lane, computeStrides(type.getShape())))
    result.push_back(arith::ConstantIndexOp::create(builder, index));
  return result;
}

Value loadLanes(ImplicitLocOpBuilder &builder, VectorType type, Value buffer,
                ValueRange indices) {
  SmallVector<Value> lanes;
  for (int64_t lane : llvm::seq(type.getNumElements()))
    lanes.push_back(memref::LoadOp::create(
        builder, buffer, createLaneIndices(builder, indices, type, lane)));
  return vector::FromElementsOp::create(builder, type, lanes);
}

void storeLanes(ImplicitLocOpBuilder &builder, Value value, Value buffer,
                ValueRange indices) {
  auto type = cast<VectorType>(value.getType());
  SmallVector<Value> lanes = getOrCreateLanes(builder, value);
  for (int64_t lane : llvm::seq(type.getNumElements()))
    memref::StoreOp::create(builder, lanes[lane], buffer,
                            createLaneIndices(builder, indices, type, lane));
}

/// Appends the vector dimensions to the type of `buffer`, if it is a memref of
/// vectors.
LogicalResult appendLaneDimensions(Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  VectorType element = type ? findVectorType(type) : nullptr;
  if (!element)
    return success();
  Operation *op = buffer.getDefiningOp();
  if (hasCustomLayout(type) ||
      (op && !isa<memref::AllocOp, memref::AllocaOp, memref::CastOp>(op)))
    return emitError(buffer.getLoc(), "cannot synthesize this value of type ")
           << type << "; expected a row-major argument or allocation";
  SmallVector<int64_t> shape(type.getShape());
  llvm::append_range(shape, element.getShape());
  buffer.setType(MemRefType::get(shape, element.getElementType(), AffineMap(),
                                 type.getMemorySpace()));
  return success();
}

/// Removes the vectors from the signature and the memrefs of `function`.
LogicalResult convertVectorsToArrays(func::FuncOp function) {
  WalkResult result = function.walk([](Operation *op) -> WalkResult {
    SmallVector<Value> values(op->getResults());
    for (Region &region : op->getRegions())
      llvm::append_range(values, region.getArguments());
    return success(llvm::all_of(values, [](Value value) {
      return succeeded(appendLaneDimensions(value));
    }));
  });
  if (result.wasInterrupted())
    return failure();

  auto getArrayType = [](VectorType type) {
    return MemRefType::get(type.getShape(), type.getElementType());
  };
  function.walk([&](Operation *op) {
    ImplicitLocOpBuilder builder(stripValueName(op->getLoc()), op);
    if (auto load = dyn_cast<memref::LoadOp>(op)) {
      if (auto type = dyn_cast<VectorType>(load.getType())) {
        load.replaceAllUsesWith(
            loadLanes(builder, type, load.getMemRef(), load.getIndices()));
        load.erase();
      }
    } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
      if (isa<VectorType>(store.getValue().getType())) {
        storeLanes(builder, store.getValue(), store.getMemRef(),
                   store.getIndices());
        store.erase();
      }
    } else if (isa<func::ReturnOp>(op)) {
      for (OpOperand &operand : op->getOpOperands())
        if (auto type = dyn_cast<VectorType>(operand.get().getType())) {
          Value array = memref::AllocOp::create(builder, getArrayType(type));
          storeLanes(builder, operand.get(), array, {});
          operand.set(array);
        }
    } else if (auto poison = dyn_cast<ub::PoisonOp>(op);
               poison && isa<VectorType>(poison.getType())) {
      poison->replaceAllUsesWith(arith::ConstantOp::create(
          builder, builder.getZeroAttr(poison.getType())));
      poison.erase();
    }
  });

  Block &body = function.front();
  auto builder = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &body);
  for (BlockArgument argument : body.getArguments())
    if (auto type = dyn_cast<VectorType>(argument.getType())) {
      auto uses = llvm::to_vector(llvm::make_pointer_range(argument.getUses()));
      argument.setType(getArrayType(type));
      Value loaded = loadLanes(builder, type, argument, {});
      for (OpOperand *use : uses)
        use->set(loaded);
    }
  function.setType(builder.getFunctionType(
      body.getArgumentTypes(), body.getTerminator()->getOperandTypes()));
  return success();
}

/// Makes the scf ops of `module` carry the lanes of each vector separately.
LogicalResult scalarizeRegionValues(ModuleOp module) {
  TypeConverter converter;
  converter.addConversion([](Type type) { return type; });
  converter.addConversion([](VectorType type, SmallVectorImpl<Type> &types) {
    types.append(type.getNumElements(), type.getElementType());
    return success();
  });
  converter.addSourceMaterialization([](OpBuilder &builder, VectorType type,
                                        ValueRange lanes,
                                        Location location) -> Value {
    return vector::FromElementsOp::create(builder, location, type, lanes);
  });
  converter.addTargetMaterialization(
      [](OpBuilder &builder, TypeRange, ValueRange inputs, Location location) {
        return SmallVector<Value>(
            vector::ToElementsOp::create(builder, stripValueName(location),
                                         inputs.front())
                .getElements());
      });
  RewritePatternSet patterns(module.getContext());
  ConversionTarget target(*module.getContext());
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                       target);
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyPartialConversion(module, target, std::move(patterns), config);
}

/// Replaces `op` with scalar ops if it is an elementwise op on vectors, or
/// extracts lanes. Its vector operands must have been scalarized.
void scalarizeShortVectorOp(Operation *op) {
  if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<VectorType>))
    return;
  ImplicitLocOpBuilder builder(stripValueName(op->getLoc()), op);
  SmallVector<Value> replacements;
  if (auto extract = dyn_cast<vector::ExtractOp>(op)) {
    replacements.push_back(getOrCreateLanes(
        builder, extract.getSource())[extract.getStaticPosition().front()]);
  } else if (isa<vector::ToElementsOp>(op)) {
    replacements = getOrCreateLanes(builder, op->getOperand(0));
  } else if (op->hasTrait<OpTrait::Elementwise>()) {
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return getOrCreateLanes(builder, operand);
    });
    SmallVector<SmallVector<Value>> results(op->getNumResults());
    for (size_t lane = 0; lane < operands.back().size(); ++lane) {
      Operation *scalar = builder.clone(*op);
      // The condition of a select may be one scalar for all lanes.
      for (auto [operand, lanes] : llvm::zip(scalar->getOpOperands(), operands))
        operand.set(lanes[lane % lanes.size()]);
      for (auto [result, lanes] : llvm::zip(scalar->getResults(), results)) {
        result.setType(getElementTypeOrSelf(result));
        lanes.push_back(result);
      }
    }
    for (auto [type, lanes] : llvm::zip(op->getResultTypes(), results))
      replacements.push_back(
          vector::FromElementsOp::create(builder, type, lanes));
  } else {
    return;
  }
  op->replaceAllUsesWith(replacements);
  op->erase();
}

} // namespace

FailureOr<bool> checkVectorTypes(ModuleOp module) {
  bool hasVectors = false;
  auto checkValue = [&](Value value) {
    VectorType type = findVectorType(value.getType());
    if (!type)
      return true;
    hasVectors = true;
    if (!type.isScalable() && type.getNumElements() <= maxLaneCount)
      return true;
    emitError(value.getLoc(), "cannot synthesize the type ")
        << type << ": expected a fixed size of at most " << maxLaneCount
        << " lanes";
    return false;
  };
  for (auto function : module.getOps<func::FuncOp>())
    if (!llvm::all_of(function.getBody().getArguments(), checkValue) ||
        function
            .walk([&](Operation *op) -> WalkResult {
              return success(llvm::all_of(op->getResults(), checkValue));
            })
            .wasInterrupted())
      return failure();
  return hasVectors;
}

LogicalResult scalarizeVectorAccesses(ModuleOp module) {
  // The vector passes require that each op has a dialect.
  WalkResult result = module.walk([](Operation *op) -> WalkResult {
    if (op->isRegistered())
      return success();
    return emitError(op->getLoc(), "cannot synthesize '")
           << op->getName() << "': the op is not supported by the HLS target";
  });
  if (result.wasInterrupted())
    return failure();
  return runVectorPass(module, "vulkan-unroll-vector-accesses");
}

LogicalResult scalarizeVectors(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>())
    if (!function.isExternal() && failed(convertVectorsToArrays(function)))
      return failure();
  if (failed(scalarizeRegionValues(module)) ||
      failed(runVectorPass(module, "vulkan-split-vectors")))
    return failure();
  for (auto function : module.getOps<func::FuncOp>())
    function.walk(scalarizeShortVectorOp);
  return success();
}

} // namespace mlird::hls
