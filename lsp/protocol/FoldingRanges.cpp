// FoldingRanges.cpp - Handles requests for folding ranges and selection ranges.

#include "lsp/features/FoldingRanges.h"
#include "compiler/support/Registry.h"
#include "lsp/features/SelectionRanges.h"
#include "lsp/protocol/JsonWriter.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/ParamDecoder.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/Server.h"
#include "lsp/syntax/Span.h"

#include <string>
#include <vector>

namespace mlird::protocol {
namespace {

using features::FoldingRange;

struct SelectionRangeParams : DocumentParams {
  std::vector<ClientPosition> positions;

  void decodeMembers(ParamDecoder &decoder) {
    DocumentParams::decodeMembers(decoder);
    decoder.decodeRequired("positions", positions);
  }
};

void handleFoldingRanges(const Request &request, const DocumentParams &) {
  OpenDocument &document = request.getDocument();
  bool isLineFoldingOnly = request.getServer().hasClientCapability(
      "/textDocument/foldingRange/lineFoldingOnly");
  JsonWriter out(document.getPositionConverter());
  auto writeEndpoint = [&](llvm::StringRef end, Offset offset) {
    out << "\"" << end << "Line\":" << document.getText().getLineNumber(offset);
    if (!isLineFoldingOnly)
      out << ",\"" << end
          << "Character\":" << out.positions.getPosition(offset).character;
  };
  out.writeArray(
      features::findFoldingRanges(document.syntax, isLineFoldingOnly),
      [&](const FoldingRange &fold) {
        out << "{";
        writeEndpoint("start", fold.span.begin);
        out << ",";
        writeEndpoint("end", fold.span.end);
        if (fold.kind != FoldingRange::Kind::Code)
          (out << ",\"kind\":")
              .writeString(fold.kind == FoldingRange::Kind::Comment ? "comment"
                                                                    : "region");
        out << "}";
      });
  request.sendSerializedResponse(out.text);
}

void handleSelectionRanges(const Request &request,
                           const SelectionRangeParams &params) {
  OpenDocument &document = request.getDocument();
  JsonWriter out(document.getPositionConverter());
  out.writeArray(params.positions, [&](const ClientPosition &position) {
    std::vector<Span> spans = features::findSelectionRanges(
        document.syntax, out.positions.resolvePosition(position));
    llvm::interleave(
        spans, [&](Span span) { out << "{\"range\":" << span; },
        [&] { out << ",\"parent\":"; });
    out << std::string(spans.size(), '}');
  });
  request.sendSerializedResponse(out.text);
}

struct FoldingRangesFeature final : Feature {
  void registerHandlers(Server &server) const override {
    server.capabilities["foldingRangeProvider"] = true;
    server.capabilities["selectionRangeProvider"] = true;
    server.registerRequest<DocumentParams>("textDocument/foldingRange",
                                           handleFoldingRanges);
    server.registerRequest<SelectionRangeParams>("textDocument/selectionRange",
                                                 handleSelectionRanges);
  }
};
MLIRD_REGISTER(Feature, FoldingRangesFeature);

} // namespace
} // namespace mlird::protocol
