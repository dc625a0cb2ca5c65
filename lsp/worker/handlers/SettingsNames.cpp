// SettingsNames.cpp - Reports the unknown codes and passes in an mlird.json.
//
// They are warnings, since another release may define them.

#include "lsp/ipc/SettingsNames.h"

#include "compiler/analysis/Lint.h"
#include "compiler/config/SettingsNames.h"
#include "compiler/config/TypoCorrection.h"
#include "compiler/pipeline/PassRegistryInfo.h"
#include "compiler/pipeline/PipelineBuilder.h"
#include "compiler/support/Registry.h"
#include "lsp/ipc/Project.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"
#include "lsp/worker/handlers/ContextFactory.h"
#include "lsp/worker/handlers/PipelineExecutor.h"
#include "lsp/worker/handlers/RequestHandler.h"

#include "mlir/IR/MLIRContext.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird::worker {
namespace {

/// Returns the diagnostic codes that docs/diagnostics.md lists.
std::vector<std::string> listDiagnosticCodes() {
  std::vector<std::string> codes = {
      "unknown-dialect", "misspelt-dialect",  "crash",
      "too-deep",        "byte-order-mark",   "settings",
      "preview",         "unmet-expectation", "check-directive",
      "check-variable",  "check-prefix",      "run-pass",
      "lit-run"};
  for (const Lint *lint : Registry<Lint>::getAll())
    codes.push_back(lint->getCode().str());
  return codes;
}

/// Returns the name of every pass that a pipeline of `project` can use, or an
/// empty list if the passes of its opt tool cannot be listed.
std::vector<std::string> listProjectPasses(const ipc::Project &project) {
  std::vector<std::string> names;
  if (!project.opt.empty()) {
    names = getPassNames(listToolPasses(project));
    if (names.empty())
      return names;
  }
  llvm::append_range(names, getPassNames(listRegisteredPasses()));
  llvm::append_range(names, llvm::make_first_range(project.pipelines));
  return names;
}

std::vector<Diagnostic>
checkSettingsNames(const ipc::SettingsNamesTask &request,
                   RequestContext &requestContext) {
  // Loading the plugins registers their passes.
  createContext(requestContext.project);
  std::vector<Diagnostic> diagnostics;
  auto checkName = [&](const SettingsName &entry, llvm::StringRef kind,
                       llvm::StringRef key,
                       llvm::ArrayRef<std::string> knownNames) {
    if (!knownNames.empty() && !llvm::is_contained(knownNames, entry.name))
      diagnostics.push_back({{Offset(entry.begin), Offset(entry.end)},
                             Severity::Warning,
                             "settings",
                             "unknown " + kind.str() + " '" + entry.name +
                                 "' in '" + key.str() + "'" +
                                 formatSuggestion(entry.name, knownNames)});
  };
  const std::vector<std::string> codes = listDiagnosticCodes();
  std::optional<std::vector<std::string>> passNames;
  for (const SettingsName &entry : findSettingsNames(request.text)) {
    if (entry.kind == SettingsName::Kind::DiagnosticCode) {
      checkName(entry, "diagnostic code", "disabled", codes);
    } else if (request.areToolsAvailable && !isRegisteredPass(entry.name)) {
      if (!passNames)
        passNames = listProjectPasses(requestContext.project);
      checkName(entry, "pass", "pipelines", *passNames);
    }
  }
  return diagnostics;
}
MLIRD_REGISTER_HANDLER(checkSettingsNames);

} // namespace
} // namespace mlird::worker
