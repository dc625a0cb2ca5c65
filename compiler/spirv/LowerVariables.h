// LowerVariables.h - Lowers memrefs to SPIR-V variables, and their accesses to
// instructions.
//
// Upstream's conversion does not support Private memory.

#pragma once

#include "compiler/spirv/TargetEnvironment.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace mlird::vulkan {

mlir::LogicalResult lowerVariables(mlir::spirv::ModuleOp shader,
                                   const TargetEnvironment &environment);

} // namespace mlird::vulkan
