#include "compiler/pipeline/PipelineControlPasses.h"

#include "compiler/pipeline/FixedPoint.h"
#include "compiler/pipeline/PassScheduling.h"
#include "compiler/pipeline/PipelineBuilder.h"
#include "compiler/support/Extension.h"
#include "compiler/support/Registry.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

#include <memory>
#include <optional>
#include <string>

using namespace mlir;

namespace mlird {

#define GEN_PASS_DECL
#define GEN_PASS_DEF_NESTED
#define GEN_PASS_DEF_FIXPOINT
#include "compiler/pipeline/Passes.h.inc"

namespace {

using ErrorHandler = function_ref<LogicalResult(const Twine &)>;

/// Passes the message of `error`, if any, to `handler`.
LogicalResult reportError(llvm::Error error, ErrorHandler handler) {
  return error ? handler(toString(std::move(error))) : success();
}

struct AutoNestPass final : impl::NestedBase<AutoNestPass> {
  using Base::Base;

  LogicalResult initializeOptions(StringRef options,
                                  ErrorHandler handler) override {
    if (failed(Pass::initializeOptions(options, handler)))
      return failure();
    llvm::Expected<Pipeline> elements = parsePipeline(stage);
    if (!elements)
      return reportError(elements.takeError(), handler);
    if (elements->size() != 1)
      return handler("option 'stage' must be exactly one pass; for example, "
                     "nested{stage=cse}");
    return reportError(instantiatePass(elements->front()).moveInto(manager),
                       handler);
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    manager.getDependentDialects(registry);
  }

  void runOnOperation() override {
    WalkResult walk =
        getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
          if (!op->hasTrait<OpTrait::IsIsolatedFromAbove>() ||
              !canSchedulePass(*manager.begin(), op->getName()))
            return WalkResult::advance();
          return failed(runPipeline(manager, op)) ? WalkResult::interrupt()
                                                  : WalkResult::skip();
        });
    if (walk.wasInterrupted())
      signalPassFailure();
  }

  OpPassManager manager;
};

struct FixedPointPass final : impl::FixpointBase<FixedPointPass> {
  using Base::Base;

  LogicalResult initializeOptions(StringRef options,
                                  ErrorHandler handler) override {
    if (failed(Pass::initializeOptions(options, handler)))
      return failure();
    if (stages.empty())
      return handler("missing required option 'stages'; for example, "
                     "stages=\"canonicalize,cse\"");
    if (maxIterations == 0)
      return handler("max must be at least 1");
    OpPassManager validationManager;
    return reportError(addPipeline(stages, validationManager), handler);
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    rebuildPipeline(stages, ModuleOp::getOperationName())
        .getDependentDialects(registry);
  }

  void runOnOperation() override {
    Operation *op = getOperation();
    FixedPointResult result = runToFixedPoint(
        maxIterations,
        [&] {
          OpPassManager manager =
              rebuildPipeline(stages, op->getName().getStringRef());
          return runPipeline(manager, op);
        },
        [&] { return printGenericForm(); });
    if (result == FixedPointResult::Failed)
      signalPassFailure();
    else if (result == FixedPointResult::NotConverged)
      mlir::emitWarning(op->getLoc(),
                        formatDivergenceWarning(stages, maxIterations));
  }

  std::string printGenericForm() {
    std::string text;
    llvm::raw_string_ostream out(text);
    getOperation()->print(
        out, OpPrintingFlags().printGenericOpForm().useLocalScope());
    return text;
  }
};

/// Replaces an `if-available` whose stage is not registered, and emits a
/// remark.
struct SkippedPass : PassWrapper<SkippedPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SkippedPass)
  explicit SkippedPass(std::string stageName)
      : stageName(std::move(stageName)) {}

  StringRef getName() const override { return "Elided"; }
  void runOnOperation() override {
    mlir::emitRemark(getOperation()->getLoc(),
                     formatSkippedPassNote(stageName));
    markAllAnalysesPreserved();
  }

  std::string stageName;
};

struct IfAvailableOptions : PassPipelineOptions<IfAvailableOptions> {
  Option<std::string> stage{*this, "stage",
                            llvm::cl::desc("The pass, with its options")};
};

/// Returns the name of the first unregistered stage in `elements`, if any.
std::optional<std::string>
findUnregisteredStage(ArrayRef<PipelineElement> elements) {
  for (const PipelineElement &element : elements) {
    if (!element.nested && !isRegisteredPass(element.name))
      return element.name;
    if (element.nested)
      if (std::optional<std::string> stageName =
              findUnregisteredStage(*element.nested))
        return stageName;
  }
  return std::nullopt;
}

LogicalResult addIfAvailable(OpPassManager &manager, StringRef text,
                             ErrorHandler handler) {
  IfAvailableOptions options;
  if (failed(options.parseFromString(text)))
    return failure();
  llvm::Expected<Pipeline> elements = parsePipeline(options.stage);
  if (!elements)
    return reportError(elements.takeError(), handler);
  if (elements->empty())
    return handler("missing required option 'stage'; for example, stage=cse");
  std::optional<std::string> stageName = findUnregisteredStage(*elements);
  if (!stageName)
    return reportError(addPipelineElements(*elements, manager), handler);
  manager.addPass(std::make_unique<SkippedPass>(*stageName));
  return success();
}

struct PipelineControlExtension final : Extension {
  void addPasses() const override {
    PassRegistration<AutoNestPass>();
    PassRegistration<FixedPointPass>();
    registerPassPipeline(
        ifAvailablePassName,
        "Run a pass if it is registered, and otherwise emit a remark",
        addIfAvailable,
        [](function_ref<void(const detail::PassOptions &)> handler) {
          handler(IfAvailableOptions());
        });
  }
};
MLIRD_REGISTER(Extension, PipelineControlExtension);

} // namespace

bool isSkippedStage(const PipelineElement &step) {
  if (step.nested)
    return step.nested->size() == 1 && isSkippedStage(step.nested->front());
  if (step.name != ifAvailablePassName)
    return false;
  std::optional<Pipeline> elements =
      llvm::expectedToOptional(parsePipeline(getOptionValue(step, "stage")));
  return elements && findUnregisteredStage(*elements);
}

} // namespace mlird
