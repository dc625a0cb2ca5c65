// Reduce.cpp - Implements `mlird reduce`, which shrinks a file while a pipeline
// fails in the same way, or while a command succeeds.

#include "compiler/config/PipelineParser.h"
#include "compiler/support/Registry.h"
#include "lsp/cli/ErrorReporting.h"
#include "lsp/cli/FileIO.h"
#include "lsp/cli/Session.h"
#include "lsp/cli/Subcommand.h"
#include "lsp/cli/TemporaryCopy.h"
#include "lsp/features/Format.h"
#include "lsp/features/Preview.h"
#include "lsp/ipc/Preview.h"
#include "lsp/ipc/SemanticQueries.h"
#include "lsp/ipc/ShellRequest.h"
#include "lsp/supervisor/TaskQueue.h"
#include "lsp/syntax/Document.h"
#include "lsp/tools/LocalNames.h"
#include "lsp/tools/Reducer.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"

#include <chrono>
#include <csignal>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

using namespace llvm;

namespace mlird::cli {
namespace {

volatile std::sig_atomic_t isReductionInterrupted = 0;

/// The state that both kinds of test share: the best text, and the progress.
class SessionOracle : public tools::ReductionOracle {
public:
  SessionOracle(Session &session, Input input, std::string outputPath)
      : session(session), current(std::move(input)),
        outputPath(std::move(outputPath)), taskQueue(session.loop) {}

  /// Returns an error unless the unreduced input passes the test.
  virtual Error testInput() = 0;
  /// Reduces and reports the parts of the test other than the text.
  virtual void finishReduction() {}

  bool tryCandidate(const std::string &candidate) override {
    ++testCount;
    bool hasPassed = passesTest(candidate) && !isCancelled();
    if (hasPassed) {
      current.text = candidate;
      typeSource.reset();
      // The final write reports an error. A stream is written only then.
      if (outputPath != "-" && !StringRef(outputPath).starts_with("/dev/") &&
          !StringRef(outputPath).starts_with("/proc/") &&
          (sys::fs::is_regular_file(outputPath) ||
           !sys::fs::exists(outputPath)))
        consumeError(writeFile(outputPath, current.text));
    }
    showProgress();
    return hasPassed;
  }

  const std::string &getCurrentText() const override { return current.text; }
  bool isCancelled() const override { return isReductionInterrupted != 0; }

  std::string lookUpType(Offset definition, uint32_t resultNumber) override {
    if (!typeSource)
      typeSource.emplace(session, current);
    auto [entry, isNew] =
        typeSource->cache.try_emplace({definition, resultNumber});
    if (isNew)
      if (auto result = typeSource->document.sendQuery(
              ipc::CompletionQuery{0, {{definition, resultNumber}}}))
        entry->second = result->types.at(0);
    return entry->second;
  }

  std::string describeProgress() const {
    return formatv("{0} lines after {1} tests",
                   StringRef(current.text).count('\n'), testCount);
  }

protected:
  virtual bool passesTest(const std::string &candidate) = 0;

  /// Runs `task` like `Session::runTask`, but returns when interrupted.
  template <typename Task>
  ipc::WorkerResult<typename Task::Result>
  runTask(const Task &task,
          supervisor::Worker::PartialCallback onPartial = {}) {
    std::optional<ipc::WorkerResult<typename Task::Result>> result;
    ipc::RequestId id = taskQueue.enqueueTask(
        current.project, task, [&](auto done) { result = std::move(done); },
        std::move(onPartial));
    while (!result && !isCancelled())
      session.loop.runOnce();
    if (result)
      return std::move(*result);
    taskQueue.cancelTask(id);
    return std::unexpected(
        ipc::WorkerError{ipc::WorkerError::Kind::Unavailable, "interrupted"});
  }

  Session &session;
  Input current;

private:
  struct TypeSource {
    TypeSource(Session &session, const Input &input)
        : document(session.checkInput(input)) {}
    CheckedInput document;
    std::map<std::pair<Offset, uint32_t>, std::string> cache;
  };

  /// Updates a status line in a terminal, and otherwise logs one per second.
  void showProgress() {
    auto now = std::chrono::steady_clock::now();
    if (sys::Process::StandardErrIsDisplayed()) {
      errs() << "\r\x1B[K" << describeProgress();
    } else if (now - lastLogTime >= std::chrono::seconds(1)) {
      errs() << "mlird: " << describeProgress() << '\n';
      lastLogTime = now;
    }
  }

  std::string outputPath;
  supervisor::TaskQueue taskQueue;
  std::optional<TypeSource> typeSource;
  size_t testCount = 0;
  std::chrono::steady_clock::time_point lastLogTime =
      std::chrono::steady_clock::now();
};

/// Accepts a valid text on which the same pass fails with the same message.
class PipelineOracle final : public SessionOracle {
public:
  PipelineOracle(Session &session, Input input, std::string outputPath,
                 std::string pipeline)
      : SessionOracle(session, std::move(input), std::move(outputPath)),
        pipeline(std::move(pipeline)) {}

  Error testInput() override {
    Expected<std::string> failure = findFailure(current.text, pipeline);
    if (!failure)
      return failure.takeError();
    expectedFailure = *failure;
    errs() << "mlird: preserving the failure: " << expectedFailure << '\n';
    return Error::success();
  }

  /// Removes passes last, so that the text fails with both pipelines.
  void finishReduction() override {
    Pipeline passes = splitIntoSinglePasses(
        expectedToOptional(resolvePipeline(pipeline, {})).value_or(Pipeline()));
    for (size_t index = passes.size(); index-- > 0 && !isCancelled();) {
      Pipeline remaining = passes;
      remaining.erase(remaining.begin() + index);
      if (!failsAsExpected(current.text, printPipeline(remaining)))
        continue;
      passes = std::move(remaining);
      pipeline = printPipeline(passes);
    }
    errs() << "mlird: reduced pipeline: " << pipeline << '\n';
  }

private:
  bool passesTest(const std::string &candidate) override {
    return failsAsExpected(candidate, pipeline);
  }

  bool failsAsExpected(const std::string &text, const std::string &passes) {
    return expectedToOptional(findFailure(text, passes)) == expectedFailure;
  }

  /// Returns the first line of `message` without the parts that deletions
  /// change: a printed op, and the numbers of operands.
  static std::string normalizeMessage(StringRef message) {
    message = message.substr(0, message.find_first_of("%\n")).rtrim();
    std::string normalized;
    for (char next : message)
      if (!isDigit(next) || !normalized.ends_with('#'))
        normalized += next;
    return normalized;
  }

  /// Returns a description of how `passes` fail on `text`, or an error if they
  /// succeed or cannot start.
  Expected<std::string> findFailure(const std::string &text,
                                    const std::string &passes) {
    syntax::Document document(text);
    ipc::PreviewInput input{.pipeline = passes};
    auto source = features::PreviewSource::create(document, {}, input);
    if (!source)
      return source.takeError();
    // The worker reports an empty name after the last pass of each chunk.
    std::string lastPass;
    auto result =
        runTask(ipc::PreviewRequest{std::move(input)},
                supervisor::createPartialCallback<ipc::PreviewRequest>(
                    [&](std::string name) { lastPass = std::move(name); }));
    if (!result && result.error().kind == ipc::WorkerError::Kind::Unavailable)
      return createStringError(result.error().message);
    if (!result)
      return result.error().message +
             (lastPass.empty() ? "" : " in pass '" + lastPass + "'");
    if (result->status == ipc::PreviewStatus::Success)
      return createStringError("the pipeline succeeds on '" + current.name +
                               "', so there is no failure to preserve");
    return describeFailure(*result);
  }

  Expected<std::string> describeFailure(const ipc::Preview &preview) const {
    auto isPassFailure = [](StringRef message) {
      return message.starts_with("pass '") && message.ends_with("' failed");
    };
    for (const Diagnostic &diagnostic : preview.diagnostics) {
      if (diagnostic.severity != Severity::Error)
        continue;
      if (preview.status == ipc::PreviewStatus::Unsupported) {
        if (isPassFailure(diagnostic.message))
          return diagnostic.message;
        for (const Note &note : diagnostic.notes)
          if (isPassFailure(note.message))
            return note.message + ": " + normalizeMessage(diagnostic.message);
      }
      return createStringError("cannot run the pipeline on '" + current.name +
                               "': " + diagnostic.message);
    }
    return createStringError("the pipeline failed without diagnostics");
  }

  std::string pipeline, expectedFailure;
};

/// Accepts a text for which a command exits with 0. If the input has no errors,
/// the text must have none either.
class CommandOracle final : public SessionOracle {
public:
  CommandOracle(Session &session, const Input &input, std::string outputPath,
                std::string command)
      : SessionOracle(session, input, std::move(outputPath)), copy(input.path),
        command(std::move(command)) {}

  Error testInput() override {
    requiresValidText = isValid(current.text);
    return runTestCommand(current.text);
  }

private:
  bool passesTest(const std::string &candidate) override {
    return (!requiresValidText || isValid(candidate)) &&
           !errorToBool(runTestCommand(candidate));
  }

  bool isValid(const std::string &text) {
    Input input{current.name, current.path, text, false, current.project};
    return !hasErrors(session.checkInput(input).waitForDiagnostics());
  }

  Error runTestCommand(const std::string &text) {
    if (Error error = copy.writeText(text))
      return error;
    // The command is the user's, so a pipe has the shell's default status.
    auto result = runTask(ipc::ShellRequest{
        "set +o pipefail; " + StringRef(command).rtrim().str() + " " +
            quoteShellWord(copy.getPath()),
        ""});
    if (!result)
      return createStringError("the --test command did not finish: " +
                               (result.error().isTimeout()
                                    ? std::string("it timed out")
                                    : result.error().message));
    if (result->isSuccess)
      return Error::success();
    std::string reason = result->exitDescription + " on '" + current.name +
                         "'; expected status 0\n" + result->errorOutput;
    return createStringError("the --test command " + StringRef(reason).rtrim());
  }

  TemporaryCopy copy;
  std::string command;
  bool requiresValidText = false;
};

struct ReduceCommand final : Subcommand {
  ReduceCommand()
      : Subcommand("reduce", "Shrink a file while it reproduces a failure") {}

  cl::opt<std::string> file{cl::Positional, cl::Required, cl::desc("FILE"),
                            cl::sub(options)};
  cl::opt<std::string> pipeline{
      "pipeline", cl::value_desc("TEXT"), cl::sub(options),
      cl::desc("The pass pipeline that must keep failing in the same way")};
  cl::opt<std::string> test{
      "test", cl::value_desc("COMMAND"), cl::sub(options),
      cl::desc("The shell command that must keep exiting with 0; the path of "
               "the candidate is appended")};
  cl::opt<std::string> output{
      "o", cl::value_desc("FILE"), cl::init("-"), cl::sub(options),
      cl::desc("The output file (default: standard output)")};

  ExitStatus runCommand(Session &session) const override {
    if (pipeline.getNumOccurrences() == test.getNumOccurrences() ||
        (test.getNumOccurrences() && StringRef(test).trim().empty()))
      return reportError(ExitStatus::UsageError,
                         "expected exactly one of --pipeline and --test");
    if (isSameFile(file, output))
      return reportError(
          ExitStatus::UsageError,
          "-o '" + output +
              "' is the input file; specify a different output file");
    Expected<Input> input = session.readInput(file);
    if (!input)
      return reportError(input.takeError());
    if (Error error = tools::checkNestingDepth(syntax::Document(input->text),
                                               input->name))
      return reportError(std::move(error));

    for (int signal : {SIGINT, SIGTERM, SIGHUP})
      std::signal(signal, [](int) { isReductionInterrupted = 1; });
    std::unique_ptr<SessionOracle> oracle;
    if (test.getNumOccurrences())
      oracle = std::make_unique<CommandOracle>(session, *input, output, test);
    else
      oracle = std::make_unique<PipelineOracle>(session, std::move(*input),
                                                output, pipeline);
    if (Error error = oracle->testInput())
      return reportError(std::move(error));
    tools::reduceText(*oracle);
    tryFormatting(*oracle);
    if (sys::Process::StandardErrIsDisplayed())
      errs() << "\r\x1B[K";
    oracle->finishReduction();
    errs() << "mlird: "
           << (oracle->isCancelled() ? "interrupted at " : "reduced to ")
           << oracle->describeProgress() << '\n';
    if (Error error = writeFile(output, oracle->getCurrentText()))
      return reportError(std::move(error));
    return oracle->isCancelled() ? ExitStatus::Failed : ExitStatus::Success;
  }

  /// Corrects the indentation of the ops that replaced their parents.
  static void tryFormatting(SessionOracle &oracle) {
    syntax::Document document(oracle.getCurrentText());
    Span all{0, document.getText().size()};
    std::string formatted = document.getText().copyText(
        all, features::formatDocument(document, all,
                                      features::detectIndentUnit(document)));
    formatted = StringRef(formatted).ltrim().str();
    if (formatted != oracle.getCurrentText() && !oracle.isCancelled())
      oracle.tryCandidate(formatted);
  }
};
MLIRD_REGISTER(Subcommand, ReduceCommand);

} // namespace
} // namespace mlird::cli
