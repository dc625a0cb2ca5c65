// PassRegistration.cpp - Registers the SPIR-V passes, and the `lower-to-vulkan`
// pipeline of all of them.

#include "compiler/spirv/Passes.h"
#include "compiler/support/Extension.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/PassAdaptor.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassManager.h"

#include <array>
#include <string>

using namespace mlir;

namespace mlird::vulkan {

#define GEN_PASS_DECL
#define GEN_PASS_DEF_VULKANSELECTENTRYPOINTSPASS
#define GEN_PASS_DEF_VULKANBINDBUFFERSPASS
#define GEN_PASS_DEF_VULKANLOWERCONTROLFLOWPASS
#define GEN_PASS_DEF_VULKANUNROLLVECTORACCESSESPASS
#define GEN_PASS_DEF_VULKANFLATTENMEMORYPASS
#define GEN_PASS_DEF_VULKANSPLITVECTORSPASS
#define GEN_PASS_DEF_VULKANEXPANDOPSPASS
#define GEN_PASS_DEF_VULKANEMULATETYPESPASS
#define GEN_PASS_DEF_VULKANCONVERTPASS
#define GEN_PASS_DEF_VULKANCOMPLETEMODULEPASS
#include "compiler/spirv/Passes.h.inc"

namespace {

struct SelectEntryPointsPass final
    : impl::VulkanSelectEntryPointsPassBase<SelectEntryPointsPass> {
  using Base::Base;
  void runOnOperation() override {
    if (failed(selectEntryPoints(getOperation(), function, environment)))
      signalPassFailure();
  }
};

/// The passes that follow `lower-to-loops`, in pipeline order.
constexpr std::array loweringPassFactories{
    &createAdaptedPass<impl::VulkanBindBuffersPassBase, bindBuffers>,
    &createAdaptedPass<impl::VulkanLowerControlFlowPassBase, lowerControlFlow>,
    &createAdaptedPass<impl::VulkanUnrollVectorAccessesPassBase,
                       unrollVectorAccesses>,
    &createAdaptedPass<impl::VulkanFlattenMemoryPassBase, flattenMemory>,
    &createAdaptedPass<impl::VulkanSplitVectorsPassBase, splitVectors>,
    &createAdaptedPass<impl::VulkanExpandOpsPassBase, expandOps>,
    &createAdaptedPass<impl::VulkanEmulateTypesPassBase, emulateTypes>,
    &createAdaptedPass<impl::VulkanConvertPassBase, convertToSpirv>,
    &createAdaptedPass<impl::VulkanCompleteModulePassBase, finalizeModule>};

struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  Option<std::string> function{
      *this, "function",
      llvm::cl::desc("The entry point; by default, every public function")};
  Option<std::string> environment{
      *this, "env",
      llvm::cl::desc(
          "'full' or 'minimal'; by default the spirv.target_env, or 'full'")};
};

void buildPipeline(OpPassManager &passes, const PipelineOptions &options) {
  passes.addPass(createVulkanSelectEntryPointsPass(
      {options.function, options.environment}));
  (void)parsePassPipeline("lower-to-loops", passes);
  for (auto createPass : loweringPassFactories)
    passes.addPass(createPass());
}

struct VulkanPasses final : Extension {
  void addPasses() const override {
    PassRegistration<SelectEntryPointsPass>();
    for (auto createPass : loweringPassFactories)
      registerPass(createPass);
    PassPipelineRegistration<PipelineOptions>(
        "lower-to-vulkan", "Lower to a spirv.module for Vulkan", buildPipeline);
  }
};

MLIRD_REGISTER(Extension, VulkanPasses);

} // namespace
} // namespace mlird::vulkan
