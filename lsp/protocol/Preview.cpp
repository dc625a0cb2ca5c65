// Preview.cpp - Handles `mlird/preview`, `mlird/steps` and the related
// requests.
//
// docs/protocol.md specifies the messages.

#include "lsp/features/Preview.h"
#include "compiler/support/Registry.h"
#include "lsp/encoding/Json.h"
#include "lsp/features/PipelineTraceCache.h"
#include "lsp/ipc/ListTargets.h"
#include "lsp/ipc/Preview.h"
#include "lsp/protocol/ConfigWatcher.h"
#include "lsp/protocol/ErrorCode.h"
#include "lsp/protocol/JsonWriter.h"
#include "lsp/protocol/LspPositionConverter.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/ParamDecoder.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/PreviewParams.h"
#include "lsp/protocol/Progress.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/Server.h"
#include "lsp/supervisor/TaskQueue.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/Support/Base64.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <vector>

using namespace llvm;

namespace mlird::protocol {
namespace {

using features::PreviewSource;
using ipc::PreviewStatus;

struct ClosePreviewParams : DocumentParams {
  std::string id;

  void decodeMembers(ParamDecoder &decoder) {
    DocumentParams::decodeMembers(decoder);
    decoder.decodeOptional("id", id);
  }
};

struct RunPipelineParams : PreviewParams {
  Json workDoneToken;

  void decodeMembers(ParamDecoder &decoder) {
    PreviewParams::decodeMembers(decoder);
    decoder.decodeOptional("workDoneToken", workDoneToken);
  }
};

struct SnapshotParams {
  int64_t run = 0;
  int64_t index = 0;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeRequired("run", run);
    decoder.decodeRequired("index", index);
  }
};

struct ListPassesParams {
  std::optional<UriParams> textDocument;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeOptional("textDocument", textDocument);
  }
  const std::string *getDocumentUri() const {
    return textDocument ? &textDocument->uri : nullptr;
  }
};

Json convertDiagnostics(const std::string &uri, LspPositionConverter positions,
                        ArrayRef<Diagnostic> diagnostics) {
  Json list = Json::array();
  for (const Diagnostic &diagnostic : diagnostics)
    list.push_back(convertDiagnostic(uri, diagnostic, positions));
  return list;
}

/// Returns the members that the responses to `mlird/preview` and `mlird/steps`
/// share.
Json createCommonResult(const OpenDocument &document,
                        const PreviewSource *source,
                        const ipc::Preview &preview) {

  constexpr const char *statuses[] = {"ok", "refused", "broken"};
  Json result{{"version", document.version},
              {"status", statuses[static_cast<size_t>(preview.status)]},
              {"diagnostics",
               convertDiagnostics(document.uri, document.getPositionConverter(),
                                  preview.diagnostics)}};
  if (source && source->function)
    result["function"] = {
        {"name", source->function->name},
        {"range", document.getPositionConverter().serializeRange(
                      source->function->span)}};
  return result;
}

ipc::Preview createRejectedPreview(Error error) {
  return {PreviewStatus::Unsupported,
          "",
          {},
          {{{},
            Severity::Error,
            ipc::requestErrorCode,
            toString(std::move(error))}}};
}

/// Responds with `fields`, and the text and source map of `output`. Streams the
/// map, since building it as a tree would take longer than the lowering.
void sendMappedText(const Request &request, Json fields,
                    const ipc::MappedText &mappedText,
                    const syntax::TextBuffer &source) {
  fields["text"] = mappedText.text;
  syntax::TextBuffer output(mappedText.text);
  LspPositionConverter outputConverter(output,
                                       request.getServer().getEncoding());
  JsonWriter out({source, request.getServer().getEncoding()});
  out.text = serializeJson(fields);
  out.text.back() = ',';
  (out << R"("map":)")
      .writeArray(mappedText.sourceMap, [&](const ipc::SourceMapEntry &link) {
        out << R"({"source":)" << link.source << R"(,"output":{"start":)"
            << outputConverter.getPosition(link.output.begin) << R"(,"end":)"
            << outputConverter.getPosition(link.output.end) << "}}";
      });
  request.sendSerializedResponse((out << "}").text);
}

void publishPreviewErrors(Server &server, OpenDocument &document,
                          const std::string &paneId,
                          std::vector<Diagnostic> errors) {
  std::string pane = "preview " + paneId;
  if (!errors.empty() || document.extraDiagnostics.contains(pane))
    server.setExtraDiagnostics(document, pane, std::move(errors));
}

void sendPreview(const Request &request, const std::string &paneId,
                 const PreviewSource *source, ipc::Preview preview) {
  if (preview.status == PreviewStatus::UnknownTarget)
    return request.sendError(ErrorCode::InvalidParams,
                             preview.diagnostics.at(0).message);

  OpenDocument &document = request.getDocument();
  Json result = createCommonResult(document, source, preview);
  result["language"] = preview.language;
  if (preview.status == PreviewStatus::Success && preview.language.empty()) {
    result["encoding"] = "base64";
    preview.output = {encodeBase64(preview.output.text)};
  }
  sendMappedText(request, std::move(result), preview.output,
                 document.getText());

  std::vector<Diagnostic> errors;
  for (Diagnostic &diagnostic : preview.diagnostics)
    if (preview.status != PreviewStatus::InvalidInput &&
        diagnostic.code != ipc::requestErrorCode &&
        (diagnostic.severity == Severity::Error ||
         diagnostic.severity == Severity::Warning)) {
      diagnostic.code = "preview";
      errors.push_back(std::move(diagnostic));
    }
  publishPreviewErrors(request.getServer(), document, paneId,
                       std::move(errors));
}

void handlePreview(const Request &request, const PreviewParams &params) {
  ipc::PreviewRequest task;
  Expected<PreviewSource> source = selectPreviewSource(request, params, task);
  if (!source)
    return sendPreview(request, params.id, nullptr,
                       createRejectedPreview(source.takeError()));
  auto stage = std::make_shared<std::string>();
  auto progress = std::make_shared<Progress>(request.getServer(), "Previewing");
  request.runTask(
      task,
      [source = std::move(*source), paneId = params.id, stage,
       progress](const Request &request, auto response) {
        sendPreview(request, paneId, &source,
                    source.finalizePreview(std::move(response), *stage));
      },
      supervisor::createPartialCallback<ipc::PreviewRequest>(
          [stage](std::string name) { *stage = std::move(name); }));
}

/// The handler of `mlird/steps` and `mlird/step`. It has a dedicated task
/// queue, since a pipeline may be slow.
class PipelineTraceHandler {
public:
  explicit PipelineTraceHandler(Server &server) : taskQueue(server.loop) {}

  void runPipeline(const Request &request, const RunPipelineParams &params) {
    ipc::PassSnapshotsRequest task;
    Expected<PreviewSource> selectedSource =
        selectPreviewSource(request, params, task);
    if (!selectedSource)
      return sendTraceSummary(request, nullptr,
                              createRejectedPreview(selectedSource.takeError()),
                              {});
    auto source = std::make_shared<PreviewSource>(std::move(*selectedSource));
    auto snapshots = std::make_shared<std::vector<ipc::PassSnapshot>>();
    auto progress = std::make_shared<Progress>(
        request.getServer(), "Running the pipeline", params.workDoneToken);
    request.runTaskInQueue(
        taskQueue, task,
        [this, source, snapshots](const Request &request, auto response) {
          ipc::Preview result =
              source->finalizePreview(std::move(response), *snapshots);
          sendTraceSummary(request, source.get(), result,
                           std::move(*snapshots));
        },
        supervisor::createPartialCallback<ipc::PassSnapshotsRequest>(
            [=](ipc::PassSnapshot snapshot) {
              if (request.hasResponded())
                return;
              if (snapshot.status == ipc::PassSnapshot::Status::Running)
                progress->reportProgress(snapshot.passName);
              source->recordSnapshot(std::move(snapshot), *snapshots);
            }));
  }

  void sendSnapshot(const Request &request,
                    const SnapshotParams &params) const {
    const features::PipelineTrace *trace = cache.findTrace(params.run);
    if (!trace || params.index < 0 ||
        params.index >= std::ssize(trace->snapshots))
      return request.sendError(
          ErrorCode::InvalidParams,
          formatv("step {0} of run {1} is not cached", params.index, params.run)
              .str());
    const ipc::MappedText none,
        *mappedText = features::findOutputAfter(trace->snapshots, params.index);
    Json diagnostics = convertDiagnostics(
        trace->uri, {trace->source, request.getServer().getEncoding()},
        trace->snapshots[params.index].diagnostics);
    sendMappedText(request,
                   {{"version", trace->version},
                    {"language", "mlir"},
                    {"diagnostics", diagnostics}},
                   mappedText ? *mappedText : none, trace->source);
  }

private:
  void sendTraceSummary(const Request &request, const PreviewSource *source,
                        const ipc::Preview &preview,
                        std::vector<ipc::PassSnapshot> snapshots) {
    if (preview.status == PreviewStatus::UnknownTarget)
      return request.sendError(ErrorCode::InvalidParams,
                               preview.diagnostics.at(0).message);

    const OpenDocument &document = request.getDocument();
    Json result = createCommonResult(document, source, preview);
    const features::PipelineTrace &trace =
        cache.insertTrace(document.uri, document.version, document.getText(),
                          std::move(snapshots));
    result["run"] = trace.id;
    result["steps"] = Json::array();

    for (const auto &[index, snapshot] : enumerate(trace.snapshots)) {
      const ipc::MappedText *mappedText =
          features::findOutputAfter(trace.snapshots, index);
      result["steps"].push_back(
          {{"stage", snapshot.passName},
           {"status", features::getStatusName(snapshot.status).str()},
           {"changed", snapshot.changed},
           {"milliseconds", snapshot.milliseconds},
           {"size", mappedText ? mappedText->text.size() : 0},
           {"diagnostics",
            convertDiagnostics(document.uri, document.getPositionConverter(),
                               snapshot.diagnostics)}});
    }
    request.sendResponse(result);
  }

  supervisor::TaskQueue taskQueue;
  features::PipelineTraceCache cache;
};

void handleListPasses(const Request &request, const ListPassesParams &params) {
  if (params.textDocument)
    refreshProject(request.getServer(), request.getDocument());
  request.runTask(
      ipc::ListPassesRequest(), [](const Request &request, auto response) {
        if (!response)
          return request.sendError(ErrorCode::RequestFailed,
                                   response.error().message);
        Json targets = Json::array(), stages = Json::array();
        for (const auto &[name, language] : response->targets)
          targets.push_back({{"name", name}, {"language", language}});
        for (const ipc::ListPassesRequest::PassDescription &stage :
             response->passes)
          stages.push_back({{"name", stage.name},
                            {"kind", stage.kind},
                            {"description", stage.description},
                            {"options", stage.options}});
        request.sendResponse({{"targets", targets}, {"stages", stages}});
      });
}

void handleListTargets(const Request &request, const EmptyParams &) {
  request.runTask(
      ipc::ListTargetsRequest(), [](const Request &request, auto result) {
        if (!result)
          return request.sendError(ErrorCode::RequestFailed,
                                   result.error().message);
        Json targets = Json::array();
        for (const ipc::TargetDescriptor &target : *result) {
          targets.push_back(
              {{"name", target.name},
               {"label", target.label},
               {"language", target.language},
               {"fileSuffix", target.fileSuffix},
               {"commentToken", target.commentToken},
               {"usesSpirvEnvironment", target.usesSpirvEnvironment}});
          if (!target.binaryTarget.empty())
            targets.back()["binaryTarget"] = target.binaryTarget;
        }
        request.sendResponse({{"targets", targets}});
      });
}

struct PreviewFeature final : Feature {
  void registerHandlers(Server &server) const override {
    server.registerRequest<PreviewParams>("mlird/preview", handlePreview);
    server.registerNotification<ClosePreviewParams>(
        "mlird/closePreview", [&server](const ClosePreviewParams &params) {
          if (OpenDocument *document =
                  server.findDocument(params.textDocument.uri))
            publishPreviewErrors(server, *document, params.id, {});
        });
    auto stepper = std::make_shared<PipelineTraceHandler>(server);
    server.registerRequest<RunPipelineParams>(
        "mlird/steps",
        std::bind_front(&PipelineTraceHandler::runPipeline, stepper));
    server.registerRequest<SnapshotParams>(
        "mlird/step",
        std::bind_front(&PipelineTraceHandler::sendSnapshot, stepper));
    server.registerRequest<ListPassesParams>("mlird/stages", handleListPasses);
    server.registerRequest<EmptyParams>("mlird/targets", handleListTargets);
  }
};
MLIRD_REGISTER(Feature, PreviewFeature);

} // namespace
} // namespace mlird::protocol
