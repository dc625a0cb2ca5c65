#include "lsp/worker/incremental/ScopeTables.h"

#include "compiler/support/Assert.h"
#include "lsp/worker/incremental/PlaceholderDialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <cstdint>
#include <utility>

using namespace mlir;

namespace mlird::incremental {
namespace {

void queueUsers(IncrementalChunk &chunk,
                ArrayRef<ValueDefinition> definitions) {
  for (const ValueDefinition &definition : definitions)
    for (uint32_t number = 0; number < definition.count; ++number)
      for (Operation *user : definition.getValue(number).getUsers())
        chunk.getWorklist().enqueueLink(chunk.findUnit(user));
}

/// Queues every unit that depends on the definitions of `name` in `scope`.
void queueDependentsOfName(IncrementalChunk &chunk, UnitScope &scope,
                           InternedName name) {
  auto found = scope.values.find(name);
  if (found == scope.values.end())
    return;
  queueUsers(chunk, found->second);
  for (const ValueDefinition &definition : found->second)
    chunk.getWorklist().enqueueLink(definition.unit ? definition.unit
                                                    : scope.owner);
}

void undefineValue(IncrementalChunk &chunk, UnitScope &scope, InternedName name,
                   function_ref<bool(const ValueDefinition &)> isRemoved) {
  queueDependentsOfName(chunk, scope, name);
  auto found = scope.values.find(name);
  if (found == scope.values.end())
    return;
  llvm::erase_if(found->second, isRemoved);
  if (found->second.empty())
    scope.values.erase(found);
}

/// Returns a hash of everything that the users of the symbol of `unit` depend
/// on. A function's callers read only its attributes. For other symbols this is
/// unknown, so each gets a unique hash.
uint64_t computeSymbolFingerprint(const ParseUnit &unit) {
  static thread_local uint64_t serial = 0;
  if (!isa<func::FuncOp>(unit.op))
    return llvm::hash_value(++serial);
  return llvm::hash_combine(unit.body->scope, unit.op->hashProperties(),
                            unit.op->getRawDictionaryAttrs());
}

void updatePlaceholderCounts(ParseUnit &unit, int delta) {
  if (isPlaceholderOp(unit.op))
    for (ParseUnit *outer = unit.getParent(); outer;
         outer = outer->getParent()) {
      MLIRD_ASSERT(delta > 0 || outer->splitState->placeholderCount > 0,
                   "expected each ancestor to count the placeholder op");
      outer->splitState->placeholderCount += delta;
    }
}

void unregisterColdData(IncrementalChunk &chunk, ParseUnit &unit) {
  UnitColdData &coldData = *unit.coldData;
  for (StringAttr symbol : coldData.usedSymbols)
    chunk.getSymbolUses().removeUser(symbol, unit);
  if (coldData.symbol) {
    chunk.getSymbolUses().removeDefinition(coldData.symbol,
                                           coldData.symbolFingerprint);
    auto &sameNameUnits = unit.body->scope->symbols[coldData.symbol];
    auto *entry = llvm::find(sameNameUnits, &unit);
    MLIRD_ASSERT(entry != sameNameUnits.end(),
                 "expected the unit's symbol in its scope's table");
    sameNameUnits.erase(entry);
    if (sameNameUnits.empty())
      unit.body->scope->symbols.erase(coldData.symbol);
  }
  chunk.getDiagnosticIndex().removeUnit(unit);
  unit.coldData.reset();
}

void unregisterAlias(IncrementalChunk &chunk, ParseUnit &unit) {
  for (InternedName name : unit.definedNames)
    chunk.getAliases().removeDefinition(name, unit);
}

void unregisterOp(IncrementalChunk &chunk, ParseUnit &unit) {
  UnitScope &scope = *unit.body->scope;
  for (InternedName name : unit.definedNames)
    undefineValue(chunk, scope, name, [&](const ValueDefinition &definition) {
      return definition.unit == &unit;
    });
  for (const ExternalOperand &externalOperand : unit.externalOperands)
    unbindOperand(chunk, externalOperand);
  scope.unitsWithRegions.erase(&unit);
  unit.body->terminators.erase(&unit);
  updatePlaceholderCounts(unit, -1);
  if (unit.op->getNumSuccessors() != 0)
    recordEdgeChange(chunk, scope);
  chunk.getOpUsage().removeUnit(unit);
  for (UnitBlock *body : unit.collectBlocks())
    if (Region *region = body->block->getParent())
      region->getBlocks().remove(body->block);
  unit.op->dropAllUses();
  std::exchange(unit.op, nullptr)->erase();
}

} // namespace

void defineValue(IncrementalChunk &chunk, UnitScope &scope, InternedName name,
                 const ValueDefinition &definition) {
  if (chunk.isInitialUpdate())
    return scope.values[name].push_back(definition);
  for (UnitScope *outer = &scope; outer; outer = outer->getParentScope())
    queueDependentsOfName(chunk, *outer, name);
  scope.values[name].push_back(definition);
  recordNewName(chunk, scope, name);
}

void recordNewName(IncrementalChunk &chunk, UnitScope &scope,
                   InternedName name) {
  chunk.getWorklist().enqueueChangedScope(scope);
  scope.newNames.push_back(name);
}

void recordEdgeChange(IncrementalChunk &chunk, UnitScope &scope) {
  chunk.getWorklist().enqueueChangedScope(scope);
  scope.hasNewEdges = true;
}

void setArguments(IncrementalChunk &chunk, UnitBlock &body,
                  ArrayRef<ArgumentInfo> arguments) {
  Block &block = *body.block;
  MLIRD_ASSERT(body.argumentNames.size() == block.getNumArguments(),
               "expected one name for each block argument");
  auto eraseArguments = [&](size_t first, size_t end) {
    while (end-- > first) {
      BlockArgument old = block.getArgument(end);
      if (InternedName name = body.argumentNames[end])
        undefineValue(chunk, *body.scope, name,
                      [&](const ValueDefinition &definition) {
                        return definition.first == old;
                      });
      old.dropAllUses();
      block.eraseArgument(end);
      body.argumentNames.erase(body.argumentNames.begin() + end);
    }
  };
  for (auto [index, argument] : llvm::enumerate(arguments)) {
    size_t matchIndex =
        llvm::find(llvm::drop_begin(body.argumentNames, index), argument.name) -
        body.argumentNames.begin();
    if (matchIndex < body.argumentNames.size() &&
        block.getArgument(matchIndex).getType() == argument.type) {
      eraseArguments(index, matchIndex);
      block.getArgument(index).setLoc(argument.location);
      continue;
    }
    Value value = block.insertArgument(index, argument.type, argument.location);
    body.argumentNames.insert(body.argumentNames.begin() + index,
                              argument.name);
    if (argument.name)
      defineValue(chunk, *body.scope, argument.name, {nullptr, value, 1});
  }
  eraseArguments(arguments.size(), body.argumentNames.size());
}

void registerUnit(IncrementalChunk &chunk, ParseUnit &unit) {
  MLIRD_ASSERT(unit.op && unit.op->getBlock() == unit.body->block,
               "expected the unit's op in the unit's block");
  UnitScope &scope = *unit.body->scope;
  if (!unit.syntax->getRegions().empty())
    scope.unitsWithRegions.insert(&unit);
  if (unit.op->hasTrait<OpTrait::IsTerminator>() ||
      unit.op->getNumSuccessors() != 0)
    unit.body->terminators.insert(&unit);
  updatePlaceholderCounts(unit, 1);
  chunk.getOpUsage().addUnit(unit);
  if (auto symbol = unit.op->getAttrOfType<StringAttr>(
          SymbolTable::getSymbolAttrName())) {
    unit.getOrCreateColdData().symbol = symbol;
    unit.getOrCreateColdData().symbolFingerprint =
        computeSymbolFingerprint(unit);
    chunk.getSymbolUses().addDefinition(
        symbol, unit.getOrCreateColdData().symbolFingerprint);
    for (ParseUnit *sameNameUnit : scope.symbols[symbol])
      chunk.getWorklist().enqueueVerify(sameNameUnit);
    scope.symbols[symbol].push_back(&unit);
  }
}

void unbindOperand(IncrementalChunk &chunk,
                   const ExternalOperand &externalOperand) {
  Value value = externalOperand.operand->get();
  externalOperand.operand->drop();
  Operation *definingOp = value ? value.getDefiningOp() : nullptr;
  if (isPlaceholderValueOp(definingOp)) {
    value = definingOp->getNumOperands() ? definingOp->getOperand(0) : Value();
    definingOp->erase();
    definingOp = value ? value.getDefiningOp() : nullptr;
  }
  // The defining op may have lost its last user.
  if (definingOp)
    chunk.getWorklist().enqueueVerify(chunk.findUnit(definingOp));
}

void unregisterUnit(IncrementalChunk &chunk, ParseUnit &unit) {
  chunk.getContext().discardedBytes += std::exchange(unit.parsedBytes, 0);
  if (unit.op)
    unregisterOp(chunk, unit);
  else
    unregisterAlias(chunk, unit);
  if (unit.coldData)
    unregisterColdData(chunk, unit);
  for (InternedName name : unit.usedAliases)
    chunk.getAliases().removeUser(name, unit);
  chunk.getWorklist().cancelDeferredUnit(unit);
  unit.externalOperands.clear();
  unit.definedNames.clear();
  unit.usedAliases.clear();
  unit.buffer.reset();
  unit.isSelfContained = unit.usesAffine = unit.hasUndefinedSuccessor = false;
}

} // namespace mlird::incremental
