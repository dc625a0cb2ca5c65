// Completion.cpp - Handles completion and `completionItem/resolve`.
//
// If the document worker is busy, the response uses the syntax tree only.

#include "lsp/features/Completion.h"
#include "compiler/support/Registry.h"
#include "lsp/encoding/Json.h"
#include "lsp/features/Documentation.h"
#include "lsp/ods/ODSDatabase.h"
#include "lsp/ods/SyntaxTemplate.h"
#include "lsp/protocol/JsonWriter.h"
#include "lsp/protocol/Markup.h"
#include "lsp/protocol/ParamDecoder.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/Server.h"

#include <cstdint>
#include <memory>
#include <string>

namespace mlird::protocol {
namespace {

using features::CompletionItem;

/// A `CompletionItem`, whose `data` names its ODS record.
struct ResolveCompletionParams {
  Json item;
  std::string data;

  void decodeMembers(ParamDecoder &decoder) {
    item = decoder.getObject();
    decoder.decodeOptional("data", data);
  }
};

constexpr const char *itemDocumentationFormats =
    "/textDocument/completion/completionItem/documentationFormat";

/// Returns the LSP `CompletionItemKind` for `kind`.
int getCompletionItemKind(CompletionItem::Kind kind) {
  constexpr int module = 9, field = 5, variable = 6, function = 3,
                reference = 18, type = 7, constant = 21, keyword = 14;
  constexpr int kinds[] = {module,    field, variable, function,
                           reference, type,  constant, keyword};
  return kinds[static_cast<int>(kind)];
}

void sendCompletion(const Request &request,
                    const features::CompletionList &completion) {
  const Server &server = request.getServer();
  bool supportsSnippets = server.hasClientCapability(
      "/textDocument/completion/completionItem/snippetSupport");
  const char *kind = getMarkupKind(server, itemDocumentationFormats);
  JsonWriter json(request.getDocument().getPositionConverter());
  json << R"({"isIncomplete":)" << (completion.isIncomplete ? "true" : "false")
       << R"(,"items":)";
  // Clients sort by text, so all ranks have the same number of digits.
  uint64_t rank = 100000;
  json.writeArray(completion.items, [&](const CompletionItem &item) {
    (json << R"({"label":)").writeString(item.label);
    json << R"(,"kind":)" << getCompletionItemKind(item.kind)
         << R"(,"sortText":")" << rank++ << "\"";
    if (!item.detail.empty())
      (json << R"(,"detail":)").writeString(item.detail);
    if (auto entry = ods::findRecord(item.recordName)) {
      json << R"(,"documentation":{"kind":")" << kind << R"(","value":)";
      json.writeString(
          convertMarkup(features::formatBriefDocumentation(*entry), kind))
          << R"(},"data":)";
      json.writeString(item.recordName);
    }
    std::string text = item.label;
    if (supportsSnippets && !item.syntaxTemplate.empty()) {
      json << R"(,"insertTextFormat":2)";
      text += ods::convertTemplateToSnippet(item.syntaxTemplate);
    }
    json << R"(,"textEdit":{"range":)" << completion.span << R"(,"newText":)";
    json.writeString(text) << "}}";
  });
  request.sendSerializedResponse((json << "}").text);
}

void handleCompletion(const Request &request, const PositionParams &params) {
  auto completion =
      std::make_shared<features::CompletionList>(features::computeCompletions(
          request.getDocument().syntax, request.getOffset(params.position)));
  if (!completion->query)
    return sendCompletion(request, *completion);
  request.sendOptionalQuery(
      *completion->query, [completion](const Request &request, auto result) {
        if (result)
          completion->mergeQueryResult(request.getDocument().syntax,
                                       std::move(*result));
        else
          completion->isIncomplete = true;
        sendCompletion(request, *completion);
      });
}

void resolveCompletionItem(const Request &request,
                           ResolveCompletionParams &params) {
  Json &item = params.item;
  if (auto entry = ods::findRecord(params.data))
    item["documentation"] =
        createMarkup(request.getServer(), itemDocumentationFormats,
                     features::formatBriefDocumentation(*entry) +
                         features::formatDetailedDocumentation(*entry));
  request.sendResponse(item);
}

struct CompletionFeature final : Feature {
  void registerHandlers(Server &server) const override {
    server.capabilities["completionProvider"] = {
        {"triggerCharacters", {".", "%", "@", "^", "#", "!", "\"", "<"}},
        {"resolveProvider", true}};
    server.registerRequest<PositionParams>("textDocument/completion",
                                           handleCompletion);
    server.registerRequest<ResolveCompletionParams>("completionItem/resolve",
                                                    resolveCompletionItem);
  }
};
MLIRD_REGISTER(Feature, CompletionFeature);

} // namespace
} // namespace mlird::protocol
