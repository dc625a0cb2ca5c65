// MarkNoAlias.cpp - Declares that a function's buffer arguments never overlap.
//
// Before:  ¦func.func @f(%a: memref<8xf32>, %b: memref<8xf32>)
// After:   func.func @f(%a: memref<8xf32> {llvm.noalias}, ...)
//
// The user asserts this about callers that mlird cannot see, so no lint
// suggests the action, and fixAll never applies it.

#include "compiler/analysis/AccessRegion.h"
#include "compiler/analysis/CallResolver.h"
#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/MemRefCasts.h"
#include "compiler/analysis/MemoryAliasAnalysis.h"
#include "compiler/analysis/MemoryEffects.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/transforms/Action.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/MapVector.h"

#include <cstdint>
#include <utility>
#include <vector>

using namespace mlir;

namespace mlird {
namespace {

constexpr llvm::StringLiteral noAliasAttributeName = "llvm.noalias";

using BufferPair = std::pair<Value, Value>;

FunctionOpInterface getEnclosingFunction(Operation *op) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  return function ? function : op->getParentOfType<FunctionOpInterface>();
}

bool isArgumentOf(Value value, FunctionOpInterface function) {
  // The memory attributions of a gpu.func follow its arguments.
  return llvm::is_contained(
      function.getArguments().take_front(function.getNumArguments()), value);
}

/// The arguments and globals that the code in an op may access.
struct AccessedBuffers {
  AccessedBuffers(Operation *root, const CallResolver &resolver)
      : function(getEnclosingFunction(root)) {
    for (Region &region : root->getRegions())
      for (Operation &op : region.getOps())
        for (const MemoryAccess &access : collectMemoryAccesses(&op, resolver))
          add(access);
  }

  /// Returns the pairs whose overlap would matter: the first is an argument,
  /// and one of the two is written.
  SmallVector<BufferPair> getConflictingPairs() const {
    SmallVector<BufferPair> pairs;
    for (auto [index, first] : llvm::enumerate(isWritten))
      for (const auto &second : llvm::drop_begin(isWritten, index + 1)) {
        BufferPair pair(first.first, second.first);
        if (getGlobalName(pair.first))
          std::swap(pair.first, pair.second);
        if ((first.second || second.second) && !getGlobalName(pair.first))
          pairs.push_back(pair);
      }
    return pairs;
  }

  FunctionOpInterface function;
  llvm::MapVector<Value, bool> isWritten;
  /// The buffers that an atomic op may share with other threads.
  DenseSet<Value> atomicTargets;

private:
  void add(const MemoryAccess &access) {
    // An op with unknown effects may access each buffer that it is given.
    SmallVector<Value> buffers = {access.memory};
    if (!access.memory)
      buffers = access.op->getOperands();
    for (Value buffer : buffers)
      for (Value origin : collectAliasOrigins(buffer)) {
        if (StringAttr name = getGlobalName(origin))
          origin = globals.try_emplace(name, origin).first->second;
        else if (!isArgumentOf(origin, function) ||
                 !isa<BaseMemRefType, emithls::ArrayType, emithls::PointerType,
                      emithls::StreamType>(origin.getType()))
          continue;
        isWritten[origin] |= access.writes;
        if (isa<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(access.op))
          atomicTargets.insert(origin);
      }
  }

  DenseMap<StringAttr, Value> globals;
};

/// Returns the arguments that need the attribute for no two of `buffers` to
/// conflict. The attribute also excludes other threads, so the target of an
/// atomic op does not get it.
SetVector<Value> findArgumentsToMark(const AccessedBuffers &buffers,
                                     const CallResolver &resolver) {
  MemoryAliasAnalysis aliasing(resolver);
  SetVector<Value> arguments;
  for (auto [first, second] : buffers.getConflictingPairs())
    if (aliasing.mayConflict({nullptr, first, true}, {nullptr, second, true}))
      for (Value buffer : {first, second})
        if (!getGlobalName(buffer) && !buffers.atomicTargets.contains(buffer))
          arguments.insert(buffer);
  return arguments;
}

/// Returns true if `a` and `b` are subviews of one buffer whose constant ranges
/// are disjoint in a dimension.
bool areDisjointSubviews(Value a, Value b) {
  auto first = stripMemRefCasts(a).getDefiningOp<memref::SubViewOp>();
  auto second = stripMemRefCasts(b).getDefiningOp<memref::SubViewOp>();
  if (!first || !second || !isSameView(first.getSource(), second.getSource()) ||
      !hasDistinctElements(first.getSource()) || !first.hasUnitStride() ||
      !second.hasUnitStride())
    return false;
  auto endsBefore = [](memref::SubViewOp low, memref::SubViewOp high,
                       int64_t dimension) {
    auto offset = getConstantIntValue(low.getMixedOffsets()[dimension]);
    auto size = getConstantIntValue(low.getMixedSizes()[dimension]);
    auto limit = getConstantIntValue(high.getMixedOffsets()[dimension]);
    return offset && size && limit && *size <= *limit - *offset;
  };
  return llvm::any_of(llvm::seq(first.getSourceType().getRank()),
                      [&](int64_t dimension) {
                        return endsBefore(first, second, dimension) ||
                               endsBefore(second, first, dimension);
                      });
}

/// Searches the visible callers, and their callers, for one that passes views
/// of one buffer.
class OverlappingCallSearch {
public:
  explicit OverlappingCallSearch(const CallResolver &resolver)
      : around(resolver) {}

  /// Returns a function that passes one buffer for the argument `first` and for
  /// `second`, an argument of the same function or a global. Returns null if
  /// there is none.
  FunctionOpInterface findCaller(Value first, Value second) {
    FunctionOpInterface function =
        getEnclosingFunction(first.getParentBlock()->getParentOp());
    if (!visited.insert({first, second}).second)
      return nullptr;
    for (Operation *user :
         around.lookupUsers(function).value_or(std::vector<Operation *>())) {
      FunctionOpInterface caller = getEnclosingFunction(user);
      if (!caller || getVisibleCallee(user, around) != function)
        continue;
      auto getOperand = [&](Value buffer) {
        auto argument = dyn_cast<BlockArgument>(buffer);
        return argument ? cast<CallOpInterface>(user)
                              .getArgOperands()[argument.getArgNumber()]
                        : buffer;
      };
      if (FunctionOpInterface found =
              checkOperands(caller, getOperand(first), getOperand(second)))
        return found;
    }
    return nullptr;
  }

private:
  FunctionOpInterface checkOperands(FunctionOpInterface caller, Value a,
                                    Value b) {
    if (areDisjointSubviews(a, b) ||
        !MemoryAliasAnalysis(CallResolver::getConservative()).mayAlias(a, b))
      return nullptr;
    for (Value originOfA : collectAliasOrigins(a))
      for (Value originOfB : collectAliasOrigins(b)) {
        if (isSameView(originOfA, originOfB))
          return caller;
        BufferPair pair(originOfA, originOfB);
        if (getGlobalName(pair.first))
          std::swap(pair.first, pair.second);
        if (isArgumentOf(pair.first, caller) &&
            (isArgumentOf(pair.second, caller) || getGlobalName(pair.second)))
          if (FunctionOpInterface found = findCaller(pair.first, pair.second))
            return found;
      }
    return nullptr;
  }

  const CallResolver &around;
  DenseSet<BufferPair> visited;
};

struct MarkNoAlias final : Action {
  StringRef getId() const override { return "mark-noalias"; }
  TraversalOrder getTraversalOrder() const override {
    return TraversalOrder::OuterFirst;
  }

  /// The action is applicable to a function, and to a loop in which two of its
  /// buffers may conflict.
  ActionPlan createPlan(const Selection &selection) const override {
    FunctionOpInterface function = getEnclosingFunction(selection.op);
    if (!function || function.isExternal() ||
        (selection.op != function && !isLoop(selection.op)) ||
        findArgumentsToMark(AccessedBuffers(selection.op, *selection.resolver),
                            *selection.resolver)
            .empty())
      return {};
    AccessedBuffers buffers(function, *selection.resolver);
    LegalityResult legality = checkCallers(selection, buffers);
    return {std::move(legality),
            "Declare that the buffer arguments never overlap (llvm.noalias)",
            [&selection, buffers = std::move(buffers)](RewriterBase &rewriter) {
              apply(selection, buffers, rewriter);
            }};
  }

  /// Checks that no visible caller passes one buffer for two of `buffers`.
  static LegalityResult checkCallers(const Selection &selection,
                                     const AccessedBuffers &buffers) {
    OverlappingCallSearch search(*selection.resolver);
    for (auto [first, second] : buffers.getConflictingPairs())
      if (FunctionOpInterface caller = search.findCaller(first, second)) {
        StringAttr global = getGlobalName(second);
        return LegalityResult::illegal(
            "@" + caller.getName() + " passes one buffer for " +
            selection.name(first) + " and " +
            (global ? "@" + global.str() : selection.name(second)));
      }
    return LegalityResult::legal();
  }

  static void apply(const Selection &selection, const AccessedBuffers &buffers,
                    RewriterBase &rewriter) {
    FunctionOpInterface function = buffers.function;
    SetVector<Value> arguments =
        findArgumentsToMark(buffers, *selection.resolver);
    rewriter.modifyOpInPlace(function, [&] {
      for (Value argument : arguments)
        function.setArgAttr(cast<BlockArgument>(argument).getArgNumber(),
                            noAliasAttributeName, rewriter.getUnitAttr());
    });
  }
};
MLIRD_REGISTER(Action, MarkNoAlias);

} // namespace
} // namespace mlird
