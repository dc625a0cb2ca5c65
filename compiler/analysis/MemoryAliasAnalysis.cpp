#include "compiler/analysis/MemoryAliasAnalysis.h"

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/MemRefCasts.h"
#include "compiler/emithls/EmitHLS.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;

namespace mlird {
namespace {

constexpr unsigned maxCallDepth = 16;

/// Returns the value that `memory` is a view of, through any number of views.
Value stripViews(Value memory) {
  while (auto view = memory.getDefiningOp<ViewLikeOpInterface>())
    memory = view.getViewSource();
  return memory;
}

/// Returns true if `a` and `b` come from different results of one
/// memref.distinct_objects. Such an op inside `scope` states nothing about the
/// buffers of two different iterations.
bool areDeclaredDistinct(Value a, Value b, Operation *scope) {
  a = stripViews(a);
  b = stripViews(b);
  auto distinct = a.getDefiningOp<memref::DistinctObjectsOp>();
  auto isInvariant = [&](Value operand) {
    return !scope || !isDefinedInside(operand, scope);
  };
  return a != b && distinct && distinct == b.getDefiningOp() &&
         llvm::all_of(distinct->getOperands(), isInvariant);
}

/// Returns the function that has `origin` as a parameter, or null.
FunctionOpInterface getParameterOwner(Value origin) {
  auto argument = dyn_cast<BlockArgument>(origin);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return nullptr;
  auto function =
      dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  return function && argument.getArgNumber() < function.getNumArguments()
             ? function
             : nullptr;
}

/// Returns true if other threads may share `memory` with `user`, so that a
/// barrier orders their accesses.
bool isShared(Value memory, Operation *user) {
  auto type = dyn_cast<BaseMemRefType>(memory.getType());
  if (type && type.getMemorySpace())
    return true;
  Operation *definingScope = memory.getParentBlock()->getParentOp();
  for (Operation *op = user->getParentOp(); op && op != definingScope;
       op = op->getParentOp())
    if (isa<scf::ForallOp, scf::ParallelOp, affine::AffineParallelOp>(op) ||
        !llvm::is_contained({"scf", "affine", "emithls", "memref", "linalg"},
                            op->getName().getDialectNamespace()))
      return true;
  return false;
}

bool isFunctionReturn(Operation *op) {
  return op->hasTrait<OpTrait::ReturnLike>() &&
         isa<FunctionOpInterface>(op->getParentOp());
}

/// Returns the ops that return from `function`, or an empty list if it has a
/// terminator of another kind that leaves it.
SmallVector<Operation *, 1> getReturnOps(FunctionOpInterface function) {
  SmallVector<Operation *, 1> returnOps;
  for (Block &block : function.getFunctionBody()) {
    if (block.empty() ||
        (!isFunctionReturn(&block.back()) && block.hasNoSuccessors()))
      return {};
    if (block.hasNoSuccessors())
      returnOps.push_back(&block.back());
  }
  return returnOps;
}

/// Returns true if `memory`, or a view of it, may be captured or shared with
/// another thread before its function returns. Skips the users for which
/// `isIgnored` is true.
bool mayEscape(Value memory, function_ref<bool(Operation *)> isIgnored = {}) {
  return llvm::any_of(memory.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (isFunctionReturn(user) || (isIgnored && isIgnored(user)))
      return false;
    if (isShared(memory, user))
      return true;
    if (isa<ViewLikeOpInterface>(user))
      return llvm::any_of(user->getResults(), [&](Value view) {
        return !view.getType().isIndex() && mayEscape(view, isIgnored);
      });
    return !isNonCapturingUse(use);
  });
}

bool hasNoAliasAttribute(Value origin) {
  FunctionOpInterface function = getParameterOwner(origin);
  return function &&
         function.getArgAttr(cast<BlockArgument>(origin).getArgNumber(),
                             "llvm.noalias");
}

/// Returns true if code outside the file can call `function`.
bool isExported(FunctionOpInterface function) {
  return SymbolTable::getSymbolVisibility(function) !=
             SymbolTable::Visibility::Private ||
         function->hasAttr("llvm.emit_c_interface") ||
         function->hasAttr("gpu.kernel") || function->hasAttr("emithls.top") ||
         !function.getFunctionBody().getOps<emithls::TopInterfaceOp>().empty();
}

/// Returns the suffix of a failure reason that suggests mark-noalias, or an
/// empty string if that action cannot separate `a` from `b`.
std::string suggestNoAlias(Value a, Value b) {
  FunctionOpInterface function;
  for (Value first : collectAliasOrigins(a))
    for (Value second : collectAliasOrigins(b)) {
      if (first == second || (getGlobalName(first) &&
                              getGlobalName(first) == getGlobalName(second)))
        return "";
      if (isAllocation(first) || isAllocation(second))
        continue;
      for (Value origin : {first, second})
        if (getParameterOwner(origin))
          function = getParameterOwner(origin);
        else if (!getGlobalName(origin))
          return "";
    }
  return function ? "; if they never overlap, apply mark-noalias to @" +
                        function.getName().str()
                  : "";
}

std::string describeOp(Operation *op) {
  if (auto call = dyn_cast<CallOpInterface>(op))
    if (auto symbol = dyn_cast<SymbolRefAttr>(call.getCallableForCallee()))
      return "the call to @" + symbol.getLeafReference().str();
  return op->getName().getStringRef().str();
}

} // namespace

SmallVector<Value, 2> getAliasSources(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    std::optional<CountedLoop> loop =
        CountedLoop::get(argument.getOwner()->getParentOp());
    unsigned position = argument.getArgNumber();
    if (!loop || position == 0)
      return {};
    return {loop->getInits()[position - 1],
            loop->getYieldedValues()[position - 1]};
  }
  Operation *op = value.getDefiningOp();
  unsigned position = cast<OpResult>(value).getResultNumber();
  if (auto view = dyn_cast<ViewLikeOpInterface>(op))
    return {view.getViewSource()};
  if (isa<memref::TransposeOp>(op) || isa<memref::DistinctObjectsOp>(op))
    return {op->getOperand(position)};
  if (auto expr = dyn_cast<emithls::ExprOp>(op))
    return {expr.getYielded()};
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return {select.getTrueValue(), select.getFalseValue()};
  if (std::optional<CountedLoop> loop = CountedLoop::get(op);
      loop && !loop->isParallel())
    return {loop->getIterArgs()[position]};
  if (isa<scf::IfOp, affine::AffineIfOp>(op))
    return {op->getRegion(0).front().back().getOperand(position),
            op->getRegion(1).front().back().getOperand(position)};
  return {};
}

SmallVector<Value, 2> collectAliasOrigins(Value memory) {
  llvm::SmallSetVector<Value, 4> seen;
  seen.insert(memory);
  SmallVector<Value, 2> origins;
  for (size_t next = 0; next < seen.size(); ++next) {
    SmallVector<Value, 2> sources = getAliasSources(seen[next]);
    if (sources.empty())
      origins.push_back(seen[next]);
    seen.insert_range(sources);
  }
  return origins;
}

StringAttr getGlobalName(Value memory) {
  if (auto global = memory.getDefiningOp<memref::GetGlobalOp>())
    return global.getNameAttr().getAttr();
  auto global = memory.getDefiningOp<emithls::GetGlobalOp>();
  return global ? global.getGlobalAttr().getAttr() : StringAttr();
}

bool isLoopInvariantView(Value memory, Operation *loop) {
  memory = stripMemRefCasts(memory);
  return getGlobalName(memory) || !isDefinedInside(memory, loop);
}

bool isSameView(Value a, Value b) {
  a = stripMemRefCasts(a);
  b = stripMemRefCasts(b);
  return a == b || (getGlobalName(a) && getGlobalName(a) == getGlobalName(b));
}

FunctionOpInterface getVisibleCallee(Operation *op,
                                     const CallResolver &resolver) {
  auto call = dyn_cast_if_present<CallOpInterface>(op);
  auto symbol =
      call ? dyn_cast<SymbolRefAttr>(call.getCallableForCallee()) : nullptr;
  auto callee = dyn_cast_if_present<FunctionOpInterface>(
      symbol ? resolver.lookupDefinition(op, symbol) : nullptr);
  bool isVisible = callee && !callee.isExternal() &&
                   callee.getNumArguments() == call.getArgOperands().size();
  return isVisible ? callee : nullptr;
}

bool isNonCapturingUse(OpOperand &use) {
  Operation *user = use.getOwner();
  auto declared = dyn_cast<MemoryEffectOpInterface>(user);
  if (!declared)
    return emithls::isPragma(user);
  SmallVector<MemoryEffects::EffectInstance> effects;
  declared.getEffectsOnValue(use.get(), effects);
  bool isAccess = !effects.empty() || isa<memref::DimOp, memref::RankOp>(user);
  // A DMA transfer continues after its op.
  return isAccess && !isa<memref::DmaStartOp, affine::AffineDmaStartOp>(user) &&
         llvm::all_of(user->getResultTypes(), [](Type type) {
           return type.isIntOrIndexOrFloat() ||
                  isa<VectorType, ComplexType>(type);
         });
}

bool isThreadLocal(Value memory, Operation *user) {
  Value origin = stripViews(memory);
  // The invocations of a kernel share its arguments.
  bool isExclusiveArgument =
      hasNoAliasAttribute(origin) &&
      isa<func::FuncOp>(*getParameterOwner(origin)) &&
      !getParameterOwner(origin)->hasAttr("gpu.kernel") &&
      !getParameterOwner(origin)->hasAttr("spirv.entry_point_abi");
  if (!isAllocation(origin) && !isExclusiveArgument)
    return false;
  Block *block = origin.getParentBlock();
  Operation *ancestor = block->findAncestorOpInBlock(*user);
  return !mayEscape(origin, [&](Operation *other) {
    Operation *otherAncestor = block->findAncestorOpInBlock(*other);
    return ancestor &&
           (!otherAncestor || ancestor->isBeforeInBlock(otherAncestor));
  });
}

bool MemoryAliasAnalysis::isNewAllocation(Value origin) {
  if (isAllocation(origin))
    return true;
  auto call = origin.getDefiningOp<func::CallOp>();
  if (!call || !isa<BaseMemRefType>(origin.getType()) || depth == maxCallDepth)
    return false;
  // A recursive callee finds the conservative entry.
  auto [entry, isNew] = freshCallResults.try_emplace(origin, false);
  if (!isNew)
    return entry->second;
  FunctionOpInterface callee = getVisibleCallee(call, resolver);
  if (!callee)
    return false;
  SmallVector<Operation *, 1> returnOps = getReturnOps(callee);
  unsigned index = cast<OpResult>(origin).getResultNumber();
  ++depth;
  bool isFresh =
      !returnOps.empty() && llvm::all_of(returnOps, [&](Operation *returnOp) {
        return llvm::all_of(
            collectAliasOrigins(returnOp->getOperand(index)),
            [&](Value inner) { return isNewAllocation(inner); });
      });
  --depth;
  return freshCallResults[origin] = isFresh;
}

/// Returns true if the callee may return one allocation as both `a` and `b`,
/// which are newly allocated results of one call.
bool MemoryAliasAnalysis::callResultsMayAlias(OpResult a, OpResult b) {
  return llvm::any_of(getReturnOps(getVisibleCallee(a.getOwner(), resolver)),
                      [&](Operation *returnOp) {
                        return mayAlias(
                            returnOp->getOperand(a.getResultNumber()),
                            returnOp->getOperand(b.getResultNumber()));
                      });
}

bool MemoryAliasAnalysis::mayAlias(Value a, Value b) {
  if (!a)
    std::swap(a, b);
  if (!a || a == b)
    return true;
  // A query that recurses through a recursive function finds this conservative
  // entry.
  auto [entry, isNew] = aliasCache.try_emplace({a, b}, true);
  if (!isNew)
    return entry->second;
  if (b && areDeclaredDistinct(a, b, scope))
    return entry->second = false;
  SmallVector<Value, 2> others =
      b ? collectAliasOrigins(b) : SmallVector<Value, 2>(1);
  bool result = llvm::any_of(collectAliasOrigins(a), [&](Value origin) {
    return llvm::any_of(
        others, [&](Value other) { return originsMayAlias(origin, other); });
  });
  return aliasCache[{a, b}] = result;
}

bool MemoryAliasAnalysis::isConstant(Value memory) const {
  auto use = memory ? memory.getDefiningOp<memref::GetGlobalOp>() : nullptr;
  auto global = dyn_cast_if_present<memref::GlobalOp>(
      use ? resolver.lookupDefinition(use, use.getNameAttr()) : nullptr);
  return global && global.getConstant();
}

bool MemoryAliasAnalysis::originsMayAlias(Value a, Value b) {
  if (!b)
    return !isAllocation(a) || mayEscape(a);
  if (a == b)
    return true;
  // A stream is not memory, and cannot be viewed as a stream of another type.
  if (emithls::getStreamType(a.getType()) !=
      emithls::getStreamType(b.getType()))
    return false;
  auto isIdentified = [&](Value origin) {
    return isNewAllocation(origin) || getGlobalName(origin) ||
           getParameterOwner(origin);
  };
  if (!isIdentified(a))
    std::swap(a, b);
  if (!isIdentified(b))
    return originsMayAlias(a, Value());
  if (isNewAllocation(a) || isNewAllocation(b))
    return a.getDefiningOp<func::CallOp>() &&
           a.getDefiningOp() == b.getDefiningOp() &&
           callResultsMayAlias(cast<OpResult>(a), cast<OpResult>(b));
  if (getGlobalName(a) && getGlobalName(b))
    return getGlobalName(a) == getGlobalName(b);
  if (!getParameterOwner(a))
    std::swap(a, b);
  return parameterMayAlias(cast<BlockArgument>(a), b);
}

/// Returns true if `parameter` may alias `other`, which is a global or another
/// parameter of the same function.
bool MemoryAliasAnalysis::parameterMayAlias(BlockArgument parameter,
                                            Value other) {
  FunctionOpInterface function = getParameterOwner(parameter);
  auto second = dyn_cast<BlockArgument>(other);
  if (second && getParameterOwner(second) != function)
    return true;
  if (hasNoAliasAttribute(parameter) || hasNoAliasAttribute(other))
    return false;
  const std::vector<Operation *> &callSites = getAllCalls(function);
  if (callSites.empty() || depth == maxCallDepth)
    return true;
  ++depth;
  bool result = llvm::any_of(callSites, [&](Operation *callSite) {
    OperandRange passed = cast<CallOpInterface>(callSite).getArgOperands();
    return mayAlias(passed[parameter.getArgNumber()],
                    second ? passed[second.getArgNumber()] : other);
  });
  --depth;
  return result;
}

/// Returns every call of `function`, or an empty list if it may be entered in
/// any other way.
const std::vector<Operation *> &
MemoryAliasAnalysis::getAllCalls(Operation *function) {
  auto [entry, isNew] = calls.try_emplace(function);
  std::optional<std::vector<Operation *>> users;
  if (isNew && !isExported(cast<FunctionOpInterface>(function)))
    users = resolver.lookupUsers(function);
  if (!users)
    return entry->second;
  auto isDirectCall = [&](Operation *user) {
    return getVisibleCallee(user, resolver) == function;
  };
  if (llvm::all_of(*users, isDirectCall))
    entry->second = std::move(*users);
  return entry->second;
}

std::optional<std::pair<MemoryAccess, MemoryAccess>>
MemoryAliasAnalysis::findConflict(ArrayRef<MemoryAccess> first,
                                  ArrayRef<MemoryAccess> second) {
  for (const MemoryAccess &a : first)
    for (const MemoryAccess &b : second)
      if (mayConflict(a, b))
        return std::pair(a, b);
  return std::nullopt;
}

std::string formatMemoryName(const MemoryAccess &access,
                             const ValueNamer &name) {
  // A value of a callee has no name in the caller, so use the name of its
  // global.
  StringAttr global = getGlobalName(access.memory);
  if (global &&
      !access.memory.getDefiningOp()->getParentOp()->isAncestor(access.op))
    return "@" + global.str();
  return name(access.memory);
}

std::string explainConflict(const MemoryAccess &a, const MemoryAccess &b,
                            const ValueNamer &name) {
  auto formatName = [&](const MemoryAccess &access) {
    return formatMemoryName(access, name);
  };
  if (!a.memory && !b.memory)
    return describeOp(a.op) + " has effects whose order may matter";
  if (!a.memory || !b.memory) {
    const MemoryAccess &unknown = a.memory ? b : a;
    return describeOp(unknown.op) +
           (unknown.writes ? " may write " : " may read ") +
           formatName(a.memory ? a : b);
  }
  if (!isSameView(a.memory, b.memory))
    return formatName(a) + " and " + formatName(b) + " may be the same buffer" +
           suggestNoAlias(a.memory, b.memory);
  const MemoryAccess &write = b.writes ? b : a;
  return describeOp(write.op) + " writes " + formatName(write);
}

} // namespace mlird
