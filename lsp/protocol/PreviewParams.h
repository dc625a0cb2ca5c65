// PreviewParams.h - Decodes the parameters of a preview, and selects its
// source.

#pragma once

#include "compiler/config/ArgumentShape.h"
#include "lsp/features/Preview.h"
#include "lsp/ipc/Preview.h"
#include "lsp/protocol/ParamDecoder.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Request.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird::protocol {

struct PreviewParams : DocumentParams {
  std::optional<std::string> target;
  std::optional<std::string> pipeline;
  std::optional<std::string> function;
  std::optional<ClientPosition> position;
  std::optional<std::string> scope;
  std::string spirvEnvironment;
  std::vector<std::string> shapes;
  std::string id;

  void decodeMembers(ParamDecoder &decoder) {
    DocumentParams::decodeMembers(decoder);
    decoder.decodeOptional("target", target);
    decoder.decodeOptional("pipeline", pipeline);
    decoder.decodeOptional("function", function);
    decoder.decodeOptional("position", position);
    decoder.decodeOptional("scope", scope);
    decoder.decodeOptional("spirvEnvironment", spirvEnvironment);
    decoder.decodeOptional("shapes", shapes);
    decoder.decodeOptional("id", id);
    if (!target && !pipeline)
      decoder.reportError("must have a 'target', a 'pipeline', or both");
    for (const std::string &shape : shapes)
      if (llvm::Error error = parseArgumentShape(shape).takeError())
        decoder.reportError("has an " + toString(std::move(error)));
    if (!llvm::is_contained({"", "full", "minimal"}, spirvEnvironment))
      decoder.reportError("has the invalid 'spirvEnvironment' '" +
                          spirvEnvironment + "'; expected 'full' or 'minimal'");
  }
};

/// Returns the part of the request's document that `params` select, and fills
/// in `previewInput`.
llvm::Expected<features::PreviewSource>
selectPreviewSource(const Request &request, const PreviewParams &params,
                    ipc::PreviewInput &previewInput);

} // namespace mlird::protocol
