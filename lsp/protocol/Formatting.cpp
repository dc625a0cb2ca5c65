// Formatting.cpp - Handles requests to format a document or a range.

#include "compiler/support/Registry.h"
#include "lsp/features/Format.h"
#include "lsp/protocol/JsonWriter.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/ParamDecoder.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/Server.h"
#include "lsp/syntax/Span.h"

#include <algorithm>
#include <cstdint>
#include <string>

namespace mlird::protocol {
namespace {

struct FormattingOptions {
  int64_t tabSize = 2;
  bool insertSpaces = true;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeOptional("tabSize", tabSize);
    decoder.decodeOptional("insertSpaces", insertSpaces);
  }
};

struct FormattingParams : DocumentParams {
  FormattingOptions options;

  void decodeMembers(ParamDecoder &decoder) {
    DocumentParams::decodeMembers(decoder);
    decoder.decodeRequired("options", options);
  }
};

struct RangeFormattingParams : FormattingParams {
  ClientRange range;

  void decodeMembers(ParamDecoder &decoder) {
    FormattingParams::decodeMembers(decoder);
    decoder.decodeRequired("range", range);
  }
};

void formatSpan(const Request &request, const FormattingOptions &options,
                Span span) {
  std::string indentUnit = "\t";
  if (options.insertSpaces)
    indentUnit.assign(std::clamp<int64_t>(options.tabSize, 1, 16), ' ');
  OpenDocument &document = request.getDocument();
  JsonWriter out(document.getPositionConverter());
  request.sendSerializedResponse(
      out.writeEdits(
             features::formatDocument(document.syntax, span, indentUnit))
          .text);
}

void handleFormatting(const Request &request, const FormattingParams &params) {
  formatSpan(request, params.options,
             {0, request.getDocument().getText().size()});
}

void handleRangeFormatting(const Request &request,
                           const RangeFormattingParams &params) {
  Span span = request.getSpan(params.range);
  // A selection of entire lines ends at the start of the next line.
  if (span.size() > 0 && request.getDocument()
                                 .getPositionConverter()
                                 .getPosition(span.end)
                                 .character == 0)
    --span.end;
  formatSpan(request, params.options, span);
}

struct FormattingFeature final : Feature {
  void registerHandlers(Server &server) const override {
    server.capabilities["documentFormattingProvider"] = true;
    server.capabilities["documentRangeFormattingProvider"] = true;
    server.registerRequest<FormattingParams>("textDocument/formatting",
                                             handleFormatting);
    server.registerRequest<RangeFormattingParams>(
        "textDocument/rangeFormatting", handleRangeFormatting);
  }
};
MLIRD_REGISTER(Feature, FormattingFeature);

} // namespace
} // namespace mlird::protocol
