// LLVMIRTarget.cpp - Defines the `llvm-ir` target: upstream's lowering for a
// CPU.
//
// The translation does not record the source op of an instruction, but it
// preserves debug line numbers. Each op is therefore assigned a unique line
// number, and the debug information is read back and then removed.

#include "compiler/llvmir/LowerToLlvm.h"
#include "compiler/llvmir/SplatInitializers.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/target/Target.h"

#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/AssemblyAnnotationWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormattedStream.h"

#include <memory>
#include <optional>
#include <string>

using namespace mlir;

namespace mlird {
namespace {

using SourceLocationMap = DenseMap<const llvm::Value *, Location>;

void copyValueName(llvm::Value &target, Value source) {
  std::optional<StringRef> name = getSourceName(source);
  if (name && !name->empty() && !llvm::isDigit(name->front()) &&
      !target.getType()->isVoidTy())
    target.setName(*name);
}

/// Returns true if no user of `op` has its location. A source op expands to
/// several ops with the same name, and only the last produces the value that
/// other ops use.
bool isLastOpOfExpansion(Operation *op) {
  return llvm::none_of(op->getUsers(), [&](Operation *user) {
    return user->getLoc() == op->getLoc();
  });
}

void nameArguments(llvm::Function &function, Region &body) {
  if (body.empty())
    return;
  for (auto [target, source] : llvm::zip(function.args(), body.getArguments()))
    copyValueName(target, source);
  if (function.size() != body.getBlocks().size())
    return;
  for (auto [translated, block] : llvm::zip(function, body))
    for (auto [target, source] :
         llvm::zip(translated.phis(), block.getArguments()))
      copyValueName(target, source);
}

std::unique_ptr<llvm::Module>
translateWithLocations(ModuleOp module, llvm::LLVMContext &context,
                       SourceLocationMap &sourceLocations) {
  OwningOpRef<ModuleOp> copy = module.clone();
  SmallVector<Operation *> ops{nullptr};
  module.walk([&](Operation *op) { ops.push_back(op); });
  unsigned line = 0;
  auto file = StringAttr::get(module.getContext(), "ops");
  copy->walk([&](Operation *op) {
    op->setLoc(FileLineColLoc::get(file, ++line, 0));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          argument.setLoc(FileLineColLoc::get(file, 0, 0));
  });

  std::unique_ptr<llvm::Module> translated;
  ScopedDiagnosticHandler relocatingHandler(
      module.getContext(), [&](Diagnostic &diagnostic) {
        auto lineLocation =
            diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
        if (!lineLocation || lineLocation.getFilename() != file ||
            !lineLocation.getLine())
          return failure();
        std::string message = diagnostic.str();
        diagnostic = Diagnostic(ops[lineLocation.getLine()]->getLoc(),
                                diagnostic.getSeverity());
        diagnostic << Twine(message);
        return failure();
      });
  PassManager passManager(module.getContext());
  passManager.enableVerifier(false);
  passManager.addPass(LLVM::createDIScopeForLLVMFuncOpPass());
  if (failed(passManager.run(*copy)) ||
      !(translated = translateModuleToLLVMIR(*copy, context, "")))
    return nullptr;

  SymbolTable symbols(module);
  for (llvm::Function &function : *translated) {
    if (Operation *source = symbols.lookup(function.getName()))
      nameArguments(function, source->getRegion(0));
    for (llvm::Instruction &instruction : llvm::instructions(function)) {
      const llvm::DebugLoc &lineLocation = instruction.getDebugLoc();
      Operation *op = lineLocation ? ops[lineLocation.getLine()] : nullptr;
      if (!op)
        continue;
      sourceLocations.try_emplace(&instruction, op->getLoc());
      if (op->getNumResults() == 1 && !instruction.hasName() &&
          !instruction.getType()->isStructTy() && isLastOpOfExpansion(op))
        copyValueName(instruction, op->getResult(0));
    }
  }
  llvm::StripDebugInfo(*translated);
  return translated;
}

struct SourceMapRecorder final : llvm::AssemblyAnnotationWriter {
  void emitInstructionAnnot(const llvm::Instruction *instruction,
                            llvm::formatted_raw_ostream &out) override {
    begin = out.tell() + StringRef("  ").size();
  }
  void printInfoComment(const llvm::Value &value,
                        llvm::formatted_raw_ostream &out) override {
    auto entry = sourceLocations.find(&value);
    if (entry != sourceLocations.end())
      output.sourceMap.push_back({entry->second, begin, out.tell()});
  }

  SourceLocationMap sourceLocations;
  TargetOutput output;
  size_t begin = 0;
};

class LLVMIRTarget final : public Target {
  StringRef getName() const override { return "llvm-ir"; }
  StringRef getLanguage() const override { return "llvm"; }
  TargetPresentation getPresentation() const override {
    return {"LLVM IR", ".mlird.ll", ";", /*sortKey=*/70};
  }

  std::string getPipeline(const PreviewOptions &) const override {
    return getLlvmLoweringPipeline().str();
  }

  FailureOr<TargetOutput> render(ModuleOp module,
                                 const PreviewOptions &) const override {
    FailureOr<ModuleOp> lowered = getLoweredLlvmModule(module);
    if (failed(lowered))
      return failure();
    SmallVector<SplatInitializer> splats = extractSplatInitializers(*lowered);
    llvm::LLVMContext context;
    SourceMapRecorder recorder;
    std::unique_ptr<llvm::Module> translated =
        translateWithLocations(*lowered, context, recorder.sourceLocations);
    if (!translated)
      return failure();
    createSplatConstructor(*translated, splats);
    if (llvm::NamedMDNode *flags = translated->getModuleFlagsMetadata();
        flags && flags->getNumOperands() == 1)
      flags->eraseFromParent(); // The only flag is the debug information
                                // version.
    llvm::raw_string_ostream out(recorder.output.text);
    translated->print(out, &recorder);
    return std::move(recorder.output);
  }
};

MLIRD_REGISTER(Target, LLVMIRTarget);

} // namespace
} // namespace mlird
