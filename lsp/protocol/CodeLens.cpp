// CodeLens.cpp - Provides code lenses on functions and RUN lines.

#include "compiler/config/PipelineParser.h"
#include "compiler/support/Registry.h"
#include "lsp/encoding/Json.h"
#include "lsp/features/Documentation.h"
#include "lsp/lit/CommentIndex.h"
#include "lsp/lit/RunLines.h"
#include "lsp/protocol/Command.h"
#include "lsp/protocol/LspPositionConverter.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/Server.h"
#include "lsp/syntax/FunctionSlice.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"

#include <string>
#include <vector>

using namespace llvm;

namespace mlird::protocol {
namespace {

/// The limit on functions, since clients request all code lenses after each
/// pause in typing.
constexpr size_t maxFunctionsWithLenses = 500;
constexpr Offset maxTestBytes = 16 << 20;

std::vector<lit::RunLine> collectRunLines(const syntax::TextBuffer &text) {
  if (text.size() > maxTestBytes)
    return {};
  return lit::findRunLines(text, lit::CommentIndex(text));
}

void handleCodeLenses(const Request &request, const DocumentParams &) {
  const OpenDocument &document = request.getDocument();
  LspPositionConverter positions = document.getPositionConverter();
  Json lenses = Json::array();
  auto addCodeLens = [&](Span span, const char *title, const char *command,
                         Json argument) {
    argument["textDocument"]["uri"] = document.uri;
    argument["position"] = positions.serializePosition(span.begin);
    lenses.push_back({{"range", positions.serializeRange(span)},
                      {"command",
                       {{"title", title},
                        {"command", getCommandId(command)},
                        {"arguments", Json::array({std::move(argument)})}}}});
  };
  for (const lit::RunLine &line : collectRunLines(document.getText())) {
    addCodeLens(line.lines[0], "Run", runLineCommand, Json::object());
    std::vector<std::string> pipelines;
    for (const lit::Command &command : line.parseCommands())
      if (std::string pipeline = command.getPipelineText(); !pipeline.empty())
        pipelines.push_back(std::move(pipeline));
    if (!pipelines.empty())
      addCodeLens(line.lines[0], "Preview pipeline", showPreviewCommand,
                  {{"pipeline", joinPipelines(pipelines)}, {"scope", "chunk"}});
  }
  for (const syntax::Op *function :
       syntax::collectFunctions(document.syntax, maxFunctionsWithLenses)) {
    // No target supports the functions of an unregistered dialect.
    if (!features::findOpRecord(*function))
      continue;
    std::string name = syntax::getFunctionName(document.syntax, *function);
    addCodeLens(function->getNameSpan(), "HLS", showPreviewCommand,
                {{"target", "hls"}, {"function", name}});
    addCodeLens(function->getNameSpan(), "SPIR-V", showPreviewCommand,
                {{"target", "spirv"}, {"function", name}});
  }
  request.sendResponse(lenses);
}

struct CodeLensFeature final : Feature {
  void registerHandlers(Server &server) const override {
    server.capabilities["codeLensProvider"]["resolveProvider"] = false;
    server.registerRequest<DocumentParams>("textDocument/codeLens",
                                           handleCodeLenses);
  }
};
MLIRD_REGISTER(Feature, CodeLensFeature);

} // namespace
} // namespace mlird::protocol
