#include "lsp/supervisor/ExternalOptClient.h"

#include "compiler/support/Assert.h"
#include "lsp/ipc/ExternalToolRequests.h"

#include "llvm/ADT/STLExtras.h"

#include <map>
#include <tuple>

namespace mlird::supervisor {

static bool isUnknownDialectDiagnostic(const Diagnostic &diagnostic) {
  return diagnostic.code == "unknown-dialect";
}

bool ExternalOptClient::isRequired(
    const ipc::Project &project,
    llvm::ArrayRef<Diagnostic> builtinDiagnostics) {
  return !project.opt.empty() &&
         llvm::any_of(builtinDiagnostics, isUnknownDialectDiagnostic);
}

std::vector<Diagnostic> ExternalOptClient::filterNonErrorDiagnostics(
    std::vector<Diagnostic> builtinDiagnostics) {
  llvm::erase_if(builtinDiagnostics, [](const Diagnostic &diagnostic) {
    return diagnostic.severity == Severity::Error ||
           isUnknownDialectDiagnostic(diagnostic);
  });
  return builtinDiagnostics;
}

static std::vector<Diagnostic>
mergeDiagnostics(const std::vector<Diagnostic> &builtinDiagnostics,
                 std::vector<Diagnostic> toolDiagnostics) {
  std::vector<Diagnostic> merged =
      ExternalOptClient::filterNonErrorDiagnostics(builtinDiagnostics);
  std::multimap<llvm::StringRef, const Diagnostic *> byMessage;
  for (const Diagnostic &builtinDiagnostic : builtinDiagnostics)
    byMessage.emplace(builtinDiagnostic.message, &builtinDiagnostic);
  for (Diagnostic &toolDiagnostic : toolDiagnostics) {
    // Of two duplicates, keep the built-in diagnostic: it has a precise range
    // and quick fixes.
    auto candidates =
        llvm::make_range(byMessage.equal_range(toolDiagnostic.message));
    auto duplicate = llvm::find_if(candidates, [&](const auto &entry) {
      return entry.second->span.containsInclusive(toolDiagnostic.span.begin);
    });
    if (duplicate == candidates.end())
      merged.push_back(std::move(toolDiagnostic));
    else if (duplicate->second->severity == Severity::Error)
      merged.push_back(*duplicate->second);
  }
  return merged;
}

ipc::RequestId ExternalOptClient::checkText(
    const ipc::Project &project, std::string text,
    std::vector<Diagnostic> builtinDiagnostics,
    std::function<void(std::vector<Diagnostic>)> callback) {
  MLIRD_ASSERT(isRequired(project, builtinDiagnostics),
               "expected an opt tool and an unregistered dialect");
  auto handleResult = [tool = project.opt[0],
                       builtinDiagnostics = std::move(builtinDiagnostics),
                       callback](ipc::WorkerResult<ipc::OptCheckRequest::Result>
                                     result) {
    std::vector<Diagnostic> merged = builtinDiagnostics;
    if (result)
      merged = mergeDiagnostics(builtinDiagnostics, std::move(*result));
    else
      merged.push_back(
          {llvm::find_if(builtinDiagnostics, isUnknownDialectDiagnostic)->span,
           Severity::Warning, "settings",
           "the opt tool failed without diagnostics: " +
               (result.error().isTimeout() ? tool + " did not finish in time"
                                           : result.error().message)});
    llvm::sort(merged, [](auto &a, auto &b) {
      return std::tie(a.span, a.message) < std::tie(b.span, b.message);
    });
    callback(std::move(merged));
  };
  return taskQueue.enqueueTask(project, ipc::OptCheckRequest{std::move(text)},
                               handleResult, [](auto) {});
}

} // namespace mlird::supervisor
