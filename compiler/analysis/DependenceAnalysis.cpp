#include "compiler/analysis/DependenceAnalysis.h"

#include "compiler/analysis/AccessRegion.h"
#include "compiler/analysis/MemRefCasts.h"
#include "compiler/emithls/EmitHLS.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>
#include <unordered_map>

using namespace mlir;

namespace mlird {
namespace {

/// Limits the callee accesses that are linearized for one access of a call.
constexpr unsigned maxCalleeAccessCount = 64;

/// Returns true if `access` is the memory ordering of an atomic op on a buffer
/// that no other thread can see, so that it orders nothing.
bool isUnobservableOrdering(const MemoryAccess &access) {
  if (access.memory ||
      !isa<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(access.op))
    return false;
  return isThreadLocal(getSubscripts(access.op)->base, access.op);
}

bool hasElements(Value memory) {
  return memory && isa<ShapedType, emithls::PointerType>(memory.getType());
}

bool isNegativeConstant(const LinearExpr &sum) {
  return sum.getTerms().empty() && sum.getConstant() < 0;
}

/// Returns true if `a` and `b` differ at most in the constants of their
/// subscripts.
bool differOnlyInConstants(const DependenceAnalysis::LinearizedAccess &a,
                           const DependenceAnalysis::LinearizedAccess &b) {
  return a.access.memory == b.access.memory && a.base == b.base &&
         a.access.writes == b.access.writes &&
         a.reductionKind == b.reductionKind &&
         a.calleeConstraints == b.calleeConstraints &&
         llvm::equal(a.subscripts, b.subscripts,
                     [](const LinearExpr &x, const LinearExpr &y) {
                       return x.getTerms() == y.getTerms();
                     });
}

bool doUpdatesCommute(const DependenceAnalysis::LinearizedAccess &a,
                      const DependenceAnalysis::LinearizedAccess &b) {
  return a.reductionKind && a.reductionKind == b.reductionKind &&
         isSameView(a.base, b.base);
}

} // namespace

std::string Dependence::formatReason(const ValueNamer &name,
                                     const llvm::Twine &sameBuffer) const {
  if (!first.memory || !second.memory ||
      !isSameView(first.memory, second.memory))
    return explainConflict(first, second, name);
  if (!hasDistinctElements(first.memory))
    return "the layout of " + formatMemoryName(first, name) +
           " may map several subscripts to one element";
  return ((hasElements(first.memory) ? "an element of " : "") +
          formatMemoryName(first, name) + " " + sameBuffer)
      .str();
}

std::string Dependence::formatOverwriteReason(const ValueNamer &name) const {
  return formatReason(name,
                      Twine(hasElements(first.memory) ? "that it reads " : "") +
                          "may be written in the loop");
}

LinearExpr DependenceAnalysis::linearizeSize(OpFoldResult size,
                                             unsigned instance) {
  if (auto value = dyn_cast<Value>(size))
    return system.getExpr(value, {false, instance});
  return *getConstantIntValue(size);
}

/// Returns a variable for any of the `extent` positions in `dimension` of a
/// region. Regions share it so that they can be in one group, which is sound
/// because a query involves one access of each instance.
LinearExpr DependenceAnalysis::getLaneVariable(size_t dimension,
                                               const LinearExpr &extent,
                                               unsigned instance) {
  if (extent == 1)
    return 0;
  for (const auto &[oldDimension, oldExtent, oldInstance, variable] : lanes)
    if (oldDimension == dimension && oldExtent == extent &&
        oldInstance == instance)
      return variable;
  return std::get<3>(lanes.emplace_back(dimension, extent, instance,
                                        system.createBoundedVariable(extent)));
}

DependenceAnalysis::LinearizedAccess
DependenceAnalysis::linearizeAccess(const MemoryAccess &access,
                                    unsigned instance) {
  LinearizedAccess linearized{access, access.memory};
  if (reductionsCommute)
    linearized.reductionKind = getReductionKind(access);
  std::optional<AccessRegion> elements = getAccessRegion(access);
  if (!elements)
    return linearized;
  Constraints subscripts;
  for (AffineExpr expr : elements->first.map.getResults())
    subscripts.push_back(
        system.getExpr(expr, elements->first, {false, instance}));
  for (auto [dimension, extent] : llvm::enumerate(elements->extents))
    subscripts[dimension] =
        subscripts[dimension] +
        getLaneVariable(dimension, linearizeSize(extent, instance), instance);

  linearized.subscripts = std::move(subscripts);
  linearized.hasSubscripts = true;
  resolveSubviews(linearized, instance);
  return linearized;
}

/// Rewrites the subscripts of `linearized` to index the source of its subviews.
void DependenceAnalysis::resolveSubviews(LinearizedAccess &linearized,
                                         unsigned instance) {
  while (auto view = stripMemRefCasts(linearized.base)
                         .getDefiningOp<memref::SubViewOp>()) {
    if (!view.getStrides().empty())
      break;
    llvm::SmallBitVector dropped = view.getDroppedDims();
    Constraints inSource;
    const LinearExpr *kept = linearized.subscripts.begin();
    for (const auto &[dimension, offset, stride] :
         llvm::enumerate(view.getMixedOffsets(), view.getStaticStrides()))
      inSource.push_back(
          linearizeSize(offset, instance) +
          (dropped.test(dimension) ? 0 : *kept++ * llvm::DynamicAPInt(stride)));
    linearized.subscripts = std::move(inSource);
    linearized.base = view.getSource();
  }
}

/// Appends to `group` each access of the callee that `access`, an access of a
/// call, summarizes. Returns false if there are more than `remainingCount`,
/// which is decremented for each, or if one cannot be linearized.
bool DependenceAnalysis::linearizeCalleeAccesses(
    const MemoryAccess &access, unsigned instance, unsigned &remainingCount,
    std::vector<LinearizedAccess> &group) {
  FunctionOpInterface callee =
      access.memory && isa<func::CallOp, emithls::CallOp>(access.op)
          ? getVisibleCallee(access.op, resolver)
          : nullptr;
  // An emithls.expr operand adds its own accesses to those of the call.
  if (!callee || llvm::any_of(access.op->getOperands(), [](Value operand) {
        auto expr = operand.getDefiningOp<emithls::ExprOp>();
        return expr && !isPureExpr(expr);
      }))
    return false;
  auto [entry, isNew] = calleeAccesses.try_emplace(callee);
  if (isNew)
    for (Operation &op : callee.getFunctionBody().getOps())
      llvm::append_range(entry->second, collectMemoryAccesses(&op, resolver));
  auto mapToCaller = [&](Value value) -> Value {
    if (getGlobalName(value))
      return value;
    auto parameter = dyn_cast<BlockArgument>(value);
    return parameter && parameter.getOwner() == &callee.front()
               ? access.op->getOperand(parameter.getArgNumber())
               : Value();
  };
  auto isAccessedMemory = [&](Value origin) {
    Value outer = mapToCaller(origin);
    return outer && isSameView(outer, access.memory);
  };

  unsigned calleeInstance = system.getCalleeInstance(access.op, instance);
  size_t oldAccessCount = group.size();
  for (const MemoryAccess &inner : entry->second) {
    if (!inner.memory || inner.writes != access.writes ||
        llvm::none_of(collectAliasOrigins(inner.memory), isAccessedMemory))
      continue;
    if (remainingCount == 0)
      return false;
    --remainingCount;
    std::vector<LinearizedAccess> innerAccesses;
    if (!linearizeCalleeAccesses(inner, calleeInstance, remainingCount,
                                 innerAccesses))
      innerAccesses = {linearizeAccess(inner, calleeInstance)};
    for (LinearizedAccess &linearized : innerAccesses) {
      // An array that is passed as a pointer has other subscripts there.
      Value base = stripMemRefCasts(linearized.base);
      if (!isAccessedMemory(base) ||
          base.getType() != mapToCaller(base).getType())
        return false;
      // An action changes one function, so it cannot drop a callee's flags.
      if (linearized.reductionKind && getFlaggedCombiner(linearized.access))
        linearized.reductionKind.reset();
      linearized.access = access;
      linearized.base = access.memory;
      llvm::append_range(linearized.calleeConstraints,
                         system.getPathConstraints(inner.op, calleeInstance));
      if (linearized.hasSubscripts)
        resolveSubviews(linearized, instance);
      group.push_back(std::move(linearized));
    }
  }
  return group.size() > oldAccessCount;
}

DependenceAnalysis::AccessGroups
DependenceAnalysis::groupAccesses(ArrayRef<MemoryAccess> accesses,
                                  unsigned instance) {
  AccessGroups groups;
  std::unordered_multimap<size_t, size_t> groupsByHash;
  std::vector<LinearizedAccess> allAccesses;
  for (const MemoryAccess &access : accesses) {
    if (isUnobservableOrdering(access))
      continue;
    std::vector<LinearizedAccess> group;
    unsigned remainingCount = maxCalleeAccessCount;
    if (!linearizeCalleeAccesses(access, instance, remainingCount, group))
      group = {linearizeAccess(access, instance)};
    llvm::move(group, std::back_inserter(allAccesses));
  }
  for (LinearizedAccess &linearized : allAccesses) {
    const MemoryAccess &access = linearized.access;
    if (linearized.hasSubscripts &&
        (!hasDistinctElements(linearized.base) ||
         (scope && !isLoopInvariantView(linearized.base, scope)))) {
      linearized.base = access.memory;
      linearized.subscripts.clear();
    }
    if (Operation *op =
            linearized.reductionKind ? getFlaggedCombiner(access) : nullptr)
      flaggedOps[access.memory].insert(op);
    llvm::hash_code hash = llvm::hash_combine(access.memory, access.writes);
    for (const LinearExpr &subscript : linearized.subscripts)
      hash = llvm::hash_combine(hash,
                                llvm::hash_combine_range(subscript.getTerms()));
    auto [begin, end] = groupsByHash.equal_range(hash);
    auto group = std::find_if(begin, end, [&](const auto &entry) {
      return differOnlyInConstants(groups[entry.second].front(), linearized);
    });
    if (group == end) {
      group = groupsByHash.emplace(hash, groups.size());
      groups.emplace_back();
    }
    groups[group->second].push_back(std::move(linearized));
  }
  auto isBefore = [](const LinearizedAccess &a, const LinearizedAccess &b) {
    return std::ranges::lexicographical_compare(
        a.subscripts, b.subscripts, std::less(), &LinearExpr::getConstant,
        &LinearExpr::getConstant);
  };
  for (std::vector<LinearizedAccess> &group : groups) {
    llvm::sort(group, isBefore);
    auto isDuplicate = [&](const LinearizedAccess &a,
                           const LinearizedAccess &b) {
      return !isBefore(a, b) &&
             a.access.op->getBlock() == b.access.op->getBlock();
    };
    group.erase(llvm::unique(group, isDuplicate), group.end());
  }
  return groups;
}

std::optional<Dependence>
DependenceAnalysis::findDependence(const AccessGroups &first,
                                   const AccessGroups &second,
                                   const Constraints &order) {
  for (AccessGroup a : first)
    for (AccessGroup b : second) {
      if (!aliasing.mayConflict(a.front().access, b.front().access))
        continue;
      if (!doUpdatesCommute(a.front(), b.front())) {
        if (std::optional<Dependence> found =
                findDependenceByBisection(a, b, order))
          return found;
        continue;
      }
      for (Value memory : {a.front().access.memory, b.front().access.memory})
        if (auto flagged = flaggedOps.find(memory);
            flagged != flaggedOps.end() &&
            findDependenceByBisection(a, b, order)) {
          reassociatedOps.insert_range(flagged->second);
          flaggedOps.erase(flagged);
        }
    }
  return std::nullopt;
}

std::optional<Dependence>
DependenceAnalysis::findDependenceByBisection(AccessGroup a, AccessGroup b,
                                              const Constraints &order) {
  if (!mayOverlap(a, b, order))
    return std::nullopt;
  if (a.size() == 1 && b.size() == 1)
    return Dependence{a.front().access, b.front().access};
  bool splitsFirst = a.size() > b.size();
  AccessGroup whole = splitsFirst ? a : b;
  for (AccessGroup half :
       {whole.take_front(whole.size() / 2), whole.drop_front(whole.size() / 2)})
    if (auto found = findDependenceByBisection(splitsFirst ? half : a,
                                               splitsFirst ? b : half, order))
      return found;
  return std::nullopt;
}

bool DependenceAnalysis::isAllocatedPerIteration(Value memory) {
  while (auto view = memory.getDefiningOp<ViewLikeOpInterface>())
    memory = view.getViewSource();
  return scope && isDefinedInside(memory, scope) &&
         aliasing.isNewAllocation(memory);
}

bool DependenceAnalysis::mayOverlap(AccessGroup a, AccessGroup b,
                                    const Constraints &order) {
  const MemoryAccess &first = a.front().access, &second = b.front().access;
  Constraints constraints = order;
  if (first.memory && second.memory) {
    if (!order.empty() && isAllocatedPerIteration(first.memory) &&
        isAllocatedPerIteration(second.memory))
      return false;
    if (isSameView(a.front().base, b.front().base))
      for (const LinearExpr &difference : getOverlapConstraints(a, b)) {
        // Most queries are decided here, without the solver.
        if (isNegativeConstant(difference) ||
            llvm::any_of(order, [&](const LinearExpr &constraint) {
              return isNegativeConstant(constraint + difference);
            }))
          return false;
        constraints.push_back(difference);
      }
  }
  llvm::append_range(constraints, a.front().calleeConstraints);
  llvm::append_range(constraints, b.front().calleeConstraints);
  llvm::append_range(constraints, getPathConstraints(a, 0));
  llvm::append_range(constraints, getPathConstraints(b, 1));
  return !system.isInfeasible(constraints);
}

/// Returns constraints that hold if an access of `a` and an access of `b` have
/// the same subscripts.
Constraints DependenceAnalysis::getOverlapConstraints(AccessGroup a,
                                                      AccessGroup b) {
  struct Interval {
    LinearExpr min, max;
  };
  auto getSubscriptInterval = [](AccessGroup group, size_t position) {
    auto [min, max] = std::ranges::minmax_element(
        group, std::less(), [&](const LinearizedAccess &linearized) {
          return linearized.subscripts[position].getConstant();
        });
    return Interval{min->subscripts[position], max->subscripts[position]};
  };
  Constraints constraints;
  auto addOverlapConstraints = [&](const Interval &x, const Interval &y) {
    constraints.append({x.max - y.min, y.max - x.min});
  };
  auto getColumnInterval = [](const LinearConstraintSystem::RowMajor &min,
                              const Interval &sums) {
    return Interval{min.column, min.column + sums.max - sums.min};
  };
  auto staysInRow = [&](const Interval &columns, const LinearExpr &length,
                        AccessGroup group, unsigned instance) {
    return llvm::all_of(
        std::array{LinearExpr(-1) - columns.min, columns.max - length},
        [&](const LinearExpr &outside) {
          Constraints constraints = getPathConstraints(group, instance);
          llvm::append_range(constraints, group.front().calleeConstraints);
          constraints.push_back(outside);
          return system.isInfeasible(constraints);
        });
  };
  for (size_t position : llvm::seq(std::min(a.front().subscripts.size(),
                                            b.front().subscripts.size()))) {
    Interval x = getSubscriptInterval(a, position),
             y = getSubscriptInterval(b, position);
    addOverlapConstraints(x, y);
    for (const LinearConstraintSystem::RowMajor &first :
         system.matchRowMajor(x.min))
      for (const LinearConstraintSystem::RowMajor &second :
           system.matchRowMajor(y.min))
        if (first.length == second.length &&
            staysInRow(getColumnInterval(first, x), first.length, a, 0) &&
            staysInRow(getColumnInterval(second, y), first.length, b, 1)) {
          addOverlapConstraints({first.row, first.row},
                                {second.row, second.row});
          addOverlapConstraints(getColumnInterval(first, x),
                                getColumnInterval(second, y));
        }
  }
  return constraints;
}

/// Returns the path constraints of the innermost block that contains all of
/// `group`.
const Constraints &DependenceAnalysis::getPathConstraints(AccessGroup group,
                                                          unsigned instance) {
  Operation *op = group.front().access.op;
  for (const LinearizedAccess &linearized : group.drop_front())
    while (!op->getBlock()->findAncestorOpInBlock(*linearized.access.op))
      op = op->getParentOp();
  auto [entry, isNew] =
      pathConstraintCache.try_emplace({op->getBlock(), instance});
  if (isNew)
    entry->second = system.getPathConstraints(op, instance);
  return entry->second;
}

} // namespace mlird
