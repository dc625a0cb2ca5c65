// SelectEntryPoints.cpp - Selects the entry points of the shader, and erases
// the symbols that they do not use.
//
// The entry points are the requested function, or else the public functions and
// the gpu kernels. A host function selects the kernels that it launches. A
// user-written `spirv.module` is preserved, with its entry points if it has
// any.

#include "compiler/lowering/HostOnlyOps.h"
#include "compiler/spirv/Interface.h"
#include "compiler/spirv/Passes.h"
#include "compiler/spirv/TargetEnvironment.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

using namespace mlir;

namespace mlird::vulkan {
namespace {

using GroupSize = std::array<int32_t, 3>;

StringRef getSymbolNameText(Operation *symbol) {
  return SymbolTable::getSymbolName(symbol).getValue();
}

bool isSpirvModule(Operation *op) {
  return op->getName().getStringRef() == "spirv.module";
}

bool hasEntryPoint(Operation *spirvModule) {
  return llvm::any_of(spirvModule->getRegion(0).getOps(), [](Operation &op) {
    return op.getName().getStringRef() == "spirv.EntryPoint" ||
           isEntryPoint(&op);
  });
}

bool isKernel(Operation *op) {
  auto function = dyn_cast<gpu::GPUFuncOp>(op);
  return function && function.isKernel();
}

std::optional<GroupSize> getDeclaredGroupSize(Operation *function) {
  DenseI32ArrayAttr size;
  if (auto abi = function->getAttrOfType<spirv::EntryPointABIAttr>(
          spirv::getEntryPointABIAttrName()))
    size = abi.getWorkgroupSize();
  for (StringRef name : {"known_block_size", "gpu.known_block_size"})
    if (!size)
      size = function->getAttrOfType<DenseI32ArrayAttr>(name);
  if (!size || size.size() != 3)
    return std::nullopt;
  return GroupSize{size[0], size[1], size[2]};
}

func::FuncOp convertKernelToFunc(gpu::GPUFuncOp kernel) {
  OpBuilder builder(kernel);
  auto function = func::FuncOp::create(
      builder, kernel.getLoc(), kernel.getName(), kernel.getFunctionType());
  if (ArrayAttr attributes = kernel.getArgAttrsAttr())
    function.setArgAttrsAttr(attributes);
  Block &entry = kernel.front();
  builder.setInsertionPointToStart(&entry);
  for (BlockArgument shared : kernel.getWorkgroupAttributions()) {
    auto type = cast<MemRefType>(shared.getType());
    MemRefType inWorkgroup = MemRefType::Builder(type).setMemorySpace(
        builder.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup));
    Value memory =
        memref::AllocOp::create(builder, shared.getLoc(), inWorkgroup);
    if (inWorkgroup != type)
      memory = memref::MemorySpaceCastOp::create(builder, shared.getLoc(), type,
                                                 memory);
    shared.replaceAllUsesWith(memory);
  }
  for (BlockArgument attribution : kernel.getPrivateAttributions())
    attribution.replaceAllUsesWith(
        memref::AllocaOp::create(builder, attribution.getLoc(),
                                 cast<MemRefType>(attribution.getType())));
  entry.eraseArguments(function.getNumArguments(),
                       entry.getNumArguments() - function.getNumArguments());
  function.getBody().takeBody(kernel.getBody());
  function.walk([&](gpu::ReturnOp returnOp) {
    builder.setInsertionPoint(returnOp);
    func::ReturnOp::create(builder, returnOp.getLoc(), returnOp.getOperands());
    returnOp.erase();
  });
  kernel.erase();
  return function;
}

/// Returns the workgroup size of `launch`, with 0 for a dimension that is not a
/// positive 32-bit constant.
GroupSize getLaunchGroupSize(Operation *launch) {
  auto region = dyn_cast<gpu::LaunchOp>(launch);
  auto [x, y, z] =
      region ? region.getBlockSizeOperandValues()
             : cast<gpu::LaunchFuncOp>(launch).getBlockSizeOperandValues();
  GroupSize size;
  for (auto [extent, value] : llvm::zip(size, std::array{x, y, z})) {
    int64_t constant = getConstantIntValue(value).value_or(0);
    extent = llvm::isUInt<31>(constant) ? static_cast<int32_t>(constant) : 0;
  }
  return size;
}

/// Sets `llvm.noalias` on the arguments of `function` whose type is a `T`.
template <typename T>
void markArgumentsNoAlias(FunctionOpInterface function) {
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    if (isa<T>(type))
      function.setArgAttr(index, noAliasAttrName,
                          UnitAttr::get(type.getContext()));
}

class EntryPointSelector {
public:
  explicit EntryPointSelector(ModuleOp module) : module(module) {}

  LogicalResult findEntryPoints(StringRef function);
  LogicalResult recordEnvironment(StringRef name);
  LogicalResult extractEntryPoints(bool isExcerpt);

private:
  Operation *lookupSymbol(Operation *user, SymbolRefAttr name) {
    return symbols.lookupNearestSymbolFrom(user, name);
  }
  void outlineLaunches();
  const SetVector<Operation *> &collectLaunchedKernels(Operation *function);
  void addEntryPoint(Operation *function);
  FailureOr<GroupSize> computeGroupSize(Operation *function);
  ArrayAttr describeLaunches(Operation *kernel);
  LogicalResult markReachable(Operation *symbol);
  void eraseAllExcept(ArrayRef<Operation *> retained);

  ModuleOp module;
  SymbolTableCollection symbols;
  SetVector<Operation *> entryPoints, reachable;
  SmallVector<Operation *> selectedSpirvFunctions;
  DenseSet<Operation *> visited;
  std::map<Operation *, SetVector<Operation *>> launched;
  DenseMap<Operation *, SmallVector<Operation *>> users, launchesByKernel;
  /// The functions that launch the entry points, directly or through calls.
  SetVector<Operation *> hosts;
};

void EntryPointSelector::outlineLaunches() {
  module.walk([&](gpu::LaunchOp launch) {
    auto host = launch->getParentOfType<func::FuncOp>();
    if (!host)
      return;
    (void)sinkOperationsIntoLaunchOp(launch, [](Operation *op) {
      return op->hasTrait<OpTrait::ConstantLike>();
    });
    SmallVector<Value> operands;
    gpu::GPUFuncOp kernel =
        outlineKernelFunc(launch, (host.getName() + "_kernel").str(), operands);
    for (auto [argument, operand] : llvm::zip(kernel.getArguments(), operands))
      argument.setLoc(operand.getLoc());
    symbols.getSymbolTable(host->getParentOp()).insert(kernel);
    launched[host].insert(kernel);
    launchesByKernel[kernel].push_back(launch);
    if (areDistinctBuffers(operands))
      markArgumentsNoAlias<MemRefType>(kernel);
  });
  module.walk([&](gpu::LaunchFuncOp launch) {
    launchesByKernel[lookupSymbol(launch, launch.getKernel())].push_back(
        launch);
  });
}

const SetVector<Operation *> &
EntryPointSelector::collectLaunchedKernels(Operation *function) {
  SetVector<Operation *> &kernels = launched[function];
  if (!visited.insert(function).second)
    return kernels;
  function->walk([&](Operation *op) {
    if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op)) {
      Operation *kernel = lookupSymbol(op, launch.getKernel());
      if (kernel && isKernel(kernel))
        kernels.insert(kernel);
    } else if (auto call = dyn_cast<func::CallOp>(op)) {
      Operation *callee = lookupSymbol(op, call.getCalleeAttr());
      if (callee != function)
        kernels.insert_range(collectLaunchedKernels(callee));
    }
  });
  if (!kernels.empty())
    hosts.insert(function);
  return kernels;
}

void EntryPointSelector::addEntryPoint(Operation *function) {
  if (isSpirvModule(function->getParentOp())) {
    entryPoints.insert(function->getParentOp());
    selectedSpirvFunctions.push_back(function);
    return;
  }
  const SetVector<Operation *> &kernels = collectLaunchedKernels(function);
  entryPoints.insert_range(kernels);
  if (kernels.empty())
    entryPoints.insert(function);
}

LogicalResult EntryPointSelector::findEntryPoints(StringRef requestedName) {
  SmallVector<Operation *> functions;
  DenseSet<Operation *> called;
  module.walk([&](Operation *op) {
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      if (!function.isExternal())
        functions.push_back(op);
    if (auto call = dyn_cast<CallOpInterface>(op))
      called.insert(call.resolveCallableInTable(&symbols));
  });
  outlineLaunches();
  auto isEntryCandidate = [&](Operation *function) {
    if (!requestedName.empty())
      return getSymbolNameText(function) == requestedName;
    // A function that has callers may have a signature that cannot be bound to
    // buffers.
    bool hasUnknownSizes =
        llvm::any_of(function->getRegion(0).getArgumentTypes(), [](Type type) {
          return isa<ShapedType>(type) &&
                 !cast<ShapedType>(type).hasStaticShape();
        });
    return !called.contains(function) ||
           (cast<SymbolOpInterface>(function).isPublic() && !hasUnknownSizes &&
            isa<ModuleOp>(function->getParentOp()));
  };
  for (Operation *function : functions)
    if (isEntryCandidate(function))
      addEntryPoint(function);
  // Every function has a caller, so one is recursive. Select one, so that the
  // recursion is reported.
  if (entryPoints.empty() && requestedName.empty() && !functions.empty())
    addEntryPoint(functions.front());
  if (entryPoints.empty())
    return emitError(module.getLoc())
           << "there is no function " << (requestedName.empty() ? "" : "@")
           << requestedName << (requestedName.empty() ? "" : " ")
           << "with a body to lower to SPIR-V";
  for (Operation *entry : entryPoints) {
    if (isSpirvModule(entry) && entryPoints.size() > 1)
      return emitError(entry->getLoc(),
                       "a spirv.module is a separate shader, and the file has "
                       "other entry points; preview one function");
    if (!isSpirvModule(entry) && !isa<func::FuncOp, gpu::GPUFuncOp>(entry))
      return emitUnsupportedOpError(entry);
  }
  return success();
}

LogicalResult EntryPointSelector::recordEnvironment(StringRef name) {
  MLIRContext *context = module.getContext();
  Attribute target = name.empty() ? findSourceEnvironment(entryPoints.front())
                                  : getNamedEnvironment(context, name);
  if (!name.empty() && !target)
    return emitError(module.getLoc()) << "'" << name
                                      << "' is not a valid SPIR-V environment; "
                                         "expected 'full' or 'minimal'";
  for (Operation *entry : entryPoints)
    if (name.empty() && findSourceEnvironment(entry) != target)
      return emitError(entry->getLoc(),
                       "the spirv.target_env of this function differs from "
                       "that of the first; preview one function");
  setEnvironment(module,
                 target ? target : getNamedEnvironment(context, "full"));
  if (!TargetEnvironment(module).supportsShaders())
    return emitError(entryPoints.front()->getLoc(),
                     "Vulkan needs the capability Shader, which the "
                     "spirv.target_env lacks");
  return success();
}

FailureOr<GroupSize> EntryPointSelector::computeGroupSize(Operation *function) {
  auto abi = function->getAttrOfType<spirv::EntryPointABIAttr>(
      spirv::getEntryPointABIAttrName());
  if (abi && (abi.getSubgroupSize() || abi.getTargetWidth()))
    emitWarning(function->getLoc(),
                "a Vulkan shader cannot declare the subgroup_size or "
                "target_width of its spirv.entry_point_abi; the host must "
                "set a required subgroup size on the pipeline");
  std::optional<GroupSize> size = getDeclaredGroupSize(function);
  if (size && *llvm::min_element(*size) < 1)
    return emitError(function->getLoc())
           << "invalid workgroup size " << *size
           << "; expected at least 1 in each dimension";
  if (size)
    for (Operation *launch : launchesByKernel.lookup(function))
      if (isa<gpu::LaunchFuncOp>(launch) &&
          llvm::any_of(llvm::zip(*size, getLaunchGroupSize(launch)),
                       [](auto extents) {
                         auto [declared, actual] = extents;
                         return actual != 0 && actual != declared;
                       }))
        emitWarning(launch->getLoc())
            << "the shader has the workgroup size that @"
            << getSymbolNameText(function) << " declares (" << *size
            << "), not that of this launch";
  if (size || !isKernel(function))
    return size.value_or(GroupSize{1, 1, 1});
  bool isKnown = true;
  for (Operation *launch : launchesByKernel.lookup(function)) {
    GroupSize launchedSize = getLaunchGroupSize(launch);
    isKnown &= !llvm::is_contained(launchedSize, 0) &&
               size.value_or(launchedSize) == launchedSize;
    size = launchedSize;
  }
  // An outlined launch with constant sizes has declared them.
  if (!isKnown || !isa<gpu::GPUModuleOp>(function->getParentOp()))
    return emitError(
        function->getLoc(),
        "a shader has one constant workgroup size, but the launches of this "
        "kernel do not; specify a known_block_size");
  return size.value_or(GroupSize{1, 1, 1});
}

ArrayAttr EntryPointSelector::describeLaunches(Operation *kernel) {
  Builder builder(module);
  SetVector<Attribute> lines;
  for (Operation *launch : launchesByKernel.lookup(kernel))
    if (hosts.empty() ||
        hosts.contains(launch->getParentOfType<FunctionOpInterface>()))
      lines.insert(builder.getStringAttr(describeLaunch(launch)));
  return builder.getArrayAttr(lines.getArrayRef());
}

LogicalResult EntryPointSelector::markReachable(Operation *symbol) {
  if (!reachable.insert(symbol))
    return success();
  WalkResult walk = symbol->walk([&](Operation *op) -> WalkResult {
    Operation *used = nullptr;
    if (auto call = dyn_cast<func::CallOp>(op)) {
      used = lookupSymbol(op, call.getCalleeAttr());
      if (cast<func::FuncOp>(used).isExternal() &&
          !isInstrumentationFunction(used))
        return emitUnsupportedOpError(op, "@" + getSymbolNameText(used) +
                                              " has no body");
    } else if (auto address = dyn_cast<memref::GetGlobalOp>(op)) {
      used = lookupSymbol(op, address.getNameAttr());
    } else if (isa<SymbolUserOpInterface>(op)) {
      return emitUnsupportedOpError(op);
    } else {
      return success();
    }
    users[used].push_back(op);
    return markReachable(used);
  });
  return failure(walk.wasInterrupted());
}

void EntryPointSelector::eraseAllExcept(ArrayRef<Operation *> retained) {
  for (Operation *op : retained)
    op->remove();
  module.getBody()->clear();
  for (Operation *op : retained)
    module.push_back(op);
}

LogicalResult EntryPointSelector::extractEntryPoints(bool isExcerpt) {
  MLIRContext *context = module.getContext();
  if (isSpirvModule(entryPoints.front())) {
    if (!hasEntryPoint(entryPoints.front()))
      for (Operation *function : selectedSpirvFunctions)
        function->setAttr(spirv::getEntryPointABIAttrName(),
                          spirv::getEntryPointABIAttr(context, {1, 1, 1}));
    eraseAllExcept(entryPoints.getArrayRef());
    return success();
  }
  DenseMap<Operation *, GroupSize> sizes;
  DenseMap<Operation *, ArrayAttr> launchLines;
  DenseSet<Operation *> writtenGlobals = findWrittenGlobals(module, isExcerpt);
  for (Operation *host : hosts)
    warnAboutHostOps(host, [&](Operation *op) {
      auto call = dyn_cast<func::CallOp>(op);
      return call && hosts.contains(lookupSymbol(op, call.getCalleeAttr()));
    });
  llvm::StringSet<> names;
  for (Operation *entry : entryPoints) {
    FailureOr<GroupSize> size = computeGroupSize(entry);
    if (failed(size) || failed(markReachable(entry)))
      return failure();
    sizes[entry] = *size;
    launchLines[entry] = describeLaunches(entry);
    // A tensor has value semantics, so no write to another argument changes it.
    markArgumentsNoAlias<TensorType>(cast<FunctionOpInterface>(entry));
    if (!names.insert(getSymbolNameText(entry)).second)
      return emitError(entry->getLoc())
             << "two entry points are named @" << getSymbolNameText(entry);
  }

  SmallVector<Operation *> retained;
  for (Operation *symbol : reachable) {
    bool isEntry = entryPoints.contains(symbol);
    std::string name = getSymbolNameText(symbol).str();
    while (!isEntry && !names.insert(name).second)
      name += '_';
    SymbolTable::setSymbolName(symbol, name);
    for (Operation *user : users.lookup(symbol))
      user->setAttr(isa<func::CallOp>(user) ? "callee" : "name",
                    FlatSymbolRefAttr::get(context, name));
    GroupSize size = sizes.lookup(symbol);
    bool isGrid = isKernel(symbol) || size != GroupSize{1, 1, 1};
    ArrayAttr lines = launchLines.lookup(symbol);
    bool isPersistent = writtenGlobals.contains(symbol);
    if (auto kernel = dyn_cast<gpu::GPUFuncOp>(symbol))
      symbol = convertKernelToFunc(kernel);
    symbol->setDiscardableAttrs(ArrayRef<NamedAttribute>());
    if (lines && !lines.empty())
      symbol->setAttr(launchesAttrName, lines);
    if (isPersistent)
      symbol->setAttr(persistentAttrName, UnitAttr::get(context));
    SymbolTable::setSymbolVisibility(
        symbol, isEntry ? SymbolTable::Visibility::Public
                        : SymbolTable::Visibility::Private);
    if (isEntry)
      symbol->setAttr(spirv::getEntryPointABIAttrName(),
                      spirv::getEntryPointABIAttr(context, size));
    if (isEntry && isGrid)
      symbol->setAttr(gridAttrName, UnitAttr::get(context));
    retained.push_back(symbol);
  }
  eraseAllExcept(retained);
  return success();
}

} // namespace

LogicalResult selectEntryPoints(ModuleOp module, StringRef function,
                                StringRef environment) {
  auto name = dyn_cast_or_null<StringAttr>(
      function.contains('\\')
          ? parseAttribute(("\"" + function + "\"").str(), module.getContext())
          : nullptr);
  eraseTransformScripts(module);
  EntryPointSelector selector(module);
  return failure(
      failed(selector.findEntryPoints(name ? name.getValue() : function)) ||
      failed(selector.recordEnvironment(environment)) ||
      failed(selector.extractEntryPoints(/*isExcerpt=*/!function.empty())));
}

} // namespace mlird::vulkan
