// Compare.cpp - Implements `mlird compare`.

#include "lsp/cli/RunnableFunction.h"
#include "lsp/cli/Subcommand.h"
#include "lsp/cli/TemporaryCopy.h"
#include "lsp/ipc/Execution.h"
#include "lsp/ipc/Preview.h"
#include "lsp/supervisor/ResourceLimits.h"

#include "llvm/ADT/StringExtras.h"

#include <string>
#include <vector>

using namespace llvm;

namespace mlird::cli {
namespace {

using ComparisonResult = ipc::CompareRequest::Result;

/// Returns `word` as one word of a POSIX shell.
std::string quoteIfNeeded(StringRef word) {
  if (!word.empty() && all_of(word, [](char character) {
        return isAlnum(character) || StringRef("_-+=:,./").contains(character);
      }))
    return word.str();
  return quoteShellWord(word);
}

/// Returns the command that runs `function` of `path` on the input of `result`.
std::string formatRunCommand(StringRef path, const RunnableFunction &function,
                             const ComparisonResult &result, bool isOriginal) {
  std::string command = "mlird run " + quoteIfNeeded(path) + " --function " +
                        quoteIfNeeded(function.program.function);
  for (const auto &argument : result.input) {
    command += " --arg " + quoteIfNeeded(argument.text);
    std::string shape =
        (isOriginal ? argument.originalName : argument.modifiedName) + "=";
    for (auto [index, size] : enumerate(argument.shape))
      shape += (index ? "x" : "") + std::to_string(size);
    if (!argument.shape.empty())
      command += " --shape " + quoteIfNeeded(shape);
  }
  return command;
}

ipc::WorkerResult<ComparisonResult>
runComparison(Session &session, const ipc::Project &project,
              const ipc::CompareRequest &request) {
  // A partial result restarts the timeout only if it has a callback.
  return session.runTask(project, request, [](const std::string &) {});
}

/// Prints the first pass of `snapshots` after which the function of `request`
/// differs on the input of `result`.
void printFirstDifferingPass(Session &session, const ipc::Project &project,
                             ipc::CompareRequest request,
                             const ComparisonResult &result,
                             ArrayRef<ipc::PassSnapshot> snapshots) {
  request.settings.shapes.clear();
  for (const auto &argument : result.input) {
    request.settings.arguments.push_back({argument.text, std::nullopt});
    if (!argument.shape.empty())
      request.settings.shapes[argument.originalName] = argument.shape;
  }
  // The passes since the last IR that is known to be equal.
  std::vector<std::string> candidates;
  const ipc::MappedText *finalOutput =
      features::findOutputAfter(snapshots, snapshots.size() - 1);
  for (const ipc::PassSnapshot &snapshot : snapshots.drop_front()) {
    if (!snapshot.changed)
      continue;
    candidates.push_back(snapshot.passName);
    if (&snapshot.output == finalOutput)
      break;
    auto function = expectedToOptional(RunnableFunction::create(
        "", snapshot.output.text, request.original.function));
    if (!function)
      continue;
    request.modified = function->program;
    auto passResult = runComparison(session, project, request);
    if (passResult && !passResult->difference.empty())
      break;
    if (passResult && passResult->equalCount > 0)
      candidates.clear();
  }
  outs() << "first pass that changes the result: "
         << (candidates.size() > 1 ? "one of " : "") << join(candidates, ", ")
         << '\n';
}

struct CompareCommand final : Subcommand {
  CompareCommand()
      : Subcommand("compare",
                   "Run two versions of a function on the same inputs") {}

  cl::opt<std::string> file{cl::Positional, cl::Required, cl::desc("FILE"),
                            cl::sub(options)};
  cl::opt<std::string> otherFile{cl::Positional, cl::desc("[OTHER_FILE]"),
                                 cl::sub(options)};
  cl::opt<std::string> pipeline{
      "pipeline", cl::value_desc("TEXT"), cl::sub(options),
      cl::desc("Compare with the result of this pass pipeline")};
  cl::opt<std::string> functionName{
      "function", cl::value_desc("NAME"), cl::sub(options),
      cl::desc("The function (default: main, or the only public one)")};
  cl::list<std::string> shapes{
      "shape", cl::value_desc("NAME=4x8"), cl::sub(options),
      cl::desc("The shape of a dynamic argument; repeatable")};
  cl::opt<unsigned> trialCount{"trials", cl::value_desc("N"), cl::init(100),
                               cl::sub(options),
                               cl::desc("The number of inputs (default: 100)")};
  cl::opt<uint64_t> seed{"seed", cl::value_desc("N"), cl::sub(options),
                         cl::desc("The seed of the inputs")};

  /// Runs the pipeline on the chunk that contains `function`, and returns the
  /// resulting text. Appends the IR after each pass to `snapshots`.
  Expected<std::string>
  applyPipeline(Session &session, const ipc::Project &project,
                const RunnableFunction &function,
                std::vector<ipc::PassSnapshot> &snapshots) const {
    ipc::PassSnapshotsRequest request;
    request.pipeline = pipeline;
    features::PreviewScope scope;
    scope.cursor = function.source.function->span.begin;
    scope.wholeChunk = true;
    auto source =
        features::PreviewSource::create(*function.document, scope, request);
    if (!source)
      return source.takeError();
    auto result = session.runTask(
        project, request,
        supervisor::createPartialCallback<ipc::PassSnapshotsRequest>(
            [&](ipc::PassSnapshot snapshot) {
              source->recordSnapshot(std::move(snapshot), snapshots);
            }));
    ipc::Preview preview =
        source->finalizePreview(std::move(result), snapshots);
    if (preview.status == ipc::PreviewStatus::Success)
      return features::findOutputAfter(snapshots, snapshots.size() - 1)->text;
    if (preview.diagnostics.size() == 1 &&
        preview.diagnostics[0].code == ipc::requestErrorCode)
      return createStringError(preview.diagnostics[0].message);
    if (!snapshots.empty())
      append_range(preview.diagnostics, snapshots.back().diagnostics);
    printDiagnostics(errs(), function.fileName, function.document->getText(),
                     preview.diagnostics);
    return createStringError("the pipeline failed");
  }

  /// Returns the version to compare with `original`.
  Expected<RunnableFunction>
  loadModifiedFunction(Session &session, const ipc::Project &project,
                       const RunnableFunction &original,
                       std::vector<ipc::PassSnapshot> &snapshots) const {
    const std::string &name = original.program.function;
    if (pipeline.getNumOccurrences()) {
      auto text = applyPipeline(session, project, original, snapshots);
      if (!text)
        return text.takeError();
      return RunnableFunction::create("<after the pipeline>", std::move(*text),
                                      name);
    }
    Expected<Input> input = session.readInput(otherFile);
    if (!input)
      return input.takeError();
    return RunnableFunction::create(input->name, std::move(input->text), name);
  }

  void printDifference(const ComparisonResult &result,
                       const RunnableFunction &original,
                       const RunnableFunction &modified) const {
    outs() << '@' << original.program.function
           << " differs: " << result.difference << '\n'
           << "original: " << formatRunCommand(file, original, result, true)
           << '\n'
           << "modified: ";
    if (pipeline.getNumOccurrences())
      outs() << "mlird preview " << quoteIfNeeded(file) << " --pipeline "
             << quoteIfNeeded(pipeline) << " | "
             << formatRunCommand("-", modified, result, false) << '\n';
    else
      outs() << formatRunCommand(otherFile, modified, result, false) << '\n';
    outs().flush();
    modified.printProgramDiagnostics(result.faultDiagnostics);
  }

  ExitStatus runCommand(Session &session) const override {
    if (otherFile.getNumOccurrences() == pipeline.getNumOccurrences())
      return reportError(ExitStatus::UsageError,
                         "expected exactly one of OTHER_FILE and --pipeline");
    if (trialCount == 0U)
      return reportError(ExitStatus::UsageError, "--trials must be positive");
    Expected<ipc::CallSettings> settings = createCallSettings(
        std::vector<std::string>(shapes.begin(), shapes.end()), seed);
    if (!settings)
      return reportError(ExitStatus::UsageError,
                         toString(settings.takeError()));
    Expected<Input> input = session.readInput(file);
    if (!input)
      return reportError(input.takeError());
    auto original = RunnableFunction::create(
        input->name, std::move(input->text), functionName);
    if (!original)
      return reportError(original.takeError());
    std::vector<ipc::PassSnapshot> snapshots;
    auto modified =
        loadModifiedFunction(session, input->project, *original, snapshots);
    if (!modified)
      return reportError(modified.takeError());

    // A call must time out before its worker does.
    const ipc::CompareRequest request{
        original->program, modified->program, std::move(*settings), trialCount,
        supervisor::ResourceLimits::getForTaskWorker(0).seconds / 2};
    auto result = runComparison(session, input->project, request);
    if (!result)
      return reportError(ExitStatus::Failed, "cannot compare @" +
                                                 request.original.function +
                                                 ": " + result.error().message);
    original->printProgramDiagnostics(result->originalDiagnostics);
    modified->printProgramDiagnostics(result->modifiedDiagnostics);
    if (!result->difference.empty()) {
      printDifference(*result, *original, *modified);
      if (!snapshots.empty())
        printFirstDifferingPass(session, input->project, request, *result,
                                snapshots);
      return ExitStatus::Failed;
    }
    if (result->equalCount == 0)
      return ExitStatus::Failed;
    outs() << '@' << request.original.function << " is equal on "
           << result->equalCount
           << (result->equalCount == 1 ? " input" : " inputs")
           << (result->usesFastMath ? ", within the fastmath tolerance" : "");
    if (result->skippedCount > 0)
      outs() << " (skipped " << result->skippedCount
             << " on which the original is undefined or times out)";
    outs() << '\n';
    return ExitStatus::Success;
  }
};
MLIRD_REGISTER(Subcommand, CompareCommand);

} // namespace
} // namespace mlird::cli
