// Preview.cpp - Implements `mlird preview`.

#include "lsp/features/Preview.h"
#include "compiler/config/ArgumentShape.h"
#include "compiler/support/Registry.h"
#include "lsp/cli/ErrorReporting.h"
#include "lsp/cli/FileIO.h"
#include "lsp/cli/Session.h"
#include "lsp/cli/Subcommand.h"
#include "lsp/ipc/Preview.h"
#include "lsp/supervisor/TaskQueue.h"
#include "lsp/syntax/Document.h"
#include "lsp/tools/Reproducer.h"

#include "llvm/Support/FormatVariadic.h"

#include <optional>
#include <string>
#include <vector>

using namespace llvm;

namespace mlird::cli {
namespace {

/// Returns the snapshot at `index` in the format of a pass dump, which editors
/// can outline and diff.
std::string formatSnapshot(ArrayRef<ipc::PassSnapshot> snapshots,
                           size_t index) {
  const ipc::PassSnapshot &step = snapshots[index];
  if (index == 0)
    return "// -----// IR Dump Before the pipeline //----- //\n" +
           step.output.text;
  StringRef result = features::getStatusName(step.status);
  if (step.status == ipc::PassSnapshot::Status::Ok)
    result = step.changed ? "changed" : "unchanged";
  const ipc::MappedText *listing = features::findOutputAfter(snapshots, index);
  return formatv(
      "// -----// IR Dump After {0} ({1}, {2:f2} ms) //----- //\n{3}",
      step.passName, result, step.milliseconds,
      listing ? StringRef(listing->text) : "");
}

struct PreviewCommand final : Subcommand {
  PreviewCommand()
      : Subcommand("preview", "Lower a file to a target, or run a pipeline") {}

  cl::opt<std::string> file{cl::Positional, cl::Required, cl::desc("FILE"),
                            cl::sub(options)};
  cl::opt<std::string> target{
      "target", cl::value_desc("TARGET"), cl::sub(options),
      cl::desc("The output target; 'mlird targets' lists them")};
  cl::opt<std::string> pipeline{
      "pipeline", cl::value_desc("TEXT"), cl::sub(options),
      cl::desc("The pass pipeline to run, such as canonicalize,cse; with "
               "--target, it runs first")};
  cl::list<std::string> shapes{
      "shape", cl::value_desc("NAME=4x8"), cl::sub(options),
      cl::desc("The shape of a dynamic argument; repeatable")};
  cl::opt<std::string> function{
      "function", cl::value_desc("NAME"), cl::sub(options),
      cl::desc("Process only this function and its dependencies")};
  cl::opt<std::string> environment{"spirv-env", cl::value_desc("full|minimal"),
                                   cl::sub(options),
                                   cl::desc("The SPIR-V target environment")};
  cl::opt<bool> printsSnapshots{"steps", cl::sub(options),
                                cl::desc("Print the IR after each pass")};
  cl::opt<std::string> output{
      "o", cl::value_desc("FILE"), cl::init("-"), cl::sub(options),
      cl::desc("The output file (default: standard output)")};

  ExitStatus runCommand(Session &session) const override {
    for (const std::string &shape : shapes)
      if (Error error = parseArgumentShape(shape).takeError())
        return reportError(ExitStatus::UsageError, toString(std::move(error)));
    if (environment.getNumOccurrences() && environment != "full" &&
        environment != "minimal")
      return reportError(ExitStatus::UsageError,
                         "--spirv-env must be 'full' or 'minimal'");
    if (isSameFile(file, output))
      return reportError(
          ExitStatus::UsageError,
          "-o '" + output +
              "' is the input file; specify a different output file");
    Expected<Input> input = session.readInput(file);
    if (!input)
      return reportError(input.takeError());

    syntax::Document document(std::move(input->text));
    ipc::PreviewInput previewInput{.pipeline = pipeline,
                                   .spirvEnvironment = environment};
    if (!target.getNumOccurrences() && !pipeline.getNumOccurrences()) {
      std::optional<std::string> embedded =
          tools::findReproducerPipeline(document);
      if (!embedded)
        return reportError(ExitStatus::UsageError,
                           "expected --target, --pipeline, or both");
      previewInput.pipeline = *embedded;
    }
    previewInput.shapes.assign(shapes.begin(), shapes.end());
    if (target.getNumOccurrences())
      previewInput.target = target;
    features::PreviewScope choice;
    if (function.getNumOccurrences())
      choice.function = function;
    auto source =
        features::PreviewSource::create(document, choice, previewInput);
    if (!source)
      return reportError(source.takeError());

    ipc::Preview preview =
        printsSnapshots
            ? runWithSnapshots(session, *input, *source,
                               std::move(previewInput))
            : runPreview(session, *input, *source, std::move(previewInput));
    if (preview.status == ipc::PreviewStatus::UnknownTarget)
      return reportError(ExitStatus::UsageError,
                         preview.diagnostics.at(0).message);
    if (preview.diagnostics.size() == 1 &&
        preview.diagnostics[0].code == ipc::requestErrorCode)
      return reportError(ExitStatus::Failed, preview.diagnostics[0].message);
    printDiagnostics(errs(), input->name, document.getText(),
                     preview.diagnostics);
    bool isSuccess = preview.status == ipc::PreviewStatus::Success;
    if (isSuccess && preview.language.empty() && output == "-" &&
        outs().is_displayed())
      return reportError(
          ExitStatus::UsageError,
          "the output is binary; specify an output file with -o");
    if (isSuccess || !preview.output.text.empty())
      if (Error error = writeFile(output, preview.output.text))
        return reportError(std::move(error));
    return isSuccess ? ExitStatus::Success : ExitStatus::Failed;
  }

  static ipc::Preview runPreview(Session &session, const Input &input,
                                 const features::PreviewSource &source,
                                 ipc::PreviewInput previewInput) {
    std::string stage;
    auto result = session.runTask(
        input.project, ipc::PreviewRequest{std::move(previewInput)},
        supervisor::createPartialCallback<ipc::PreviewRequest>(
            [&](std::string name) { stage = std::move(name); }));
    return source.finalizePreview(std::move(result), stage);
  }

  /// Runs the pipeline pass by pass. Streams each snapshot to standard output,
  /// or returns all of them as the text for an output file.
  ipc::Preview runWithSnapshots(Session &session, const Input &input,
                                const features::PreviewSource &source,
                                ipc::PreviewInput previewInput) const {
    std::vector<ipc::PassSnapshot> snapshots;
    std::string fileContents;
    raw_string_ostream buffer(fileContents);
    raw_ostream &out =
        output == "-" ? static_cast<raw_ostream &>(outs()) : buffer;
    size_t printedCount = 0;
    auto printFinishedSnapshots = [&] {
      while (printedCount < snapshots.size() &&
             snapshots[printedCount].status !=
                 ipc::PassSnapshot::Status::Running)
        (out << formatSnapshot(snapshots, printedCount++)).flush();
    };
    auto result = session.runTask(
        input.project, ipc::PassSnapshotsRequest{std::move(previewInput)},
        supervisor::createPartialCallback<ipc::PassSnapshotsRequest>(
            [&](ipc::PassSnapshot step) {
              source.recordSnapshot(std::move(step), snapshots);
              printFinishedSnapshots();
            }));
    ipc::Preview preview = source.finalizePreview(std::move(result), snapshots);
    printFinishedSnapshots();
    preview.output.text = std::move(fileContents);
    for (const ipc::PassSnapshot &step : snapshots)
      append_range(preview.diagnostics, step.diagnostics);
    return preview;
  }
};
MLIRD_REGISTER(Subcommand, PreviewCommand);

} // namespace
} // namespace mlird::cli
