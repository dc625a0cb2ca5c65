// ExternalOptClient.h - Gets the errors of a text with unregistered dialects
// from the project's opt tool.
//
// The tool runs in a dedicated worker, so it delays no other request.

#pragma once

#include "lsp/ipc/Project.h"
#include "lsp/ipc/WorkerResult.h"
#include "lsp/supervisor/EventLoop.h"
#include "lsp/supervisor/TaskQueue.h"
#include "lsp/syntax/Diagnostic.h"

#include <functional>
#include <string>
#include <vector>

namespace mlird::supervisor {

class ExternalOptClient {
public:
  explicit ExternalOptClient(EventLoop &loop) : taskQueue(loop) {}

  static bool isRequired(const ipc::Project &project,
                         llvm::ArrayRef<Diagnostic> builtinDiagnostics);
  /// Returns those of `builtinDiagnostics` that are valid regardless of the
  /// tool's output. Excludes errors, since the tool may use an MLIR version
  /// with different syntax.
  static std::vector<Diagnostic>
  filterNonErrorDiagnostics(std::vector<Diagnostic> builtinDiagnostics);

  /// Runs the tool on `text` and calls `callback` with all diagnostics, unless
  /// the request is cancelled.
  ipc::RequestId
  checkText(const ipc::Project &project, std::string text,
            std::vector<Diagnostic> builtinDiagnostics,
            std::function<void(std::vector<Diagnostic>)> callback);
  void cancelCheck(ipc::RequestId requestId) {
    taskQueue.cancelTask(requestId);
  }

private:
  TaskQueue taskQueue;
};

} // namespace mlird::supervisor
