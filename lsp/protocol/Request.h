// Request.h - A client request, which receives exactly one response.
//
// Copies share their state: the first response is sent, and a request whose
// last copy is destroyed without one fails. Its callbacks run only while it is
// pending and its document is unchanged, so their offsets are valid. Otherwise
// it fails as cancelled or outdated, and its worker request is cancelled.

#pragma once

#include "lsp/encoding/Json.h"
#include "lsp/ipc/Occurrences.h"
#include "lsp/ipc/Serialization.h"
#include "lsp/ipc/WorkerResult.h"
#include "lsp/protocol/ErrorCode.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/ParamDecoder.h"
#include "lsp/protocol/Params.h"
#include "lsp/supervisor/TaskQueue.h"
#include "lsp/syntax/Span.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace mlird::supervisor {
class TaskQueue;
} // namespace mlird::supervisor

namespace mlird::protocol {

class Server;

class Request {
public:
  Server &getServer() const;
  /// Returns the document that the request is bound to. The request must be
  /// bound and still pending.
  OpenDocument &getDocument() const;
  /// Returns the offset of `position` in that document.
  Offset getOffset(const ClientPosition &position) const;
  /// Returns the span of `range` in that document.
  Span getSpan(const ClientRange &range) const;

  void sendResponse(const Json &result) const;
  /// Responds with the serialized result `json`, for results too large to build
  /// as a tree.
  void sendSerializedResponse(llvm::StringRef json) const;
  void sendError(ErrorCode code, const std::string &message) const;
  void sendError(ErrorCode code, llvm::Error error) const;
  bool hasResponded() const;

  /// Binds the request to the document `uri`. Fails if that is not open.
  llvm::Error bindDocument(const std::string &uri) const;

  /// Sends `query` to the document worker, then calls `callback(const Request
  /// &, Query::Result)`. `getDocument().diagnostics` is set by then. A worker
  /// error fails the request.
  template <typename Query, typename Then>
  void sendQuery(const Query &query, Then callback) const {
    using Result = typename Query::Result;
    sendEncodedQuery(ipc::EncodedRequest::create(query), /*isOptional=*/false,
                     createContinuation<Result>(
                         [callback](const Request &request,
                                    ipc::WorkerResult<Result> result) {
                           if (!result)
                             return request.sendError(result.error());
                           callback(request, std::move(*result));
                         }));
  }

  /// Sends a `query` whose result is optional, since the syntax tree can serve
  /// the request. Calls `callback(const Request &,
  /// std::optional<Query::Result>)`, with no value if the document worker is
  /// busy or has crashed, or the document is about to change.
  template <typename Query, typename Then>
  void sendOptionalQuery(const Query &query, Then callback) const {
    using Result = typename Query::Result;
    sendEncodedQuery(ipc::EncodedRequest::create(query), /*isOptional=*/true,
                     createContinuation<Result>(
                         [callback](const Request &request,
                                    ipc::WorkerResult<Result> result) {
                           callback(request,
                                    result ? std::optional(std::move(*result))
                                           : std::nullopt);
                         }));
  }

  /// Runs `task` in the task worker, then calls `callback(const Request &,
  /// WorkerResult<Task::Result>)`. The project is the document's, if the
  /// request is bound. `onPartial` comes from
  /// `supervisor::createPartialCallback<Task>(...)`.
  template <typename Task, typename Then>
  void runTask(const Task &task, Then callback,
               std::function<void(std::string)> onPartial = {}) const {
    runEncodedTask(
        nullptr, ipc::EncodedRequest::create(task),
        createContinuation<typename Task::Result>(std::move(callback)),
        std::move(onPartial));
  }

  /// Runs `task` like `runTask`, but in `taskQueue`.
  template <typename Task, typename Then>
  void runTaskInQueue(supervisor::TaskQueue &taskQueue, const Task &task,
                      Then callback,
                      std::function<void(std::string)> onPartial = {}) const {
    runEncodedTask(
        &taskQueue, ipc::EncodedRequest::create(task),
        createContinuation<typename Task::Result>(std::move(callback)),
        std::move(onPartial));
  }

  /// Runs `work`, and fails the request if it throws.
  void runGuarded(llvm::function_ref<void()> work) const;

private:
  friend class Server;
  struct State;
  explicit Request(std::shared_ptr<State> state) : state(std::move(state)) {}
  Request(Server &server, const Json &id);

  template <typename Result, typename Then>
  ipc::Callback<std::string> createContinuation(Then callback) const {
    return ipc::makeDecodingCallback<Result>(
        [request = *this, callback](ipc::WorkerResult<Result> result) {
          if (!request.hasResponded())
            request.runGuarded([&] { callback(request, std::move(result)); });
        });
  }
  void sendEncodedQuery(ipc::EncodedRequest query, bool isOptional,
                        ipc::Callback<std::string> callback) const;
  void runEncodedTask(supervisor::TaskQueue *taskQueue,
                      ipc::EncodedRequest task,
                      ipc::Callback<std::string> callback,
                      std::function<void(std::string)> onPartial) const;
  void sendError(const ipc::WorkerError &failure) const;

  std::shared_ptr<State> state;
};

/// A handler that receives its parameters as JSON, and may move from them.
using RequestHandler = std::function<void(const Request &, Json &params)>;

/// Returns a handler that decodes a `Params`, binds the request to its document
/// and calls `handler(const Request &, Params &)`. If either step fails, the
/// request fails with `InvalidParams`. Messages call the JSON value `rootName`.
template <typename Params, typename Handler>
RequestHandler createTypedHandler(Handler handler,
                                  const char *rootName = "params") {
  return [handler = std::move(handler), rootName](const Request &request,
                                                  Json &json) {
    llvm::Expected<Params> params =
        ParamDecoder::decodeParams<Params>(json, rootName);
    if (!params)
      return request.sendError(ErrorCode::InvalidParams, params.takeError());
    if constexpr (requires { params->getDocumentUri(); })
      if (const std::string *uri = params->getDocumentUri())
        if (llvm::Error error = request.bindDocument(*uri))
          return request.sendError(ErrorCode::InvalidParams, std::move(error));
    handler(request, *params);
  };
}

} // namespace mlird::protocol
