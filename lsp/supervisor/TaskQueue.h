// TaskQueue.h - Runs tasks in FIFO order in a stateless worker.
//
// The worker starts with the first task and exits after an idle timeout, so
// slow or crashing tasks never delay diagnostics.

#pragma once

#include "lsp/ipc/Bytecode.h"
#include "lsp/ipc/ListTargets.h"
#include "lsp/ipc/Project.h"
#include "lsp/ipc/Serialization.h"
#include "lsp/ipc/SettingsNames.h"
#include "lsp/ipc/WorkerResult.h"
#include "lsp/supervisor/EventLoop.h"
#include "lsp/supervisor/Worker.h"

#include <deque>
#include <functional>
#include <string>

namespace mlird::supervisor {

class TaskQueue {
public:
  explicit TaskQueue(EventLoop &loop) : loop(loop), worker(loop) {}
  ~TaskQueue() { loop.cancelCallback(timer); }

  template <typename Task>
  ipc::RequestId enqueueTask(const ipc::Project &project, const Task &task,
                             ipc::Callback<typename Task::Result> callback,
                             Worker::PartialCallback onPartial = {}) {
    return enqueueEncodedTask(project, ipc::EncodedRequest::create(task),
                              ipc::makeDecodingCallback(std::move(callback)),
                              std::move(onPartial));
  }
  ipc::RequestId enqueueEncodedTask(const ipc::Project &project,
                                    ipc::EncodedRequest task,
                                    ipc::Callback<std::string> callback,
                                    Worker::PartialCallback onPartial);
  /// Cancels the task `requestId`. If it is running, kills its worker after a
  /// grace period.
  void cancelTask(ipc::RequestId requestId);

  bool isIdle() const { return tasks.empty(); }

private:
  struct Task {
    ipc::RequestId requestId;
    ipc::Project project;
    ipc::EncodedRequest request;
    ipc::Callback<std::string> callback;
    Worker::PartialCallback onPartial;
    /// True while a retry would be unobservable to the caller.
    bool mayRetry = true;
  };

  void startNextTask();
  void scheduleWorkerStop(EventLoop::Duration delay);

  EventLoop &loop;
  Worker worker;
  /// The pending tasks; the first may be running in the worker.
  std::deque<Task> tasks;
  ipc::RequestId runningRequestId = 0;
  ipc::RequestId lastRequestId = 0;
  EventLoop::Handle timer = 0;
};

/// Returns the `onPartial` argument of `enqueueTask`, which decodes each
/// partial result and passes it to `callback`.
template <typename Task>
Worker::PartialCallback
createPartialCallback(std::function<void(typename Task::Partial)> callback) {
  return [callback = std::move(callback)](std::string bytes) {
    callback(ipc::decodeMessage<typename Task::Partial>(std::move(bytes)));
  };
}

} // namespace mlird::supervisor
