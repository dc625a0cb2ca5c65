// FinalizeModule.cpp - Adds what Vulkan requires to a generated or user-written
// spirv.module: entry points, their interface, and the list of capabilities.

#include "compiler/spirv/Interface.h"
#include "compiler/spirv/Passes.h"
#include "compiler/spirv/TargetEnvironment.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/Dialect/SPIRV/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"

#include <memory>
#include <optional>

using namespace mlir;

namespace mlird::vulkan {
namespace {

bool isStorableInBuffer(Type type) {
  Type scalar = getElementTypeOrSelf(type);
  return scalar.isIntOrFloat() && !scalar.isInteger(1);
}

/// Stores the result of `function` in an additional buffer argument, because an
/// entry point must return void.
void storeResult(spirv::FuncOp function) {
  Type type = function.getResultTypes().front();
  unsigned position = function.getNumArguments();
  (void)function.insertArgument(
      position,
      spirv::PointerType::get(spirv::StructType::get(type, 0),
                              spirv::StorageClass::StorageBuffer),
      {}, function.getLoc());
  (void)function.eraseResult(0);
  function.walk([&](spirv::ReturnValueOp returnOp) {
    ImplicitLocOpBuilder builder(returnOp.getLoc(), returnOp);
    Value member = spirv::ConstantOp::getZero(builder.getI32Type(),
                                              returnOp.getLoc(), builder);
    spirv::StoreOp::create(builder,
                           spirv::AccessChainOp::create(
                               builder, function.getArgument(position), member),
                           returnOp.getValue());
    spirv::ReturnOp::create(builder);
    returnOp.erase();
  });
}

/// Adds the missing ABI attributes to the user-written `function`.
LogicalResult addABIAttributes(spirv::FuncOp function, SymbolTable &symbols) {
  MLIRContext *context = function.getContext();
  // No function may call an entry point.
  if (!SymbolTable::symbolKnownUseEmpty(function, symbols.getOp())) {
    spirv::FuncOp callable = function.clone();
    callable->removeAttr(spirv::getEntryPointABIAttrName());
    (void)SymbolTable::replaceAllSymbolUses(function, symbols.insert(callable),
                                            symbols.getOp());
  }
  if (!llvm::all_of(function.getResultTypes(), isStorableInBuffer))
    return emitUnsupportedOpError(
        function, "the result type cannot be stored in a buffer");
  if (function.getNumResults() > 0)
    storeResult(function);
  for (auto [binding, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (function.getArgAttr(binding, spirv::getInterfaceVarABIAttrName()))
      continue;
    auto pointer = dyn_cast<spirv::PointerType>(type);
    if (pointer ? !isa<spirv::StructType>(pointer.getPointeeType())
                : !isStorableInBuffer(type))
      return emitUnsupportedOpError(
          function, "argument " + Twine(binding) +
                        " is neither a number nor a pointer to a struct");
    function.setArgAttr(
        binding, spirv::getInterfaceVarABIAttrName(),
        spirv::getInterfaceVarABIAttr(
            0, binding,
            pointer ? std::nullopt
                    : std::optional(spirv::StorageClass::StorageBuffer),
            context));
  }
  return success();
}

LogicalResult runPass(std::unique_ptr<Pass> pass, spirv::ModuleOp shader) {
  PassManager passes(shader.getContext(), spirv::ModuleOp::getOperationName());
  passes.enableVerifier(false);
  passes.addPass(std::move(pass));
  return passes.run(shader);
}

LogicalResult deduceRequirements(spirv::ModuleOp shader) {
  if (failed(runPass(spirv::createSPIRVUpdateVCEPass(), shader)))
    return failure();
  // Shader implies Matrix, so listing Matrix would suggest an additional
  // requirement.
  spirv::VerCapExtAttr requirements = *shader.getVceTriple();
  auto capabilities = llvm::to_vector(requirements.getCapabilities());
  llvm::erase(capabilities, spirv::Capability::Matrix);
  // Upstream does not deduce Int64Atomics.
  auto findWideAtomic = [](Operation *op) {
    return op->getName().getStringRef().starts_with("spirv.Atomic") &&
                   op->getResult(0).getType().isInteger(64)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  if (shader.walk(findWideAtomic).wasInterrupted())
    capabilities.push_back(spirv::Capability::Int64Atomics);
  shader.setVceTripleAttr(spirv::VerCapExtAttr::get(
      requirements.getVersion(), capabilities,
      llvm::to_vector(requirements.getExtensions()), shader.getContext()));
  return success();
}

void declareEntryPoint(spirv::FuncOp function, SymbolTable &symbols,
                       spirv::Version version) {
  auto abi = cast<spirv::EntryPointABIAttr>(
      function->removeAttr(spirv::getEntryPointABIAttrName()));
  SmallVector<Attribute> interface;
  for (Operation *op : collectUsedVariables(function, symbols)) {
    auto variable = cast<spirv::GlobalVariableOp>(op);
    if (variable.storageClass() == spirv::StorageClass::Input ||
        version >= spirv::Version::V_1_4)
      interface.push_back(SymbolRefAttr::get(variable));
  }
  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(function.getLoc(), function->getBlock());
  spirv::EntryPointOp::create(builder, spirv::ExecutionModel::GLCompute,
                              function, interface);
  spirv::ExecutionModeOp::create(builder, function,
                                 spirv::ExecutionMode::LocalSize,
                                 abi.getWorkgroupSize().asArrayRef());
}

SmallVector<spirv::FuncOp>
collectUndeclaredEntryPoints(spirv::ModuleOp shader) {
  return llvm::to_vector(
      llvm::make_filter_range(shader.getOps<spirv::FuncOp>(), isEntryPoint));
}

LogicalResult finalizeGeneratedModule(spirv::ModuleOp shader) {
  if (failed(deduceRequirements(shader)))
    return failure();
  SymbolTable symbols(shader);
  for (spirv::FuncOp function : collectUndeclaredEntryPoints(shader))
    declareEntryPoint(function, symbols, shader.getVceTriple()->getVersion());
  requestFloatControls(shader);
  return success();
}

LogicalResult finalizeSourceModule(spirv::ModuleOp shader) {
  if (shader.getMemoryModel() == spirv::MemoryModel::OpenCL)
    return emitUnsupportedOpError(shader,
                                  "the OpenCL memory model is not supported");
  SymbolTable symbols(shader);
  SmallVector<spirv::FuncOp> functions = collectUndeclaredEntryPoints(shader);
  for (spirv::FuncOp function : functions)
    if (failed(addABIAttributes(function, symbols)))
      return failure();
  if (!functions.empty()) {
    // The new buffers may require capabilities that the source does not list.
    shader.removeVceTripleAttr();
    if (failed(runPass(spirv::createSPIRVLowerABIAttributesPass(), shader)))
      return failure();
  }
  return shader.getVceTriple() ? success() : deduceRequirements(shader);
}

} // namespace

SetVector<Operation *> collectUsedVariables(Operation *function,
                                            SymbolTable &symbols) {
  SetVector<Operation *> functions, variables;
  functions.insert(function);
  for (size_t next = 0; next < functions.size(); ++next)
    functions[next]->walk([&](Operation *op) {
      if (auto address = dyn_cast<spirv::AddressOfOp>(op))
        variables.insert(symbols.lookup(address.getVariable()));
      else if (isa<CallOpInterface>(op))
        functions.insert(symbols.lookup(
            op->getAttrOfType<FlatSymbolRefAttr>("callee").getAttr()));
    });
  return variables;
}

LogicalResult finalizeModule(ModuleOp module) {
  setEnvironment(module, TargetEnvironment(module).getAttribute());
  for (auto shader : module.getOps<spirv::ModuleOp>())
    if (failed(getNotes(module).empty() ? finalizeSourceModule(shader)
                                        : finalizeGeneratedModule(shader)) ||
        failed(checkDeviceLimits(shader)))
      return failure();
  return success();
}

} // namespace mlird::vulkan
