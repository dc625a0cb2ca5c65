// ApplyAction.cpp - Handles the request that applies an action to a text and
// returns the edits.

#include "compiler/analysis/CallResolver.h"
#include "compiler/support/Registry.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/ActionDriver.h"
#include "compiler/transforms/FixAll.h"
#include "lsp/ipc/Actions.h"
#include "lsp/syntax/FunctionSlice.h"
#include "lsp/syntax/Span.h"
#include "lsp/worker/handlers/ContextFactory.h"
#include "lsp/worker/handlers/RequestHandler.h"
#include "lsp/worker/rewrite/Diff.h"
#include "lsp/worker/rewrite/SourceRewriter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

using namespace mlir;

namespace mlird::worker {
namespace {

using Result = ipc::ApplyActionRequest::Result;

/// A call resolver for a function slice. Records in `result` the bodies and
/// callers that an analysis requested but that the slice omits.
class SliceCallResolver final : public WholeModuleCallResolver {
public:
  SliceCallResolver(const ipc::ApplyActionRequest &request,
                    const rewrite::SourceRewriter &sourceRewriter,
                    Result &result)
      : request(request), sourceRewriter(sourceRewriter), result(result) {}

  Operation *lookupDefinition(Operation *from,
                              SymbolRefAttr symbol) const override {
    Operation *found = WholeModuleCallResolver::lookupDefinition(from, symbol);
    if (!found || !isOmitted(found))
      return found;
    requestFunction(found, result.requestedBodies);
    return nullptr;
  }

  std::optional<std::vector<Operation *>>
  lookupUsers(Operation *function) const override {
    if (!request.functionsWithAllCallers ||
        llvm::is_contained(*request.functionsWithAllCallers,
                           getStartOffset(function)))
      return WholeModuleCallResolver::lookupUsers(function);
    requestFunction(function, result.requestedCallers);
    return std::nullopt;
  }

private:
  static bool isOmitted(Operation *function) {
    return llvm::any_of(function->getRegions(), [](Region &body) {
      return !body.empty() && !body.front().empty() &&
             body.front().front().getName().getStringRef() ==
                 syntax::omittedBodyOpName;
    });
  }

  Offset getStartOffset(Operation *op) const {
    return sourceRewriter.findSourceSpan(op->getLoc()).value_or(Span()).begin;
  }

  void requestFunction(Operation *function,
                       std::vector<Offset> &offsets) const {
    if (!llvm::is_contained(offsets, getStartOffset(function)))
      offsets.push_back(getStartOffset(function));
  }

  const ipc::ApplyActionRequest &request;
  const rewrite::SourceRewriter &sourceRewriter;
  Result &result;
};

/// Returns an error if the action ID or the factor of `request` is invalid,
/// regardless of the text.
llvm::Error validateRequest(const ipc::ApplyActionRequest &request) {
  const Action *action = findAction(request.action);
  if (!action && !request.action.empty() && request.action != ipc::fixAllId) {
    SmallVector<StringRef> ids =
        llvm::map_to_vector(Registry<Action>::getAll(),
                            [](auto *candidate) { return candidate->getId(); });
    llvm::sort(ids);
    return llvm::createStringError(
        "unknown action '" + request.action +
        "'; expected one of: " + llvm::join(ids, ", "));
  }
  if (request.factor &&
      (!action || !action->findParameter(factorParameterName)))
    return llvm::createStringError(request.action +
                                   " does not accept a factor");
  return llvm::Error::success();
}

class ActionExecutor {
public:
  ActionExecutor(const ipc::ApplyActionRequest &request,
                 rewrite::SourceRewriter &sourceRewriter, Result &result)
      : request(request), sourceRewriter(sourceRewriter), result(result),
        resolver(request, sourceRewriter, result) {}

  /// Applies the requested action. Returns true if the IR changed.
  bool applyToText(ArrayRef<std::string> disabledLints) {
    Selection selection{.arguments = makeFactorArguments(request.factor),
                        .resolver = &resolver};
    selection.reserveSymbol = [this](StringRef name) {
      return reserveSymbol(name);
    };
    if (request.selection)
      return applyToSelection(*request.selection, selection);
    bool isEntireText = request.editableSpan.size() == request.text.size();
    selection.op = isEntireText
                       ? sourceRewriter.getModule()
                       : sourceRewriter.findOpAt(request.editableSpan.begin);
    if (!selection.op)
      return false;
    if (request.action == ipc::fixAllId)
      return fixAll(selection, disabledLints, sourceRewriter.getListener());
    const Action &action = *findAction(request.action);
    ActionDriverResult driverResult =
        applyEverywhere(action, selection, sourceRewriter.getListener());
    for (ActionDriverResult::LegalityFailure &failure : driverResult.failures)
      result.failures.push_back({sourceRewriter.findSourceSpan(failure.location)
                                     .value_or(request.editableSpan)
                                     .begin,
                                 std::move(failure.reason)});
    // The action driver does not visit its root op.
    ActionPlan rootPlan =
        isEntireText ? ActionPlan() : planAction(action, selection);
    if (!rootPlan)
      return driverResult.applicationCount > 0;
    IRRewriter rewriter(selection.op, sourceRewriter.getListener());
    rootPlan.apply(rewriter);
    return true;
  }

private:
  bool applyToSelection(const ipc::OpSelection &opSelection,
                        Selection &selection) {
    const Action *action = findAction(request.action);
    selection.op = sourceRewriter.findOpAt(opSelection.first);
    selection.last =
        opSelection.last ? sourceRewriter.findOpAt(*opSelection.last) : nullptr;
    bool isValidSelection =
        action && selection.op &&
        (!opSelection.last || (selection.last && selection.last->getBlock() ==
                                                     selection.op->getBlock()));
    ActionPlan plan =
        isValidSelection ? planAction(*action, selection) : ActionPlan();
    if (!plan) {
      std::string reason = plan.getLegality().getReason();
      if (!plan.getLegality().isApplicable())
        reason = selection.op ? "the action is not applicable to " +
                                    selection.op->getName().getStringRef().str()
                              : "no op at this position";
      result.failures.push_back({opSelection.first, std::move(reason)});
      return false;
    }
    IRRewriter rewriter(selection.op, sourceRewriter.getListener());
    plan.apply(rewriter);
    return true;
  }

  bool reserveSymbol(StringRef name) {
    if (symbols.empty()) {
      symbols.insert_range(request.reservedSymbols);
      sourceRewriter.getModule().walk([&](Operation *op) {
        if (auto symbolName =
                op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName()))
          symbols.insert(symbolName);
      });
    }
    return symbols.insert(name).second;
  }

  const ipc::ApplyActionRequest &request;
  rewrite::SourceRewriter &sourceRewriter;
  Result &result;
  SliceCallResolver resolver;
  llvm::StringSet<> symbols;
};

llvm::Expected<std::vector<TextEdit>>
computeEdits(rewrite::SourceRewriter &sourceRewriter, StringRef oldText,
             Span editable) {
  llvm::Expected<std::string> text = sourceRewriter.generateText();
  if (!text)
    return text.takeError();
  StringRef newText = *text;
  if (!newText.consume_front(oldText.take_front(editable.begin)) ||
      !newText.consume_back(oldText.drop_front(editable.end)))
    return llvm::createStringError(
        "the action would modify text outside this function");
  std::vector<TextEdit> edits = rewrite::computeLineEdits(
      oldText.slice(editable.begin, editable.end), newText);
  for (TextEdit &edit : edits)
    edit.span = {edit.span.begin + editable.begin,
                 edit.span.end + editable.begin};
  return edits;
}

Result applyAction(const ipc::ApplyActionRequest &request,
                   RequestContext &requestContext) {
  if (llvm::Error error = validateRequest(request))
    return {Result::Status::InvalidRequest, toString(std::move(error))};
  std::unique_ptr<MLIRContext> context = createContext(requestContext.project);
  llvm::Expected<rewrite::SourceRewriter> sourceRewriter =
      rewrite::SourceRewriter::parse(request.text, *context);
  if (!sourceRewriter)
    return {Result::Status::Failed,
            "the input is invalid: " + toString(sourceRewriter.takeError())};
  Result result;
  if (request.action.empty())
    return result;
  for (StringRef dialect : {"affine", "arith", "func", "scf"})
    context->getOrLoadDialect(dialect);
  if (!ActionExecutor(request, *sourceRewriter, result)
           .applyToText(requestContext.project.disabled))
    return result;
  auto edits =
      computeEdits(*sourceRewriter, request.text, request.editableSpan);
  if (!edits)
    return {Result::Status::Failed, toString(edits.takeError())};
  result.edits = std::move(*edits);
  return result;
}
MLIRD_REGISTER_HANDLER(applyAction);

} // namespace
} // namespace mlird::worker
