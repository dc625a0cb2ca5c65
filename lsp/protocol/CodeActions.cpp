// CodeActions.cpp - Handles `textDocument/codeAction` and `codeAction/resolve`.
//
// An action is bound to the document version for which it was listed: resolving
// it for a later version fails, and its edit names that version.

#include "compiler/support/Registry.h"
#include "lsp/encoding/Json.h"
#include "lsp/features/ActionSelection.h"
#include "lsp/features/ActionSession.h"
#include "lsp/features/Repairs.h"
#include "lsp/ipc/Actions.h"
#include "lsp/lit/CommentIndex.h"
#include "lsp/lit/ExpectedDiagnostics.h"
#include "lsp/lit/RunLines.h"
#include "lsp/protocol/Command.h"
#include "lsp/protocol/ErrorCode.h"
#include "lsp/protocol/LspPositionConverter.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/ParamDecoder.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/Server.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace mlird::protocol {
namespace {

using features::ActionResult;
using features::ActionSession;

constexpr llvm::StringLiteral rewriteKind = "refactor.rewrite";
constexpr llvm::StringLiteral fixAllKind = "source.fixAll";
constexpr llvm::StringLiteral applyActionCommand = "mlird.applyCodeAction";
/// The limit on quick fixes, since a selection may overlap any number of
/// diagnostics.
constexpr size_t maxQuickFixes = 50;

struct CodeActionContext {
  std::vector<std::string> only;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeOptional("only", only);
  }
};

struct CodeActionParams : RangeParams {
  CodeActionContext context;

  void decodeMembers(ParamDecoder &decoder) {
    RangeParams::decodeMembers(decoder);
    decoder.decodeOptional("context", context);
  }
};

/// The decoded `data` of a code action. `opening` is the ID of the document.
struct CodeActionData {
  std::string uri;
  int64_t opening = 0;
  int64_t version = 0;
  std::string action;
  int64_t first = 0;
  std::optional<int64_t> last;
  std::optional<int64_t> factor;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeRequired("uri", uri);
    decoder.decodeRequired("opening", opening);
    decoder.decodeRequired("version", version);
    decoder.decodeRequired("action", action);
    decoder.decodeRequired("first", first);
    decoder.decodeOptional("last", last);
    decoder.decodeOptional("factor", factor);
  }
};

/// A `CodeAction`. `data` is unset if there is nothing to resolve.
struct ResolveCodeActionParams {
  Json action;
  std::optional<CodeActionData> data;

  void decodeMembers(ParamDecoder &decoder) {
    action = decoder.getObject();
    decoder.decodeOptional("data", data);
  }
  const std::string *getDocumentUri() const {
    return data ? &data->uri : nullptr;
  }
};

/// Returns false if the client accepts only `Command`s as code actions.
bool supportsActionLiterals(const Request &request) {
  return request.getServer()
      .getClientCapability("/textDocument/codeAction/codeActionLiteralSupport")
      .is_object();
}

bool canClientResolveEdits(const Request &request) {
  return supportsActionLiterals(request) &&
         llvm::count(request.getServer().getClientCapability(
                         "/textDocument/codeAction/resolveSupport/properties"),
                     "edit") > 0;
}

bool isKindRequested(const Request &request, const CodeActionParams &params,
                     llvm::StringRef kind) {
  const std::vector<std::string> &only = params.context.only;
  // A whole-file edit is too expensive to compute on every cursor move.
  if (only.empty())
    return kind != fixAllKind || canClientResolveEdits(request);
  return llvm::any_of(only, [&](const std::string &requestedKind) {
    return requestedKind.empty() || kind == requestedKind ||
           kind.starts_with(requestedKind + ".") ||
           (kind == rewriteKind && requestedKind.starts_with(kind));
  });
}

Json createWorkspaceEdit(const Request &request,
                         llvm::ArrayRef<TextEdit> edits) {
  const OpenDocument &document = request.getDocument();
  Json changes = document.getPositionConverter().serializeEdits(edits);
  if (!request.getServer().hasClientCapability(
          "/workspace/workspaceEdit/documentChanges"))
    return {{"changes", {{document.uri, changes}}}};
  Json name = {{"uri", document.uri}, {"version", document.version}};
  return {{"documentChanges",
           Json::array({{{"textDocument", name}, {"edits", changes}}})}};
}

/// Returns the `data` of the code action for `action`, which suffices to
/// resolve it.
Json createActionData(const OpenDocument &document,
                      const ipc::ListedAction &action) {
  Json data = {{"uri", document.uri},
               {"opening", document.id},
               {"version", document.version},
               {"action", action.id},
               {"first", action.selection.first}};
  if (action.selection.last)
    data["last"] = *action.selection.last;
  if (action.factor)
    data["factor"] = *action.factor;
  return data;
}

/// Returns the sorted start offsets of the hints of `document` that have a fix.
std::vector<Offset> collectFixableHintOffsets(const OpenDocument &document) {
  std::vector<Offset> offsets;
  if (document.diagnostics)
    for (const Diagnostic &diagnostic : *document.diagnostics)
      if (diagnostic.severity == Severity::Hint && !diagnostic.isUnnecessary &&
          !diagnostic.action.empty())
        offsets.push_back(diagnostic.span.begin);
  llvm::sort(offsets);
  return offsets;
}

/// Returns whether the document worker may have truncated the list of hints.
bool hasManyHints(const OpenDocument &document) {
  constexpr int hintCountThreshold = 50;
  return document.diagnostics &&
         llvm::count_if(*document.diagnostics, [](const Diagnostic &found) {
           return found.severity == Severity::Hint;
         }) >= hintCountThreshold;
}

llvm::Expected<ActionSession> createActionSession(const OpenDocument &document,
                                                  const CodeActionData &data) {
  features::ActionRequest request{data.action};
  if (request.action == ipc::fixAllId)
    return hasManyHints(document)
               ? ActionSession::createForDocument(document.syntax, request)
               : ActionSession::createForFunctions(
                     document.syntax, request,
                     collectFixableHintOffsets(document));
  request.factor = data.factor;
  if (std::max<uint64_t>(data.first, data.last.value_or(0)) >=
      document.getText().size())
    return llvm::createStringError(
        "the offsets in 'params.data' are outside the document");
  ipc::OpSelection selection{Offset(data.first)};
  if (data.last)
    selection.last = Offset(*data.last);
  return ActionSession::createForSelection(document.syntax, request, selection);
}

using ActionResultCallback =
    std::function<void(const Request &, llvm::Expected<ActionResult>)>;

void runActionSession(const Request &request,
                      std::shared_ptr<ActionSession> run,
                      ActionResultCallback callback) {
  if (run->isDone())
    return callback(request, run->takeResult());
  request.runTaskInQueue(request.getServer().actionTaskQueue,
                         run->createRequest(),
                         [=](const Request &request, auto result) {
                           if (result)
                             run->handleResult(std::move(*result));
                           else
                             run->handleFailure(result.error().message);
                           runActionSession(request, run, callback);
                         });
}

void computeEdits(const Request &request, const CodeActionData &data,
                  ActionResultCallback callback) {
  llvm::Expected<ActionSession> run =
      createActionSession(request.getDocument(), data);
  if (!run)
    return request.sendError(ErrorCode::InvalidParams, run.takeError());
  runActionSession(request, std::make_shared<ActionSession>(std::move(*run)),
                   std::move(callback));
}

/// Calls `onResolved` with the action of `params` and its edit, or fails
/// `request`.
void resolveEdit(
    const Request &request, const ResolveCodeActionParams &params,
    const std::function<void(const Request &, const Json &)> &onResolved) {
  if (!params.data)
    return onResolved(request, params.action);
  if (const OpenDocument &document = request.getDocument();
      document.id != params.data->opening ||
      document.version != params.data->version)
    return request.sendError(
        ErrorCode::ContentModified,
        "the document has changed since this action was listed");
  if (params.action.contains("edit"))
    return onResolved(request, params.action);
  computeEdits(
      request, *params.data,
      [action = params.action, onResolved](
          const Request &request, llvm::Expected<ActionResult> actionResult) {
        if (!actionResult)
          return request.sendError(ErrorCode::RequestFailed,
                                   actionResult.takeError());
        if (actionResult->edits.empty() && !actionResult->failures.empty())
          return request.sendError(ErrorCode::RequestFailed,
                                   actionResult->failures.front().reason);
        Json resolved = action;
        resolved["edit"] = createWorkspaceEdit(request, actionResult->edits);
        onResolved(request, resolved);
      });
}

void resolveCodeAction(const Request &request,
                       const ResolveCodeActionParams &params) {
  if (params.action.contains("edit"))
    return request.sendResponse(params.action);
  resolveEdit(request, params, [](const Request &request, const Json &action) {
    request.sendResponse(action);
  });
}

/// Applies a code action for a client without `codeActionLiteralSupport`.
struct ApplyActionCommand final : Command {
  llvm::StringRef getName() const override { return applyActionCommand; }

  Handler createHandler(Server &) const override {
    return createCommandHandler<ResolveCodeActionParams>(
        [](const Request &request, const ResolveCodeActionParams &params) {
          if (!params.data)
            return request.sendError(ErrorCode::InvalidParams,
                                     "'params.arguments[0].data' is required");
          resolveEdit(request, params,
                      [](const Request &request, const Json &action) {
                        request.getServer().sendRequest(
                            "workspace/applyEdit", {{"edit", action["edit"]}});
                        request.sendResponse(nullptr);
                      });
        });
  }
};
MLIRD_REGISTER(Command, ApplyActionCommand);

/// Computes the edits of `actions` from index `next`, then responds. For
/// clients that do not send `codeAction/resolve`.
void sendResolvedActions(const Request &request, std::shared_ptr<Json> actions,
                         size_t next) {
  while (next < actions->size() && !(*actions)[next].contains("data"))
    ++next;
  if (next == actions->size())
    return request.sendResponse(*actions);
  computeEdits(
      request,
      llvm::cantFail(
          ParamDecoder::decodeParams<CodeActionData>((*actions)[next]["data"])),
      [=](const Request &request, llvm::Expected<ActionResult> actionResult) {
        if (!actionResult || actionResult->edits.empty()) {
          llvm::consumeError(actionResult.takeError());
          actions->erase(next);
          return sendResolvedActions(request, actions, next);
        }
        (*actions)[next].erase("data");
        (*actions)[next]["edit"] =
            createWorkspaceEdit(request, actionResult->edits);
        sendResolvedActions(request, actions, next + 1);
      });
}

/// Responds with a command for each enabled element of `actions`.
void sendActionCommands(const Request &request, const Json &actions) {
  const OpenDocument &document = request.getDocument();
  Json commands = Json::array();
  for (Json action : actions) {
    if (action.contains("disabled"))
      continue;
    // The command checks `data` against the document's version.
    if (!action.contains("data"))
      action["data"] = createActionData(document, {});
    action.erase("diagnostics");
    commands.push_back({{"title", action["title"]},
                        {"command", getCommandId(applyActionCommand)},
                        {"arguments", Json::array({action})}});
  }
  request.sendResponse(commands);
}

void sendCodeActions(const Request &request, Json actions) {
  if (!supportsActionLiterals(request))
    return sendActionCommands(request, actions);
  if (canClientResolveEdits(request))
    return request.sendResponse(actions);
  sendResolvedActions(request, std::make_shared<Json>(std::move(actions)), 0);
}

/// Returns whether `-verify-diagnostics` would also report `diagnostic`.
bool isMLIRDiagnostic(const Diagnostic &diagnostic) {
  return diagnostic.severity == Severity::Error || diagnostic.code.empty();
}

/// Returns the diagnostics that overlap `params.range`, or its line if it is
/// empty.
std::vector<Diagnostic>
collectDiagnosticsInRange(const Request &request,
                          const CodeActionParams &params) {
  const OpenDocument &document = request.getDocument();
  std::vector<Diagnostic> found;
  if (!isKindRequested(request, params, "quickfix"))
    return found;
  Span range = request.getSpan(params.range);
  if (range.size() == 0)
    range = document.getText().getLineSpan(
        document.getText().getLineNumber(range.begin));
  auto addOverlapping = [&](const std::vector<Diagnostic> &diagnostics) {
    for (const Diagnostic &diagnostic : diagnostics)
      if (diagnostic.span.begin <= range.end &&
          range.begin <= diagnostic.span.end && found.size() < maxQuickFixes)
        found.push_back(diagnostic);
  };
  if (document.diagnostics)
    addOverlapping(*document.diagnostics);
  for (const auto &[source, diagnostics] : document.extraDiagnostics)
    addOverlapping(diagnostics);
  return found;
}

void addQuickFixes(const Request &request,
                   llvm::ArrayRef<Diagnostic> diagnostics,
                   llvm::ArrayRef<std::optional<ipc::ListedAction>> suggested,
                   Json &actions) {
  const OpenDocument &document = request.getDocument();
  LspPositionConverter positions = document.getPositionConverter();
  for (auto [diagnostic, action] : llvm::zip(diagnostics, suggested)) {
    Json diagnosticJson =
        convertDiagnostic(document.uri, diagnostic, positions);
    auto addQuickFix = [&](const std::string &title, const char *key,
                           Json value, bool isPreferred) {
      for (Json &listed : actions)
        if (listed.value(key, Json()) == value)
          return listed["diagnostics"].push_back(diagnosticJson);
      actions.push_back({{"title", title},
                         {"kind", "quickfix"},
                         {"diagnostics", Json::array({diagnosticJson})},
                         {"isPreferred", isPreferred},
                         {key, std::move(value)}});
    };
    if (action)
      addQuickFix(action->title, "data", createActionData(document, *action),
                  true);
    for (const Fix &fix : diagnostic.fixes)
      addQuickFix(fix.title, "edit", createWorkspaceEdit(request, fix.edits),
                  !action && !fix.isGuess && &fix == &diagnostic.fixes.front());
  }
}

void addExpectedDiagnosticFixes(const Request &request,
                                llvm::ArrayRef<Diagnostic> diagnostics,
                                Json &actions) {
  const OpenDocument &document = request.getDocument();
  if (llvm::none_of(diagnostics, isMLIRDiagnostic))
    return;
  lit::CommentIndex comments(document.getText());
  if (llvm::none_of(
          lit::collectCommands(lit::findRunLines(document.getText(), comments)),
          [](const lit::Command &command) {
            return command.hasFlag("verify-diagnostics");
          }))
    return;
  LspPositionConverter positions = document.getPositionConverter();
  for (const Diagnostic &diagnostic :
       llvm::make_filter_range(diagnostics, isMLIRDiagnostic)) {
    // FileCheck locates a failure in its directive.
    if (llvm::any_of(comments.getDirectives(), [&](Span directive) {
          return directive.containsInclusive(diagnostic.span.begin);
        }))
      continue;
    Fix fix = lit::createExpectedDiagnosticFix(document.getText(), diagnostic);
    actions.push_back(
        {{"title", fix.title},
         {"kind", "quickfix"},
         {"diagnostics", Json::array({convertDiagnostic(
                             document.uri, diagnostic, positions)})},
         {"edit", createWorkspaceEdit(request, fix.edits)}});
  }
}

void addRewrites(const Request &request, const CodeActionParams &params,
                 llvm::ArrayRef<ipc::ListedAction> listed, Json &actions) {
  bool showsDisabled = request.getServer().hasClientCapability(
      "/textDocument/codeAction/disabledSupport");
  for (const ipc::ListedAction &action : listed) {
    std::string kind = rewriteKind.str() + "." + action.id;
    if (!isKindRequested(request, params, kind) ||
        (!action.failureReason.empty() && !showsDisabled))
      continue;
    actions.push_back({{"title", action.title}, {"kind", kind}});
    if (action.failureReason.empty())
      actions.back()["data"] = createActionData(request.getDocument(), action);
    else
      actions.back()["disabled"] = {{"reason", action.failureReason}};
  }
}

/// Responds with the fixes of `diagnostics`, and the actions at `params.range`.
void listCodeActions(const Request &request, const CodeActionParams &params,
                     const std::vector<Diagnostic> &diagnostics) {
  const OpenDocument &document = request.getDocument();
  ipc::ListActionsQuery query;
  if (auto selection = features::findOpSelection(document.syntax,
                                                 request.getSpan(params.range));
      selection && isKindRequested(request, params, rewriteKind))
    query.selections.push_back(*selection);
  for (const Diagnostic &diagnostic : diagnostics)
    query.suggestions.emplace_back(diagnostic.action, diagnostic.span.begin);

  request.sendQuery(query, [params, diagnostics](
                               const Request &request,
                               const ipc::ListActionsQuery::Result &found) {
    Json actions = Json::array();
    addQuickFixes(request, diagnostics, found.suggested, actions);
    addExpectedDiagnosticFixes(request, diagnostics, actions);
    addRewrites(request, params, found.actions, actions);
    if (isKindRequested(request, params, fixAllKind) &&
        (hasManyHints(request.getDocument()) ||
         !collectFixableHintOffsets(request.getDocument()).empty()))
      actions.push_back({{"title", "Apply the fixes of all hints"},
                         {"kind", fixAllKind},
                         {"data", createActionData(request.getDocument(),
                                                   {ipc::fixAllId.str()})}});
    sendCodeActions(request, std::move(actions));
  });
}

void handleCodeActions(const Request &request, const CodeActionParams &params) {
  const OpenDocument &document = request.getDocument();
  // A response to any query implies that the diagnostics have arrived.
  if (!document.diagnostics)
    return request.sendQuery(ipc::ListActionsQuery(),
                             [params](const Request &request, const auto &) {
                               handleCodeActions(request, params);
                             });
  std::vector<Diagnostic> diagnostics =
      collectDiagnosticsInRange(request, params);
  auto repairs = features::RepairSession::create(document.syntax, diagnostics);
  if (!repairs)
    return listCodeActions(request, params, diagnostics);
  request.runTaskInQueue(request.getServer().actionTaskQueue,
                         repairs->getRequest(),
                         [params, diagnostics, session = *repairs](
                             const Request &request, auto result) {
                           std::vector<Diagnostic> repaired = diagnostics;
                           // If the task worker fails, the other actions are
                           // still listed.
                           if (result)
                             session.addFixes(std::move(*result), repaired);
                           listCodeActions(request, params, repaired);
                         });
}

struct CodeActionsFeature final : Feature {
  void registerHandlers(Server &server) const override {
    server.capabilities["codeActionProvider"] = {
        {"codeActionKinds", {"quickfix", "refactor", rewriteKind, fixAllKind}},
        {"resolveProvider", true}};
    server.registerRequest<CodeActionParams>("textDocument/codeAction",
                                             handleCodeActions);
    server.registerRequest<ResolveCodeActionParams>("codeAction/resolve",
                                                    resolveCodeAction);
  }
};
MLIRD_REGISTER(Feature, CodeActionsFeature);

} // namespace
} // namespace mlird::protocol
