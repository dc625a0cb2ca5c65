#include "lsp/supervisor/TaskQueue.h"

#include "lsp/ipc/Frame.h"
#include "lsp/supervisor/ResourceLimits.h"

#include <utility>

namespace mlird::supervisor {

using namespace std::chrono_literals;

/// Approximately the startup time of a worker.
static constexpr EventLoop::Duration cancellationGracePeriod = 100ms;
static constexpr EventLoop::Duration idleTimeout = 2min;
/// The size above which the worker is restarted after a task, since an MLIR
/// context never frees memory and some passes leak.
static constexpr size_t largeTaskSize = 16 << 20;

ipc::RequestId TaskQueue::enqueueEncodedTask(
    const ipc::Project &project, ipc::EncodedRequest task,
    ipc::Callback<std::string> callback, Worker::PartialCallback onPartial) {
  tasks.push_back({++lastRequestId, project, std::move(task),
                   std::move(callback), std::move(onPartial)});
  startNextTask();
  return lastRequestId;
}

void TaskQueue::cancelTask(ipc::RequestId requestId) {
  if (std::erase_if(
          tasks,
          [&](const Task &task) { return task.requestId == requestId; }) &&
      requestId == runningRequestId)
    scheduleWorkerStop(cancellationGracePeriod);
}

void TaskQueue::scheduleWorkerStop(EventLoop::Duration delay) {
  loop.cancelCallback(timer);
  timer = loop.scheduleTimer(delay, [this] {
    worker.stopProcess();
    startNextTask();
  });
}

void TaskQueue::startNextTask() {
  if (worker.isBusy() || tasks.empty())
    return;
  loop.cancelCallback(timer);
  const Task &task = tasks.front();
  runningRequestId = task.requestId;
  auto isStillPending = [this] {
    return !tasks.empty() && tasks.front().requestId == runningRequestId;
  };
  auto done = [this, isStillPending,
               isLarge = task.request.bytes.size() >
                         largeTaskSize](ipc::WorkerResult<std::string> result) {
    scheduleWorkerStop(isLarge ? 0ms : idleTimeout);
    if (isStillPending() &&
        (result || result.error().kind != ipc::WorkerError::Kind::Unavailable ||
         !std::exchange(tasks.front().mayRetry, false))) {
      ipc::Callback<std::string> callback = std::move(tasks.front().callback);
      tasks.pop_front();
      callback(std::move(result));
    }
    startNextTask();
  };
  auto createPartialCallback = [this, isStillPending](std::string bytes) {
    if (!isStillPending() || !tasks.front().onPartial)
      return;
    tasks.front().mayRetry = false;
    Worker::PartialCallback(tasks.front().onPartial)(std::move(bytes));
  };
  worker.startProcess();
  worker.sendFrame(
      ipc::FrameKind::Configure, 0,
      ipc::encodeMessage(ipc::WorkerConfig{task.project, false, {}}));
  worker.sendRequest(
      0, task.request,
      ResourceLimits::getForTaskWorker(task.request.bytes.size()), done,
      createPartialCallback);
}

} // namespace mlird::supervisor
