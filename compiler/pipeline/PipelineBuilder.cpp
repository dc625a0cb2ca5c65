#include "compiler/pipeline/PipelineBuilder.h"

#include "compiler/config/MLIRCompat.h"
#include "compiler/config/TypoCorrection.h"
#include "compiler/pipeline/PassRegistryInfo.h"
#include "compiler/pipeline/PassScheduling.h"
#include "compiler/pipeline/Registration.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <optional>

using namespace mlir;
using llvm::createStringError;
using llvm::Error;

namespace mlird {
namespace {

const PassRegistryEntry *lookupRegistryEntry(StringRef name) {
  if (const PassRegistryEntry *pipeline = PassPipelineInfo::lookup(name))
    return pipeline;
  return PassInfo::lookup(name);
}

Error createUnknownPassError(StringRef name,
                             const NamedPipelines &namedPipelines) {
  std::vector<std::string> names = getPassNames(listRegisteredPasses());
  llvm::append_range(names, llvm::make_first_range(namedPipelines));
  return createStringError("unknown pass '" + name + "'" +
                           formatSuggestion(name.ltrim('-'), names));
}

Error createInvalidOptionsError(const PipelineElement &element,
                                StringRef errorText) {
  std::vector<std::string> known;
  for (compat::PassRegistryEntryInfo &info : listRegisteredPasses())
    if (info.name == element.name)
      known = std::move(info.options);
  for (const PassOption &option : splitOptions(element.options)) {
    if (llvm::is_contained(known, option.name))
      continue;
    std::string hint = formatSuggestion(option.name, known);
    if (hint.empty())
      hint = "; it has " + (known.empty() ? "none" : llvm::join(known, ", "));
    return createStringError("unknown option '" + option.name + "' of '" +
                             element.name + "'" + hint);
  }
  return createStringError("in '" + element.name +
                           "': " + compat::dropProgramName(errorText).trim());
}

/// True while passes are rebuilt during a run. Their options are already
/// validated, and capturing the output would discard what other threads print.
thread_local bool isRebuilding = false;

/// Adds `entry` to `manager` with the options of `element`, as its mlir-opt
/// flag does.
Error addEntry(const PassRegistryEntry &entry, const PipelineElement &element,
               OpPassManager &manager) {
  OpPassManager::Nesting nesting = manager.getNesting();
  manager.setNesting(OpPassManager::Nesting::Implicit);
  std::string errorText;
  bool added = false;
  auto add = [&] {
    added = succeeded(entry.addToPipeline(manager, element.options,
                                          [&](const Twine &message) {
                                            errorText += message.str();
                                            return failure();
                                          }));
  };
  std::string printed;
  if (element.options.empty() || isRebuilding)
    add();
  else
    printed = captureOutput(add);
  manager.setNesting(nesting);
  return added ? Error::success()
               : createInvalidOptionsError(element, printed + errorText);
}

/// Returns true if `pass` is known not to run on the op of `manager`.
bool needsNesting(const Pass &pass, const OpPassManager &manager) {
  std::optional<StringRef> anchor = manager.getOpName();
  if (!anchor)
    return false;
  if (pass.getOpName())
    return pass.getOpName() != anchor;
  static MLIRContext builtinOnly(MLIRContext::Threading::DISABLED);
  return anchor == ModuleOp::getOperationName() &&
         !canSchedulePass(pass, OperationName(*anchor, &builtinOnly));
}

Error addPipelineElement(const PipelineElement &element, OpPassManager &manager,
                         const NamedPipelines &namedPipelines) {
  if (element.nested) {
    if (element.name != "any" && !StringRef(element.name).contains('.'))
      return createStringError("'" + element.name +
                               "' is not an op to nest on; options go in "
                               "braces, as in " +
                               element.name + "{name=value}");
    return addPipelineElements(*element.nested, manager.nest(element.name),
                               namedPipelines);
  }
  const PassRegistryEntry *entry = lookupRegistryEntry(element.name);
  if (!entry)
    return createUnknownPassError(element.name, namedPipelines);
  if (PassPipelineInfo::lookup(element.name))
    return addEntry(*entry, element, manager);
  llvm::Expected<OpPassManager> singlePassManager = instantiatePass(element);
  if (!singlePassManager)
    return singlePassManager.takeError();
  if (!needsNesting(*singlePassManager->begin(), manager))
    return addEntry(*entry, element, manager);
  PipelineElement nested{"nested", "stage={" + element.str() + "}"};
  return addEntry(*lookupRegistryEntry(nested.name), nested, manager);
}

} // namespace

bool isRegisteredPass(StringRef name) {
  registerPasses();
  return lookupRegistryEntry(name) != nullptr;
}

NamedPipelines removeShadowingPipelines(NamedPipelines namedPipelines,
                                        std::vector<std::string> *warnings) {
  std::erase_if(namedPipelines, [&](const auto &entry) {
    if (!isRegisteredPass(entry.first))
      return false;
    if (warnings)
      warnings->push_back("the pipeline '" + entry.first +
                          "' of mlird.json is ignored, because a registered "
                          "pass has that name");
    return true;
  });
  return namedPipelines;
}

Error addPipelineElements(ArrayRef<PipelineElement> elements,
                          OpPassManager &manager,
                          const NamedPipelines &namedPipelines) {
  for (const PipelineElement &element : elements)
    if (Error error = addPipelineElement(element, manager, namedPipelines))
      return error;
  return Error::success();
}

Error addPipeline(StringRef text, OpPassManager &manager,
                  const NamedPipelines &namedPipelines) {
  llvm::Expected<Pipeline> elements =
      resolvePipeline(text, namedPipelines, manager.getOpAnchorName());
  return elements ? addPipelineElements(*elements, manager, namedPipelines)
                  : elements.takeError();
}

llvm::Expected<OpPassManager> instantiatePass(const PipelineElement &element) {
  const PassInfo *entry = PassInfo::lookup(element.name);
  if (!entry)
    return createStringError("'" + element.name + "' is not a pass");
  OpPassManager manager;
  if (Error error = addEntry(*entry, element, manager))
    return error;
  return manager;
}

OpPassManager rebuildPipeline(StringRef text, StringRef anchor) {
  llvm::SaveAndRestore guard(isRebuilding, true);
  OpPassManager manager(anchor);
  cantFail(addPipeline(text, manager));
  return manager;
}

} // namespace mlird
