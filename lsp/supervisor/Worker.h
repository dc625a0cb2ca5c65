// Worker.h - Manages one `mlird-worker` process, and enforces its time and
// memory limits.
//
// The process and its children terminate with this object or the server. Only
// running and voluntarily sleeping time counts, so system load does not cause a
// timeout.

#pragma once

#include "lsp/ipc/Frame.h"
#include "lsp/ipc/Serialization.h"
#include "lsp/ipc/WorkerResult.h"
#include "lsp/supervisor/EventLoop.h"
#include "lsp/supervisor/ResourceLimits.h"

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace mlird::supervisor {

class Worker {
public:
  using PartialCallback = std::function<void(std::string)>;

  explicit Worker(EventLoop &loop);
  ~Worker();

  /// Starts a process, with no documents, unless one is running.
  void startProcess();
  /// Kills the process, and discards the running request.
  void stopProcess();
  bool isRunning() const { return process != nullptr; }
  bool isBusy() const { return static_cast<bool>(callback); }
  /// Returns the elapsed time of the running request, or 0 if there is none.
  EventLoop::Duration getBusyDuration() const;

  /// Queues a frame that has no response. It is sent no later than the next
  /// request or `flush`.
  void sendFrame(ipc::FrameKind kind, uint32_t document,
                 llvm::StringRef payload);
  void flush();
  /// Sends `request`, and calls `callback` with its result. The worker must be
  /// started and not busy.
  void sendRequest(uint32_t document, const ipc::EncodedRequest &request,
                   ResourceLimits limits, ipc::Callback<std::string> callback,
                   PartialCallback onPartial);

  /// Returns a number that is unique to the current process.
  uint64_t getGeneration() const { return startCount; }

private:
  struct Process;

  void receiveFrames();
  void enforceLimits();
  void reapProcess();
  void abortRequest(ipc::WorkerError error);
  void finishRequest(ipc::WorkerResult<std::string> result);

  EventLoop &loop;
  std::unique_ptr<Process> process;
  uint64_t startCount = 0;
  ResourceLimits limits{};
  std::chrono::steady_clock::time_point requestStartTime;
  /// The time that the request, or its current step, has used.
  double elapsedSeconds = 0;
  ipc::Callback<std::string> callback;
  PartialCallback onPartial;
  EventLoop::Handle timer = 0;
};

} // namespace mlird::supervisor
