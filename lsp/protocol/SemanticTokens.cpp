// SemanticTokens.cpp - Handles full, range and delta requests for semantic
// tokens.

#include "lsp/features/SemanticTokens.h"
#include "compiler/support/Registry.h"
#include "lsp/encoding/Json.h"
#include "lsp/encoding/PositionConverter.h"
#include "lsp/protocol/JsonWriter.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/ParamDecoder.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/Server.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"

#include <cstdint>
#include <map>
#include <memory>
#include <string>

namespace mlird::protocol {
namespace {

using features::SemanticToken;

struct SemanticTokensDeltaParams : DocumentParams {
  std::string previousResultId;

  void decodeMembers(ParamDecoder &decoder) {
    DocumentParams::decodeMembers(decoder);
    decoder.decodeRequired("previousResultId", previousResultId);
  }
};

constexpr size_t numbersPerToken = 5;

/// Writes `tokens` to `out`, each relative to its predecessor. The predecessor
/// of the first starts at the offset `previous`.
void writeTokenData(JsonWriter &out, llvm::ArrayRef<SemanticToken> tokens,
                    Offset previous = 0) {
  Position last = out.positions.getPosition(previous);
  out << "\"data\":";
  out.writeArray(tokens, [&](const SemanticToken &token) {
    Position position = out.positions.getPosition(token.span.begin);
    out << position.line - last.line << ","
        << position.character -
               (position.line == last.line ? last.character : 0)
        << ","
        << out.positions.getPosition(token.span.end).character -
               position.character
        << "," << uint64_t(token.kind) << (token.isDefinition ? ",1" : ",0");
    last = position;
  });
}

void handleSemanticTokensRange(const Request &request,
                               const RangeParams &params) {
  OpenDocument &document = request.getDocument();
  JsonWriter out(document.getPositionConverter());
  writeTokenData(out << "{",
                 features::findSemanticTokens(document.syntax,
                                              request.getSpan(params.range)));
  request.sendSerializedResponse((out << "}").text);
}

/// The last result that was sent for each document.
class SemanticTokenResultCache {
public:
  void sendTokens(const Request &request, const std::string &previousId) {
    OpenDocument &document = request.getDocument();
    auto [entry, isNew] =
        resultsByUri.try_emplace(document.uri, document.syntax);
    Result &result = entry->second;
    features::SemanticTokenCache::TokenDelta change =
        result.cache.update(document.syntax);
    bool isDelta = !isNew && result.id == previousId;
    result.id = std::to_string(++lastId);

    llvm::ArrayRef<SemanticToken> tokens = result.cache.getTokens();
    JsonWriter out(document.getPositionConverter());
    (out << "{\"resultId\":").writeString(result.id) << ",";
    if (!isDelta) {
      writeTokenData(out, tokens);
    } else if (change.removedCount == 0 && change.addedCount == 0) {
      out << "\"edits\":[]";
    } else {
      out << "\"edits\":[{\"start\":" << change.firstIndex * numbersPerToken
          << ",\"deleteCount\":" << change.removedCount * numbersPerToken
          << ",";
      writeTokenData(
          out, tokens.slice(change.firstIndex, change.addedCount),
          change.firstIndex ? tokens[change.firstIndex - 1].span.begin : 0);
      out << "}]";
    }
    request.sendSerializedResponse((out << "}").text);
  }

  void eraseDocument(const OpenDocument &document) {
    resultsByUri.erase(document.uri);
  }

private:
  struct Result {
    explicit Result(const syntax::Document &index) : cache(index) {}
    features::SemanticTokenCache cache;
    std::string id;
  };
  std::map<std::string, Result> resultsByUri;
  uint64_t lastId = 0;
};

struct SemanticTokensFeature final : Feature {
  void registerHandlers(Server &server) const override {
    // In the order of `SemanticToken::Kind`.
    Json types{"keyword", "variable", "label", "function", "macro", "type"};
    server.capabilities["semanticTokensProvider"] = {
        {"legend",
         {{"tokenTypes", types}, {"tokenModifiers", {"declaration"}}}},
        {"range", true},
        {"full", {{"delta", true}}}};
    auto results = std::make_shared<SemanticTokenResultCache>();
    server.registerRequest<RangeParams>("textDocument/semanticTokens/range",
                                        handleSemanticTokensRange);
    server.registerRequest<DocumentParams>(
        "textDocument/semanticTokens/full",
        [results](const Request &request, const DocumentParams &) {
          results->sendTokens(request, "");
        });
    server.registerRequest<SemanticTokensDeltaParams>(
        "textDocument/semanticTokens/full/delta",
        [results](const Request &request,
                  const SemanticTokensDeltaParams &params) {
          results->sendTokens(request, params.previousResultId);
        });
    for (DocumentEvent event : {DocumentEvent::Opened, DocumentEvent::Closing})
      server.registerDocumentListener(event, [results](OpenDocument &document) {
        results->eraseDocument(document);
      });
  }
};
MLIRD_REGISTER(Feature, SemanticTokensFeature);

} // namespace
} // namespace mlird::protocol
