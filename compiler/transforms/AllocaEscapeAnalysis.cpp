#include "compiler/transforms/AllocaEscapeAnalysis.h"

#include "compiler/analysis/Allowlist.h"
#include "compiler/emithls/OpModel.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/SetVector.h"

#include <cstdint>

using namespace mlir;

namespace mlird {
namespace {

/// The size that a stack frame may reach through inlining, in bytes.
constexpr uint64_t maxFrameSize = 1 << 20;

/// Returns the function that `call` calls, or null if it is unknown.
FunctionOpInterface resolveCallee(CallOpInterface call,
                                  const CallResolver &resolver) {
  auto symbol = dyn_cast<SymbolRefAttr>(call.getCallableForCallee());
  return dyn_cast_if_present<FunctionOpInterface>(
      symbol ? resolver.lookupDefinition(call, symbol) : nullptr);
}

/// Returns whether the owner of `use`, which is no call, may keep the address
/// in `use` anywhere but in its results and block arguments.
bool mayCaptureAddress(OpOperand &use) {
  Operation *user = use.getOwner();
  const OpModel *model = lookupOpModel(user);
  if (!model ||
      isa<memref::ExtractAlignedPointerAsIndexOp, UnrealizedConversionCastOp>(
          user))
    return true;
  auto declared = dyn_cast<MemoryEffectOpInterface>(user);
  if (!declared || isa<TensorType>(use.get().getType()) ||
      !declared.hasEffect<MemoryEffects::Write>())
    return false;
  // An op that writes memory may store any operand that it doesn't access.
  SmallVector<MemoryEffects::EffectInstance> effects;
  declared.getEffectsOnValue(use.get(), effects);
  // A linalg op has no effect on an operand that its body doesn't use.
  bool isUnusedInput =
      isa<BaseMemRefType>(use.get().getType()) && user->getNumRegions() > 0;
  return (effects.empty() && !isUnusedInput) ||
         (!isa<ShapedType>(use.get().getType()) &&
          llvm::count(user->getOperands(), use.get()) > 1);
}

/// Returns whether the external function `callee` may store the address in
/// argument `index`, or return it as an integer.
bool mayCaptureArgument(FunctionOpInterface callee, unsigned index) {
  if (callee.getArgAttr(index, "llvm.nocapture"))
    return false;
  if (!callee->hasAttr("llvm.readnone") && !callee->hasAttr("llvm.readonly"))
    return true;
  return llvm::any_of(callee.getResultTypes(), [](Type type) {
    return type.isIndex() ||
           (type.isInteger() && type.getIntOrFloatBitWidth() >= 64);
  });
}

/// Returns the size of `memory` in bytes. Saturates if it is not a constant.
uint64_t getAllocationSize(Value memory) {
  auto type = dyn_cast<ShapedType>(memory.getType());
  if (!type || !type.hasStaticShape())
    return UINT64_MAX;
  Type element = type.getElementType();
  uint64_t count = type.getNumElements();
  if (auto vector = dyn_cast<VectorType>(element)) {
    count = llvm::SaturatingMultiply<uint64_t>(count, vector.getNumElements());
    element = vector.getElementType();
  }
  // No other element type is larger than a complex<f64>, except a descriptor.
  return llvm::SaturatingMultiply<uint64_t>(
      count, element.isIntOrFloat()
                 ? llvm::divideCeil(element.getIntOrFloatBitWidth(), 8)
                 : 16);
}

/// Returns whether `function` may call itself, directly or not.
bool mayRecurse(FunctionOpInterface function, const CallResolver &resolver) {
  SetVector<Operation *> reached;
  reached.insert(function);
  for (size_t next = 0; next < reached.size(); ++next) {
    WalkResult walk = reached[next]->walk([&](CallOpInterface call) {
      FunctionOpInterface callee = resolveCallee(call, resolver);
      if (!callee || callee == function)
        return WalkResult::interrupt();
      reached.insert(callee);
      return WalkResult::advance();
    });
    if (walk.wasInterrupted())
      return true;
  }
  return false;
}

} // namespace

SmallVector<Value> collectStackAllocations(Operation *op) {
  SmallVector<Value> found;
  op->walk([&](MemoryEffectOpInterface inner) {
    SmallVector<MemoryEffects::EffectInstance> effects;
    inner.getEffectsOnResource(
        SideEffects::AutomaticAllocationScopeResource::get(), effects);
    for (const MemoryEffects::EffectInstance &effect : effects)
      if (isa<MemoryEffects::Allocate>(effect.getEffect()) && effect.getValue())
        found.push_back(effect.getValue());
  });
  return found;
}

bool mayOutlive(Value memory, function_ref<bool(Operation *)> inside,
                const CallResolver &resolver) {
  Operation *function =
      memory.getDefiningOp()->getParentOfType<FunctionOpInterface>();
  SetVector<Value> views;
  views.insert(memory);
  auto addAliases = [&](ValueRange values) {
    for (Value value : values)
      if (Type type = value.getType();
          !type.isIntOrIndexOrFloat() && !isa<VectorType, ComplexType>(type))
        views.insert(value);
  };
  if (memory.getType().isIntOrIndexOrFloat())
    return !llvm::all_of(memory.getUsers(), inside);
  for (size_t i = 0; i < views.size(); ++i)
    for (OpOperand &use : views[i].getUses()) {
      Operation *user = use.getOwner();
      if (function->isAncestor(user) && !inside(user))
        return true;
      if (auto call = dyn_cast<CallOpInterface>(user)) {
        FunctionOpInterface callee = resolveCallee(call, resolver);
        unsigned index = use.getOperandNumber();
        if (!callee || index >= callee.getNumArguments())
          return true;
        if (!callee.isExternal())
          views.insert(callee.getArgument(index));
        else if (mayCaptureArgument(callee, index))
          return true;
      } else if (mayCaptureAddress(use)) {
        return true;
      }
      for (Block *successor : user->getSuccessors())
        addAliases(successor->getArguments());
      if (user->hasTrait<OpTrait::IsTerminator>())
        user = user->getParentOp();
      // The results of a call are followed at the call.
      if (isa<FunctionOpInterface>(user))
        continue;
      addAliases(user->getResults());
      for (Region &region : user->getRegions())
        for (Block &block : region)
          addAliases(block.getArguments());
    }
  return false;
}

bool mayOverflowStack(Operation *call, ArrayRef<Value> memory,
                      const CallResolver &resolver) {
  auto caller = call->getParentOfType<FunctionOpInterface>();
  if (memory.empty() || !caller)
    return false;
  bool hasOtherCall = caller
                          ->walk([&](CallOpInterface other) {
                            return other == call ? WalkResult::advance()
                                                 : WalkResult::interrupt();
                          })
                          .wasInterrupted();
  uint64_t addedSize = 0, callerSize = 0;
  for (Value allocation : memory)
    addedSize = llvm::SaturatingAdd(addedSize, getAllocationSize(allocation));
  for (Value allocation : collectStackAllocations(caller))
    if (uint64_t size = getAllocationSize(allocation); size != UINT64_MAX)
      callerSize = llvm::SaturatingAdd(callerSize, size);
  return mayRecurse(caller, resolver) ||
         (hasOtherCall &&
          llvm::SaturatingAdd(addedSize, callerSize) > maxFrameSize);
}

} // namespace mlird
