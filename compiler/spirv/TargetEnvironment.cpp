#include "compiler/spirv/TargetEnvironment.h"

#include "compiler/analysis/ValueRangeAnalysis.h"

#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <limits>
#include <optional>

using namespace mlir;
using spirv::Capability;

namespace mlird::vulkan {
namespace {

// Each lane of a wider vector is expanded to separate ops.
constexpr int64_t maxLanes = 4096;

constexpr auto storageBufferExtension =
    spirv::Extension::SPV_KHR_storage_buffer_storage_class;

// Creates a target environment without resource limits, because a named
// environment represents many devices.
Attribute createVulkanEnvironment(MLIRContext *context,
                                  ArrayRef<Capability> capabilities,
                                  ArrayRef<spirv::Extension> extensions) {
  constexpr int32_t unlimited = std::numeric_limits<int32_t>::max();
  return spirv::TargetEnvAttr::get(
      spirv::VerCapExtAttr::get(spirv::Version::V_1_3, capabilities, extensions,
                                context),
      spirv::ResourceLimitsAttr::get(
          context, unlimited, unlimited,
          Builder(context).getI32ArrayAttr({unlimited, unlimited, unlimited}),
          spirv::getDefaultResourceLimits(context).getSubgroupSize(),
          std::nullopt, std::nullopt, nullptr, nullptr));
}

/// Returns the "full" environment extended by the `requirements` of a
/// user-written module. The limits are those of `declared`, which may be null.
Attribute extendFullEnvironment(spirv::VerCapExtAttr requirements,
                                spirv::TargetEnvAttr declared) {
  auto full = cast<spirv::TargetEnvAttr>(
      getNamedEnvironment(requirements.getContext(), "full"));
  auto capabilities = llvm::to_vector(full.getCapabilities());
  auto extensions = llvm::to_vector(full.getExtensions());
  llvm::append_range(capabilities, requirements.getCapabilities());
  llvm::append_range(extensions, requirements.getExtensions());
  return spirv::TargetEnvAttr::get(
      spirv::VerCapExtAttr::get(
          std::max(requirements.getVersion(), full.getVersion()), capabilities,
          extensions, requirements.getContext()),
      (declared ? declared : full).getResourceLimits());
}

std::string formatMissingCapability(StringRef capability) {
  return ("needs the capability " + capability +
          ", which the target environment lacks")
      .str();
}

} // namespace

Attribute getNamedEnvironment(MLIRContext *context, StringRef name) {
  if (name == "minimal")
    return createVulkanEnvironment(context, {Capability::Shader},
                                   {storageBufferExtension});
  if (name != "full")
    return {};
  return createVulkanEnvironment(
      context,
      {Capability::Shader, Capability::Int8, Capability::Int16,
       Capability::Int64, Capability::Float16, Capability::Float64,
       Capability::StorageBuffer8BitAccess,
       Capability::StorageBuffer16BitAccess,
       Capability::SignedZeroInfNanPreserve, Capability::RoundingModeRTE},
      {storageBufferExtension, spirv::Extension::SPV_KHR_8bit_storage,
       spirv::Extension::SPV_KHR_16bit_storage,
       spirv::Extension::SPV_KHR_float_controls});
}

Attribute findSourceEnvironment(Operation *op) {
  for (; op; op = op->getParentOp()) {
    if (auto target = op->getAttrOfType<spirv::TargetEnvAttr>(
            spirv::getTargetEnvAttrName()))
      return target;
    if (auto requirements =
            op->getAttrOfType<spirv::VerCapExtAttr>("vce_triple"))
      return extendFullEnvironment(
          requirements, cast_or_null<spirv::TargetEnvAttr>(
                            findSourceEnvironment(op->getParentOp())));
    if (auto gpuTargets = op->getAttrOfType<ArrayAttr>("targets"))
      for (Attribute target : gpuTargets)
        if (isa<spirv::TargetEnvAttr>(target))
          return target;
  }
  return {};
}

void setEnvironment(ModuleOp module, Attribute target) {
  auto targetEnv = cast<spirv::TargetEnvAttr>(target);
  auto extensions = llvm::to_vector(targetEnv.getExtensions());
  if (!llvm::is_contained(extensions, storageBufferExtension))
    extensions.push_back(storageBufferExtension);
  module->setAttr(spirv::getTargetEnvAttrName(),
                  spirv::TargetEnvAttr::get(
                      spirv::VerCapExtAttr::get(
                          targetEnv.getVersion(),
                          llvm::to_vector(targetEnv.getCapabilities()),
                          extensions, module.getContext()),
                      targetEnv.getResourceLimits()));
}

TargetEnvironment::TargetEnvironment(ModuleOp module)
    : target(findSourceEnvironment(module)) {
  if (!target)
    target = getNamedEnvironment(module.getContext(), "full");
  spirv::TargetEnv available(cast<spirv::TargetEnvAttr>(target));
  shader = available.allows(Capability::Shader);
  int8 = available.allows(Capability::Int8);
  int16 = available.allows(Capability::Int16);
  int64 = available.allows(Capability::Int64);
  // Signs and NaNs are handled on a float's bits.
  float16 = int16 && available.allows(Capability::Float16);
  float64 = available.allows(Capability::Float64);
  storage8 = int8 && available.allows(Capability::StorageBuffer8BitAccess) &&
             available.allows(spirv::Extension::SPV_KHR_8bit_storage);
  storage16 = int16 && available.allows(Capability::StorageBuffer16BitAccess) &&
              available.allows(spirv::Extension::SPV_KHR_16bit_storage);
}

StringRef TargetEnvironment::getName() const {
  for (StringRef known : {"full", "minimal"})
    if (target == getNamedEnvironment(target.getContext(), known))
      return known;
  return spirv::getTargetEnvAttrName();
}

unsigned TargetEnvironment::getElementWidth(Type type) const {
  type = getElementTypeOrSelf(type);
  return type.isIndex() ? getIndexWidth() : type.getIntOrFloatBitWidth();
}

bool TargetEnvironment::isNative(Type type) const {
  type = getElementTypeOrSelf(type);
  if (isa<FloatType>(type))
    return type.isF32() || (type.isF16() && float16) ||
           (type.isF64() && float64);
  unsigned width = getElementWidth(type);
  return width == 1 || width == 32 || (width == 8 && int8) ||
         (width == 16 && int16) || (width == 64 && int64);
}

bool TargetEnvironment::canStore(unsigned width) const {
  return width >= 32 || (width == 8 && storage8) || (width == 16 && storage16);
}

Type TargetEnvironment::getContainerType(Type type) const {
  return getTypeWithSameShape(
      type, IntegerType::get(type.getContext(),
                             getElementWidth(type) > 32 ? 64 : 32));
}

std::string TargetEnvironment::getUnsupportedTypeReason(Type type) const {
  if (auto memory = dyn_cast<MemRefType>(type)) {
    if (isa<BaseMemRefType>(memory.getElementType()))
      return "contains pointers, which a Vulkan shader cannot store";
    if (!memory.isStrided())
      return "has a non-strided layout";
    return getUnsupportedTypeReason(memory.getElementType());
  }
  if (auto vector = dyn_cast<VectorType>(type)) {
    if (vector.isScalable())
      return "is scalable, and SPIR-V's vectors have a fixed length";
    if (vector.getNumElements() > maxLanes)
      return llvm::formatv("has more than {0} lanes", maxLanes);
    return getUnsupportedTypeReason(vector.getElementType());
  }
  if (type.isIndex() || type.isF16() || type.isBF16() || type.isF32())
    return "";
  if (type.isF64())
    return float64 ? "" : formatMissingCapability("Float64");
  if (!type.isSignlessInteger() || getElementWidth(type) == 0)
    return "has no equivalent in SPIR-V for Vulkan";
  if (getElementWidth(type) > 64)
    return "is wider than the 64 bits of the capability Int64";
  return getElementWidth(type) <= 32 || int64
             ? ""
             : formatMissingCapability("Int64");
}

LogicalResult TargetEnvironment::checkTypes(Operation *root) const {
  DenseSet<Type> seen;
  llvm::StringSet<> reasons;
  auto checkTypeRange = [&](Operation *op, TypeRange types) {
    for (Type type : types) {
      if (!seen.insert(type).second)
        continue;
      std::string reason = getUnsupportedTypeReason(type);
      if (!reason.empty() && reasons.insert(reason).second)
        emitError(op->getLoc()) << type << " " << reason;
    }
  };
  // Check constants last: the user of a constant determines its type, so the
  // error is attributed to the user.
  SmallVector<Operation *> constants;
  root->walk([&](Operation *op) {
    if (op->hasTrait<OpTrait::ConstantLike>())
      return constants.push_back(op);
    checkTypeRange(op, op->getOperandTypes());
    checkTypeRange(op, op->getResultTypes());
    for (Region &region : op->getRegions())
      checkTypeRange(op, region.getArgumentTypes());
  });
  for (Operation *constant : constants)
    checkTypeRange(constant, constant->getResultTypes());
  return success(reasons.empty());
}

LogicalResult TargetEnvironment::emitIndexOverflowError(Location location,
                                                        int64_t value) const {
  return emitError(location)
         << value << " doesn't fit this target's " << getIndexWidth()
         << "-bit index; a 64-bit index needs the capability Int64";
}

LogicalResult TargetEnvironment::checkIndices(Operation *root) const {
  if (getIndexWidth() == 64)
    return success();
  ValueRangeAnalysis ranges;
  WalkResult result = root->walk([&](Operation *op) -> WalkResult {
    if (op->getNumOperands() != 2 || op->getNumResults() != 1 ||
        !op->getResult(0).getType().isIndex())
      return success();
    std::optional<APInt> value =
        getSingleValue(ranges.getRange(op->getResult(0)));
    return value && !value->isSignedIntN(getIndexWidth())
               ? emitIndexOverflowError(op->getLoc(), value->getSExtValue())
               : success();
  });
  return failure(result.wasInterrupted());
}

Type getTypeWithSameShape(Type shapeType, Type scalar) {
  if (auto vector = dyn_cast<VectorType>(shapeType))
    return vector.clone(scalar);
  return scalar;
}

bool hasNativeShape(VectorType type) {
  return type.getRank() == 1 && type.getDimSize(0) >= 2 &&
         type.getDimSize(0) <= 4;
}

} // namespace mlird::vulkan
