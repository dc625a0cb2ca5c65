// RequestState.h - The state that the copies of a request share. Private to the
// server.

#pragma once

#include "lsp/ipc/WorkerResult.h"
#include "lsp/protocol/ErrorCode.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/Request.h"
#include "lsp/supervisor/EventLoop.h"
#include "lsp/supervisor/TaskQueue.h"

#include <functional>
#include <memory>
#include <string>

namespace mlird::protocol {

struct Request::State : std::enable_shared_from_this<State> {
  State(Server &server, std::string id) : server(server), id(std::move(id)) {}
  State(const State &) = delete;
  ~State();

  /// Sends `value` under `key` unless a response was already sent, and cancels
  /// the pending worker request.
  void sendResponse(llvm::StringRef key, llvm::StringRef value);
  void sendError(ErrorCode code, const std::string &message);

  Server &server;
  /// The request ID, as JSON text.
  const std::string id;

  bool hasResponded = false;
  OpenDocument *document = nullptr;
  ipc::RequestId queryId = 0, taskId = 0;
  supervisor::TaskQueue *taskQueue = nullptr;
  supervisor::EventLoop::Handle timeoutTimer = 0;
  /// Continues without the worker's response. Set only during
  /// `sendOptionalQuery`.
  std::function<void()> stopWaiting;
};

} // namespace mlird::protocol
