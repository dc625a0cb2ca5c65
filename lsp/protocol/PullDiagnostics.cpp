// PullDiagnostics.cpp - Handles `textDocument/diagnostic`.

#include "compiler/support/Registry.h"
#include "lsp/encoding/Json.h"
#include "lsp/ipc/Actions.h"
#include "lsp/protocol/LspPositionConverter.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/Server.h"
#include "lsp/syntax/Diagnostic.h"

namespace mlird::protocol {
namespace {

void sendDiagnosticReport(const Request &request) {
  const OpenDocument &document = request.getDocument();
  LspPositionConverter positions = document.getPositionConverter();
  Json items = Json::array();
  for (const Diagnostic &diagnostic : *document.diagnostics)
    items.push_back(convertDiagnostic(document.uri, diagnostic, positions));
  for (const auto &[source, diagnostics] : document.extraDiagnostics)
    for (const Diagnostic &diagnostic : diagnostics)
      items.push_back(convertDiagnostic(document.uri, diagnostic, positions));
  request.sendResponse({{"kind", "full"}, {"items", items}});
}

void handlePullDiagnostics(const Request &request, const DocumentParams &) {
  if (request.getDocument().diagnostics)
    return sendDiagnosticReport(request);
  // A response to any query implies that the diagnostics have arrived.
  request.sendQuery(ipc::ListActionsQuery(),
                    [](const Request &request, const auto &) {
                      sendDiagnosticReport(request);
                    });
}

struct PullDiagnosticsFeature final : Feature {
  void registerHandlers(Server &server) const override {
    // A client that accepts both kinds would show each diagnostic twice.
    if (!server.getClientCapability("/textDocument/publishDiagnostics")
             .is_object())
      server.capabilities["diagnosticProvider"] = {
          {"interFileDependencies", false}, {"workspaceDiagnostics", false}};
    server.registerRequest<DocumentParams>("textDocument/diagnostic",
                                           handlePullDiagnostics);
  }
};
MLIRD_REGISTER(Feature, PullDiagnosticsFeature);

} // namespace
} // namespace mlird::protocol
