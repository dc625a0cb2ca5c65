#include "lsp/protocol/Request.h"
#include "compiler/support/Assert.h"
#include "lsp/encoding/Json.h"
#include "lsp/ipc/Project.h"
#include "lsp/ipc/Serialization.h"
#include "lsp/ipc/WorkerResult.h"
#include "lsp/protocol/ErrorCode.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/RequestState.h"
#include "lsp/protocol/Server.h"
#include "lsp/supervisor/Log.h"
#include "lsp/supervisor/TaskQueue.h"
#include "lsp/syntax/Span.h"

#include <chrono>
#include <exception>
#include <expected>
#include <functional>
#include <memory>
#include <string>
#include <utility>

namespace mlird::protocol {

using ipc::WorkerResult;

/// The longest that a worker request may have run while an optional query waits
/// for it.
static constexpr std::chrono::milliseconds optionalQueryTimeout(2000);

Request::State::~State() {
  sendError(ErrorCode::InternalError,
            "the handler returned without a response");
}

void Request::State::sendResponse(llvm::StringRef key, llvm::StringRef value) {
  if (std::exchange(hasResponded, true))
    return;
  server.transport.sendMessage("\"id\":" + id + ",", key, value);
  logMessage(supervisor::LogLevel::Info, "--> {0} of {1}", key, id);
  llvm::erase(server.pendingRequests, this);
  server.documentWorker.cancelQuery(queryId);
  if (taskQueue)
    taskQueue->cancelTask(taskId);
  server.loop.cancelCallback(timeoutTimer);
  stopWaiting = nullptr;
}

void Request::State::sendError(ErrorCode code, const std::string &message) {
  if (!hasResponded)
    sendResponse("error",
                 serializeJson({{"code", code}, {"message", message}}));
}

Request::Request(Server &server, const Json &id)
    : state(std::make_shared<State>(server, serializeJson(id))) {
  server.pendingRequests.push_back(state.get());
}

Server &Request::getServer() const { return state->server; }

bool Request::hasResponded() const { return state->hasResponded; }

llvm::Error Request::bindDocument(const std::string &uri) const {
  state->document = getServer().findDocument(uri);
  if (!state->document)
    return llvm::createStringError(uri + " is not open");
  return llvm::Error::success();
}

OpenDocument &Request::getDocument() const {
  MLIRD_ASSERT(state->document && !hasResponded(),
               "only a bound, pending request has a valid document");
  return *state->document;
}

Offset Request::getOffset(const ClientPosition &position) const {
  return getDocument().getPositionConverter().resolvePosition(position);
}

Span Request::getSpan(const ClientRange &range) const {
  return getDocument().getPositionConverter().resolveRange(range);
}

void Request::sendResponse(const Json &result) const {
  sendSerializedResponse(serializeJson(result));
}

void Request::sendSerializedResponse(llvm::StringRef json) const {
  Request(*this).state->sendResponse("result", json);
}

void Request::sendError(ErrorCode code, const std::string &message) const {
  Request(*this).state->sendError(code, message);
}

void Request::sendError(ErrorCode code, llvm::Error error) const {
  sendError(code, toString(std::move(error)));
}

void Request::sendError(const ipc::WorkerError &failure) const {
  sendError(failure.kind == ipc::WorkerError::Kind::ContentModified
                ? ErrorCode::ContentModified
                : ErrorCode::RequestFailed,
            failure.message);
}

void Request::runGuarded(llvm::function_ref<void()> work) const {
  try {
    work();

  } catch (const std::exception &error) {
    sendError(ErrorCode::InternalError, error.what());
  }
}

void Request::sendEncodedQuery(ipc::EncodedRequest query, bool isOptional,
                               ipc::Callback<std::string> callback) const {
  // `callback` owns the request, and responding destroys these callbacks.
  auto finishQuery = [&state = *state,
                      callback](ipc::WorkerResult<std::string> result) {
    state.server.documentWorker.cancelQuery(state.queryId);
    state.server.loop.cancelCallback(state.timeoutTimer);
    state.stopWaiting = nullptr;
    callback(std::move(result));
  };
  state->queryId = getServer().documentWorker.sendEncodedQuery(
      getDocument().id, std::move(query), finishQuery);
  if (!isOptional)
    return;
  state->stopWaiting = [finishQuery] {
    finishQuery(std::unexpected(ipc::WorkerError{
        ipc::WorkerError::Kind::Unavailable, "the worker is busy"}));
  };
  state->timeoutTimer = getServer().loop.scheduleTimer(
      optionalQueryTimeout - getServer().documentWorker.getBusyDuration(),
      state->stopWaiting);
}

void Request::runEncodedTask(supervisor::TaskQueue *taskQueue,
                             ipc::EncodedRequest task,
                             ipc::Callback<std::string> callback,
                             std::function<void(std::string)> onPartial) const {
  state->taskQueue = taskQueue ? taskQueue : &getServer().taskQueue;
  state->taskId = state->taskQueue->enqueueEncodedTask(
      state->document ? state->document->project : ipc::Project(),
      std::move(task), std::move(callback), std::move(onPartial));
}

} // namespace mlird::protocol
