#include "compiler/analysis/MemoryEffects.h"

#include "compiler/analysis/Allowlist.h"
#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/MemoryAliasAnalysis.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/emithls/OpModel.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/SetVector.h"

#include <optional>
#include <utility>

using namespace mlir;

namespace mlird {
namespace {

constexpr unsigned maxCalleeDepth = 8;
/// The number of iterations of an scf.while that are simulated to prove
/// termination.
constexpr uint64_t maxSimulatedIterations = 32;
/// The number of tensors that are searched for a backing buffer. Beyond it, any
/// buffer may be one.
constexpr size_t maxTracedTensors = 256;

using EffectList = SmallVector<MemoryEffects::EffectInstance>;

Region *getDeferredRegion(Operation *op) {
  auto modeled = dyn_cast_if_present<OpModelInterface>(op);
  return modeled ? modeled.getDeferredRegion() : nullptr;
}

bool isMutableVariable(Value value) {
  auto modeled = value.getDefiningOp<OpModelInterface>();
  return modeled && modeled.isMutableVariable();
}

/// Returns whether a value of `type` can refer to memory.
bool isReferenceType(Type type) {
  return !type.isIntOrIndexOrFloat() &&
         !isa<VectorType, ComplexType, TensorType>(type);
}

/// Returns the effects that `op` declares for itself, or nothing if it has no
/// interface for that.
std::optional<EffectList> getDeclaredEffects(Operation *op) {
  EffectList effects;
  if (auto modeled = dyn_cast<OpModelInterface>(op))
    modeled.getOwnEffects(effects);
  else if (auto declared = dyn_cast<MemoryEffectOpInterface>(op))
    declared.getEffects(effects);
  else
    return std::nullopt;
  return effects;
}

bool mayNotTerminate(Operation *root) {
  return root
      ->walk([](Operation *op) {
        using enum OpModel::Termination;
        const OpModel *model = lookupOpModel(op);
        bool isUnbounded = !model || model->termination == Unknown ||
                           (model->termination == Conditional &&
                            !evaluateWhileConditions(op, maxSimulatedIterations)
                                 .isTerminating());
        return isUnbounded ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Appends the accesses of `op` to the buffers that back its tensor operands.
/// After bufferization, a tensor that derives from a buffer is that buffer.
void addBackingAccesses(Operation *op, std::vector<MemoryAccess> &accesses) {
  llvm::SmallSetVector<Value, 8> tensors;
  auto addTensors = [&](ValueRange values) {
    for (Value value : values)
      if (isa<TensorType>(value.getType()))
        tensors.insert(value);
  };
  auto addAccess = [&](Value buffer, bool writes) {
    accesses.push_back({op, buffer, writes, MemoryAccess::Kind::Indirect});
  };
  addTensors(op->getOperands());
  for (size_t next = 0; next < tensors.size(); ++next) {
    if (next == maxTracedTensors)
      return addAccess(Value(), false);
    Value tensor = tensors[next];
    Operation *source = tensor.getDefiningOp();
    if (!source) {
      Block *block = tensor.getParentBlock();
      for (Block *predecessor : block->getPredecessors())
        addTensors(predecessor->back().getOperands());
      source = block->getParentOp();
      if (!source || isa<FunctionOpInterface>(source))
        continue;
    }
    addTensors(source->getOperands());
    for (Region &region : source->getRegions())
      for (Block &block : region)
        if (!block.empty())
          addTensors(block.back().getOperands());
    // An op with a tensor result may update a `writable` buffer in place.
    bool writes = source->hasAttr("writable") &&
                  llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
    for (Value operand : source->getOperands())
      if (isa<BaseMemRefType>(operand.getType()))
        addAccess(operand, writes);
    // A tensor with a buffer of its own can be deallocated explicitly.
    const OpModel *model = lookupOpModel(source);
    if (model && model->identity == OpModel::Identity::Buffer &&
        !llvm::all_of(tensor.getUsers(), lookupOpModel))
      addAccess(Value(), false);
  }
}

/// Returns whether `op`, without its regions and deferred operands, only
/// computes its results from its operands.
bool hasNoDirectEffects(Operation *op) {
  using enum OpModel::Effects;
  const OpModel *model = lookupOpModel(op);
  if (!model || (model->effects != None && model->effects != Declared) ||
      llvm::any_of(op->getOperands(), isMutableVariable))
    return false;
  if (model->identity == OpModel::Identity::Buffer &&
      !llvm::all_of(op->getResultTypes(),
                    [](Type type) { return type.isIntOrIndexOrFloat(); }))
    return false;
  if (model->effects == Declared) {
    std::optional<EffectList> effects = getDeclaredEffects(op);
    if (!effects || !effects->empty())
      return false;
  }
  std::vector<MemoryAccess> accesses;
  addBackingAccesses(op, accesses);
  return accesses.empty();
}

class AccessCollector {
public:
  explicit AccessCollector(const CallResolver &resolver)
      : resolver(resolver), aliasing(resolver) {}

  void addAccesses(Operation *op, std::vector<MemoryAccess> &accesses) {
    addWithoutRegions(op, accesses);
    if (getDeferredRegion(op))
      return;
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        addAccesses(&inner, accesses);
  }

  void addWithoutRegions(Operation *op, std::vector<MemoryAccess> &accesses) {
    addDirectAccesses(op, accesses);
    size_t firstDeferred = accesses.size();
    for (Operation *deferred : getDeferredOps(op)) {
      addDirectAccesses(deferred, accesses);
      mayNotReturn |= mayNotTerminate(deferred);
    }
    for (MemoryAccess &access : llvm::drop_begin(accesses, firstDeferred)) {
      access.op = op;
      access.kind = MemoryAccess::Kind::Indirect;
    }
  }

  /// Whether a callee or deferred operand has a loop that may not terminate.
  bool mayNotReturn = false;

private:
  void addDirectAccesses(Operation *op, std::vector<MemoryAccess> &accesses) {
    using enum OpModel::Effects;
    const OpModel *model = lookupOpModel(op);
    size_t first = accesses.size();
    switch (model ? model->effects : Opaque) {
    case None:
    case Directive:
      break;
    case Declared:
    case Dequeue:
    case Enqueue:
      addDeclaredAccesses(op, *model, accesses);
      break;
    case Call:
      if (!addCallAccesses(op, accesses))
        addUnknownAccess(op, accesses);
      break;
    case Opaque:
      addUnknownAccess(op, accesses);
      break;
    }
    if (model && model->ordering == OpModel::Ordering::AcquireRelease &&
        llvm::any_of(llvm::drop_begin(accesses, first),
                     [&](const MemoryAccess &access) {
                       return aliasing.mayAlias(access.memory, Value());
                     }))
      accesses.push_back({op, Value(), true});
    // The result may be a copy that the op initializes.
    if (model && model->identity == OpModel::Identity::Buffer)
      for (Value result : op->getResults())
        if (isa<BaseMemRefType>(result.getType()))
          accesses.push_back({op, result, true});
    bool declaresVariableReads =
        model && isa<OpModelInterface>(op) &&
        llvm::is_contained({Declared, Dequeue, Enqueue}, model->effects);
    for (Value operand : op->getOperands())
      if (!declaresVariableReads && isMutableVariable(operand))
        accesses.push_back({op, operand, false});
    addBackingAccesses(op, accesses);
  }

  static void addDeclaredAccesses(Operation *op, const OpModel &model,
                                  std::vector<MemoryAccess> &accesses) {
    std::optional<EffectList> effects = getDeclaredEffects(op);
    if (!effects)
      return addUnknownAccess(op, accesses);
    for (const MemoryEffects::EffectInstance &effect : *effects) {
      if (isa<MemoryEffects::Allocate>(effect.getEffect()))
        continue;
      MemoryAccess access{op, effect.getValue(),
                          !isa<MemoryEffects::Read>(effect.getEffect())};
      if (model.effects != OpModel::Effects::Declared &&
          isReferenceType(access.memory.getType()))
        access.kind = model.effects == OpModel::Effects::Dequeue
                          ? MemoryAccess::Kind::Dequeue
                          : MemoryAccess::Kind::Enqueue;
      accesses.push_back(access);
    }
  }

  static void addUnknownAccess(Operation *op,
                               std::vector<MemoryAccess> &accesses) {
    accesses.push_back({op, Value(), true});
    // The escape analysis doesn't count these users as escapes.
    if (isa<MemoryEffectOpInterface>(op))
      for (Value operand : op->getOperands())
        if (isReferenceType(operand.getType()))
          accesses.push_back({op, operand, true, MemoryAccess::Kind::Indirect});
  }

  bool addCallAccesses(Operation *op, std::vector<MemoryAccess> &accesses) {
    auto call = dyn_cast<CallOpInterface>(op);
    auto symbol =
        call ? dyn_cast<SymbolRefAttr>(call.getCallableForCallee()) : nullptr;
    auto callee = dyn_cast_if_present<FunctionOpInterface>(
        symbol ? resolver.lookupDefinition(op, symbol) : nullptr);
    if (!callee)
      return false;
    if (callee.isExternal())
      return addExternalCall(call, callee, accesses);
    if (depth == maxCalleeDepth ||
        callee.getNumArguments() != call.getArgOperands().size())
      return false;
    for (MemoryAccess access : summarizeCallee(callee)) {
      access.op = op;
      if (auto parameter = dyn_cast_if_present<BlockArgument>(access.memory))
        access.memory = call.getArgOperands()[parameter.getArgNumber()];
      accesses.push_back(access);
    }
    return true;
  }

  /// Appends the accesses that the attributes of the declaration `callee` allow
  /// for `call`. Returns false if they don't exclude writes.
  static bool addExternalCall(CallOpInterface call, Operation *callee,
                              std::vector<MemoryAccess> &accesses) {
    if (callee->hasAttr("llvm.readnone"))
      return true;
    if (!callee->hasAttr("llvm.readonly"))
      return false;
    accesses.push_back({call, Value(), false, MemoryAccess::Kind::Indirect});
    for (Value argument : call.getArgOperands())
      if (isReferenceType(argument.getType()))
        accesses.push_back(
            {call, argument, false, MemoryAccess::Kind::Indirect});
    return true;
  }

  /// Returns the accesses of `callee` to its parameters, to globals and to
  /// external state.
  std::vector<MemoryAccess> summarizeCallee(FunctionOpInterface callee) {
    // A recursive call finds this conservative entry.
    auto [entry, isNew] =
        summaries.try_emplace(callee, 1, MemoryAccess{callee, Value(), true});
    if (!isNew)
      return entry->second;
    std::vector<MemoryAccess> inside, summary;
    ++depth;
    for (Operation &op : callee.getFunctionBody().getOps())
      addAccesses(&op, inside);
    --depth;
    for (Operation &op : callee.getFunctionBody().getOps())
      mayNotReturn |= mayNotTerminate(&op);

    llvm::SmallDenseSet<std::pair<Value, unsigned>> seen;
    auto addToSummary = [&](Value memory, bool writes) {
      if (seen.insert({memory, writes}).second)
        summary.push_back(
            {callee, memory, writes, MemoryAccess::Kind::Indirect});
    };
    if (exposesLocalAddress(callee))
      addToSummary(Value(), true);
    for (const MemoryAccess &access : inside) {
      if (!access.memory) {
        addToSummary(Value(), access.writes);
        continue;
      }
      for (Value origin : collectAliasOrigins(access.memory))
        if (llvm::is_contained(callee.getArguments(), origin) ||
            getGlobalName(origin))
          addToSummary(origin, access.writes);
        else if (!isAllocation(origin))
          addToSummary(Value(), access.writes);
    }
    return summaries[callee] = summary;
  }

  const CallResolver &resolver;
  DenseMap<Operation *, std::vector<MemoryAccess>> summaries;
  MemoryAliasAnalysis aliasing;
  unsigned depth = 0;
};

} // namespace

SmallVector<Operation *> getDeferredOps(Operation *op) {
  SmallVector<Operation *> ops;
  SmallPtrSet<Region *, 4> visited;
  auto addDeferredOps = [&](Operation *user) {
    for (Value operand : user->getOperands())
      if (Region *region = getDeferredRegion(operand.getDefiningOp());
          region && visited.insert(region).second)
        region->walk<WalkOrder::PreOrder>([&](Operation *inner) {
          ops.push_back(inner);
          return getDeferredRegion(inner) ? WalkResult::skip()
                                          : WalkResult::advance();
        });
  };
  addDeferredOps(op);
  for (size_t next = 0; next < ops.size(); ++next)
    addDeferredOps(ops[next]);
  return ops;
}

bool isDead(Operation *op) {
  if (!isOpTriviallyDead(op) || findUnmodeledOp(op) ||
      llvm::any_of(op->getOperands(), findPinningUser))
    return false;
  if (getDeferredRegion(op))
    return true;
  // Erasing a non-terminating loop would change the program's behavior.
  return isGuaranteedToContinue(op) && !getSchedulingOp(op) &&
         llvm::none_of(
             collectMemoryAccesses(op), [&](const MemoryAccess &access) {
               return access.writes && access.memory.getDefiningOp() != op &&
                      !(isAllocation(access.memory) &&
                        isDefinedInside(access.memory, op));
             });
}

bool isEffectFree(Operation *op) {
  if (getDeferredRegion(op))
    return !findUnmodeledOp(op);
  return hasNoDirectEffects(op) &&
         llvm::all_of(getDeferredOps(op), hasNoDirectEffects) &&
         llvm::all_of(op->getRegions(), [](Region &region) {
           return llvm::all_of(region.getOps(), [](Operation &inner) {
             return isEffectFree(&inner);
           });
         });
}

bool isPureExpr(Operation *expr) {
  return llvm::all_of(expr->getRegion(0).getOps(),
                      [](Operation &op) { return isEffectFree(&op); });
}

bool isReadAtUse(Value value) {
  Operation *definition = value.getDefiningOp();
  return getDeferredRegion(definition) ? !isPureExpr(definition)
                                       : isMutableVariable(value);
}

bool exposesLocalAddress(Operation *root) {
  auto isLocal = [&](Value origin) {
    Operation *definition = origin.getDefiningOp();
    return definition && root->isAncestor(definition) && !getGlobalName(origin);
  };
  return root
      ->walk([&](Operation *op) {
        if (isa<memref::ExtractAlignedPointerAsIndexOp,
                UnrealizedConversionCastOp>(op))
          for (Value operand : op->getOperands())
            if (isReferenceType(operand.getType()) &&
                llvm::any_of(collectAliasOrigins(operand), isLocal))
              return WalkResult::interrupt();
        return WalkResult::advance();
      })
      .wasInterrupted();
}

bool isGuaranteedToContinue(Operation *op, const CallResolver &resolver) {
  AccessCollector collector(resolver);
  std::vector<MemoryAccess> accesses;
  collector.addAccesses(op, accesses);
  return !collector.mayNotReturn && !mayNotTerminate(op) &&
         llvm::all_of(accesses, [](const MemoryAccess &access) {
           return access.memory || !access.writes;
         });
}

std::vector<MemoryAccess> collectDirectAccesses(Operation *op,
                                                const CallResolver &resolver) {
  std::vector<MemoryAccess> accesses;
  AccessCollector(resolver).addWithoutRegions(op, accesses);
  return accesses;
}

std::vector<MemoryAccess> collectMemoryAccesses(Operation *op,
                                                const CallResolver &resolver) {
  std::vector<MemoryAccess> accesses;
  AccessCollector(resolver).addAccesses(op, accesses);
  return accesses;
}

bool isAllocation(Value value) {
  auto op = value.getDefiningOp<MemoryEffectOpInterface>();
  // A reallocation may return the address of its source.
  return op && !isa<memref::ReallocOp>(*op) &&
         op.getEffectOnValue<MemoryEffects::Allocate>(value);
}

} // namespace mlird
