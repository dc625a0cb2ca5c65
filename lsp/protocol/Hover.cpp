// Hover.cpp - Handles `textDocument/hover`.
//
// If the document worker is busy, the response uses the syntax tree only.

#include "lsp/features/Hover.h"
#include "compiler/support/Registry.h"
#include "lsp/ipc/SemanticQueries.h"
#include "lsp/protocol/Markup.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/Server.h"

#include <optional>
#include <string>

namespace mlird::protocol {
namespace {

void handleHover(const Request &request, const PositionParams &params) {
  std::optional<features::Hover> found = features::computeHover(
      request.getDocument().syntax, request.getOffset(params.position));
  if (!found)
    return request.sendResponse(nullptr);
  auto sendHover = [hover =
                        *found](const Request &request,
                                std::optional<ipc::HoverQuery::Result> result) {
    std::string text =
        hover.renderMarkdown(result.value_or(ipc::HoverQuery::Result()));
    if (text.empty())
      return request.sendResponse(nullptr);
    request.sendResponse(
        {{"contents", createMarkup(request.getServer(),
                                   "/textDocument/hover/contentFormat", text)},
         {"range", request.getDocument().getPositionConverter().serializeRange(
                       hover.span)}});
  };
  if (found->query)
    request.sendOptionalQuery(*found->query, sendHover);
  else
    sendHover(request, std::nullopt);
}

struct HoverFeature final : Feature {
  void registerHandlers(Server &server) const override {
    server.capabilities["hoverProvider"] = true;
    server.registerRequest<PositionParams>("textDocument/hover", handleHover);
  }
};
MLIRD_REGISTER(Feature, HoverFeature);

} // namespace
} // namespace mlird::protocol
