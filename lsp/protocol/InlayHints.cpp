// InlayHints.cpp - Handles `textDocument/inlayHint`.
//
// If the document worker is busy, the response is empty, and the client is
// requested to refresh its hints once the document is checked.

#include "compiler/support/Registry.h"
#include "lsp/encoding/Json.h"
#include "lsp/ipc/SemanticQueries.h"
#include "lsp/protocol/JsonWriter.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/Server.h"

#include <memory>
#include <set>
#include <string>
#include <vector>

namespace mlird::protocol {
namespace {

void sendInlayHints(const Request &request,
                    llvm::ArrayRef<ipc::InlayHint> hints) {
  JsonWriter json(request.getDocument().getPositionConverter());
  json.writeArray(hints, [&](const ipc::InlayHint &hint) {
    json << R"({"position":)" << json.positions.getPosition(hint.offset);
    json << (hint.isType ? R"(,"kind":1)" : R"(,"paddingLeft":true)");
    if (!hint.tooltip.empty())
      (json << R"(,"tooltip":)").writeString(hint.tooltip);
    (json << R"(,"label":)").writeString(hint.label) << "}";
  });
  request.sendSerializedResponse(json.text);
}

struct InlayHintsFeature final : Feature {
  void registerHandlers(Server &server) const override {
    server.capabilities["inlayHintProvider"] = true;
    // The documents whose current version received an empty response.
    auto urisToRefresh = std::make_shared<std::set<std::string>>();
    server.registerRequest<RangeParams>(
        "textDocument/inlayHint",
        [=](const Request &request, const RangeParams &params) {
          request.sendOptionalQuery(
              ipc::InlayHintQuery{request.getSpan(params.range)},
              [=](const Request &request, auto hints) {
                if (!hints && !request.getDocument().diagnostics)
                  urisToRefresh->insert(request.getDocument().uri);
                sendInlayHints(request,
                               hints.value_or(std::vector<ipc::InlayHint>()));
              });
        });
    for (DocumentEvent event : {DocumentEvent::Changed, DocumentEvent::Closing})
      server.registerDocumentListener(event, [=](OpenDocument &document) {
        urisToRefresh->erase(document.uri);
      });
    server.registerDocumentListener(
        DocumentEvent::Checked, [=, &server](OpenDocument &document) {
          if (urisToRefresh->erase(document.uri) &&
              server.hasClientCapability("/workspace/inlayHint/refreshSupport"))
            server.sendRequest("workspace/inlayHint/refresh", Json::object());
        });
  }
};
MLIRD_REGISTER(Feature, InlayHintsFeature);

} // namespace
} // namespace mlird::protocol
