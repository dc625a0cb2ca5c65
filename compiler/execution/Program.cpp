#include "compiler/execution/Program.h"

#include "compiler/execution/EntryPoint.h"
#include "compiler/execution/LowerGpuLaunch.h"
#include "compiler/llvmir/LowerToLlvm.h"
#include "compiler/pipeline/Registration.h"
#include "compiler/support/Assert.h"
#include "compiler/support/ir/SourceLocations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/TargetSelect.h"

#include <dlfcn.h>

using namespace mlir;

namespace mlird::execution {
namespace {

/// The first word that the child process sends.
enum ChildMessageKind : uint64_t { Returned, CheckFailed };

constexpr StringLiteral fillByteName = "__mlird_fill_byte";
uint8_t currentFillByte = 0;

[[noreturn]] void handleCheckFailure(uint64_t index, uint64_t first,
                                     uint64_t second) {
  exitChild({CheckFailed, index, first, second});
}

/// Returns the first function called `name` that has a body, or null.
FunctionOpInterface findDefinition(ModuleOp module, StringRef name) {
  FunctionOpInterface definition;
  module.walk([&](FunctionOpInterface function) {
    if (!definition && function.getName() == name && !function.isExternal())
      definition = function;
  });
  return definition;
}

LogicalResult runLoweringPasses(StringRef pipeline, ModuleOp module) {
  auto manager = PassManager::on<ModuleOp>(module.getContext());
  return failure(failed(parsePassPipeline(pipeline, manager)) ||
                 failed(manager.run(module)));
}

/// Returns the parameters of `function` with only the properties that
/// bufferization loses.
std::vector<Parameter> getSourceParameters(FunctionOpInterface function) {
  std::vector<Parameter> parameters(function.getNumArguments());
  for (auto [index, parameter] : llvm::enumerate(parameters)) {
    Value argument = function.getArgument(index);
    std::optional<StringRef> name = getSourceName(argument);
    parameter.name = name ? name->str() : "arg" + std::to_string(index);
    parameter.isMutable = isa<MemRefType>(argument.getType());
    parameter.mayAlias =
        parameter.isMutable && !function.getArgAttr(index, "llvm.noalias");
  }
  return parameters;
}

/// Emits an error and fails if `module` references a function or global that
/// neither it nor this process defines.
LogicalResult verifyExternalSymbols(ModuleOp module) {
  SymbolTable symbols(module);
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    StringRef name;
    if (auto call = dyn_cast<LLVM::CallOp>(op))
      name = call.getCallee().value_or("");
    else if (auto address = dyn_cast<LLVM::AddressOfOp>(op))
      name = address.getGlobalName();
    if (name.empty() || name == checkFailureHandlerName ||
        name.starts_with("llvm."))
      return success();
    Operation *symbol = symbols.lookup(name);
    auto function = dyn_cast_or_null<LLVM::LLVMFuncOp>(symbol);
    auto global = dyn_cast_or_null<LLVM::GlobalOp>(symbol);
    bool isExternal =
        (function && function.isExternal()) ||
        (global && !global.getValueOrNull() && !global.getInitializerBlock() &&
         global.getLinkage() == LLVM::Linkage::External);
    if (!isExternal || dlsym(RTLD_DEFAULT, name.str().c_str()))
      return success();
    name.consume_front("_mlir_ciface_");
    return emitError(op->getLoc())
           << "@" << name
           << " has no definition in the file, the C library or MLIR's runtime";
  });
  return failure(result.wasInterrupted());
}

/// Initializes each stack and heap allocation of `module` with
/// `currentFillByte`.
void fillAllocations(llvm::Module &module) {
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Constant *fillByte =
      module.getOrInsertGlobal(fillByteName, builder.getInt8Ty());
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction :
         llvm::make_early_inc_range(llvm::instructions(function))) {
      if (instruction.isTerminator() || isa<llvm::PHINode>(instruction))
        continue;
      builder.SetInsertPoint(instruction.getNextNode());
      llvm::Value *size = nullptr;
      if (auto *allocation = dyn_cast<llvm::AllocaInst>(&instruction)) {
        llvm::TypeSize elementSize = module.getDataLayout().getTypeAllocSize(
            allocation->getAllocatedType());
        size = builder.CreateMul(
            builder.CreateZExtOrTrunc(allocation->getArraySize(),
                                      builder.getInt64Ty()),
            builder.CreateTypeSize(builder.getInt64Ty(), elementSize));
      } else if (auto *call = dyn_cast<llvm::CallInst>(&instruction)) {
        if (call->getCalledOperand()->getName() == "malloc" &&
            call->arg_size() == 1)
          size = call->getArgOperand(0);
      }
      if (size)
        builder.CreateMemSet(&instruction,
                             builder.CreateLoad(builder.getInt8Ty(), fillByte),
                             size, llvm::MaybeAlign());
    }
}

std::vector<uint64_t> encodeArrays(ArrayRef<Array> arrays) {
  std::vector<uint64_t> words{Returned};
  for (const Array &array : arrays) {
    words.push_back(array.shape.size());
    llvm::append_range(words, array.shape);
    llvm::append_range(words, array.elements);
  }
  return words;
}

/// Consumes `count` arrays, in the format of `encodeArrays`, from `words`.
std::vector<Array> consumeArrays(ArrayRef<uint64_t> &words, size_t count) {
  auto consumeWords = [&](size_t wordCount) {
    MLIRD_ASSERT(wordCount <= words.size(), "the child's message is truncated");
    ArrayRef<uint64_t> consumed = words.take_front(wordCount);
    words = words.drop_front(wordCount);
    return consumed;
  };
  std::vector<Array> arrays(count);
  for (Array &array : arrays) {
    llvm::append_range(array.shape, consumeWords(consumeWords(1)[0]));
    array.elements = consumeWords(getElementCount(array.shape)).vec();
  }
  return arrays;
}

} // namespace

Program::Program(Location location) : location(location) {}
Program::~Program() = default;

std::unique_ptr<Program> Program::compile(ModuleOp module, StringRef name,
                                          const CompileOptions &options) {
  FunctionOpInterface function = findDefinition(module, name);
  if (!function ||
      !isa<func::FuncOp, LLVM::LLVMFuncOp>(function.getOperation()) ||
      !isa<ModuleOp>(function->getParentOp())) {
    emitError(function ? function.getLoc() : module.getLoc())
        << "cannot run @" << name
        << "; expected a 'func.func' or 'llvm.func' with a body, in a module";
    return nullptr;
  }
  module = cast<ModuleOp>(function->getParentOp());
  std::unique_ptr<Program> program(new Program(function.getLoc()));
  std::vector<Parameter> sourceParameters = getSourceParameters(function);
  function.setPublic();
  module.walk([&](Operation *op) {
    if (auto interface = dyn_cast<arith::ArithFastMathInterface>(op))
      if (arith::FastMathFlagsAttr flags = interface.getFastMathFlagsAttr())
        program->usesFastMath |= flags.getValue() != arith::FastMathFlags::none;
  });

  // Instrument the IR after the first `lower-affine`, when every access and
  // division is explicit and still has its source location.
  registerPasses();
  for (StringRef dialect : {"arith", "cf", "func", "index", "llvm", "memref",
                            "scf", "tensor", "vector"})
    module.getContext()->getOrLoadDialect(dialect);
  auto [earlyPasses, latePasses] =
      getLlvmLoweringPipeline().split(",lower-affine,");
  insertShapeAssertions(module);
  if (failed(lowerGpuLaunches(module)) ||
      failed(runLoweringPasses((earlyPasses + ",lower-affine").str(), module)))
    return nullptr;
  function = findDefinition(module, name);
  MLIRD_ASSERT(function &&
                   function.getNumArguments() == sourceParameters.size(),
               "bufferization preserves the arguments of a public function");
  FailureOr<Signature> signature = getSignature(function);
  if (failed(signature))
    return nullptr;
  program->signature = std::move(*signature);
  for (auto [parameter, source] :
       llvm::zip(program->signature.parameters, sourceParameters)) {
    parameter.name = source.name;
    parameter.isMutable = source.isMutable;
    parameter.mayAlias = source.mayAlias;
  }
  std::vector<int64_t> &constants = program->integerConstants;
  module.walk([&](arith::ConstantOp constant) {
    if (auto integer = dyn_cast<IntegerAttr>(constant.getValue()))
      constants.push_back(integer.getValue().trySExtValue().value_or(0));
  });
  llvm::sort(constants);
  constants.erase(llvm::unique(constants), constants.end());

  program->checks = insertRuntimeChecks(module, options.rejectsPoison);
  createEntryPoint(function);
  if (failed(runLoweringPasses(latePasses, module)) ||
      failed(getLoweredLlvmModule(module)) ||
      failed(verifyExternalSymbols(module)) ||
      failed(program->createEngine(module, options)))
    return nullptr;
  return program;
}

LogicalResult Program::createEngine(ModuleOp module,
                                    const CompileOptions &options) {
  auto emitJitError = [&](llvm::Error error) -> LogicalResult {
    return emitError(location, "the JIT failed: " + toString(std::move(error)));
  };
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  auto machineBuilder = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!machineBuilder)
    return emitJitError(machineBuilder.takeError());
  auto machine = machineBuilder->createTargetMachine();
  if (!machine)
    return emitJitError(machine.takeError());

  auto transformModule = [&](llvm::Module *llvmModule) {
    // Keep only what the entry point references, so that a name such as `main`
    // or `exp` has no meaning to LLVM or the linker.
    for (llvm::Function &function : *llvmModule)
      if (!function.isDeclaration() &&
          !function.getName().ends_with(entryPointName))
        function.setLinkage(llvm::GlobalValue::InternalLinkage);
    if (options.fillsAllocations)
      fillAllocations(*llvmModule);
    return makeOptimizingTransformer(2, 0, machine->get())(llvmModule);
  };
  hasConstructors = !module.getOps<LLVM::GlobalCtorsOp>().empty();
  ExecutionEngineOptions engineOptions;
  engineOptions.transformer = transformModule;
  engineOptions.enableGDBNotificationListener = false;
  engineOptions.enablePerfNotificationListener = false;
  if (llvm::Error error =
          ExecutionEngine::create(module, engineOptions).moveInto(engine))
    return emitJitError(std::move(error));
  engine->registerSymbols([](llvm::orc::MangleAndInterner mangle) {
    llvm::orc::SymbolMap symbols;
    symbols[mangle(checkFailureHandlerName)] = {
        llvm::orc::ExecutorAddr::fromPtr(&handleCheckFailure),
        llvm::JITSymbolFlags::Exported};
    symbols[mangle(fillByteName)] = {
        llvm::orc::ExecutorAddr::fromPtr(&currentFillByte),
        llvm::JITSymbolFlags::Exported};
    return symbols;
  });
  if (llvm::Error error =
          engine->lookupPacked(entryPointName).moveInto(entryPoint))
    return emitJitError(std::move(error));
  return success();
}

llvm::Expected<CallResult> Program::callFunction(ArrayRef<Argument> arguments,
                                                 const ChildLimits &limits,
                                                 uint8_t fillByte) const {
  llvm::Expected<ChildResult> child = runInChild(
      [&] {
        currentFillByte = fillByte;
        if (hasConstructors)
          engine->initialize();
        exitChild(
            encodeArrays(callEntryPoint(entryPoint, signature, arguments)));
      },
      limits);
  if (!child)
    return child.takeError();
  CallResult result;
  result.output = std::move(child->output);
  result.cpuSeconds = child->cpuSeconds;
  ArrayRef<uint64_t> words = child->words;
  if (words.empty()) {
    result.fault =
        Fault{location, "the function " + child->failure, child->isTimeout};
  } else if (words[0] == CheckFailed) {
    const RuntimeCheck &check = checks.at(words[1]);
    result.fault =
        Fault{check.location, check.formatMessage(words[2], words[3])};
  } else {
    words = words.drop_front();
    result.results = consumeArrays(words, signature.results.size());
    result.arguments = consumeArrays(words, arguments.size());
  }
  return result;
}

} // namespace mlird::execution
