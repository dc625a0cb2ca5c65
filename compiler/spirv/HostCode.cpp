// HostCode.cpp - Analyzes the code outside a shader: launches, and the writers
// of globals.

#include "compiler/spirv/Interface.h"
#include "compiler/spirv/StorageLayout.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/SetVector.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>

using namespace mlir;

namespace mlird::vulkan {
namespace {

/// Returns whether the owner of `use` is known not to write or capture the
/// memref, other than through its results.
bool isReadOnlyUse(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto conversion = dyn_cast<bufferization::ToTensorOp>(user))
    return !conversion.getWritable();
  auto interface = dyn_cast<MemoryEffectOpInterface>(user);
  if (!interface || user->hasTrait<OpTrait::IsTerminator>() ||
      isa<memref::StoreOp, affine::AffineStoreOp,
          memref::ExtractAlignedPointerAsIndexOp, UnrealizedConversionCastOp>(
          user))
    return false;
  SmallVector<MemoryEffects::EffectInstance> effects;
  interface.getEffects(effects);
  return llvm::none_of(effects, [&](const auto &effect) {
    return isa<MemoryEffects::Write>(effect.getEffect()) &&
           (!effect.getValue() || effect.getValue() == use.get());
  });
}

/// Appends to `sources` the memrefs that a write to the key may modify, and to
/// `written` the memrefs that `op` may write.
void collectMemRefFlow(Operation *op, SymbolTableCollection &symbols,
                       DenseMap<Value, SmallVector<Value, 1>> &sources,
                       SetVector<Value> &written) {
  auto call = dyn_cast<func::CallOp>(op);
  auto callee = call ? symbols.lookupNearestSymbolFrom<func::FuncOp>(
                           op, call.getCalleeAttr())
                     : nullptr;
  for (OpOperand &use : op->getOpOperands()) {
    if (!isa<BaseMemRefType>(use.get().getType()))
      continue;
    if (callee && !callee.isExternal())
      sources[callee.getArgument(use.getOperandNumber())].push_back(use.get());
    else if (!isReadOnlyUse(use))
      written.insert(use.get());
    else
      for (Value result : op->getResults())
        sources[result].push_back(use.get());
  }
}

bool isLaunch(Operation *op) {
  return isa<gpu::LaunchOp, gpu::LaunchFuncOp>(op);
}

} // namespace

DenseSet<Operation *> findWrittenGlobals(ModuleOp module, bool isExcerpt) {
  SymbolTableCollection symbols;
  DenseMap<Value, SmallVector<Value, 1>> sources;
  SetVector<Value> written;
  module.walk(
      [&](Operation *op) { collectMemRefFlow(op, symbols, sources, written); });
  auto privateSpace = gpu::AddressSpaceAttr::get(module.getContext(),
                                                 gpu::AddressSpace::Private);
  DenseSet<Operation *> globals;
  auto insertIfWritable = [&](memref::GlobalOp global) {
    if (global && !global.getConstant() &&
        getMemoryScope(global.getType()) != MemoryScope::Workgroup &&
        global.getType().getMemorySpace() != privateSpace)
      globals.insert(global);
  };
  module.walk([&](memref::GlobalOp global) {
    if (isExcerpt || global.isPublic() || global.isExternal())
      insertIfWritable(global);
  });
  for (size_t next = 0; next < written.size(); ++next) {
    Value memory = written[next];
    written.insert_range(sources.lookup(memory));
    auto address = memory.getDefiningOp<memref::GetGlobalOp>();
    if (!address)
      continue;
    insertIfWritable(symbols.lookupNearestSymbolFrom<memref::GlobalOp>(
        address, address.getNameAttr()));
  }
  return globals;
}

std::string describeLaunch(Operation *launch) {
  auto region = dyn_cast<gpu::LaunchOp>(launch);
  auto [x, y, z] =
      region ? region.getGridSizeOperandValues()
             : cast<gpu::LaunchFuncOp>(launch).getGridSizeOperandValues();
  std::string line = "dispatch size ";
  llvm::raw_string_ostream out(line);
  llvm::interleave(
      std::array{x, y, z}, out,
      [&](Value size) {
        if (std::optional<int64_t> constant = getConstantIntValue(size))
          out << *constant;
        else
          out << formatValueName(size);
      },
      " x ");
  if (auto host = launch->getParentOfType<FunctionOpInterface>())
    out << ", launched by " << FlatSymbolRefAttr::get(host.getNameAttr());
  return line;
}

void warnAboutHostOps(Operation *host,
                      function_ref<bool(Operation *)> isHostCall) {
  SmallVector<Operation *> hostOps;
  host->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op == host)
      return WalkResult::advance();
    bool isTrivialTerminator = op->hasTrait<OpTrait::IsTerminator>() &&
                               op->getNumOperands() == 0 &&
                               op->getNumSuccessors() == 0;
    if (!isLaunch(op) && !isHostCall(op) && !isTrivialTerminator &&
        !op->hasTrait<OpTrait::ConstantLike>())
      hostOps.push_back(op);
    return WalkResult::skip();
  });
  if (hostOps.empty())
    return;
  SetVector<StringRef> names;
  for (Operation *op : hostOps)
    names.insert(op->getName().getStringRef());
  emitWarning(hostOps.front()->getLoc())
      << "the shader contains only the kernels that @"
      << SymbolTable::getSymbolName(host).getValue()
      << " launches; the host must run its other ops: '"
      << llvm::join(names, "', '") << "'";
}

bool areDistinctBuffers(ValueRange values) {
  unsigned unknownCount = 0;
  for (Value value : values) {
    if (!isa<BaseMemRefType>(value.getType()) ||
        isa_and_nonnull<memref::AllocOp, memref::AllocaOp, gpu::AllocOp>(
            value.getDefiningOp()))
      continue;
    auto argument = dyn_cast<BlockArgument>(value);
    if (!argument || !argument.getOwner()->isEntryBlock())
      return false;
    auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
    if (!function)
      return false;
    unknownCount +=
        !function.getArgAttr(argument.getArgNumber(), noAliasAttrName);
  }
  return unknownCount <= 1;
}

} // namespace mlird::vulkan
