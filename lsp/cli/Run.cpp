// Run.cpp - Implements `mlird run`.

#include "lsp/cli/RunnableFunction.h"
#include "lsp/cli/Subcommand.h"
#include "lsp/ipc/Execution.h"

#include "llvm/Support/JSON.h"

#include <string>
#include <vector>

using namespace llvm;

namespace mlird::cli {
namespace {

void printRunJson(const ipc::RunRequest::Result &result) {
  json::OStream out(outs());
  out.object([&] {
    out.attributeArray("results", [&] {
      for (const std::string &value : result.results)
        out.rawValue(value);
    });
    out.attributeArray("arguments", [&] {
      for (const auto &argument : result.arguments)
        out.rawValue(argument.value);
    });
    out.attribute("output", json::isUTF8(result.output)
                                ? result.output
                                : json::fixUTF8(result.output));
  });
  outs() << '\n';
}

/// Prints `result`, omitting the immutable ones of the first `specifiedCount`
/// arguments.
void printRunText(const ipc::RunRequest::Result &result,
                  size_t specifiedCount) {
  outs() << result.output;
  if (!result.output.empty() && result.output.back() != '\n')
    outs() << '\n';
  for (auto [index, argument] : enumerate(result.arguments))
    if (argument.isMutable || index >= specifiedCount)
      outs() << '%' << argument.name << " = " << argument.value << '\n';
  for (auto [index, value] : enumerate(result.results))
    outs() << "result"
           << (result.results.size() == 1 ? "" : "#" + std::to_string(index))
           << " = " << value << '\n';
}

struct RunFunctionCommand final : Subcommand {
  RunFunctionCommand() : Subcommand("run", "Run a function on the CPU") {}

  cl::opt<std::string> file{cl::Positional, cl::Required, cl::desc("FILE"),
                            cl::sub(options)};
  cl::opt<std::string> functionName{
      "function", cl::value_desc("NAME"), cl::sub(options),
      cl::desc("The function (default: main, or the only public one)")};
  cl::list<std::string> arguments{
      "arg", cl::value_desc("VALUE"), cl::sub(options),
      cl::desc("The next argument: a number, a nested list or a .npy file")};
  cl::list<std::string> shapes{
      "shape", cl::value_desc("NAME=4x8"), cl::sub(options),
      cl::desc("The shape of a dynamic argument; repeatable")};
  cl::opt<std::string> target{"target", cl::value_desc("cpu"), cl::init("cpu"),
                              cl::sub(options),
                              cl::desc("The device that runs the function")};
  cl::opt<uint64_t> seed{"seed", cl::value_desc("N"), cl::sub(options),
                         cl::desc("The seed of the arguments without --arg")};
  cl::opt<std::string> outputFormat{"format", cl::value_desc("text|json"),
                                    cl::init("text"), cl::sub(options),
                                    cl::desc("The output format")};

  ExitStatus runCommand(Session &session) const override {
    if (outputFormat != "text" && outputFormat != "json")
      return reportError(ExitStatus::UsageError,
                         "--format must be 'text' or 'json'");
    if (target != "cpu")
      return reportError(ExitStatus::UsageError, "--target must be 'cpu'");
    Expected<ipc::CallSettings> settings = createCallSettings(
        std::vector<std::string>(shapes.begin(), shapes.end()), seed);
    if (!settings)
      return reportError(ExitStatus::UsageError,
                         toString(settings.takeError()));
    for (const std::string &text : arguments) {
      settings->arguments.push_back({text, std::nullopt});
      if (!text.ends_with(".npy"))
        continue;
      Expected<std::string> bytes = readFile(text);
      if (!bytes)
        return reportError(bytes.takeError());
      settings->arguments.back().npyBytes = std::move(*bytes);
    }
    Expected<Input> input = session.readInput(file);
    if (!input)
      return reportError(input.takeError());
    auto function = RunnableFunction::create(
        input->name, std::move(input->text), functionName);
    if (!function)
      return reportError(function.takeError());

    bool isJson = outputFormat == "json";
    auto result = session.runTask(
        input->project,
        ipc::RunRequest{function->program, std::move(*settings), isJson});
    if (!result)
      return reportError(result.error().kind == ipc::WorkerError::Kind::Failed
                             ? ExitStatus::UsageError
                             : ExitStatus::Failed,
                         "cannot run @" + function->program.function + ": " +
                             result.error().message);
    bool hasReturned = result->diagnostics.empty();
    if (!isJson)
      printRunText(*result, arguments.size());
    else if (hasReturned)
      printRunJson(*result);
    outs().flush();
    function->printProgramDiagnostics(result->diagnostics);
    return hasReturned ? ExitStatus::Success : ExitStatus::Failed;
  }
};
MLIRD_REGISTER(Subcommand, RunFunctionCommand);

} // namespace
} // namespace mlird::cli
