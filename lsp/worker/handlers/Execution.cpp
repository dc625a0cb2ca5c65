// Execution.cpp - Handles the requests that run and compare functions.

#include "lsp/ipc/Execution.h"
#include "compiler/execution/Arguments.h"
#include "compiler/execution/Comparison.h"
#include "compiler/execution/Program.h"
#include "lsp/worker/handlers/ContextFactory.h"
#include "lsp/worker/handlers/ParsedChunk.h"
#include "lsp/worker/handlers/RequestHandler.h"

#include <memory>
#include <string>
#include <vector>

namespace mlird::worker {
namespace {

/// A compiled program, with the context that its diagnostics require.
struct LoadedProgram {
  LoadedProgram(const ipc::ProgramSource &source, const ipc::Project &project,
                const execution::CompileOptions &options)
      : context(createContext(project)),
        parsed(*context, source.text, Span(0, source.text.size())) {
    if (parsed.getModule())
      program = execution::Program::compile(parsed.getModule(), source.function,
                                            options);
    if (!program)
      diagnostics = parsed.takeDiagnostics();
    if (!program && diagnostics.empty())
      diagnostics.push_back(
          {{}, Severity::Error, "", "the lowering failed without diagnostics"});
  }

  /// Returns an error with `message` at `location`.
  std::vector<Diagnostic> createError(mlir::Location location,
                                      const llvm::Twine &message) {
    parsed.takeDiagnostics();
    mlir::emitError(location, message.str());
    return parsed.takeDiagnostics();
  }

  llvm::Expected<std::vector<execution::Argument>>
  createArguments(const ipc::CallSettings &settings) const {
    std::vector<execution::ArgumentSource> sources;
    for (const ipc::ArgumentText &argument : settings.arguments)
      sources.push_back({argument.text, argument.npyBytes});
    return execution::createArguments(program->signature, sources,
                                      settings.shapes, settings.seed);
  }

  std::unique_ptr<mlir::MLIRContext> context;
  ParsedChunk parsed;
  /// Null if the compilation failed with `diagnostics`.
  std::unique_ptr<execution::Program> program;
  std::vector<Diagnostic> diagnostics;
};

llvm::Expected<ipc::RunRequest::Result>
handleRunRequest(const ipc::RunRequest &request,
                 RequestContext &requestContext) {
  LoadedProgram loaded(request.program, requestContext.project, {});
  ipc::RunRequest::Result result{loaded.diagnostics};
  if (!loaded.program)
    return result;
  auto arguments = loaded.createArguments(request.settings);
  if (!arguments)
    return arguments.takeError();
  // The server enforces the timeout.
  auto call =
      loaded.program->callFunction(*arguments, {request.settings.megabytes});
  if (!call)
    return call.takeError();
  result.output = std::move(call->output);
  if (call->fault)
    result.diagnostics =
        loaded.createError(call->fault->location, call->fault->message);
  const execution::Signature &signature = loaded.program->signature;
  for (auto [value, parameter] : llvm::zip(call->results, signature.results))
    result.results.push_back(
        formatArray(value, parameter.elementType, request.isJson));
  for (auto [value, parameter] :
       llvm::zip(call->arguments, signature.parameters))
    result.arguments.push_back(
        {parameter.name,
         formatArray(value, parameter.elementType, request.isJson),
         parameter.isMutable});
  return result;
}
MLIRD_REGISTER_HANDLER(handleRunRequest);

std::vector<ipc::CompareRequest::DifferingArgument>
formatDifferingInput(llvm::ArrayRef<execution::Argument> input,
                     const execution::Signature &original,
                     const execution::Signature &modified) {
  std::vector<ipc::CompareRequest::DifferingArgument> arguments;
  for (auto [argument, first, second] :
       llvm::zip(input, original.parameters, modified.parameters)) {
    arguments.push_back(
        {first.name, second.name, formatArgument(argument, first.elementType)});
    if (!arguments.back().text.starts_with('[') &&
        argument.value.shape != first.shape)
      arguments.back().shape = argument.value.shape;
  }
  return arguments;
}

llvm::Expected<ipc::CompareRequest::Result>
handleCompareRequest(const ipc::CompareRequest &request,
                     RequestContext &requestContext) {
  LoadedProgram original(request.original, requestContext.project,
                         execution::originalCompileOptions);
  ipc::CompareRequest::Result result{original.diagnostics};
  if (!original.program)
    return result;
  LoadedProgram modified(request.modified, requestContext.project,
                         execution::modifiedCompileOptions);
  result.modifiedDiagnostics = modified.diagnostics;
  if (!modified.program)
    return result;

  const ipc::CallSettings &settings = request.settings;
  execution::ComparisonOptions options{request.trialCount,
                                       settings.seed,
                                       settings.shapes,
                                       {settings.megabytes, request.seconds}};
  options.reportProgress = [&] { requestContext.reportPartial(true); };
  // Creating the arguments also validates the shapes.
  auto arguments = original.createArguments(settings);
  if (!arguments)
    return arguments.takeError();
  if (!settings.arguments.empty())
    options.input = std::move(*arguments);
  auto comparison =
      comparePrograms(*original.program, *modified.program, options);
  if (!comparison)
    return comparison.takeError();

  result.equalCount = comparison->equalCount;
  result.skippedCount = comparison->skippedCount;
  result.usesFastMath =
      original.program->usesFastMath || modified.program->usesFastMath;
  if (const auto &difference = comparison->difference) {
    result.difference = difference->description;
    result.input =
        formatDifferingInput(difference->input, original.program->signature,
                             modified.program->signature);
    if (difference->fault)
      result.faultDiagnostics = modified.createError(
          difference->fault->location, difference->fault->message);
  } else if (result.equalCount == 0) {
    execution::Fault fault = comparison->firstFault.value_or(
        execution::Fault{mlir::UnknownLoc::get(original.context.get()),
                         "it depends on uninitialized memory or on the time"});
    result.originalDiagnostics = original.createError(
        fault.location,
        "the original is undefined on every generated input: " + fault.message);
  }
  return result;
}
MLIRD_REGISTER_HANDLER(handleCompareRequest);

} // namespace
} // namespace mlird::worker
