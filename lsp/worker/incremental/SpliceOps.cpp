#include "lsp/worker/incremental/SpliceOps.h"

#include "compiler/support/Assert.h"
#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/incremental/CrashSafeContext.h"
#include "lsp/worker/incremental/DiagnosticSuppression.h"
#include "lsp/worker/incremental/ParseBuffer.h"
#include "lsp/worker/incremental/PlaceholderDialect.h"
#include "lsp/worker/incremental/ScopeTables.h"

#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

using namespace mlir;

namespace mlird::incremental {
namespace {

using syntax::Name;

struct ResultGroup {
  InternedName name;
  uint32_t count;
};
using ResultGroups = SmallVector<ResultGroup, 1>;

/// Returns the result groups of `op`. Unlike `getNames()`, lexes no further
/// than the op name.
ResultGroups parseResultGroups(const IncrementalChunk &chunk,
                               const syntax::Op &op) {
  ResultGroups results;
  Span span = op.getSpan();
  if (op.getNameSpan().size() != 0)
    span.end = op.getNameSpan().begin;
  syntax::Lexer lexer(chunk.getDocument().getText(), span);
  while (syntax::Token token = lexer.lexToken()) {
    using enum syntax::Token::Kind;
    if (token.is(Value))
      results.push_back({chunk.getContext().internName(token.text), 1});
    else if (token.is(Number) && !results.empty())
      token.text.getAsInteger(0, results.back().count);
    else if (!token.is(Comma, Colon))
      break;
  }
  return results;
}

/// Consumes and returns the `%name` at the start of `text`, or returns null.
InternedName consumeValueName(const IncrementalChunk &chunk, StringRef &text) {
  if (!text.starts_with("%"))
    return nullptr;
  StringRef name = syntax::lexToken(text).text;
  text = text.drop_front(name.size());
  return chunk.getContext().internName(name);
}

void insertUnitOp(ParseUnit &unit, Operation *op) {
  UnitBlock &body = *unit.body;
  MLIRD_ASSERT(!unit.op, "expected a unit without an op");
  MLIRD_ASSERT(unit.syntax->getIndex() < body.units.size() &&
                   body.units[unit.syntax->getIndex()].get() == &unit,
               "expected a unit at the index of its syntax node");
  Block::iterator insertionPoint = body.block->begin();
  for (size_t index = unit.syntax->getIndex(); index-- > 0;)
    if (Operation *previous = body.units[index]->op) {
      insertionPoint = std::next(previous->getIterator());
      break;
    }
  body.block->getOperations().insert(insertionPoint, op);
  unit.op = op;
}

DictionaryAttr getFunctionAttributes(Operation *op) {
  return hasOpName(op, "func.func") || hasOpName(op, "llvm.func")
             ? op->getRawDictionaryAttrs()
             : nullptr;
}

void finalizeSplicedUnit(IncrementalChunk &chunk, ParseUnit &unit) {
  registerUnit(chunk, unit);
  chunk.getWorklist().enqueueLink(&unit);
  if (!unit.splitState)
    return;
  for (const auto &scope : unit.splitState->scopes) {
    scope->labels.clear();
    for (const auto &body : scope->blocks) {
      if (Span label = body->syntax->getLabelSpan(); label.size() != 0)
        scope->labels.try_emplace(
            chunk.internName(syntax::Lexer(chunk.getDocument().getText(), label)
                                 .lexToken()
                                 .span),
            body->block);
      finalizeBlock(chunk, *body);
    }
  }
  unit.splitState->isHeaderValid = false;
  DictionaryAttr attributes = getFunctionAttributes(unit.op);
  bool isSameFunction =
      attributes && attributes == unit.splitState->functionAttributes;
  unit.splitState->functionAttributes = attributes;
  if (!isSameFunction)
    chunk.getWorklist().enqueueDependents(unit);
  // Only branches and returns depend on a function's labels and signature.
  for (UnitBlock *body : unit.collectBlocks())
    for (ParseUnit *terminator : body->terminators)
      chunk.getWorklist().enqueueLink(terminator);
  // Names inside a placeholder op may shadow enclosing names.
  if (std::exchange(unit.splitState->wasPlaceholder,
                    isPlaceholderOp(unit.op)) &&
      !isPlaceholderOp(unit.op))
    for (ParseUnit *outer = &unit; outer->body; outer = outer->getParent())
      for (const auto &entry : outer->body->scope->values)
        recordNewName(chunk, *outer->body->scope, entry.first);
}

/// The external dependencies of a parsed op.
struct UnitDependencies {
  SmallVector<ExternalOperand, 2> externalOperands;
  SmallVector<Operation *, 0> slots, unknownOps;
  bool isSelfContained = true;
  bool usesAffine = false;
};

class DependencyCollector {
public:
  DependencyCollector(IncrementalChunk &chunk, ParserInvocation &invocation,
                      Block &parsed, ArrayRef<ResultGroups> results)
      : chunk(chunk), invocation(invocation) {
    for (auto [op, groups] : llvm::zip(parsed, results))
      if (!op.use_empty())
        resultsByOp[&op] = groups;
  }

  std::optional<UnitDependencies> collectDependencies(Operation *top) {
    UnitDependencies dependencies;
    WalkResult walk = top->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (hasOpName(op, slotOpName)) {
        dependencies.slots.push_back(op);
        return WalkResult::advance();
      }
      if (isUnknownOp(op))
        dependencies.unknownOps.push_back(op);
      dependencies.isSelfContained &= isSelfContained(op);
      if (hasOpName(op, "llvm.landingpad") || hasOpName(op, "llvm.resume"))
        chunk.getOpUsage().recordLandingPad();
      dependencies.usesAffine |=
          op->getName().getStringRef().starts_with("affine.");
      for (OpOperand &operand : op->getOpOperands()) {
        if (isDefinedInside(operand.get(), top))
          continue;
        std::optional<ExternalOperand> externalOperand =
            createExternalOperand(operand);
        if (!externalOperand)
          return WalkResult::interrupt();
        dependencies.externalOperands.push_back(*externalOperand);
      }
      return WalkResult::advance();
    });
    dependencies.isSelfContained &=
        !top->mightHaveTrait<OpTrait::IsTerminator>();
    return walk.wasInterrupted() ? std::nullopt : std::optional(dependencies);
  }

private:
  static bool isDefinedInside(Value value, Operation *top) {
    Block *block = value.getParentBlock();
    Operation *owner = block ? block->getParentOp() : nullptr;
    return owner && top->isAncestor(owner);
  }

  /// Returns the external reference of `operand`, or nullopt for a value from
  /// inside a sibling op, which MLIR's parser binds to an undefined name.
  std::optional<ExternalOperand> createExternalOperand(OpOperand &operand) {
    auto result = dyn_cast<OpResult>(operand.get());
    if (!result)
      return std::nullopt;
    ExternalOperand externalOperand{&operand, nullptr, result.getType(), 0};
    if (!result.getOwner()->getBlock()) {
      StringRef text = invocation.getTextAt(result.getLoc());
      externalOperand.name = consumeValueName(chunk, text);
      if ((text = text.ltrim()).consume_front("#"))
        text.consumeInteger(10, externalOperand.resultNumber);
      return externalOperand.name ? std::optional(externalOperand)
                                  : std::nullopt;
    }
    externalOperand.resultNumber = result.getResultNumber();
    for (const ResultGroup &group : resultsByOp.lookup(result.getOwner())) {
      externalOperand.name = group.name;
      if (externalOperand.resultNumber < group.count)
        return externalOperand;
      externalOperand.resultNumber -= group.count;
    }
    return std::nullopt;
  }

  IncrementalChunk &chunk;
  ParserInvocation &invocation;
  llvm::SmallDenseMap<Operation *, ArrayRef<ResultGroup>> resultsByOp;
};

/// Replaces the block of each slot op with the `UnitBlock` that contains the
/// actual ops.
void replaceSlotBlocks(IncrementalChunk &chunk, ParserInvocation &invocation,
                       ParseUnit &unit, SmallVector<Operation *, 0> slots) {
  llvm::sort(slots, [&](Operation *left, Operation *right) {
    return invocation.getTextAt(left->getLoc()).size() >
           invocation.getTextAt(right->getLoc()).size();
  });
  for (auto [slot, body] : llvm::zip_equal(slots, unit.collectBlocks())) {
    Block *block = slot->getBlock();
    SmallVector<ArgumentInfo> arguments;
    for (BlockArgument argument : block->getArguments()) {
      StringRef text = invocation.getTextAt(argument.getLoc());
      arguments.push_back({consumeValueName(chunk, text), argument.getType(),
                           argument.getLoc()});
    }
    setArguments(chunk, *body, arguments);
    body->implicitTerminator = nullptr;
    if (Operation *terminator = slot->getNextNode()) {
      terminator->remove();
      body->implicitTerminator = terminator;
    }
    block->getParent()->getBlocks().insert(block->getIterator(), body->block);
    block->dropAllDefinedValueUses();
    block->erase();
  }
}

void spliceOp(IncrementalChunk &chunk, ParserInvocation &invocation,
              ParseUnit &unit, Operation *op, const ResultGroups &results,
              UnitDependencies dependencies) {
  Region &parsed = *op->getParentRegion();
  for (BlockOperand &successor : op->getBlockOperands()) {
    size_t index =
        std::distance(parsed.begin(), successor.get()->getIterator());
    unit.getOrCreateColdData().successors.push_back(
        invocation.labels[index - 1]);
    successor.drop();
  }
  for (const ExternalOperand &externalOperand : dependencies.externalOperands)
    externalOperand.operand->drop();
  for (Operation *unknown : dependencies.unknownOps)
    if (std::optional<UnitLocation> unitLocation =
            chunk.findUnitOffset(unknown->getLoc()))
      recordUnknownOp(chunk, unknown->getName().getStringRef(), *unitLocation);
  unit.buffer = invocation.builder.buffer;
  unit.externalOperands = std::move(dependencies.externalOperands);
  unit.isSelfContained = dependencies.isSelfContained;
  unit.usesAffine = dependencies.usesAffine;
  op->remove();
  insertUnitOp(unit, op);
  if (unit.splitState)
    replaceSlotBlocks(chunk, invocation, unit, std::move(dependencies.slots));

  uint32_t first = 0;
  for (const ResultGroup &group : results) {
    unit.definedNames.push_back(group.name);
    defineValue(chunk, *unit.body->scope, group.name,
                {&unit, op->getResult(first), group.count});
    first += group.count;
  }
  finalizeSplicedUnit(chunk, unit);
}

bool matchesUnit(const IncrementalChunk &chunk, const ParseUnit &unit,
                 Operation &op, const ResultGroups &results,
                 const UnitDependencies &dependencies) {
  uint64_t namedResultCount = 0;
  for (const ResultGroup &group : results)
    namedResultCount += group.count;
  std::optional<UnitLocation> unitLocation = chunk.findUnitOffset(op.getLoc());
  return unitLocation && unitLocation->unit == &unit &&
         (results.empty() || namedResultCount == op.getNumResults()) &&
         dependencies.slots.size() == unit.collectBlocks().size();
}

SmallVector<ArgumentInfo> createUnknownTypedArguments(IncrementalChunk &chunk,
                                                      Location location,
                                                      ArrayRef<Name> names) {
  SmallVector<ArgumentInfo> arguments;
  for (const Name &name : names)
    if (name.role == Name::Role::Argument)
      arguments.push_back({chunk.internName(name.span),
                           chunk.getContext().unknownValueType, location});
  return arguments;
}

void populatePlaceholderRegions(IncrementalChunk &chunk, ParseUnit &unit,
                                ArrayRef<Name> header) {
  Location location = unit.op->getLoc();
  for (auto [scope, region] :
       llvm::zip_equal(unit.splitState->scopes, unit.op->getRegions()))
    for (const auto &body : scope->blocks) {
      SmallVector<Name> names = body->syntax->getNames();
      if (region.empty())
        names.insert(names.begin(), header.begin(), header.end());
      setArguments(chunk, *body,
                   createUnknownTypedArguments(chunk, location, names));
      body->implicitTerminator = nullptr;
      region.push_back(body->block);
    }
}

} // namespace

bool spliceParsedOps(IncrementalChunk &chunk, ParserInvocation &invocation,
                     Region &parsed, ArrayRef<ParseUnit *> units) {
  Block &block = parsed.front();
  if (!llvm::hasNItems(block, units.size()) ||
      !llvm::hasNItems(parsed, invocation.labels.size() + 1))
    return false;
  std::vector<ResultGroups> results;
  for (ParseUnit *unit : units)
    results.push_back(parseResultGroups(chunk, *unit->syntax));
  DependencyCollector collector(chunk, invocation, block, results);
  std::vector<UnitDependencies> unitDependencies;
  for (auto [unit, op, groups] : llvm::zip(units, block, results)) {
    std::optional<UnitDependencies> dependencies =
        collector.collectDependencies(&op);
    if (!dependencies || !matchesUnit(chunk, *unit, op, groups, *dependencies))
      return false;
    unitDependencies.push_back(std::move(*dependencies));
  }
  for (auto [unit, groups, dependencies] :
       llvm::zip(units, results, unitDependencies))
    spliceOp(chunk, invocation, *unit, &block.front(), groups,
             std::move(dependencies));
  return true;
}

void splicePlaceholderOp(IncrementalChunk &chunk, ParseUnit &unit) {
  CrashSafeContext &context = chunk.getContext();
  ResultGroups results = parseResultGroups(chunk, *unit.syntax);
  SmallVector<Name> header = unit.syntax->getHeaderNames();
  Offset nameBegin = unit.syntax->getNameSpan().begin;
  auto uses = llvm::filter_to_vector(header, [&](const Name &name) {
    return name.kind == Name::Kind::Value && name.role == Name::Role::Use &&
           name.span.begin > nameBegin;
  });

  OperationState state(getPlaceholderLocation(unit, context.getMLIRContext()),
                       context.placeholderOperationName);
  // An op cannot be created with null operands.
  Block temporaryBlock;
  Value temporaryOperand =
      temporaryBlock.addArgument(context.unknownValueType, state.location);
  state.operands.resize(uses.size(), temporaryOperand);
  state.types.resize(results.size(), context.unknownValueType);
  for (size_t count = unit.splitState ? unit.splitState->scopes.size() : 0;
       count--;)
    state.addRegion();
  if (std::optional<Name> symbol = syntax::findDefinedSymbol(*unit.syntax))
    state.addAttribute(SymbolTable::getSymbolAttrName(),
                       StringAttr::get(&context.getMLIRContext(),
                                       syntax::getBareSymbolName(
                                           chunk.getText(symbol->span))));
  insertUnitOp(unit, Operation::create(state));
  temporaryOperand.dropAllUses();

  for (auto [use, operand] : llvm::zip(uses, unit.op->getOpOperands()))
    unit.externalOperands.push_back(
        {&operand, chunk.internName(use.span), {}, use.number});
  for (auto [group, result] : llvm::zip(results, unit.op->getResults())) {
    unit.definedNames.push_back(group.name);
    defineValue(chunk, *unit.body->scope, group.name, {&unit, result, 1});
  }
  unit.isSelfContained = true;
  if (unit.splitState)
    populatePlaceholderRegions(chunk, unit, header);
  finalizeSplicedUnit(chunk, unit);
}

void finalizeBlock(IncrementalChunk &chunk, UnitBlock &body) {
  if (body.syntheticTerminator)
    std::exchange(body.syntheticTerminator, nullptr)->erase();
  ParseUnit &owner = *body.scope->owner;
  Operation *last = body.units.empty() ? nullptr : body.units.back()->op;
  if (!owner.body)
    return;
  if (!body.syntax->getParent()->isClosed() &&
      body.scope->blocks.back().get() == &body)
    body.syntheticTerminator = Operation::create(OperationState(
        getPlaceholderLocation(owner, chunk.getContext().getMLIRContext()),
        chunk.getContext().placeholderOperationName));
  else if (body.implicitTerminator && !isPlaceholderOp(last) &&
           !(last && last->hasTrait<OpTrait::IsTerminator>()))
    body.syntheticTerminator = body.implicitTerminator.get()->clone();
  if (!body.syntheticTerminator)
    return;
  body.block->push_back(body.syntheticTerminator);
  // This is the only implicit terminator that depends on the preceding ops.
  if (last && hasOpName(owner.op, "vector.mask") &&
      !isPlaceholderOp(body.syntheticTerminator))
    body.syntheticTerminator->setOperands(last->getResults());
}

} // namespace mlird::incremental
