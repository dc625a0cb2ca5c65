// DeviceRequirements.cpp - Requests float controls, and checks device limits.

#include "compiler/spirv/Interface.h"
#include "compiler/spirv/Passes.h"
#include "compiler/spirv/TargetEnvironment.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/IR/TypeUtilities.h"

#include <cstdint>
#include <set>
#include <utility>

using namespace mlir;

namespace mlird::vulkan {
namespace {

spirv::TargetEnvAttr getTargetEnv(Operation *shader) {
  return cast<spirv::TargetEnvAttr>(
      TargetEnvironment(shader->getParentOfType<ModuleOp>()).getAttribute());
}

/// Returns the bytes that `type` occupies in workgroup memory, without padding.
/// Vulkan counts a boolean as 32 bits.
uint64_t computeByteSize(Type type) {
  if (auto array = dyn_cast<spirv::ArrayType>(type))
    return array.getNumElements() * computeByteSize(array.getElementType());
  if (type.isIntOrFloat())
    return type.isInteger(1) ? 4 : type.getIntOrFloatBitWidth() / 8;
  uint64_t size = 0;
  if (isa<VectorType, spirv::StructType, spirv::MatrixType>(type)) {
    auto composite = cast<spirv::CompositeType>(type);
    for (unsigned index = 0; index < composite.getNumElements(); ++index)
      size += computeByteSize(composite.getElementType(index));
  }
  return size;
}

uint64_t computeWorkgroupMemorySize(Operation *function, SymbolTable &symbols) {
  uint64_t size = 0;
  for (Operation *op : collectUsedVariables(function, symbols)) {
    auto pointer =
        cast<spirv::PointerType>(cast<spirv::GlobalVariableOp>(op).getType());
    if (pointer.getStorageClass() == spirv::StorageClass::Workgroup)
      size += computeByteSize(pointer.getPointeeType());
  }
  return size;
}

} // namespace

void requestFloatControls(Operation *op) {
  using spirv::Capability;
  using spirv::ExecutionMode;
  constexpr std::pair<Capability, ExecutionMode> controls[] = {
      {Capability::SignedZeroInfNanPreserve,
       ExecutionMode::SignedZeroInfNanPreserve},
      {Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE},
      {Capability::DenormPreserve, ExecutionMode::DenormPreserve}};
  auto shader = cast<spirv::ModuleOp>(op);
  std::set<int32_t> widths;
  shader.walk([&](Operation *nested) {
    for (Type type : nested->getResultTypes())
      if (auto scalar = dyn_cast<FloatType>(getElementTypeOrSelf(type)))
        widths.insert(static_cast<int32_t>(scalar.getWidth()));
  });
  if (widths.empty())
    return;

  spirv::TargetEnv available(getTargetEnv(shader));
  spirv::VerCapExtAttr required = *shader.getVceTriple();
  auto capabilities = llvm::to_vector(required.getCapabilities());
  SetVector<spirv::Extension> extensions;
  extensions.insert_range(required.getExtensions());
  SymbolTable symbols(shader);
  auto entryPoints = llvm::to_vector(shader.getOps<spirv::EntryPointOp>());
  auto builder = OpBuilder::atBlockEnd(shader.getBody());
  for (auto [capability, mode] : controls) {
    if (!available.allows(capability))
      continue;
    capabilities.push_back(capability);
    if (required.getVersion() < spirv::Version::V_1_4)
      extensions.insert(spirv::Extension::SPV_KHR_float_controls);
    for (spirv::EntryPointOp entry : entryPoints)
      for (int32_t width : widths)
        spirv::ExecutionModeOp::create(
            builder, entry.getLoc(),
            symbols.lookup<spirv::FuncOp>(entry.getFn()), mode, width);
  }
  shader.setVceTripleAttr(
      spirv::VerCapExtAttr::get(required.getVersion(), capabilities,
                                extensions.getArrayRef(), shader.getContext()));
}

LogicalResult checkDeviceLimits(Operation *op) {
  auto shader = cast<spirv::ModuleOp>(op);
  spirv::ResourceLimitsAttr limits = getTargetEnv(shader).getResourceLimits();
  SymbolTable symbols(shader);
  bool isExceeded = false;
  for (auto mode : shader.getOps<spirv::ExecutionModeOp>()) {
    Operation *function = symbols.lookup(mode.getFn());
    if (!function || mode.getExecutionMode() != spirv::ExecutionMode::LocalSize)
      continue;
    auto checkLimit = [&](const Twine &quantity, uint64_t value,
                          const Twine &limitName, int64_t limit) {
      if (std::cmp_less_equal(value, limit))
        return;
      isExceeded = true;
      emitError(function->getLoc())
          << "@" << mode.getFn() << " has " << value << " " << quantity.str()
          << ", which exceeds " << limitName.str() << " = " << limit
          << " of the target environment";
    };
    ArrayAttr maxSizes = limits.getMaxComputeWorkgroupSize();
    uint64_t invocationCount = 1;
    for (auto [axis, attribute] : llvm::enumerate(mode.getValues())) {
      uint64_t size = cast<IntegerAttr>(attribute).getValue().getZExtValue();
      invocationCount = llvm::SaturatingMultiply(invocationCount, size);
      if (maxSizes && axis < maxSizes.size())
        if (auto maxSize = dyn_cast<IntegerAttr>(maxSizes[axis]))
          checkLimit("invocations in workgroup dimension " + Twine(axis), size,
                     "max_compute_workgroup_size[" + Twine(axis) + "]",
                     maxSize.getValue().getSExtValue());
    }
    checkLimit("invocations in a workgroup", invocationCount,
               "max_compute_workgroup_invocations",
               limits.getMaxComputeWorkgroupInvocations());
    checkLimit("bytes of workgroup memory",
               computeWorkgroupMemorySize(function, symbols),
               "max_compute_shared_memory_size",
               limits.getMaxComputeSharedMemorySize());
  }
  return failure(isExceeded);
}

} // namespace mlird::vulkan
