// Check.cpp - Implements `mlird check`, which checks files in parallel.
//
// The output does not depend on how the files are distributed among workers.

#include "compiler/support/Registry.h"
#include "lsp/cli/DiagnosticWriter.h"
#include "lsp/cli/ErrorReporting.h"
#include "lsp/cli/FileIO.h"
#include "lsp/cli/Session.h"
#include "lsp/cli/Subcommand.h"
#include "lsp/supervisor/DocumentWorkerClient.h"
#include "lsp/supervisor/EventLoop.h"
#include "lsp/supervisor/ProjectLoader.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Threading.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace mlird::cli {
namespace {

namespace cl = llvm::cl;

/// Returns `path`, relative to the current directory if `referencePath` is
/// relative.
std::string formatPathLike(const std::filesystem::path &referencePath,
                           const std::filesystem::path &path) {
  return referencePath.is_relative()
             ? path.lexically_proximate(std::filesystem::current_path())
             : path;
}

/// A scheduler that assigns files to idle workers and writes their results in
/// order.
class BatchChecker {
public:
  BatchChecker(Session &session, std::vector<std::string> paths,
               DiagnosticWriter &report)
      : session(session), paths(std::move(paths)), results(this->paths.size()),
        writer(report) {}

  ExitStatus checkFiles(size_t workerCount) {
    std::deque<WorkerSlot> slots;
    for (size_t i = 0; i < workerCount; ++i)
      slots.emplace_back(session.loop);
    while (reportedCount < paths.size()) {
      for (WorkerSlot &slot : slots)
        if (!slot.file && startedCount < paths.size())
          startFile(slot, startedCount++);
      if (!results[reportedCount] &&
          (startedCount == paths.size() ||
           llvm::all_of(slots, [](const WorkerSlot &slot) {
             return slot.file.has_value();
           })))
        session.loop.runOnce();
      reportFinishedFiles();
    }
    showProgress(false);
    return status;
  }

private:
  struct WorkerSlot {
    explicit WorkerSlot(supervisor::EventLoop &loop) : worker(loop) {}
    supervisor::DocumentWorkerClient worker;
    std::optional<Input> file;
    supervisor::DocumentId id = 0;
  };

  void startFile(WorkerSlot &slot, size_t index) {
    llvm::Expected<Input> input = session.readInput(
        paths[index], [&](const supervisor::ProjectLoadResult &result) {
          if (!result.diagnostics.empty())
            configDiagnosticsByFileIndex[index] = {
                formatPathLike(paths[index], result.path),
                syntax::TextBuffer(result.text), result.diagnostics};
        });
    if (!input) {
      ErrorDescription error = describeError(input.takeError());
      Diagnostic diagnostic{.code = "unreadable", .message = error.message};
      status = std::max(status, error.status);
      results[index] = {paths[index], std::nullopt, {std::move(diagnostic)}};
      return;
    }
    slot.file = std::move(*input);
    auto onChecked = [this, &slot, index](std::vector<Diagnostic> result) {
      // Only a file with diagnostics needs a line index.
      std::string text = result.empty() ? "" : std::move(slot.file->text);
      results[index] = {slot.file->name, syntax::TextBuffer(std::move(text)),
                        std::move(result)};
      slot.worker.closeDocument(slot.id);
      slot.file.reset();
    };
    slot.id = slot.worker.openDocument(
        slot.file->text, slot.file->project,
        {[&slot] { return slot.file->text; }, onChecked});
  }

  void reportFile(const CheckedFile &file) {
    if (hasErrors(file.diagnostics))
      status = std::max(status, ExitStatus::Failed);
    if (!file.diagnostics.empty())
      showProgress(false);
    writer.writeFileDiagnostics(file);
  }

  void reportFinishedFiles() {
    for (; reportedCount < paths.size() && results[reportedCount];
         ++reportedCount) {
      if (auto settings = configDiagnosticsByFileIndex.extract(reportedCount))
        reportFile(settings.mapped());
      reportFile(*results[reportedCount]);
      results[reportedCount].reset();
    }
    showProgress(true);
  }

  void showProgress(bool isShown) {
    static const bool isTerminal = llvm::sys::Process::StandardErrIsDisplayed();
    if (!isTerminal || paths.size() < 2)
      return;
    llvm::outs().flush();
    std::string line = "\r\x1B[K";
    if (isShown)
      line += llvm::formatv("Checked {0} of {1} files", reportedCount,
                            paths.size());
    llvm::errs() << line;
  }

  Session &session;
  std::vector<std::string> paths;
  std::vector<std::optional<CheckedFile>> results;
  /// Each mlird.json with diagnostics, by the index of the first file of its
  /// project.
  std::map<size_t, CheckedFile> configDiagnosticsByFileIndex;
  DiagnosticWriter &writer;
  size_t startedCount = 0, reportedCount = 0;
  ExitStatus status = ExitStatus::Success;
};

struct CheckCommand final : Subcommand {
  CheckCommand()
      : Subcommand("check", "Report the errors and warnings in files") {}

  cl::list<std::string> paths{cl::Positional, cl::OneOrMore, cl::sub(options),
                              cl::desc("<files or directories>")};
  cl::opt<OutputFormat> format{
      "format", cl::sub(options), cl::init(OutputFormat::Text),
      cl::desc("The output format"),
      cl::values(
          clEnumValN(OutputFormat::Text, "text", "Clang-style text (default)"),
          clEnumValN(OutputFormat::Json, "json", "A JSON array"),
          clEnumValN(OutputFormat::Sarif, "sarif", "SARIF 2.1.0"))};
  cl::opt<unsigned> jobs{"jobs", cl::sub(options), cl::value_desc("N"),
                         cl::desc("The number of files to check in parallel "
                                  "(default: the number of cores)")};

  ExitStatus runCommand(Session &session) const override {
    auto files = findFiles(std::vector(paths.begin(), paths.end()),
                           {".mlir", ".mlirbc"});
    if (!files)
      return reportError(files.takeError());
    if (files->empty())
      return reportError(ExitStatus::UsageError,
                         "found no .mlir or .mlirbc file");
    size_t workerCount = std::min<size_t>(
        llvm::hardware_concurrency(jobs).compute_thread_count(), files->size());
    std::unique_ptr<DiagnosticWriter> out = DiagnosticWriter::create(format);
    ExitStatus status =
        BatchChecker(session, std::move(*files), *out).checkFiles(workerCount);
    out->finishOutput();
    return status;
  }
};
MLIRD_REGISTER(Subcommand, CheckCommand);

} // namespace
} // namespace mlird::cli
