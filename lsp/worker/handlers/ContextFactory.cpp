#include "lsp/worker/handlers/ContextFactory.h"

#include "compiler/pipeline/PipelineBuilder.h"
#include "compiler/pipeline/ProjectDialects.h"
#include "compiler/support/Registry.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/worker/handlers/RequestHandler.h"
#include "lsp/worker/incremental/IncrementalDocument.h"

#include "mlir/IR/MLIRContext.h"

#include <csignal>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

namespace mlird::worker {
namespace {

const ProjectDialects &loadProjectDialects(const ipc::Project &project) {
  using Paths = std::vector<std::string>;
  static std::mutex mutex;
  static std::map<std::tuple<Paths, Paths, uint64_t>, ProjectDialects> cache;
  std::lock_guard lock(mutex);
  bool isBuiltinOnly = project.irdl.empty() && project.plugins.empty();
  auto [entry, isNew] = cache.try_emplace(
      {project.irdl, project.plugins, isBuiltinOnly ? 0 : project.version},
      project.irdl, project.plugins);
  // A shared library cannot be unloaded. The server retries in a new worker.
  if (isNew && entry->second.needsNewProcess())
    raise(SIGKILL);
  return entry->second;
}

struct DialectLoadDiagnostics final : DiagnosticFilter {
  void filterDiagnostics(incremental::IncrementalDocument &,
                         const ipc::Project &project,
                         std::vector<Diagnostic> &diagnostics) const override {
    std::vector<std::string> errors =
        loadProjectDialects(project).getLoadErrors();
    removeShadowingPipelines(project.pipelines, &errors);
    for (const std::string &error : errors)
      diagnostics.push_back({{}, Severity::Warning, "settings", error});
  }
};
MLIRD_REGISTER(DiagnosticFilter, DialectLoadDiagnostics);

} // namespace

std::unique_ptr<mlir::MLIRContext> createContext(const ipc::Project &project) {
  std::unique_ptr<mlir::MLIRContext> context =
      loadProjectDialects(project).createContext();
  context->allowUnregisteredDialects();
  context->printOpOnDiagnostic(false);
  return context;
}

} // namespace mlird::worker
