// ExternalToolExecutor.cpp - Runs a project's opt tool to check a text or to
// execute a pipeline.
//
// The tool reads standard input, and receives only flags that every mlir-opt
// supports.

#include "compiler/config/MLIRCompat.h"
#include "compiler/config/PipelineParser.h"
#include "compiler/config/TypoCorrection.h"
#include "compiler/pipeline/FixedPoint.h"
#include "compiler/pipeline/PassRegistryInfo.h"
#include "compiler/pipeline/PipelineBuilder.h"
#include "compiler/support/Registry.h"
#include "lsp/ipc/ExternalToolRequests.h"
#include "lsp/ipc/Preview.h"
#include "lsp/ipc/Project.h"
#include "lsp/lit/CommentIndex.h"
#include "lsp/lit/DirectiveLints.h"
#include "lsp/lit/ExpectedDiagnostics.h"
#include "lsp/lit/RunConfiguration.h"
#include "lsp/lit/RunLines.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/SyntaxTree.h"
#include "lsp/syntax/TextBuffer.h"
#include "lsp/worker/handlers/PipelineExecutor.h"
#include "lsp/worker/handlers/RequestHandler.h"
#include "lsp/worker/handlers/Subprocess.h"
#include "lsp/worker/handlers/ToolOutputParser.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

using namespace mlir;

namespace mlird::worker {
namespace {

using Status = ipc::PassSnapshot::Status;

/// Older tools reject this flag if it is passed twice.
constexpr StringLiteral allowUnregisteredFlag = "--allow-unregistered-dialect";

llvm::Expected<ProcessResult> runTool(const ipc::Project &project,
                                      ArrayRef<std::string> flags,
                                      StringRef input) {
  std::vector<std::string> arguments = project.opt;
  for (const std::string &flag : flags)
    if (flag != allowUnregisteredFlag ||
        !lit::Command{"", project.opt}.allowsUnregisteredDialects())
      arguments.push_back(flag);
  return runSubprocess(arguments, input, project.directory);
}

/// Returns the message for a failed invocation whose output contains no error
/// diagnostic.
std::string describeToolFailure(const ipc::Project &project,
                                const ProcessResult &processResult) {
  StringRef firstErrorLine =
      StringRef(processResult.errorOutput).trim().split('\n').first;
  return project.opt[0] + " " + processResult.describeExit() +
         (firstErrorLine.empty() ? ""
                                 : ": " + firstErrorLine.take_front(300).str());
}

bool isError(const Diagnostic &diagnostic) {
  return diagnostic.severity == Severity::Error;
}

class ExternalToolExecutor final : public PipelineExecutor {
public:
  ExternalToolExecutor(const ipc::Project &project, StringRef text, Span chunk)
      : project(project), chunkOffset(chunk.begin),
        document(text.slice(chunk.begin, chunk.end).str()),
        input{document, {0, chunk.size()}}, ir(input.getTextWithoutLocations()),
        passNames(getPassNames(listToolPasses(project))) {}

  ipc::PreviewStatus
  preparePipeline(ArrayRef<PipelineElement> elements) override {
    if (std::optional<std::string> unknownPass = findUnknownPass(elements)) {
      llvm::append_range(passNames, llvm::make_first_range(project.pipelines));
      llvm::append_range(passNames, getPassNames(listRegisteredPasses()));
      return rejectRequest("unknown pass '" + *unknownPass + "'" +
                           formatSuggestion(*unknownPass, passNames));
    }
    return invokeTool({}) == Status::Ok ? ipc::PreviewStatus::Success
                                        : ipc::PreviewStatus::InvalidInput;
  }

  Status runPipeline(ArrayRef<PipelineElement> elements,
                     const PassStartCallback &onPassStart) override {
    Pipeline splitElements = splitIntoSinglePasses(elements);
    if (splitElements.size() > 1 && runInOneInvocation(elements))
      return Status::Ok;
    Status status = Status::Ok;
    for (const PipelineElement &element : splitElements) {
      onPassStart(element.str());
      status = runElement(element, {});
      if (status >= Status::Failed) {
        reportPassFailure(element.str());
        break;
      }
    }
    return status;
  }

  ipc::MappedText printIR() override {
    ipc::MappedText output = input.parsePrintedIR(ir);
    for (ipc::SourceMapEntry &entry : output.sourceMap)
      shift(entry.source, chunkOffset);
    return output;
  }

private:
  static Pipeline parsePipelineOption(const PipelineElement &element,
                                      StringRef option) {
    return expectedToOptional(parsePipeline(getOptionValue(element, option)))
        .value_or(Pipeline());
  }

  std::optional<std::string>
  findUnknownPass(ArrayRef<PipelineElement> elements) const {
    for (const PipelineElement &element : elements) {
      std::optional<std::string> unknownPass;
      if (element.nested)
        unknownPass = findUnknownPass(*element.nested);
      else if (element.name == fixpointPassName)
        unknownPass = findUnknownPass(parsePipelineOption(element, "stages"));
      else if (element.name != ifAvailablePassName && !passNames.empty() &&
               !llvm::is_contained(passNames, element.name) &&
               !isRegisteredPass(element.name))
        unknownPass = element.name;
      if (unknownPass)
        return unknownPass;
    }
    return std::nullopt;
  }

  static std::string formatPassFlag(const PipelineElement &element) {
    return "--" + element.name + (element.options.empty() ? "" : "=") +
           element.options;
  }

  /// Runs all `elements` in one invocation, to avoid starting the tool for each
  /// pass. On failure, discards the new diagnostics and returns false.
  bool runInOneInvocation(ArrayRef<PipelineElement> elements) {
    std::vector<std::string> flags;
    if (llvm::none_of(elements, [](const PipelineElement &element) {
          return element.nested.has_value();
        }))
      llvm::append_range(flags, map_range(elements, formatPassFlag));
    else
      flags = {"--pass-pipeline=builtin.module(" + printPipeline(elements) +
               ")"};
    size_t diagnosticCount = diagnostics.size();
    if (invokeTool(flags) == Status::Ok)
      return true;
    diagnostics.resize(diagnosticCount);
    return false;
  }

  /// Runs `element` nested in `anchors`. Interprets `fixpoint` and
  /// `if-available` itself, since the tool supports neither.
  Status runElement(const PipelineElement &element,
                    std::vector<std::string> anchors) {
    if (element.nested) {
      anchors.push_back(element.name);
      return runElements(*element.nested, anchors);
    }
    if (element.name == fixpointPassName)
      return runFixedPointElement(element, anchors);
    if (element.name == ifAvailablePassName) {
      Pipeline elements = parsePipelineOption(element, "stage");
      std::optional<std::string> unknownPass = findUnknownPass(elements);
      if (!unknownPass)
        return runElements(elements, anchors);
      diagnostics.push_back(
          {{}, Severity::Information, "", formatSkippedPassNote(*unknownPass)});
      return Status::Skipped;
    }
    // A pass that is specified as a flag is nested implicitly.
    std::string flag =
        anchors.empty()
            ? formatPassFlag(element)
            : "--pass-pipeline=builtin.module(" + llvm::join(anchors, "(") +
                  "(" + element.str() + std::string(anchors.size() + 1, ')');
    return passNames.empty() || llvm::is_contained(passNames, element.name)
               ? invokeTool({flag})
               : invokeMlirdOpt(flag);
  }

  /// Runs `flag`, a pass that only mlird provides, in mlird-opt. The IR is
  /// passed in generic form, which parses even if its dialects are
  /// unregistered.
  Status invokeMlirdOpt(const std::string &flag) {
    const std::string genericFlag = "--mlir-print-op-generic";
    ipc::Project mlirdOptProject = project;
    mlirdOptProject.opt = {getExecutableDirectory() + "/mlird-opt"};
    Status status = invokeTool({genericFlag});
    if (status == Status::Ok)
      status = invokeTool({flag, genericFlag}, mlirdOptProject);
    return status == Status::Ok ? invokeTool({}) : status;
  }

  Status runElements(ArrayRef<PipelineElement> elements,
                     const std::vector<std::string> &anchors) {
    Status status = Status::Ok;
    for (const PipelineElement &element : elements)
      if ((status = runElement(element, anchors)) >= Status::Failed)
        break;
    return status;
  }

  Status runFixedPointElement(const PipelineElement &element,
                              const std::vector<std::string> &anchors) {
    unsigned maxIterations = defaultFixpointIterations;
    getOptionValue(element, "max").getAsInteger(10, maxIterations);
    Pipeline elements = parsePipelineOption(element, "stages");
    Status status = Status::Ok;
    FixedPointResult result = runToFixedPoint(
        maxIterations,
        [&] {
          status = runElements(elements, anchors);
          return failure(status >= Status::Failed);
        },
        [&] { return printIR().text; });
    if (result == FixedPointResult::Failed)
      return status;
    if (result == FixedPointResult::NotConverged)
      diagnostics.push_back(
          {{},
           Severity::Warning,
           "",
           formatDivergenceWarning(printPipeline(elements), maxIterations)});
    return Status::Ok;
  }

  /// Runs the tool with `flags` and replaces `ir` with its output. Locations
  /// are preserved across invocations.
  Status invokeTool(std::vector<std::string> flags) {
    return invokeTool(std::move(flags), project);
  }

  Status invokeTool(std::vector<std::string> flags,
                    const ipc::Project &toolProject) {
    flags.emplace_back("--mlir-print-debuginfo");
    flags.emplace_back(allowUnregisteredFlag);
    llvm::Expected<ProcessResult> processResult =
        runTool(toolProject, flags, ir);
    if (!processResult) {
      emitError(toString(processResult.takeError()));
      return Status::Failed;
    }
    std::vector<Diagnostic> found =
        input.parseDiagnostics(processResult->errorOutput, {});
    if (!processResult->isSuccess() &&
        (processResult->signal || llvm::none_of(found, isError)))
      emitError(describeToolFailure(toolProject, *processResult));
    for (Diagnostic &diagnostic : found) {
      shift(diagnostic, chunkOffset);
      diagnostics.push_back(std::move(diagnostic));
    }
    if (!processResult->isSuccess())
      return processResult->signal ? Status::Crashed : Status::Failed;
    ir = std::move(processResult->output);
    return Status::Ok;
  }

  const ipc::Project &project;
  Offset chunkOffset;
  syntax::Document document;
  ToolInput input;
  std::string ir;
  std::vector<std::string> passNames;
};

/// Caches the tool's result for each chunk, so that an edit to a split file
/// reruns the tool on only one chunk.
class ToolDiagnosticCache {
public:
  ToolDiagnosticCache(const ipc::Project &project,
                      std::vector<std::string> flags)
      : project(project), flags(std::move(flags)) {}

  /// Checks all uncached `texts` in one invocation, and caches the result if
  /// the tool succeeds without diagnostics.
  void checkInBatch(std::vector<std::string> texts) {
    std::erase_if(texts, [&](const std::string &text) {
      return cache.contains(computeKey(text));
    });
    if (texts.size() < 2)
      return;
    std::vector<std::string> splitFlags = flags;
    splitFlags.emplace_back("--split-input-file");
    std::optional<ProcessResult> processResult = expectedToOptional(
        runTool(project, splitFlags, llvm::join(texts, "\n// -----\n")));
    if (!processResult || !processResult->isSuccess() ||
        !processResult->errorOutput.empty())
      return;
    processResult->output = std::string();
    for (const std::string &text : texts)
      cache[computeKey(text)] = *processResult;
  }

  llvm::Expected<ProcessResult> getOrRunTool(const std::string &text) {
    if (auto found = cache.find(computeKey(text)); found != cache.end())
      return found->second;
    llvm::Expected<ProcessResult> processResult = runTool(project, flags, text);
    if (!processResult)
      return processResult;
    processResult->output = std::string();
    return cache[computeKey(text)] = *processResult;
  }

  static void clearIfLargerThan(size_t maxSize) {
    if (cache.size() > maxSize)
      cache.clear();
  }

private:
  size_t computeKey(const std::string &text) const {
    return hash_combine(llvm::hash_combine_range(project.opt),
                        project.directory, project.version,
                        llvm::hash_combine_range(flags), text);
  }

  static inline std::map<size_t, ProcessResult> cache;
  const ipc::Project &project;
  std::vector<std::string> flags;
};

std::vector<Diagnostic> checkToolPassNames(const syntax::TextBuffer &text,
                                           ArrayRef<lit::RunLine> runLines,
                                           const ipc::Project &project) {
  if (runLines.empty() || llvm::is_contained(project.disabled, "run-pass"))
    return {};
  std::vector<std::string> passNames = getPassNames(listToolPasses(project));
  return lit::lintPassNames(
      text, runLines,
      {[&](const lit::Command &command) {
         // The document worker has already checked the RUN lines of the known
         // opt tools.
         return !command.isKnownOpt() &&
                command.tool == llvm::sys::path::filename(project.opt[0]);
       },
       [&](StringRef name) { return llvm::is_contained(passNames, name); },
       [&] { return ArrayRef(passNames); }});
}

llvm::Expected<ipc::OptCheckRequest::Result>
checkWithTool(const ipc::OptCheckRequest &request,
              RequestContext &requestContext) {
  syntax::Document document(request.text);
  const lit::CommentIndex comments(document.getText());
  std::vector<std::string> flags;
  std::vector<lit::RunLine> runLines =
      lit::findRunLines(document.getText(), comments);
  lit::RunConfiguration configuration = lit::computeRunConfiguration(runLines);
  if (auto text = lit::applySplitMarker(document, configuration.splitMarker))
    document = syntax::Document(std::move(*text));
  if (llvm::any_of(lit::collectCommands(runLines),
                   std::mem_fn(&lit::Command::allowsUnregisteredDialects)))
    flags = {allowUnregisteredFlag.str()};

  ipc::OptCheckRequest::Result result;
  auto chunks = llvm::filter_to_vector(
      document.getChunks(), [](const syntax::Chunk *chunk) {
        return !chunk->getBody().getOps().empty();
      });
  std::vector<std::string> texts;
  for (const syntax::Chunk *chunk : chunks)
    texts.push_back(
        ToolInput{document, chunk->getSpan()}.getTextWithoutLocations());
  ToolDiagnosticCache::clearIfLargerThan(4096 + 2 * chunks.size());
  ToolDiagnosticCache diagnosticCache(requestContext.project, flags);
  diagnosticCache.checkInBatch(texts);
  for (auto [chunk, text] : llvm::zip(chunks, texts)) {
    ToolInput input{document, chunk->getSpan()};
    llvm::Expected<ProcessResult> processResult =
        diagnosticCache.getOrRunTool(text);
    if (!processResult)
      return processResult.takeError();
    Span firstOpSpan = chunk->getBody().getOps().front()->getNameSpan();
    std::vector<Diagnostic> found =
        input.parseDiagnostics(processResult->errorOutput, firstOpSpan);
    if (processResult->signal)
      found.push_back(
          {firstOpSpan, Severity::Error, "crash",
           describeToolFailure(requestContext.project, *processResult)});
    if (!processResult->isSuccess() && llvm::none_of(found, isError))
      return llvm::createStringError(
          describeToolFailure(requestContext.project, *processResult));
    // A dump of one function does not contain its callees.
    if (chunk->getDumpTitleSpan().size() > 0)
      erase_if(found, [](const Diagnostic &diagnostic) {
        return compat::isUndefinedSymbolError(diagnostic.message);
      });
    llvm::append_range(result, found);
    requestContext.reportPartial(true);
  }
  std::vector<lit::ExpectedDiagnostic> expectations =
      lit::findExpectedDiagnostics(document.getText(), comments);
  if (configuration.matchesExpectations)
    lit::matchExpectedDiagnostics(document.getText(), expectations, result);
  if (configuration.toleratesErrors)
    lit::downgradeErrors(result);
  llvm::append_range(result, checkToolPassNames(document.getText(), runLines,
                                                requestContext.project));
  return result;
}
MLIRD_REGISTER_HANDLER(checkWithTool);

} // namespace

ArrayRef<compat::PassRegistryEntryInfo>
listToolPasses(const ipc::Project &project) {
  static ipc::Project cachedProject;
  static std::vector<compat::PassRegistryEntryInfo> cachedPasses;
  if (std::exchange(cachedProject, project) != project)
    cachedPasses = compat::parsePassHelp(
        expectedToOptional(runTool(project, {"--help"}, ""))
            .value_or(ProcessResult())
            .output);
  return cachedPasses;
}

std::unique_ptr<PipelineExecutor>
createExternalToolExecutor(const ipc::Project &project, StringRef text,
                           Span chunk) {
  return std::make_unique<ExternalToolExecutor>(project, text, chunk);
}

} // namespace mlird::worker
