// SignatureHelp.cpp - Handles `textDocument/signatureHelp`.

#include "lsp/features/SignatureHelp.h"
#include "compiler/support/Registry.h"
#include "lsp/encoding/Json.h"
#include "lsp/encoding/PositionConverter.h"
#include "lsp/protocol/LspPositionConverter.h"
#include "lsp/protocol/Markup.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/Server.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/ADT/StringExtras.h"

#include <optional>
#include <string>

namespace mlird::protocol {
namespace {

void handleSignatureHelp(const Request &request, const PositionParams &params) {
  std::optional<features::Signature> signature = features::computeSignatureHelp(
      request.getDocument().syntax, request.getOffset(params.position));
  if (!signature)
    return request.sendResponse(nullptr);
  const Server &server = request.getServer();
  std::string prefix = "/textDocument/signatureHelp/signatureInformation/";
  bool supportsOffsets = server.hasClientCapability(
      prefix + "parameterInformation/labelOffsetSupport");
  syntax::TextBuffer label(
      llvm::join(llvm::split(signature->label, '\n'), " "));
  // The negotiated encoding applies to positions, not to label offsets.
  LspPositionConverter positions(label, Encoding::Utf16);
  Json parameters = Json::array();
  for (const auto &[span, documentation] : signature->parameters) {
    Json &parameter = parameters.emplace_back();
    if (supportsOffsets)
      parameter["label"] = {positions.getPosition(span.begin).character,
                            positions.getPosition(span.end).character};
    else
      parameter["label"] = label.copyText(span);
    if (!documentation.empty())
      parameter["documentation"] = documentation;
  }
  Json json = {{"label", label.copyText({0, label.size()})},
               {"parameters", parameters},
               {"documentation",
                createMarkup(server, (prefix + "documentationFormat").c_str(),
                             signature->documentation)}};
  request.sendResponse({{"signatures", Json::array({json})},
                        {"activeSignature", 0},
                        {"activeParameter", signature->activeParameter}});
}

struct SignatureHelpFeature final : Feature {
  void registerHandlers(Server &server) const override {
    server.capabilities["signatureHelpProvider"] = {
        {"triggerCharacters", {"(", ",", "["}},
        {"retriggerCharacters", {" ", ":"}}};
    server.registerRequest<PositionParams>("textDocument/signatureHelp",
                                           handleSignatureHelp);
  }
};
MLIRD_REGISTER(Feature, SignatureHelpFeature);

} // namespace
} // namespace mlird::protocol
