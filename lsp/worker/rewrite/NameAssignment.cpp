#include "lsp/worker/rewrite/NameAssignment.h"

#include "compiler/support/Assert.h"

#include "compiler/support/ir/SourceLocations.h"
#include "lsp/worker/rewrite/TokenMerge.h"

#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <iterator>
#include <map>
#include <optional>
#include <utility>
#include <vector>

using namespace mlir;

namespace mlird::rewrite {
namespace {

/// The priority for keeping a preferred name, highest first.
enum class NamePriority { Unmoved, Moved, Replacement, Clone };

/// The names in use in one function.
struct NameScope {
  llvm::StringSet<> usedNames;
  llvm::StringMap<unsigned> lastSuffix;
  uint64_t nextNumber = 0;

  void reserveName(StringRef name) {
    usedNames.insert(name);
    if (uint64_t number; llvm::to_integer(name, number, 10))
      nextNumber = std::max(nextNumber, number + 1);
  }

  std::string createVariant(StringRef name) {
    // MLIR allows no suffix on a name that starts with a digit.
    if (llvm::isDigit(name.front()))
      return std::to_string(nextNumber++);
    auto [stem, suffix] = name.rsplit('_');
    if (!suffix.empty() && llvm::all_of(suffix, llvm::isDigit) &&
        usedNames.contains(stem))
      name = stem;
    return (name + "_" + Twine(++lastSuffix[name])).str();
  }
};

/// Values that share one name.
struct ValueGroup {
  SmallVector<Value, 1> values;
  StringRef name;
  NamePriority priority;
  NameScope *scope;
  /// The range in which the name is visible, as op positions in the output.
  size_t begin, end = 0;
};

class NameAssigner {
public:
  NameAssigner(const SourceLayout &layout, const OpProvenance &provenance,
               llvm::StringSaver &saver)
      : layout(layout), provenance(provenance), saver(saver) {}

  NameAssignment assignAllNames(Block &top) {
    top.walk([&](Operation *op) { findReplacementOps(op); });
    collectGroups(*top.getParent(), scopes.emplace_back());
    for (NamePriority priority :
         {NamePriority::Unmoved, NamePriority::Moved, NamePriority::Replacement,
          NamePriority::Clone})
      for (ValueGroup &group : groups)
        if (group.priority == priority)
          assignGroupName(group);
    return std::move(names);
  }

private:
  /// Records the operands of `user` that replace an induction variable, or a
  /// result of a loop or call. They inherit the replaced name, so that the
  /// lines that use it are unchanged.
  void findReplacementOps(Operation *user) {
    const SourceOp *origin = provenance.getOrigin(user);
    if (!origin || origin->op->getNumOperands() != user->getNumOperands())
      return;
    for (auto [old, current] :
         llvm::zip(origin->op->getOperands(), user->getOperands())) {
      Operation *oldOp = old.getDefiningOp(),
                *replacement = current.getDefiningOp();
      if (!replacement && provenance.isPrimary(user) &&
          getSourceName(old) == getSourceName(current))
        replacementArguments.insert(current);
      if (!oldOp && replacement && !provenance.getOrigin(replacement) &&
          provenance.isPrimary(user) &&
          getSourceName(old) == getSourceName(current))
        recomputedIndices.insert(replacement);
      if (!oldOp || !replacement ||
          (!oldOp->getNumRegions() && !isa<CallOpInterface>(oldOp)) ||
          provenance.isPrimary(replacement) || !provenance.isPrimary(user) ||
          replacement->getNumResults() != oldOp->getNumResults() ||
          cast<OpResult>(old).getResultNumber() !=
              cast<OpResult>(current).getResultNumber())
        continue;
      const OpProvenance::OpInstances &opInstances =
          provenance.getOpInstances(layout.findSourceOp(oldOp->getLoc()));
      // A split loop transfers its name; one of many clones does not.
      if (opInstances.primary &&
          (opInstances.instances.size() > 2 || !oldOp->getNumRegions() ||
           llvm::any_of(opInstances.primary->getUsers(), [&](Operation *op) {
             return provenance.isPrimary(op);
           })))
        continue;
      if (replacedOps.contains(replacement) ||
          !opsWithTransferredNames.insert(oldOp).second)
        continue;
      replacedOps[replacement] = oldOp;
    }
  }

  StringRef suggestName(Value value) {
    StringRef suggestion;
    auto recordSuggestion = [&](Value other, StringRef name) {
      if (other == value)
        suggestion = saver.save(name);
    };
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      Operation *owner = argument.getOwner()->getParentOp();
      auto loop = dyn_cast<LoopLikeOpInterface>(owner);
      auto indices = loop ? loop.getLoopInductionVars() : std::nullopt;
      return indices && llvm::is_contained(*indices, value) ? "i" : "arg";
    }
    Operation *op = value.getDefiningOp();
    if (auto asmOp = dyn_cast<OpAsmOpInterface>(op);
        asmOp && op->getNumResults() == 1)
      asmOp.getAsmResultNames(recordSuggestion);
    if (suggestion.empty())
      suggestion = op->getName().getStringRef().rsplit('.').second;
    bool isLegal = !suggestion.empty() && llvm::isAlpha(suggestion.front()) &&
                   llvm::all_of(suggestion, [](char c) {
                     return llvm::isAlnum(c) || c == '_' || c == '-';
                   });
    return isLegal ? suggestion : "value";
  }

  std::pair<SSAName, NamePriority> getPreferredName(OpResult result) {
    Operation *op = result.getOwner();
    if (Operation *old = replacedOps.lookup(op))
      return {getSourceSSAName(old->getResult(result.getResultNumber())),
              NamePriority::Replacement};
    if (recomputedIndices.contains(op))
      return {getSourceSSAName(result), NamePriority::Replacement};
    const SourceOp *source = layout.findSourceOp(op->getLoc());
    const SourceOp *origin = provenance.getOrigin(op);
    SSAName preferredName = getSourceSSAName(result);
    auto nameLoc = dyn_cast<NameLoc>(op->getLoc());
    auto sourceNameLoc =
        source ? dyn_cast<NameLoc>(source->op->getLoc()) : nullptr;
    // An op that gains results keeps the names of its previous ones.
    bool isPreviousResult =
        origin && origin->op->getNumResults() < op->getNumResults() &&
        result.getResultNumber() < origin->op->getNumResults() &&
        getSourceSSAName(origin->op->getResult(result.getResultNumber())) ==
            preferredName;
    if (nameLoc && !isPreviousResult &&
        (!sourceNameLoc || nameLoc.getName() != sourceNameLoc.getName() ||
         (!origin && nameLoc != sourceNameLoc)))
      return {preferredName, NamePriority::Clone};
    if (origin && !nameLoc && op->use_empty())
      return {{}, NamePriority::Clone};
    if (!origin || !nameLoc ||
        (op->hasTrait<OpTrait::ConstantLike>() &&
         op->getAttrDictionary() != origin->op->getAttrDictionary()))
      return {{suggestName(result), result.getResultNumber()},
              NamePriority::Clone};
    if (!provenance.isPrimary(op) ||
        opsWithTransferredNames.contains(origin->op))
      return {preferredName, NamePriority::Clone};
    return {preferredName, provenance.isUnmoved(op) && !hoistedOps.contains(op)
                               ? NamePriority::Unmoved
                               : NamePriority::Moved};
  }

  std::pair<StringRef, NamePriority> getPreferredName(BlockArgument argument) {
    Operation *owner = argument.getOwner()->getParentOp();
    const SourceBlock *sourceBlock =
        provenance.getSourceBlock(argument.getOwner());
    Location location = argument.getLoc();
    BlockArgument source = layout.findSourceArgument(location);
    const SourceOp *sourceOp = layout.findSourceOp(location);
    // Builders give an argument the location of the op or of one of its
    // operands.
    bool hasInheritedLocation =
        !isa<NameLoc>(location) || location == owner->getLoc() ||
        (sourceOp && sourceOp->op->getLoc() == location) ||
        (source && source.getLoc() == location &&
         llvm::any_of(
             owner->getOperands(),
             [&](Value operand) { return operand.getLoc() == location; }) &&
         (!sourceBlock || source.getOwner() != sourceBlock->block));
    if (hasInheritedLocation && argument.getOwner()->isEntryBlock()) {
      if (!sourceBlock ||
          argument.getArgNumber() >= sourceBlock->block->getNumArguments())
        return {suggestName(argument), NamePriority::Clone};
      source = sourceBlock->block->getArgument(argument.getArgNumber());
      location = source.getLoc();
    }
    auto name = dyn_cast<NameLoc>(location);
    if (!name)
      return {suggestName(argument), NamePriority::Clone};
    // An argument that replaces a value of the same name keeps that name, so
    // that the lines that use it are unchanged.
    NamePriority copyPriority = replacementArguments.contains(argument)
                                    ? NamePriority::Replacement
                                    : NamePriority::Clone;
    if (!source || source.getLoc() != location)
      return {name.getName(), copyPriority};
    if (sourceBlock && source.getOwner() == sourceBlock->block &&
        provenance.isUnmoved(owner))
      return {name.getName(), NamePriority::Unmoved};
    return {name.getName(),
            provenance.isPrimary(owner) ? NamePriority::Moved : copyPriority};
  }

  /// Records the ops of `block` that now precede a region that they followed in
  /// the source, and are therefore newly visible in it.
  void findHoistedOps(Block &block) {
    size_t nextWithRegion = SIZE_MAX;
    for (Operation &op : llvm::reverse(block)) {
      const SourceOp *origin = provenance.getOrigin(&op);
      if (!origin || !provenance.isUnmoved(&op))
        continue;
      if (origin->index > nextWithRegion)
        hoistedOps.insert(&op);
      else if (op.getNumRegions() > 0)
        nextWithRegion = origin->index;
    }
  }

  void collectGroups(Region &region, NameScope &scope) {
    SmallVector<size_t> groupIndices;
    // Where uses may precede definitions, a name is reserved in the entire
    // region.
    std::optional<size_t> start;
    if (!region.hasOneBlock() || !mayHaveSSADominance(region))
      start = position;
    auto addGroup = [&](Value value, StringRef name, NamePriority priority) {
      groupIndices.push_back(groups.size());
      groups.push_back(
          {{value}, name, priority, &scope, start.value_or(position)});
    };
    for (Block &block : region) {
      findHoistedOps(block);
      for (BlockArgument argument : block.getArguments()) {
        auto [name, priority] = getPreferredName(argument);
        addGroup(argument, name, priority);
      }
      for (Operation &op : block) {
        ++position;
        for (Region &inner : op.getRegions())
          collectGroups(inner, op.hasTrait<OpTrait::IsIsolatedFromAbove>()
                                   ? scopes.emplace_back()
                                   : scope);
        for (OpResult result : op.getResults()) {
          auto [preferredName, priority] = getPreferredName(result);
          if (preferredName.index > 0)
            groups.back().values.push_back(result);
          else if (!preferredName.name.empty())
            addGroup(result, preferredName.name, priority);
        }
      }
    }
    ++position;
    for (size_t index : groupIndices)
      groups[index].end = position;
    assignBlockLabels(region);
  }

  void assignBlockLabels(Region &region) {
    NameScope scope;
    auto getLabel = [&](const SourceBlock *block) {
      StringRef label = block ? layout.getText(block->label) : "";
      return consumeToken(label).text;
    };
    for (Block &block : region)
      if (StringRef label = getLabel(provenance.getSourceBlock(&block));
          !label.empty()) {
        names.blocks[&block] = label;
        scope.reserveName(label.drop_front());
      }
    for (Block &block : region) {
      if (names.blocks.contains(&block))
        continue;
      const SourceOp *first =
          block.empty() ? nullptr : layout.findSourceOp(block.front().getLoc());
      StringRef preferredName =
          getLabel(first && !first->index ? first->parent : nullptr);
      preferredName = !preferredName.empty() ? preferredName.drop_front()
                      : block.isEntryBlock() ? "bb0"
                                             : "next";
      std::string name = preferredName.str();
      while (scope.usedNames.contains(name))
        name = scope.createVariant(preferredName);
      scope.reserveName(name);
      names.blocks[&block] = saver.save("^" + name);
    }
  }

  bool hasOverlappingDefinition(StringRef name, const ValueGroup &group) const {
    auto found = visibleRanges.find(name);
    if (found == visibleRanges.end())
      return false;
    auto after = found->second.lower_bound(group.end);
    return after != found->second.begin() &&
           std::prev(after)->second > group.begin;
  }

  void assignGroupName(ValueGroup &group) {
    auto isAvailable = [&](StringRef name, NamePriority priority) {
      return priority == NamePriority::Unmoved ||
             (!hasOverlappingDefinition(name, group) &&
              (priority != NamePriority::Clone ||
               !group.scope->usedNames.contains(name)));
    };
    StringRef name = group.name;
    for (NamePriority priority = group.priority; !isAvailable(name, priority);
         priority = NamePriority::Clone)
      name = saver.save(group.scope->createVariant(group.name));
    group.scope->reserveName(name);
    visibleRanges[name].emplace(group.begin, group.end);
    for (auto [index, value] : llvm::enumerate(group.values))
      names.values[value] = {name, unsigned(index),
                             unsigned(group.values.size())};
  }

  const SourceLayout &layout;
  const OpProvenance &provenance;
  llvm::StringSaver &saver;
  NameAssignment names;
  std::deque<NameScope> scopes;
  std::vector<ValueGroup> groups;
  size_t position = 0;
  /// For each name, the position ranges in which it is visible.
  llvm::StringMap<std::map<size_t, size_t>> visibleRanges;
  DenseMap<Operation *, Operation *> replacedOps;
  DenseSet<Value> replacementArguments;
  DenseSet<Operation *> opsWithTransferredNames, recomputedIndices, hoistedOps;
};

} // namespace

std::string SSAName::formatAsOperand() const {
  MLIRD_ASSERT(index < groupSize,
               "expected `index` to be less than `groupSize`");
  return groupSize == 1 ? ("%" + name).str()
                        : ("%" + name + "#" + Twine(index)).str();
}

SSAName getSourceSSAName(Value value) {
  std::optional<StringRef> name = getSourceName(value);
  auto result = dyn_cast<OpResult>(value);
  if (!name || !result || result.getOwner()->getNumResults() == 1)
    return {name.value_or("")};
  ResultRange all = result.getOwner()->getResults();
  unsigned first = result.getResultNumber(), last = first;
  while (first > 0 && getSourceName(all[first - 1]) == name)
    --first;
  while (last + 1 < all.size() && getSourceName(all[last + 1]) == name)
    ++last;
  return {*name, result.getResultNumber() - first, last - first + 1};
}

NameAssignment assignNames(Block &top, const SourceLayout &layout,
                           const OpProvenance &provenance,
                           llvm::StringSaver &saver) {
  return NameAssigner(layout, provenance, saver).assignAllNames(top);
}

} // namespace mlird::rewrite
