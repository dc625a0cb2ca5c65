// MlirdOpt.cpp - Defines mlird-opt: mlir-opt with mlird's dialect, passes and
// named pipelines.

#include "compiler/config/PipelineParser.h"
#include "compiler/config/Settings.h"
#include "compiler/pipeline/PipelineBuilder.h"
#include "compiler/pipeline/Registration.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/Support/WithColor.h"

#include <optional>
#include <string>
#include <vector>

using namespace llvm;
using namespace mlird;

namespace {

/// Returns the directory of the input file in `arguments`. Named pipelines act
/// as flags, so they must be loaded before the flags are parsed.
StringRef findInputDirectory(ArrayRef<char *> arguments) {
  for (size_t index = arguments.size() - 1; index > 0; --index)
    if (StringRef(arguments[index - 1]) != "-o" &&
        sys::fs::is_regular_file(arguments[index]))
      return sys::path::parent_path(arguments[index]);
  return "";
}

NamedPipelines readNamedPipelines(StringRef directory) {
  std::optional<std::string> path = findSettings(directory);
  if (!path)
    return {};
  auto buffer = MemoryBuffer::getFile(*path);
  if (!buffer) {
    WithColor::warning(errs(), *path) << buffer.getError().message() << '\n';
    return {};
  }
  StringRef text = (*buffer)->getBuffer();
  SettingsFile file = parseSettings(text, sys::path::parent_path(*path));
  for (const SettingsFile::ConfigDiagnostic &diagnostic : file.diagnostics)
    WithColor::warning(
        errs(), *path + ":" +
                    utostr(text.take_front(diagnostic.offset).count('\n') + 1))
        << diagnostic.message << '\n';
  return file.settings.pipelines;
}

/// The name of a pass whose options are an entire pipeline. It passes mlird's
/// pipeline text through upstream's flags.
constexpr StringLiteral wrapperPassName = "stages";

/// Registers a pass pipeline `name` that runs `text`, or the text of its
/// options if `text` is empty.
void registerPipelineAlias(StringRef name, StringRef text,
                           const NamedPipelines &namedPipelines) {
  mlir::registerPassPipeline(
      name, "Run a pipeline, nesting its passes automatically",
      [text, &namedPipelines](mlir::OpPassManager &manager, StringRef options,
                              auto handler) {
        Error error =
            addPipeline(text.empty() ? options : text, manager, namedPipelines);
        return error ? handler(toString(std::move(error))) : mlir::success();
      },
      [](auto) {});
}

/// Wraps the value of --pass-pipeline in the wrapper pass. Returns an error if
/// the pipeline is invalid.
Error wrapPassPipelineOption(const NamedPipelines &namedPipelines) {
  auto &option = *static_cast<cl::opt<std::string> *>(
      cl::getRegisteredOptions().lookup("pass-pipeline"));
  if (option.getNumOccurrences() == 0)
    return Error::success();
  std::string root = "builtin.module";
  if (mlir::MlirOptMainConfig::createFromCLOptions().shouldUseExplicitModule())
    root = StringRef(option).contains('(')
               ? StringRef(option).split('(').first.trim()
               : "any";
  mlir::OpPassManager trial(root);
  if (Error error = addPipeline(option, trial, namedPipelines))
    return error;
  option.setValue(root + "(" + wrapperPassName.str() + "{" + option + "})");
  return Error::success();
}

} // namespace

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  std::vector<char *> arguments(argv, argv + argc);
  NamedPipelines namedPipelines;
  registerPipelineAlias(wrapperPassName, "", namedPipelines);
  std::vector<std::string> warnings;
  namedPipelines = removeShadowingPipelines(
      readNamedPipelines(findInputDirectory(arguments)), &warnings);
  for (const std::string &warning : warnings)
    WithColor::warning(errs(), "mlird-opt") << warning << '\n';
  std::string help =
      mlir::registerCLIOptions("mlird's optimizer driver\n", registry);

  // Named pipelines are registered after the flags, so that they cannot
  // conflict with one.
  BumpPtrAllocator memory;
  for (const auto &[name, text] : namedPipelines) {
    registerPipelineAlias(name, name, namedPipelines);
    for (char *&argument : arguments)
      if ((argument == "-" + name || argument == "--" + name) &&
          !cl::getRegisteredOptions().contains(name))
        argument =
            const_cast<char *>(StringSaver(memory)
                                   .save("--" + wrapperPassName + "=" + name)
                                   .data());
  }

  auto [input, output] = mlir::parseCLIOptions(argc, arguments.data(), help);
  if (Error error = wrapPassPipelineOption(namedPipelines)) {
    WithColor::error(errs(), "mlird-opt") << toString(std::move(error)) << '\n';
    return EXIT_FAILURE;
  }
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, input, output, registry));
}
