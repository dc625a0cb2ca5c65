// InProcessExecutor.cpp - Runs a pass pipeline in this process.

#include "compiler/config/PipelineParser.h"
#include "compiler/pipeline/PipelineBuilder.h"
#include "compiler/pipeline/PipelineControlPasses.h"
#include "compiler/pipeline/Registration.h"
#include "compiler/target/Target.h"
#include "lsp/ipc/Preview.h"
#include "lsp/ipc/Project.h"
#include "lsp/syntax/Span.h"
#include "lsp/worker/handlers/ContextFactory.h"
#include "lsp/worker/handlers/ParsedChunk.h"
#include "lsp/worker/handlers/PipelineExecutor.h"
#include "lsp/worker/handlers/Sandbox.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"

#include <memory>
#include <optional>
#include <string>

using namespace mlir;

namespace mlird::worker {
namespace {

/// Reports the running pass, and records the innermost pass that failed.
struct ProgressInstrumentation final : PassInstrumentation {
  ProgressInstrumentation(
      const PipelineExecutor::PassStartCallback &onPassStart,
      std::string &failedPass)
      : onPassStart(onPassStart), failedPass(failedPass) {}

  void runBeforePass(Pass *pass, Operation *) override {
    if (!pass->getArgument().empty() && pass->getArgument() != currentPass)
      onPassStart(currentPass = pass->getArgument());
  }
  void runAfterPassFailed(Pass *pass, Operation *) override {
    if (failedPass.empty())
      failedPass = pass->getArgument();
  }

  const PipelineExecutor::PassStartCallback &onPassStart;
  std::string &failedPass;
  std::string currentPass;
};

class InProcessExecutor final : public PipelineExecutor {
public:
  // Uses a dedicated context, since the result of `canonicalize` depends on
  // which dialects are loaded.
  InProcessExecutor(const ipc::Project &project, StringRef text, Span chunk)
      : project(project), context(createContext(project)),
        parsed(*context, text, chunk) {}

  ipc::PreviewStatus
  preparePipeline(ArrayRef<PipelineElement> elements) override {
    diagnostics = parsed.takeDiagnostics();
    registerPasses();
    OpPassManager fullPipeline(ModuleOp::getOperationName());
    if (llvm::Error error =
            addPipelineElements(elements, fullPipeline, project.pipelines))
      return rejectRequest(toString(std::move(error)));
    if (!parsed.getModule())
      return ipc::PreviewStatus::InvalidInput;
    // Load the dependent dialects of the entire pipeline, so that running its
    // passes one at a time produces the same IR.
    DialectRegistry dependentDialects;
    fullPipeline.getDependentDialects(dependentDialects);
    context->appendDialectRegistry(dependentDialects);
    for (StringRef dialect : dependentDialects.getDialectNames())
      context->getOrLoadDialect(dialect);
    return ipc::PreviewStatus::Success;
  }

  ipc::PassSnapshot::Status
  runPipeline(ArrayRef<PipelineElement> elements,
              const PassStartCallback &onPassStart) override {
    auto manager = PassManager::on<ModuleOp>(context.get());
    cantFail(addPipelineElements(elements, manager));
    std::string failedPass;
    manager.addInstrumentation(
        std::make_unique<ProgressInstrumentation>(onPassStart, failedPass));
    bool hasSucceeded = false;
    if (llvm::Error error = runInSandbox(
            [&] { hasSucceeded = succeeded(manager.run(parsed.getModule())); }))
      emitError(toString(std::move(error)));
    llvm::append_range(diagnostics, parsed.takeDiagnostics());
    if (hasSucceeded)
      return elements.size() == 1 && isSkippedStage(elements[0])
                 ? ipc::PassSnapshot::Status::Skipped
                 : ipc::PassSnapshot::Status::Ok;
    reportPassFailure(failedPass.empty() ? printPipeline(elements)
                                         : failedPass);
    return ipc::PassSnapshot::Status::Failed;
  }

  ipc::MappedText printIR() override {
    ipc::MappedText output = parsed.createMappedText(
        renderAsMlir(parsed.getModule(), ValueNames::Generated));
    output.text += '\n';
    return output;
  }

private:
  const ipc::Project &project;
  std::unique_ptr<MLIRContext> context;
  ParsedChunk parsed;
};

bool areAllRegistered(ArrayRef<PipelineElement> elements) {
  return llvm::all_of(elements, [](const PipelineElement &element) {
    if (element.nested)
      return areAllRegistered(*element.nested);
    if (element.name != fixpointPassName && element.name != ifAvailablePassName)
      return isRegisteredPass(element.name);
    std::optional<Pipeline> nestedPipeline =
        llvm::expectedToOptional(parsePipeline(getOptionValue(
            element, element.name == fixpointPassName ? "stages" : "stage")));
    return !nestedPipeline || areAllRegistered(*nestedPipeline);
  });
}

} // namespace

std::unique_ptr<PipelineExecutor>
createInProcessExecutor(const ipc::Project &project, StringRef text,
                        Span chunk) {
  return std::make_unique<InProcessExecutor>(project, text, chunk);
}

bool canRunInProcess(const ipc::Project &project, StringRef text, Span chunk,
                     ArrayRef<PipelineElement> elements) {
  std::unique_ptr<MLIRContext> context = createContext(project);
  context->allowUnregisteredDialects(false);
  return areAllRegistered(elements) &&
         ParsedChunk(*context, text, chunk).getModule();
}

} // namespace mlird::worker
