// Session.h - A synchronous interface to the workers, for subcommands.
//
// Each call blocks until its response arrives. Workers start on demand.

#pragma once

#include "lsp/ipc/Project.h"
#include "lsp/ipc/WorkerResult.h"
#include "lsp/supervisor/DocumentWorkerClient.h"
#include "lsp/supervisor/EventLoop.h"
#include "lsp/supervisor/ProjectLoader.h"
#include "lsp/supervisor/TaskQueue.h"
#include "lsp/supervisor/Trust.h"
#include "lsp/supervisor/Worker.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/Support/Error.h"

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace mlird::cli {

struct Input {
  /// The name in messages: the path as specified, or "<stdin>".
  std::string name;
  /// The absolute path; empty for standard input.
  std::string path;
  /// The contents, in UTF-8.
  std::string text;
  /// Whether the file is bytecode, which `getText` must not overwrite.
  bool isBytecode = false;
  ipc::Project project;
};

/// An input that is open in the document worker.
class CheckedInput {
public:
  CheckedInput(supervisor::EventLoop &loop,
               supervisor::DocumentWorkerClient &documentWorker,
               const Input &input);
  CheckedInput(const CheckedInput &) = delete;
  ~CheckedInput();

  const syntax::TextBuffer &getText() const { return *currentText; }
  void applyEdit(const TextEdit &edit);
  /// Returns the diagnostics of the current text, blocking until it is checked.
  const std::vector<Diagnostic> &waitForDiagnostics();

  template <typename Query>
  ipc::WorkerResult<typename Query::Result> sendQuery(const Query &query) {
    std::optional<ipc::WorkerResult<typename Query::Result>> result;
    documentWorker.sendQuery(id, query,
                             [&](auto done) { result = std::move(done); });
    while (!result)
      loop.runOnce();
    return std::move(*result);
  }

private:
  supervisor::EventLoop &loop;
  supervisor::DocumentWorkerClient &documentWorker;
  supervisor::DocumentId id;
  std::optional<syntax::TextBuffer> currentText;
  std::optional<std::vector<Diagnostic>> currentDiagnostics;
};

class Session {
public:
  explicit Session(bool trusted) : trust{.isGranted = trusted} {}

  using ConfigCallback =
      llvm::function_ref<void(const supervisor::ProjectLoadResult &)>;
  /// Reads the file `path`, or standard input for `-`. Converts bytecode to
  /// text; text must be UTF-8. Reports the diagnostics of each mlird.json once,
  /// to `onConfig` if it is set and otherwise to standard error.
  llvm::Expected<Input> readInput(llvm::StringRef path,
                                  ConfigCallback onConfig = nullptr);
  CheckedInput checkInput(const Input &input);

  /// Runs `task` under `project` and returns its result. `onPartial` comes from
  /// `supervisor::createPartialCallback<Task>(...)`.
  template <typename Task>
  ipc::WorkerResult<typename Task::Result>
  runTask(const ipc::Project &project, const Task &task,
          supervisor::Worker::PartialCallback onPartial = {}) {
    std::optional<ipc::WorkerResult<typename Task::Result>> result;
    taskQueue.enqueueTask(
        project, task, [&](auto done) { result = std::move(done); },
        std::move(onPartial));
    while (!result)
      loop.runOnce();
    return std::move(*result);
  }

  const supervisor::Trust trust;
  supervisor::EventLoop loop;

private:
  /// The paths of the mlird.json files whose diagnostics have been reported.
  std::set<std::string> reportedConfigPaths;
  std::optional<supervisor::DocumentWorkerClient> documentWorker;
  supervisor::TaskQueue taskQueue{loop};
};

} // namespace mlird::cli
