// Navigation.cpp - Handles requests for definitions, references, highlights and
// renames.

#include "lsp/features/Navigation.h"
#include "compiler/support/Registry.h"
#include "lsp/encoding/Json.h"
#include "lsp/encoding/Uri.h"
#include "lsp/features/Rename.h"
#include "lsp/ipc/Occurrences.h"
#include "lsp/protocol/ErrorCode.h"
#include "lsp/protocol/JsonWriter.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/ParamDecoder.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/Server.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/Span.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

namespace mlird::protocol {
namespace {

namespace fs = std::filesystem;
using features::OccurrenceSet;
using syntax::Occurrence;

struct ReferenceContext {
  bool includeDeclaration = true;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeOptional("includeDeclaration", includeDeclaration);
  }
};

struct ReferenceParams : PositionParams {
  ReferenceContext context;

  void decodeMembers(ParamDecoder &decoder) {
    PositionParams::decodeMembers(decoder);
    decoder.decodeOptional("context", context);
  }
};

struct RenameParams : PositionParams {
  std::string newName;

  void decodeMembers(ParamDecoder &decoder) {
    PositionParams::decodeMembers(decoder);
    decoder.decodeRequired("newName", newName);
  }
};

/// Returns the path of the source file `name`. A relative name is based on the
/// compiler's working directory, which is usually an ancestor of its output.
fs::path findSourceFile(const OpenDocument &document, const fs::path &name) {
  if (name.is_absolute())
    return name;
  std::error_code ignored;
  fs::path baseDirectory = document.path.empty()
                               ? fs::current_path(ignored)
                               : fs::path(document.path).parent_path();
  for (fs::path directory = baseDirectory; directory.has_relative_path();
       directory = directory.parent_path())
    if (fs::exists(directory / name, ignored))
      return directory / name;
  return baseDirectory / name;
}

Json convertFileLocation(const OpenDocument &document,
                         const features::FileLocation &location) {
  Json position{{"line", std::max(location.line, 1u) - 1},
                {"character", std::max(location.column, 1u) - 1}};
  fs::path file = findSourceFile(document, location.file).lexically_normal();
  return {{"uri", convertPathToUri(file.string())},
          {"range", {{"start", position}, {"end", position}}}};
}

std::optional<Occurrence> findOccurrenceAtCursor(const Request &request,
                                                 const PositionParams &params) {
  return syntax::findOccurrenceAt(request.getDocument().syntax,
                                  request.getOffset(params.position));
}

/// Calls `callback(request, occurrences)` with the occurrences that MLIR
/// resolved, if `isAmbiguous` is set and the current text is checked, and
/// otherwise with none.
template <typename Then>
void queryResolvedOccurrences(const Request &request,
                              const PositionParams &params, bool isAmbiguous,
                              Then callback) {
  if (!isAmbiguous || !request.getDocument().diagnostics)
    return callback(request, OccurrenceSet());
  request.sendOptionalQuery(
      ipc::OccurrencesQuery{request.getOffset(params.position)},
      [callback](const Request &request,
                 std::optional<std::vector<Offset>> offsets) {
        callback(request, features::resolveOccurrencesAt(
                              request.getDocument().syntax,
                              offsets.value_or(std::vector<Offset>())));
      });
}

/// Calls `callback(request, occurrence, occurrences)` with all occurrences of
/// the same entity.
template <typename Then>
void resolveOccurrences(const Request &request, const PositionParams &params,
                        Occurrence occurrence, Then callback) {
  queryResolvedOccurrences(
      request, params, features::areOccurrencesUncertain(occurrence),
      [=](const Request &request, OccurrenceSet exact) {
        callback(request, occurrence,
                 exact.definition ? std::move(exact)
                                  : features::findOccurrences(occurrence));
      });
}

void handleDefinition(const Request &request, const PositionParams &params) {
  OpenDocument &document = request.getDocument();
  std::optional<Occurrence> occurrence =
      findOccurrenceAtCursor(request, params);
  if (!occurrence) {
    Json locations = Json::array();
    for (const features::FileLocation &location : features::findFileLocations(
             document.syntax, request.getOffset(params.position)))
      locations.push_back(convertFileLocation(document, location));
    return request.sendResponse(locations);
  }
  queryResolvedOccurrences(
      request, params, features::isDefinitionUncertain(*occurrence),
      [occurrence, &document](const Request &request,
                              const OccurrenceSet &exact) {
        std::optional<Occurrence> found =
            exact.definition
                ? exact.definition
                : features::findDefinition(document.syntax, *occurrence);
        Json locations = Json::array();
        if (found)
          locations.push_back(
              {{"uri", document.uri},
               {"range", document.getPositionConverter().serializeRange(
                             found->name.span)}});
        request.sendResponse(locations);
      });
}

void sendReferences(const ReferenceParams &params, const Request &request,
                    const Occurrence &occurrence, OccurrenceSet occurrences) {
  std::vector<Occurrence> found =
      features::collectReferences(occurrence, std::move(occurrences));
  if (!params.context.includeDeclaration)
    llvm::erase_if(found, std::mem_fn(&Occurrence::isDefinition));
  std::string uri = serializeJson(request.getDocument().uri);
  JsonWriter out(request.getDocument().getPositionConverter());
  out.writeArray(found, [&](const Occurrence &element) {
    out << "{\"uri\":" << uri
        << ",\"range\":" << element.getSpanWithResultNumber() << "}";
  });
  request.sendSerializedResponse(out.text);
}

void handleReferences(const Request &request, const ReferenceParams &params) {
  if (std::optional<Occurrence> occurrence =
          findOccurrenceAtCursor(request, params))
    return resolveOccurrences(request, params, *occurrence,
                              std::bind_front(sendReferences, params));
  request.sendResponse(Json::array());
}

/// Responds from the syntax tree only, since clients send this request on every
/// cursor move.
void handleDocumentHighlights(const Request &request,
                              const PositionParams &params) {
  constexpr unsigned read = 2, write = 3;
  std::vector<Occurrence> found;
  if (std::optional<Occurrence> occurrence =
          findOccurrenceAtCursor(request, params))
    found = features::collectReferences(*occurrence,
                                        features::findOccurrences(*occurrence));
  JsonWriter out(request.getDocument().getPositionConverter());
  out.writeArray(found, [&](const Occurrence &occurrence) {
    out << "{\"range\":" << occurrence.getSpanWithResultNumber()
        << ",\"kind\":" << (occurrence.isDefinition() ? write : read) << "}";
  });
  request.sendSerializedResponse(out.text);
}

/// Calls `callback(request, occurrence, occurrences)`, or fails `request` if
/// the name cannot be renamed.
template <typename Then>
void resolveRenamableOccurrences(const Request &request,
                                 const PositionParams &params, Then callback) {
  std::optional<Occurrence> occurrence =
      findOccurrenceAtCursor(request, params);
  if (!occurrence)
    return request.sendError(
        ErrorCode::RequestFailed,
        "only a value, block, symbol or alias can be renamed");
  resolveOccurrences(
      request, params, *occurrence,
      [callback](const Request &request, const Occurrence &occurrence,
                 const OccurrenceSet &occurrences) {
        if (llvm::Error reason =
                features::checkRenamable(occurrence, occurrences))
          return request.sendError(ErrorCode::RequestFailed, std::move(reason));
        callback(request, occurrence, occurrences);
      });
}

void prepareRename(const PositionParams &params, const Request &request,
                   const Occurrence &occurrence, const OccurrenceSet &) {
  // Clients reject a range that does not contain the cursor, as in `%r#1`.
  Span span =
      occurrence.name.span.containsInclusive(request.getOffset(params.position))
          ? occurrence.name.span
          : occurrence.getSpanWithResultNumber();
  request.sendResponse(
      {{"range",
        request.getDocument().getPositionConverter().serializeRange(span)},
       {"placeholder", occurrence.getIdentifier().str()}});
}

void renameOccurrences(const RenameParams &params, const Request &request,
                       const Occurrence &, const OccurrenceSet &occurrences) {
  auto edits = features::computeRenameEdits(occurrences, params.newName);
  if (!edits)
    return request.sendError(ErrorCode::RequestFailed, edits.takeError());
  OpenDocument &document = request.getDocument();
  JsonWriter out(document.getPositionConverter());
  if (request.getServer().hasClientCapability(
          "/workspace/workspaceEdit/documentChanges")) {
    out << "{\"documentChanges\":[{\"textDocument\":"
        << serializeJson({{"uri", document.uri}, {"version", document.version}})
        << ",\"edits\":";
    out.writeEdits(*edits) << "}]}";
  } else {
    out << "{\"changes\":{" << serializeJson(document.uri) << ":";
    out.writeEdits(*edits) << "}}";
  }
  request.sendSerializedResponse(out.text);
}

struct NavigationFeature final : Feature {
  void registerHandlers(Server &server) const override {
    server.capabilities["definitionProvider"] = true;
    server.capabilities["referencesProvider"] = true;
    server.capabilities["documentHighlightProvider"] = true;
    server.capabilities["renameProvider"] =
        server.hasClientCapability("/textDocument/rename/prepareSupport")
            ? Json{{"prepareProvider", true}}
            : Json(true);
    server.registerRequest<PositionParams>("textDocument/definition",
                                           handleDefinition);
    server.registerRequest<ReferenceParams>("textDocument/references",
                                            handleReferences);
    server.registerRequest<PositionParams>("textDocument/documentHighlight",
                                           handleDocumentHighlights);
    server.registerRequest<PositionParams>(
        "textDocument/prepareRename",
        [](const Request &request, const PositionParams &params) {
          resolveRenamableOccurrences(request, params,
                                      std::bind_front(prepareRename, params));
        });
    server.registerRequest<RenameParams>(
        "textDocument/rename",
        [](const Request &request, const RenameParams &params) {
          resolveRenamableOccurrences(
              request, params, std::bind_front(renameOccurrences, params));
        });
  }
};
MLIRD_REGISTER(Feature, NavigationFeature);

} // namespace
} // namespace mlird::protocol
