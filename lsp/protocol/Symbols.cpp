// Symbols.cpp - Handles requests for document symbols, workspace symbols and
// call hierarchies.

#include "compiler/support/Registry.h"
#include "lsp/features/DocumentSymbols.h"
#include "lsp/features/Navigation.h"
#include "lsp/index/SymbolIndex.h"
#include "lsp/index/WorkspaceScan.h"
#include "lsp/protocol/JsonWriter.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/ParamDecoder.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/Server.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace mlird::protocol {
namespace {

using features::DocumentSymbol;

struct WorkspaceSymbolParams {
  std::string query;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeRequired("query", query);
  }
};

struct CallHierarchyItem {
  std::string uri;
  ClientRange selectionRange;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeRequired("uri", uri);
    decoder.decodeRequired("selectionRange", selectionRange);
  }
};

struct CallHierarchyParams {
  CallHierarchyItem item;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeRequired("item", item);
  }
  const std::string *getDocumentUri() const { return &item.uri; }
};

/// Returns the LSP `SymbolKind` for `kind`.
unsigned getSymbolKind(DocumentSymbol::Kind kind) {
  enum : unsigned {
    Module = 2,
    Namespace = 3,
    Class = 5,
    Function = 12,
    Variable = 13,
    Constant = 14
  };
  switch (kind) {
  case DocumentSymbol::Kind::Pass:
  case DocumentSymbol::Kind::Operation:
    return Namespace;
  case DocumentSymbol::Kind::Module:
    return Module;
  case DocumentSymbol::Kind::Function:
    return Function;
  case DocumentSymbol::Kind::Variable:
    return Variable;
  case DocumentSymbol::Kind::Attribute:
    return Constant;
  case DocumentSymbol::Kind::Type:
    return Class;
  }
  llvm_unreachable("all kinds are handled");
}

/// Writes `symbol` of the document `uri` to `out` as a `SymbolInformation`.
void writeSymbolInformation(JsonWriter &out, const std::string &uri,
                            const index::IndexedSymbol &symbol) {
  (out << R"({"name":)").writeString(symbol.name)
      << R"(,"kind":)" << getSymbolKind(symbol.kind);
  if (!symbol.containerName.empty())
    (out << R"(,"containerName":)").writeString(symbol.containerName);
  (out << R"(,"location":{"uri":)").writeString(uri)
      << R"(,"range":{"start":)" << symbol.start << R"(,"end":)" << symbol.end
      << "}}}";
}

/// Writes the members of `symbol` that a `DocumentSymbol` and a
/// `CallHierarchyItem` share.
void writeSymbolMembers(JsonWriter &out, const DocumentSymbol &symbol) {
  (out << "\"name\":").writeString(symbol.name) << ",\"detail\":";
  out.writeString(symbol.detail) << ",\"kind\":" << getSymbolKind(symbol.kind)
                                 << ",\"selectionRange\":" << symbol.nameSpan
                                 << ",\"range\":" << symbol.span;
}

void handleDocumentSymbols(const Request &request, const DocumentParams &) {
  OpenDocument &document = request.getDocument();
  JsonWriter out(document.getPositionConverter());
  if (!request.getServer().hasClientCapability(
          "/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport")) {
    out.writeArray(
        index::collectSymbols(document.syntax, document.encoding,
                              [](const DocumentSymbol &) { return true; }),
        [&](const index::IndexedSymbol &symbol) {
          writeSymbolInformation(out, document.uri, symbol);
        });
    return request.sendSerializedResponse(out.text);
  }
  std::vector<DocumentSymbol> symbols =
      features::collectDocumentSymbols(document.syntax);
  out << "[";
  for (size_t i = 0; i < symbols.size(); ++i) {
    writeSymbolMembers(out.beginElement() << "{", symbols[i]);
    uint32_t nextDepth = i + 1 < symbols.size() ? symbols[i + 1].depth : 0;
    out << (nextDepth > symbols[i].depth ? ",\"children\":[" : "}");
    for (uint32_t depth = symbols[i].depth; depth > nextDepth; --depth)
      out << "]}";
  }
  request.sendSerializedResponse((out << "]").text);
}

/// Runs `scan` in time slices, between which the server handles other messages,
/// then responds with the symbols that match `query`.
void searchWorkspace(const Request &request, const std::string &query,
                     const std::shared_ptr<index::SymbolIndex> &symbolIndex,
                     const std::shared_ptr<index::WorkspaceScan> &scan) {
  using namespace std::chrono_literals;
  Server &server = request.getServer();
  if (request.hasResponded())
    return;
  if (!scan->continueScan(*symbolIndex, 2ms)) {
    server.loop.scheduleTimer(0ms, [=] {
      request.runGuarded(
          [&] { searchWorkspace(request, query, symbolIndex, scan); });
    });
    return;
  }
  std::vector<index::DocumentOverlay> overlays;
  for (const auto &[uri, document] : server.getDocuments())
    overlays.push_back({uri, document->path, &document->syntax});
  // The matches contain positions, so the writer converts no offset.
  const syntax::TextBuffer emptyText("");
  JsonWriter out({emptyText, server.getEncoding()});
  out.writeArray(symbolIndex->findSymbols(query, overlays),
                 [&](const index::SymbolMatch &match) {
                   writeSymbolInformation(out, match.uri, match.symbol);
                 });
  request.sendSerializedResponse(out.text);
}

void registerWorkspaceSymbols(Server &server) {
  server.capabilities["workspaceSymbolProvider"] = true;
  auto symbolIndex = std::make_shared<index::SymbolIndex>(server.getEncoding());
  server.registerRequest<WorkspaceSymbolParams>(
      "workspace/symbol", [symbolIndex](const Request &request,
                                        const WorkspaceSymbolParams &params) {
        searchWorkspace(
            request, params.query, symbolIndex,
            std::make_shared<index::WorkspaceScan>(
                request.getServer().trust.workspaceDirectories.value_or(
                    std::vector<std::string>())));
      });
}

void writeCallHierarchyItem(JsonWriter &out, const OpenDocument &document,
                            const syntax::Op &op) {
  (out << "{\"uri\":").writeString(document.uri) << ",";
  writeSymbolMembers(out, *features::createOpSymbol(op));
  out << "}";
}

void prepareCallHierarchy(const Request &request,
                          const PositionParams &params) {
  OpenDocument &document = request.getDocument();
  const syntax::Op *op = features::findCallableAt(
      document.syntax, request.getOffset(params.position));
  if (!op)
    return request.sendResponse(nullptr);
  JsonWriter out(document.getPositionConverter());
  writeCallHierarchyItem(out << "[", document, *op);
  request.sendSerializedResponse((out << "]").text);
}

void handleCallHierarchyCalls(const Request &request,
                              const CallHierarchyParams &params,
                              bool isIncoming) {
  OpenDocument &document = request.getDocument();
  JsonWriter out(document.getPositionConverter());
  const syntax::Op *op = features::findCallableAt(
      document.syntax,
      out.positions.resolveRange(params.item.selectionRange).begin);
  if (!op)
    return request.sendResponse(nullptr);
  out.writeArray(
      isIncoming ? features::findCallers(*op)
                 : features::findCallees(document.syntax, *op),
      [&](const features::CallEdge &call) {
        writeCallHierarchyItem(out << (isIncoming ? "{\"from\":" : "{\"to\":"),
                               document, *call.other);
        out << ",\"fromRanges\":";
        out.writeArray(call.sites, [&](Span site) { out << site; }) << "}";
      });
  request.sendSerializedResponse(out.text);
}

struct SymbolsFeature final : Feature {
  void registerHandlers(Server &server) const override {
    server.capabilities["documentSymbolProvider"] = true;
    server.capabilities["callHierarchyProvider"] = true;
    server.registerRequest<DocumentParams>("textDocument/documentSymbol",
                                           handleDocumentSymbols);
    server.registerRequest<PositionParams>("textDocument/prepareCallHierarchy",
                                           prepareCallHierarchy);
    server.registerRequest<CallHierarchyParams>(
        "callHierarchy/incomingCalls",
        std::bind_back(handleCallHierarchyCalls, /*isIncoming=*/true));
    server.registerRequest<CallHierarchyParams>(
        "callHierarchy/outgoingCalls",
        std::bind_back(handleCallHierarchyCalls, /*isIncoming=*/false));
    registerWorkspaceSymbols(server);
  }
};
MLIRD_REGISTER(Feature, SymbolsFeature);

} // namespace
} // namespace mlird::protocol
