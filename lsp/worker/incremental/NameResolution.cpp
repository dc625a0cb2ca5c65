// NameResolution.cpp - Resolves SSA names and block labels across units.
//
// Reports the errors that MLIR's parser would, with its messages. An unresolved
// name gets a placeholder value of the expected type, which prevents cascading
// errors.

#include "compiler/config/MLIRCompat.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/incremental/CrashSafeContext.h"
#include "lsp/worker/incremental/DiagnosticCollector.h"
#include "lsp/worker/incremental/DiagnosticSuppression.h"
#include "lsp/worker/incremental/IncrementalChunk.h"
#include "lsp/worker/incremental/ParseUnit.h"
#include "lsp/worker/incremental/PlaceholderDialect.h"
#include "lsp/worker/incremental/ScopeTables.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

using namespace mlir;

namespace mlird::incremental {
namespace {

using syntax::Name;

ArrayRef<ValueDefinition> lookupDefinitions(const UnitScope &scope,
                                            InternedName name) {
  auto found = scope.values.find(name);
  return found == scope.values.end() ? ArrayRef<ValueDefinition>()
                                     : found->second;
}

bool definesValue(const Name &name) {
  return name.kind == Name::Kind::Value && name.role != Name::Role::Use;
}

/// Returns the sorted names of the values that the regions of the leaf `unit`
/// define.
ArrayRef<InternedName> getNestedValueNames(const IncrementalChunk &chunk,
                                           ParseUnit &unit) {
  std::optional<std::vector<InternedName>> &names =
      unit.getOrCreateColdData().nestedValueNames;
  if (!names) {
    names.emplace();
    Offset header = unit.syntax->getNameSpan().begin;
    findFirstName(*unit.syntax, [&](const Name &name) {
      if (definesValue(name) && name.span.begin > header)
        names->push_back(chunk.internName(name.span));
      return false;
    });
    llvm::sort(*names);
    names->erase(llvm::unique(*names), names->end());
  }
  return *names;
}

/// Returns true if the regions of `op` may redefine enclosing names.
bool mayShadow(Operation *op) {
  return isPlaceholderOp(op) || (op->hasTrait<OpTrait::IsIsolatedFromAbove>() &&
                                 !isa<FunctionOpInterface, ModuleOp>(op));
}

class NameResolver {
public:
  NameResolver(IncrementalChunk &chunk, ParseUnit &unit)
      : chunk(chunk), unit(unit) {}

  void resolveNames() {
    if (unit.coldData)
      unit.coldData->semanticDiagnostics.clear();
    chunk.getWorklist().enqueueVerify(&unit);
    for (const ExternalOperand &externalOperand : unit.externalOperands)
      resolveNames(externalOperand);
    resolveSuccessors();
    checkResults();
    if (mayShadow(unit.op))
      return;
    if (unit.splitState)
      checkArguments();
    else if (!unit.syntax->getRegions().empty())
      checkNestedNames();
  }

private:
  void resolveNames(const ExternalOperand &externalOperand) {
    ArrayRef<ValueDefinition> found;
    for (UnitScope *scope = unit.body->scope; scope && found.empty();
         scope = scope->getParentScope())
      found = lookupDefinitions(*scope, externalOperand.name);
    if (found.empty()) {
      chunk.getWorklist().deferUnit(unit);
      if (externalOperand.type &&
          !mayBeBoundByPlaceholder(externalOperand.name))
        reportError(findUseSpan(externalOperand),
                    compat::undeclaredValueMessage);
      return bindOperand(externalOperand, {}, false);
    }

    const ValueDefinition &definition = found.front();
    if (found.size() > 1 || !externalOperand.type ||
        definition.first.getType() == chunk.getContext().unknownValueType)
      return bindOperand(externalOperand,
                         selectFirstDefinition(found, externalOperand),
                         !externalOperand.type);
    if (externalOperand.resultNumber >= definition.count) {
      reportError(findUseSpan(externalOperand),
                  "reference to invalid result number");
      return bindOperand(externalOperand, definition.first, false);
    }
    Value value = definition.getValue(externalOperand.resultNumber);
    if (value.getType() != externalOperand.type &&
        !(containsOpaqueType(value.getType()) &&
          containsOpaqueType(externalOperand.type)))
      reportTypeMismatch(externalOperand, definition, value.getType());
    bindOperand(externalOperand, value,
                value.getType() == externalOperand.type);
  }

  /// Returns the value of the first of `definitions` in text order, for use
  /// when its type is unknown or irrelevant.
  static Value selectFirstDefinition(ArrayRef<ValueDefinition> definitions,
                                     const ExternalOperand &externalOperand) {
    const ValueDefinition &definition =
        *llvm::min_element(definitions, [](const ValueDefinition &left,
                                           const ValueDefinition &right) {
          return right.unit &&
                 (!left.unit || TextOrder()(left.unit, right.unit));
        });
    return definition.getValue(
        std::min(externalOperand.resultNumber, definition.count - 1));
  }

  /// Returns true if an enclosing placeholder op may bind `name`, in its header
  /// or in an argument lost to a parse error.
  bool mayBeBoundByPlaceholder(InternedName name) const {
    for (ParseUnit *outer = unit.getParent(); outer; outer = outer->getParent())
      if (isPlaceholderOp(outer->op) &&
          (outer->splitState->mayLackArguments ||
           llvm::any_of(outer->externalOperands,
                        [&](const ExternalOperand &externalOperand) {
                          return externalOperand.name == name;
                        })))
        return true;
    return false;
  }

  void bindOperand(const ExternalOperand &externalOperand, Value value,
                   bool isDirect) {
    Value old = externalOperand.operand->get();
    Operation *placeholder = old ? old.getDefiningOp() : nullptr;
    if (isDirect ? old == value
                 : isPlaceholderValueOp(placeholder) && !value &&
                       placeholder->getNumOperands() == 0)
      return;
    unbindOperand(chunk, externalOperand);
    if (Operation *definingOp = value ? value.getDefiningOp() : nullptr;
        definingOp && !chunk.isInitialUpdate())
      chunk.getWorklist().enqueueVerify(chunk.findUnit(definingOp));
    if (!isDirect) {
      Operation *user = externalOperand.operand->getOwner();
      OperationState state(user->getLoc(),
                           chunk.getContext().placeholderValueOperationName);
      state.addTypes(externalOperand.type
                         ? externalOperand.type
                         : chunk.getContext().unknownValueType);
      if (value)
        state.addOperands(value);
      updateOpOrder(user->getPrevNode());
      updateOpOrder(user);
      value = OpBuilder(user).create(state)->getResult(0);
      updateOpOrder(value.getDefiningOp());
    }
    externalOperand.operand->set(value);
  }

  /// Assigns `op` its order index. MLIR fits one new op into its block's order,
  /// but renumbers the entire block for two adjacent ones. For a large edit,
  /// renumbering once is cheaper than doing this for each op.
  void updateOpOrder(Operation *op) const {
    constexpr size_t maxSmallEditSize = 32;
    if (!chunk.isInitialUpdate() &&
        chunk.getWorklist().getVerifyQueueSize() < maxSmallEditSize && op &&
        op->getNextNode())
      op->isBeforeInBlock(op->getNextNode());
  }

  void resolveSuccessors() {
    if (!unit.coldData)
      return;
    bool hadUndefinedSuccessor = unit.hasUndefinedSuccessor;
    unit.hasUndefinedSuccessor = false;
    for (auto [index, label] : llvm::enumerate(unit.coldData->successors)) {
      Block *block = unit.body->scope->labels.lookup(label);
      if (!block) {
        unit.hasUndefinedSuccessor = true;
        block = unit.body->block;
        reportError(findNameSpan(label, Name::Role::Use),
                    compat::undefinedBlockMessage);
      }
      if (unit.op->getSuccessor(index) != block) {
        unit.op->setSuccessor(block, index);
        recordEdgeChange(chunk, *unit.body->scope);
      }
    }
    if (hadUndefinedSuccessor != unit.hasUndefinedSuccessor)
      recordEdgeChange(chunk, *unit.body->scope);
  }

  Span findNameSpan(InternedName key, Name::Role role,
                    const syntax::Op *op = nullptr) const {
    op = op ? op : unit.syntax;
    std::optional<Name> name = findFirstName(*op, [&](const Name &name) {
      return name.role == role && chunk.getText(name.span) == key;
    });
    return name ? name->span : op->getNameSpan();
  }

  Span findUseSpan(const ExternalOperand &externalOperand) const {
    Operation *user = externalOperand.operand->getOwner();
    std::optional<Offset> offset = chunk.findDocumentOffset(user->getLoc());
    return findNameSpan(externalOperand.name, Name::Role::Use,
                        offset ? chunk.getDocument().findOpAt(*offset)
                               : nullptr);
  }

  Span findNameSpan(InternedName key, const ValueDefinition &definition) const {
    if (definition.unit)
      return findNameSpan(key, Name::Role::Result, definition.unit->syntax);
    return chunk.getDocument().findTokenSpanAt(
        chunk.findDocumentOffset(definition.first.getLoc()).value_or(0));
  }

  void reportError(Span span, const Twine &message,
                   std::vector<Note> notes = {}) {
    unit.getOrCreateColdData().semanticDiagnostics.push_back(
        {span, Severity::Error, "", message.str(), std::move(notes)});
  }

  void reportTypeMismatch(const ExternalOperand &externalOperand,
                          const ValueDefinition &definition, Type actual) {
    Span use = findUseSpan(externalOperand),
         defined = findNameSpan(externalOperand.name, definition);
    if (defined.begin < use.begin)
      return reportError(
          use,
          llvm::formatv("use of value '{0}' expects different type "
                        "than prior uses: '{1}' vs '{2}'",
                        externalOperand.name, externalOperand.type, actual),
          {{defined, "prior use here"}});
    reportError(defined,
                llvm::formatv(
                    "definition of SSA value '{0}#{1}' has type '{2}'",
                    externalOperand.name, externalOperand.resultNumber, actual),
                {{use, llvm::formatv("previously used here with type '{0}'",
                                     externalOperand.type)}});
  }

  /// Returns the span of another definition of `name` that is in scope for
  /// MLIR's parser at `offset`.
  std::optional<Span> findEarlierDefinition(UnitScope *scope, InternedName name,
                                            function_ref<Offset()> offset,
                                            Value self) {
    for (; scope; scope = scope->getParentScope()) {
      std::optional<Span> earliest;
      for (const ValueDefinition &other : lookupDefinitions(*scope, name)) {
        if (other.first == self ||
            (!other.unit && isPlaceholderOp(scope->owner->op)))
          continue;
        Span span = findNameSpan(name, other);
        bool isSibling = other.unit == &unit && scope == unit.body->scope &&
                         self && self.getDefiningOp() == unit.op;
        Offset end = other.unit ? other.unit->syntax->getSpan().end : span.end;
        bool isEarlier = isSibling
                             ? cast<OpResult>(other.first).getResultNumber() <
                                   cast<OpResult>(self).getResultNumber()
                             : end <= offset();
        if (isEarlier && (!earliest || span < *earliest))
          earliest = span;
      }
      if (earliest || mayShadow(scope->owner->op))
        return earliest;
    }
    return std::nullopt;
  }

  void reportRedefinition(InternedName name, Span span, Span earlier) {
    const syntax::Op *op = chunk.getDocument().findOpAt(span.begin);
    bool isInHeader =
        op && llvm::any_of(op->getHeaderNames(), [&](const Name &headerName) {
          return headerName.span == span &&
                 headerName.role == Name::Role::Argument;
        });
    if (isInHeader)
      reportError(
          span, "region entry argument '" + Twine(name) + "' is already in use",
          {{earlier, "previously referenced here"}});
    else
      reportError(span, "redefinition of SSA value '" + Twine(name) + "'",
                  {{earlier, "previously defined here"}});
  }

  void checkDefinition(UnitScope &scope, InternedName name,
                       const ValueDefinition &definition) {
    auto offset = [&] { return findNameSpan(name, definition).begin; };
    if (auto earlier =
            findEarlierDefinition(&scope, name, offset, definition.first))
      reportRedefinition(name, findNameSpan(name, definition), *earlier);
  }

  void checkResults() {
    UnitScope &scope = *unit.body->scope;
    for (InternedName name : unit.definedNames)
      for (const ValueDefinition &definition : lookupDefinitions(scope, name))
        if (definition.unit == &unit)
          checkDefinition(scope, name, definition);
  }

  void checkArguments() {
    for (UnitBlock *body : unit.collectBlocks())
      for (auto [name, value] :
           llvm::zip(body->argumentNames, body->block->getArguments()))
        if (name)
          checkDefinition(*body->scope, name, {nullptr, value, 1});
  }

  void checkNestedNames() {
    UnitScope *nearest = unit.body->scope;
    while (nearest && nearest->values.empty() && !mayShadow(nearest->owner->op))
      nearest = nearest->getParentScope();
    if (!nearest || nearest->values.empty())
      return;
    auto offset = [&] { return unit.syntax->getSpan().begin; };
    for (InternedName key : getNestedValueNames(chunk, unit))
      if (std::optional<Span> earlier =
              findEarlierDefinition(nearest, key, offset, {}))
        findFirstName(*unit.syntax, [&](const Name &name) {
          if (definesValue(name) && chunk.getText(name.span) == key &&
              name.span.begin > unit.syntax->getNameSpan().begin &&
              isActualDefinition(name))
            reportRedefinition(key, name.span, *earlier);
          return false;
        });
  }

  /// Returns true if the IR confirms that `name` is a definition. The syntax
  /// tree's roles for header names are heuristic.
  bool isActualDefinition(const Name &name) const {
    return name.role == Name::Role::Result ||
           unit.op
               ->walk([&](Block *block) {
                 for (Value argument : block->getArguments())
                   if (chunk.findDocumentOffset(argument.getLoc()) ==
                       name.span.begin)
                     return WalkResult::interrupt();
                 return WalkResult::advance();
               })
               .wasInterrupted();
  }

  IncrementalChunk &chunk;
  ParseUnit &unit;
};

/// Queues the units in the regions nested in `scope` that define one of
/// `names`.
void queueConflictingUnits(IncrementalChunk &chunk, const UnitScope &scope,
                           const DenseSet<InternedName> &names) {
  for (ParseUnit *regionUnit : scope.unitsWithRegions) {
    if (!regionUnit->splitState) {
      if (!regionUnit->needsResolve &&
          llvm::any_of(getNestedValueNames(chunk, *regionUnit),
                       [&](InternedName name) { return names.contains(name); }))
        chunk.getWorklist().enqueueLink(regionUnit);
      continue;
    }
    if (isPlaceholderOp(regionUnit->op))
      continue;
    for (const auto &inner : regionUnit->splitState->scopes) {
      auto queueDefiningUnits = [&](InternedName name) {
        for (const ValueDefinition &definition :
             lookupDefinitions(*inner, name))
          chunk.getWorklist().enqueueLink(definition.unit ? definition.unit
                                                          : regionUnit);
      };
      if (names.size() < inner->values.size())
        llvm::for_each(names, queueDefiningUnits);
      else
        for (const auto &entry : inner->values)
          if (names.contains(entry.first))
            queueDefiningUnits(entry.first);
      queueConflictingUnits(chunk, *inner, names);
    }
  }
}

void queueNestedUnits(IncrementalChunk &chunk, const UnitScope &scope) {
  for (const auto &body : scope.blocks)
    for (const auto &unit : body->units) {
      chunk.getWorklist().enqueueVerify(unit.get());
      if (unit->splitState)
        for (const auto &inner : unit->splitState->scopes)
          queueNestedUnits(chunk, *inner);
    }
}

/// Queues the transitive users of the index results of `definingOps`. Whether
/// an index is a valid affine symbol depends on all its transitive operands.
void queueIndexUsers(IncrementalChunk &chunk,
                     SmallVector<Operation *> definingOps) {
  DenseSet<Operation *> seen(definingOps.begin(), definingOps.end());
  while (!definingOps.empty())
    for (Value result : definingOps.pop_back_val()->getResults())
      if (result.getType().isIndex())
        for (Operation *user : result.getUsers())
          if (seen.insert(user).second) {
            chunk.getWorklist().enqueueVerify(chunk.findUnit(user));
            definingOps.push_back(user);
          }
}

} // namespace

void resolveQueuedUnits(IncrementalChunk &chunk) {
  for (UnitScope *scope : chunk.getWorklist().getChangedScopes())
    if (!scope->unitsWithRegions.empty() && !scope->newNames.empty())
      queueConflictingUnits(
          chunk, *scope,
          DenseSet<InternedName>(llvm::from_range, scope->newNames));

  SmallVector<Operation *> resolvedOps;
  chunk.getWorklist().drainLinkQueue([&](ParseUnit &unit) {
    NameResolver(chunk, unit).resolveNames();
    if (chunk.getOpUsage().hasAffineOps() && !chunk.isInitialUpdate())
      resolvedOps.push_back(unit.op);
  });
  queueIndexUsers(chunk, std::move(resolvedOps));

  for (UnitScope *scope : chunk.getWorklist().takeChangedScopes()) {
    scope->newNames = {};
    if (std::exchange(scope->hasNewEdges, false))
      queueNestedUnits(chunk, *scope);
  }
  chunk.getSymbolUses().drainAffectedUsers(
      [&](ParseUnit *user) { chunk.getWorklist().enqueueVerify(user); });
}

} // namespace mlird::incremental
