// Preview.cpp - Handles the requests for a preview and for per-pass snapshots.

#include "lsp/ipc/Preview.h"
#include "compiler/config/MLIRCompat.h"
#include "compiler/config/PipelineParser.h"
#include "compiler/config/TypoCorrection.h"
#include "compiler/pipeline/PassRegistryInfo.h"
#include "compiler/pipeline/PipelineBuilder.h"
#include "compiler/pipeline/Registration.h"
#include "compiler/support/Registry.h"
#include "compiler/target/Target.h"
#include "lsp/ipc/Project.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"
#include "lsp/worker/handlers/ContextFactory.h"
#include "lsp/worker/handlers/DynamicShapes.h"
#include "lsp/worker/handlers/ParsedChunk.h"
#include "lsp/worker/handlers/PipelineExecutor.h"
#include "lsp/worker/handlers/RequestHandler.h"
#include "lsp/worker/handlers/Sandbox.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <ratio>
#include <string>
#include <utility>
#include <vector>

using namespace mlir;

namespace mlird::worker {
namespace {

using ipc::PreviewStatus;
using Status = ipc::PassSnapshot::Status;

ipc::Preview createErrorPreview(PreviewStatus status, const Twine &message) {
  return {status,
          "",
          {},
          {{{}, Severity::Error, ipc::requestErrorCode, message.str()}}};
}

ipc::Preview createUnknownTargetError(StringRef name) {
  std::vector<std::string> names;
  for (const Target *target : Registry<Target>::getAll())
    names.push_back(target->getName().str());
  llvm::sort(names);
  return createErrorPreview(
      PreviewStatus::UnknownTarget,
      "unknown target '" + name + "'" + formatSuggestion(name, names) +
          " (available targets: " + llvm::join(names, ", ") + ")");
}

/// Rewrites the errors of `preview` about ops of unregistered dialects. If
/// there are no other errors, the input is `Unsupported` rather than
/// `InvalidInput`.
void explainMissingDialects(ipc::Preview &preview) {
  bool hasOtherErrors = false;
  for (Diagnostic &diagnostic : preview.diagnostics) {
    std::optional<StringRef> dialect =
        compat::matchUnknownOpDialect(diagnostic.message);
    if (!dialect) {
      hasOtherErrors |= diagnostic.severity == Severity::Error;
      continue;
    }
    diagnostic.notes.clear();
    diagnostic.message = "cannot parse this op: unregistered dialect '" +
                         dialect->str() +
                         "'. A trusted mlird.json can add the dialect with "
                         "'plugins', or for pipelines with 'opt'";
  }
  if (preview.status == PreviewStatus::InvalidInput && !hasOtherErrors)
    preview.status = PreviewStatus::Unsupported;
}

/// Appends `chunkOutput` and its source map to `combined`, after a split marker
/// in the comment syntax of `language`.
void appendChunkOutput(ipc::MappedText &combined, ipc::MappedText chunkOutput,
                       StringRef language) {
  if (combined.text.empty()) {
    combined = std::move(chunkOutput);
    return;
  }
  bool hasSemicolonComments = language == "llvm" || language == "spirv-asm";
  if (!StringRef(combined.text).ends_with("\n\n"))
    combined.text += '\n';
  combined.text += hasSemicolonComments ? "; -----\n" : "// -----\n";
  Offset start = combined.text.size();
  combined.text += chunkOutput.text;
  for (const ipc::SourceMapEntry &entry : chunkOutput.sourceMap)
    combined.sourceMap.push_back(
        {entry.source, {start + entry.output.begin, start + entry.output.end}});
}

PreviewOptions getPreviewOptions(const ipc::PreviewInput &input) {
  PreviewOptions options{input.function};
  if (!input.spirvEnvironment.empty())
    options.spirvEnvironment = input.spirvEnvironment == "minimal"
                                   ? SpirvEnvironment::Minimal
                                   : SpirvEnvironment::Full;
  return options;
}

/// Returns a context for lowering `text` to `target`. Each target caches its
/// context, since loading its dialects takes longer than most previews.
std::shared_ptr<MLIRContext> getOrCreateContext(const Target &target,
                                                StringRef text,
                                                const ipc::Project &project) {
  // Named structs and resources persist in a context, and would conflict with
  // those of the next text.
  if (text.contains("struct<") || text.contains("dense_resource"))
    return createContext(project);
  // A context never frees memory.
  constexpr size_t maxBytesPerContext = 4 << 20;
  struct CachedContext {
    std::shared_ptr<MLIRContext> context;
    ipc::Project project;
    size_t parsedBytes;
  };
  static auto &contexts = *new std::map<const Target *, CachedContext>;
  CachedContext &cached = contexts[&target];
  if (!cached.context || cached.project != project ||
      cached.parsedBytes > maxBytesPerContext)
    cached = {createContext(project), project, 0};
  cached.parsedBytes += text.size();
  return cached.context;
}

/// Returns the passes that run before the target of `input`: the one that sets
/// its shapes, and then its pipeline.
llvm::Expected<Pipeline> resolveInputPipeline(const ipc::PreviewInput &input,
                                              const ipc::Project &project) {
  Pipeline elements;
  if (!input.shapes.empty())
    elements.push_back(
        {"set-argument-shapes", "shapes=" + llvm::join(input.shapes, ",")});
  if (input.target && input.pipeline.empty())
    return elements;
  llvm::Expected<Pipeline> pipeline = resolvePipeline(
      input.pipeline, removeShadowingPipelines(project.pipelines));
  if (!pipeline)
    return pipeline.takeError();
  llvm::append_range(elements, *pipeline);
  return elements;
}

/// Lowers the chunks of one request to its target.
class TargetPreviewer {
public:
  TargetPreviewer(const ipc::PreviewInput &input, const Target &target,
                  const ipc::Project &project)
      : input(input), target(target), project(project) {}

  /// Runs `elements` and the target on `chunk`. If the target rejects it, tries
  /// again with the shapes that the callers pass.
  ipc::Preview previewChunk(Span chunk, ArrayRef<PipelineElement> elements) {
    if (!input.pipeline.empty() && !project.opt.empty() &&
        !canRunInProcess(project, input.text, chunk, elements))
      return previewToolOutput(chunk, elements);
    ipc::Preview preview =
        lowerChunk(input.text, chunk, elements, /*usesCallerShapes=*/false);
    if (preview.status != PreviewStatus::Unsupported || !hasDynamicArguments)
      return preview;
    return lowerChunk(input.text, chunk, elements, /*usesCallerShapes=*/true);
  }

private:
  ipc::Preview lowerChunk(StringRef text, Span chunk,
                          ArrayRef<PipelineElement> elements,
                          bool usesCallerShapes) {
    // The result of a pipeline may depend on which dialects are loaded.
    std::shared_ptr<MLIRContext> context =
        input.pipeline.empty()
            ? getOrCreateContext(target, text.slice(chunk.begin, chunk.end),
                                 project)
            : createContext(project);
    registerPasses();
    auto manager = PassManager::on<ModuleOp>(context.get());
    if (llvm::Error error =
            addPipelineElements(elements, manager, project.pipelines))
      return createErrorPreview(PreviewStatus::Unsupported,
                                toString(std::move(error)));
    ParsedChunk parsed(*context, text, chunk);
    ModuleOp module = parsed.getModule();
    if (!module)
      return {PreviewStatus::InvalidInput, "", {}, parsed.takeDiagnostics()};
    if (usesCallerShapes)
      applyCallerShapes(module, input);
    FailureOr<TargetOutput> output = failure();
    std::string shapeOptions;
    if (elements.empty() || succeeded(runSandboxedPipeline(manager, module))) {
      shapeOptions = formatShapeOptions(module);
      hasDynamicArguments = containsDynamicArguments(module);
      output = lowerToTarget(module);
    }
    ipc::Preview preview{
        PreviewStatus::Success, "", {}, parsed.takeDiagnostics()};
    if (succeeded(output)) {
      preview.output = parsed.createMappedText(std::move(*output));
      return preview;
    }
    preview.status = PreviewStatus::Unsupported;
    appendShapeHint(preview.diagnostics, shapeOptions);
    if (preview.diagnostics.empty())
      preview.diagnostics.push_back(
          {{chunk.begin, chunk.begin},
           Severity::Error,
           "",
           "the lowering failed without diagnostics"});
    return preview;
  }

  /// Runs `elements` on `chunk` in the project's opt tool, and lowers the text
  /// that it prints.
  ipc::Preview previewToolOutput(Span chunk,
                                 ArrayRef<PipelineElement> elements) {
    // The tool has none of mlird's passes.
    if (!input.shapes.empty())
      return createErrorPreview(PreviewStatus::Unsupported,
                                "shapes cannot be set before a pipeline that "
                                "runs in the project's 'opt' tool");
    std::unique_ptr<PipelineExecutor> executor =
        createExternalToolExecutor(project, input.text, chunk);
    PreviewStatus status = executor->preparePipeline(elements);
    if (status == PreviewStatus::Success &&
        executor->runPipeline(elements, [](const std::string &) {}) >=
            Status::Failed)
      status = PreviewStatus::Unsupported;
    if (status != PreviewStatus::Success)
      return {status, "", {}, std::move(executor->diagnostics)};
    ipc::MappedText toolOutput = executor->printIR();
    ipc::Preview preview =
        lowerChunk(toolOutput.text, Span(0, toolOutput.text.size()), {},
                   /*usesCallerShapes=*/false);
    llvm::sort(toolOutput.sourceMap);
    auto mapToInput = [&](Span &span) {
      auto entry = llvm::partition_point(
          toolOutput.sourceMap, [&](const ipc::SourceMapEntry &candidate) {
            return candidate.output.end <= span.begin;
          });
      span =
          entry != toolOutput.sourceMap.end() && entry->output.begin <= span.end
              ? entry->source
              : Span{chunk.begin, chunk.begin};
    };
    for (ipc::SourceMapEntry &entry : preview.output.sourceMap)
      mapToInput(entry.source);
    for (Diagnostic &diagnostic : preview.diagnostics) {
      mapToInput(diagnostic.span);
      for (Note &note : diagnostic.notes)
        mapToInput(note.span);
    }
    llvm::append_range(preview.diagnostics, executor->diagnostics);
    return preview;
  }

  static LogicalResult runSandboxedPipeline(PassManager &manager,
                                            ModuleOp module) {
    LogicalResult result = failure();
    if (llvm::Error error = runInSandbox([&] { result = manager.run(module); }))
      return emitError(module.getLoc(), toString(std::move(error)));
    return result;
  }

  FailureOr<TargetOutput> lowerToTarget(ModuleOp module) const {
    PreviewOptions options = getPreviewOptions(input);
    auto manager = PassManager::on<ModuleOp>(module.getContext());
    if (llvm::Error error = addPipeline(target.getPipeline(options), manager))
      return emitError(module.getLoc(), toString(std::move(error)));
    if (failed(manager.run(module)))
      return failure();
    return target.render(module, options);
  }

  const ipc::PreviewInput &input;
  const Target &target;
  const ipc::Project &project;
  /// Whether the module that was lowered last had a dynamic argument.
  bool hasDynamicArguments = false;
};

ipc::Preview previewTarget(const ipc::PreviewInput &input, const Target &target,
                           const RequestContext &requestContext) {
  llvm::Expected<Pipeline> elements =
      resolveInputPipeline(input, requestContext.project);
  if (!elements)
    return createErrorPreview(PreviewStatus::Unsupported,
                              toString(elements.takeError()));
  ipc::Preview preview{PreviewStatus::Success, target.getLanguage().str()};
  for (const Span &chunk : input.chunks) {
    ipc::Preview chunkPreview =
        TargetPreviewer(input, target, requestContext.project)
            .previewChunk(chunk, *elements);
    if (!chunkPreview.diagnostics.empty() &&
        chunkPreview.diagnostics.front().code == ipc::requestErrorCode)
      return chunkPreview;
    if (chunkPreview.status == PreviewStatus::Success)
      appendChunkOutput(preview.output, std::move(chunkPreview.output),
                        preview.language);
    preview.status = std::max(preview.status, chunkPreview.status);
    llvm::append_range(preview.diagnostics, chunkPreview.diagnostics);
  }
  return preview;
}

/// Returns an executor that is ready to run `elements` on `chunk`. On failure,
/// records the status and diagnostics in `preview` and returns null.
std::unique_ptr<PipelineExecutor>
prepareExecutor(const ipc::PreviewInput &input, Span chunk,
                ArrayRef<PipelineElement> elements, const ipc::Project &project,
                ipc::Preview &preview) {
  bool needsTool = !input.target && !project.opt.empty() &&
                   !canRunInProcess(project, input.text, chunk, elements);
  std::unique_ptr<PipelineExecutor> executor =
      (needsTool ? createExternalToolExecutor
                 : createInProcessExecutor)(project, input.text, chunk);
  PreviewStatus status = executor->preparePipeline(elements);
  preview.status = std::max(preview.status, status);
  llvm::append_range(preview.diagnostics,
                     std::exchange(executor->diagnostics, {}));
  return status == PreviewStatus::Success ? std::move(executor) : nullptr;
}

ipc::Preview previewPipeline(const ipc::PreviewInput &input,
                             const RequestContext &requestContext) {
  llvm::Expected<Pipeline> elements =
      resolveInputPipeline(input, requestContext.project);
  if (!elements)
    return createErrorPreview(PreviewStatus::Unsupported,
                              toString(elements.takeError()));
  ipc::Preview preview{PreviewStatus::Success, "mlir"};
  for (Span chunk : input.chunks) {
    std::unique_ptr<PipelineExecutor> executor = prepareExecutor(
        input, chunk, *elements, requestContext.project, preview);
    // An error in the pipeline is the same for every chunk.
    if (!executor && preview.status == PreviewStatus::Unsupported)
      break;
    if (!executor)
      continue;
    Status status =
        executor->runPipeline(*elements, [&](const std::string &element) {
          requestContext.reportPartial(element);
        });
    requestContext.reportPartial(std::string());
    if (status < Status::Failed)
      appendChunkOutput(preview.output, executor->printIR(), preview.language);
    else
      preview.status = std::max(preview.status, PreviewStatus::Unsupported);
    llvm::append_range(preview.diagnostics, executor->diagnostics);
  }
  return preview;
}

ipc::Preview computePreview(const ipc::PreviewRequest &request,
                            RequestContext &requestContext) {
  const Target *target = request.target ? findTarget(*request.target) : nullptr;
  if (request.target && !target)
    return createUnknownTargetError(*request.target);
  if (target && target->getLanguage().empty() && request.chunks.size() > 1)
    return createErrorPreview(
        PreviewStatus::Unsupported,
        "a binary target requires a single module, but the file is split into "
        "several; specify a function");
  ipc::Preview result = target ? previewTarget(request, *target, requestContext)
                               : previewPipeline(request, requestContext);
  if (result.status != PreviewStatus::Success)
    result.output = {};
  explainMissingDialects(result);
  return result;
}
MLIRD_REGISTER_HANDLER(computePreview);

ipc::MappedText
printChunks(ArrayRef<std::unique_ptr<PipelineExecutor>> executors) {
  ipc::MappedText output;
  for (const std::unique_ptr<PipelineExecutor> &executor : executors)
    appendChunkOutput(output, executor->printIR(), "mlir");
  return output;
}

/// Returns the pipeline of `target` with its registered pipelines expanded.
/// Other registered pipelines are not expanded, since they may configure their
/// passes in ways that have no textual form.
llvm::Expected<Pipeline> expandTargetPipeline(const Target &target,
                                              const PreviewOptions &options) {
  registerPasses();
  OpPassManager manager(ModuleOp::getOperationName());
  if (llvm::Error error = addPipeline(target.getPipeline(options), manager))
    return error;
  std::string text;
  llvm::raw_string_ostream out(text);
  manager.printAsTextualPipeline(out);
  return resolvePipeline(text, {});
}

ipc::Preview computePassSnapshots(const ipc::PassSnapshotsRequest &request,
                                  RequestContext &requestContext) {
  const Target *target = request.target ? findTarget(*request.target) : nullptr;
  if (request.target && !target)
    return createUnknownTargetError(*request.target);
  llvm::Expected<Pipeline> elements =
      resolveInputPipeline(request, requestContext.project);
  if (!elements)
    return createErrorPreview(PreviewStatus::Unsupported,
                              toString(elements.takeError()));
  if (target) {
    llvm::Expected<Pipeline> targetElements =
        expandTargetPipeline(*target, getPreviewOptions(request));
    if (!targetElements)
      return createErrorPreview(PreviewStatus::Unsupported,
                                toString(targetElements.takeError()));
    llvm::append_range(*elements, *targetElements);
  }

  ipc::Preview result{PreviewStatus::Success, "mlir"};
  std::vector<std::unique_ptr<PipelineExecutor>> executors;
  for (Span chunk : request.chunks) {
    executors.push_back(prepareExecutor(request, chunk, *elements,
                                        requestContext.project, result));
    if (!executors.back()) {
      explainMissingDialects(result);
      return result;
    }
  }
  ipc::PassSnapshot input{"input", Status::Ok, false, 0,
                          printChunks(executors)};
  requestContext.reportPartial(input);

  // The server stores the text of every snapshot.
  constexpr size_t maxSnapshotBytes = 256 << 20;
  size_t snapshotBytes = 0;
  std::string previousText = std::move(input.output.text);
  for (const PipelineElement &element : splitIntoSinglePasses(*elements)) {
    if (snapshotBytes > maxSnapshotBytes)
      return createErrorPreview(PreviewStatus::Unsupported,
                                "stopped before '" + element.str() +
                                    "', since the pass snapshots exceed 256 MB "
                                    "of text; select a single function");
    ipc::PassSnapshot snapshot{element.str()};
    requestContext.reportPartial(snapshot);
    auto start = std::chrono::steady_clock::now();
    for (std::unique_ptr<PipelineExecutor> &executor : executors) {
      snapshot.status = std::max(snapshot.status,
                                 executor->runPipeline(element, [](auto &) {}));
      llvm::append_range(snapshot.diagnostics,
                         std::exchange(executor->diagnostics, {}));
    }
    snapshot.milliseconds = std::chrono::duration<double, std::milli>(
                                std::chrono::steady_clock::now() - start)
                                .count();
    if (snapshot.status >= Status::Failed) {
      requestContext.reportPartial(snapshot);
      result.status = PreviewStatus::Unsupported;
      break;
    }
    ipc::MappedText currentOutput = printChunks(executors);
    snapshot.changed = currentOutput.text != previousText;
    if (snapshot.changed) {
      previousText = currentOutput.text;
      snapshotBytes += previousText.size();
      snapshot.output = std::move(currentOutput);
    }
    requestContext.reportPartial(snapshot);
  }
  return result;
}
MLIRD_REGISTER_HANDLER(computePassSnapshots);

ipc::ListPassesRequest::Result
handleListPasses(const ipc::ListPassesRequest &,
                 RequestContext &requestContext) {
  ipc::ListPassesRequest::Result result;
  for (const Target *target : Registry<Target>::getAll())
    result.targets.emplace(target->getName(), target->getLanguage());
  for (const auto &[name, text] :
       removeShadowingPipelines(requestContext.project.pipelines))
    result.passes.push_back({name, "named", text});
  // Creating a context loads the project's plugins.
  createContext(requestContext.project);
  registerPasses();
  std::vector<compat::PassRegistryEntryInfo> registeredPasses =
      listRegisteredPasses();
  if (!requestContext.project.opt.empty())
    llvm::copy_if(listToolPasses(requestContext.project),
                  std::back_inserter(registeredPasses),
                  [](const compat::PassRegistryEntryInfo &passInfo) {
                    return !isRegisteredPass(passInfo.name);
                  });
  for (const compat::PassRegistryEntryInfo &passInfo : registeredPasses)
    result.passes.push_back({passInfo.name,
                             passInfo.isPipeline ? "pipeline" : "pass",
                             passInfo.description, passInfo.options});
  return result;
}
MLIRD_REGISTER_HANDLER(handleListPasses);

} // namespace
} // namespace mlird::worker
