// ListActions.cpp - Checks the legality of every action on the document
// worker's incremental IR.
//
// The IR is not modified, and ops outside the enclosing function are read only
// if an analysis requests them, so the cost is independent of the file size.

#include "compiler/analysis/CallResolver.h"
#include "compiler/support/Registry.h"
#include "compiler/transforms/Action.h"
#include "lsp/ipc/Actions.h"
#include "lsp/syntax/FunctionSlice.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/worker/handlers/RequestHandler.h"
#include "lsp/worker/incremental/IncrementalDocument.h"

#include "mlir/IR/Verifier.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

using namespace mlir;

namespace mlird::worker {
namespace {

/// Resolves symbols through the syntax tree, and returns only functions without
/// errors.
class IncrementalCallResolver final : public CallResolver {
public:
  explicit IncrementalCallResolver(incremental::IncrementalDocument &document)
      : document(document) {}

  Operation *lookupDefinition(Operation *from,
                              SymbolRefAttr symbol) const override {
    const syntax::Op *user = document.findSyntaxOp(from);
    auto formatSymbolName = [](StringAttr name) { return "@" + name.str(); };
    const syntax::Op *found =
        user ? syntax::lookupSymbol(user->getParent(),
                                    formatSymbolName(symbol.getRootReference()))
             : nullptr;
    for (FlatSymbolRefAttr nested : symbol.getNestedReferences())
      if (found)
        found = syntax::lookupNestedSymbol(*found,
                                           formatSymbolName(nested.getAttr()));
    return found ? findValidOperation(*found) : nullptr;
  }

  std::optional<std::vector<Operation *>>
  lookupUsers(Operation *function) const override {
    auto [entry, isNew] = userCache.try_emplace(function);
    if (isNew)
      entry->second = findUsers(function);
    return entry->second;
  }

  Operation *findValidOperation(const syntax::Op &syntaxOp) const {
    Operation *op = document.findOperation(syntaxOp);
    return op && document.isFunctionValid(op) && wouldParse(syntaxOp) ? op
                                                                      : nullptr;
  }

private:
  /// Returns true if the task worker can parse and verify the text that it
  /// receives for `syntaxOp`: the enclosing function, or else the chunk.
  bool wouldParse(const syntax::Op &syntaxOp) const {
    Offset offset = syntaxOp.getSpan().begin;
    const syntax::Op *function =
        syntax::findFunctionAt(document.getSyntax(), offset);
    ArrayRef<const syntax::Op *> sliceOps = function;
    if (!function)
      sliceOps = document.getSyntax().getChunkAt(offset).getBody().getOps();
    auto [entry, isNew] =
        validityCache.try_emplace({sliceOps.front(), sliceOps.size()});
    if (isNew)
      entry->second =
          llvm::all_of(sliceOps, [&](auto *op) { return isValid(*op); });
    return entry->second;
  }

  bool isValid(const syntax::Op &syntaxOp) const {
    if (syntaxOp.getKind() != syntax::Op::Kind::Operation)
      return syntaxOp.getKind() != syntax::Op::Kind::Stray;
    Operation *op = document.findOperation(syntaxOp);
    if (!op || !document.isFunctionValid(op))
      return false;
    // The incremental verifier suppresses errors that an unregistered dialect
    // may cause.
    ScopedDiagnosticHandler silentHandler(op->getContext(),
                                          [](mlir::Diagnostic &) {});
    return !document.hasUnknownDialects(syntaxOp.getSpan().begin) ||
           succeeded(verify(op));
  }

  std::optional<std::vector<Operation *>> findUsers(Operation *function) const {
    const syntax::Op *syntaxOp = document.findSyntaxOp(function);
    std::optional<syntax::Name> symbol =
        syntaxOp ? syntax::findDefinedSymbol(*syntaxOp) : std::nullopt;
    if (!symbol)
      return std::nullopt;
    std::vector<Operation *> found;
    for (const syntax::Occurrence &use : syntax::findUses({*symbol, syntaxOp}))
      if (!found.emplace_back(findValidOperation(*use.op)))
        return std::nullopt;
    return found;
  }

  incremental::IncrementalDocument &document;
  mutable DenseMap<Operation *, std::optional<std::vector<Operation *>>>
      userCache;
  mutable DenseMap<std::pair<const syntax::Op *, size_t>, bool> validityCache;
};

class ActionLister {
public:
  explicit ActionLister(incremental::IncrementalDocument &document)
      : document(document), resolver(document),
        actions(Registry<Action>::getAll()) {
    llvm::sort(actions,
               [](auto *a, auto *b) { return a->getId() < b->getId(); });
  }

  void appendActions(const ipc::OpSelection &opSelection,
                     std::vector<ipc::ListedAction> &listed) {
    std::optional<Selection> selection = resolveSelection(opSelection);
    if (!selection)
      return;
    for (const Action *action : actions) {
      const ActionParameter *parameter =
          action->findParameter(factorParameterName);
      ArrayRef<uint64_t> factors;
      if (parameter)
        factors = parameter->suggestedValues;
      for (size_t i = 0; i < std::max<size_t>(factors.size(), 1); ++i) {
        std::optional<uint64_t> factor =
            factors.empty() ? std::nullopt : std::optional(factors[i]);
        selection->arguments = makeFactorArguments(factor);
        if (std::optional<ipc::ListedAction> listedAction =
                queryAction(*action, *selection, opSelection, factor))
          listed.push_back(std::move(*listedAction));
      }
    }
  }

  std::optional<ipc::ListedAction> findSuggestedAction(StringRef id,
                                                       Offset offset) {
    const Action *action = findAction(id);
    for (const syntax::Op *op = document.getSyntax().findOpAt(offset);
         op && action; op = op->getParentOp()) {
      ipc::OpSelection opSelection{op->getSpan().begin};
      std::optional<Selection> selection = resolveSelection(opSelection);
      if (!selection)
        break;
      if (std::optional<ipc::ListedAction> listedAction =
              queryAction(*action, *selection, opSelection))
        return listedAction->failureReason.empty() ? listedAction
                                                   : std::nullopt;
    }
    return std::nullopt;
  }

private:
  Operation *findOperation(Offset offset) const {
    const syntax::Op *syntaxOp = document.getSyntax().findOpAt(offset);
    return syntaxOp ? resolver.findValidOperation(*syntaxOp) : nullptr;
  }

  std::optional<Selection>
  resolveSelection(const ipc::OpSelection &opSelection) {
    Selection selection{
        .op = findOperation(opSelection.first),
        .last = opSelection.last ? findOperation(*opSelection.last) : nullptr,
        .name = [this](Value value) { return document.getValueName(value); },
        .resolver = &resolver};
    if (!selection.op ||
        (opSelection.last && (!selection.last || selection.last->getBlock() !=
                                                     selection.op->getBlock())))
      return std::nullopt;
    return selection;
  }

  static std::optional<ipc::ListedAction>
  queryAction(const Action &action, const Selection &selection,
              const ipc::OpSelection &opSelection,
              std::optional<uint64_t> factor = std::nullopt) {
    ActionPlan plan = planAction(action, selection);
    if (!plan.getLegality().isApplicable())
      return std::nullopt;
    return ipc::ListedAction{action.getId().str(), factor, opSelection,
                             plan.getTitle(), plan.getLegality().getReason()};
  }

  incremental::IncrementalDocument &document;
  IncrementalCallResolver resolver;
  std::vector<const Action *> actions;
};

ipc::ListActionsQuery::Result
listActions(const ipc::ListActionsQuery &query,
            incremental::IncrementalDocument &document) {
  ActionLister lister(document);
  ipc::ListActionsQuery::Result result;
  for (const ipc::OpSelection &opSelection : query.selections)
    lister.appendActions(opSelection, result.actions);
  for (const auto &[id, offset] : query.suggestions)
    result.suggested.push_back(lister.findSuggestedAction(id, offset));
  return result;
}
MLIRD_REGISTER_HANDLER(listActions);

} // namespace
} // namespace mlird::worker
