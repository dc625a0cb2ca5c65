#include "lsp/protocol/Server.h"

#include "compiler/support/Assert.h"
#include "lsp/protocol/ErrorCode.h"
#include "lsp/protocol/Framing.h"
#include "lsp/protocol/RequestState.h"
#include "lsp/supervisor/Log.h"

#include <algorithm>
#include <exception>
#include <sys/syscall.h>
#include <unistd.h>
#include <utility>

namespace mlird::protocol {

using namespace std::chrono_literals;
using supervisor::LogLevel;

namespace {
struct CancelParams {
  Json id;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeRequired("id", id);
  }
};
} // namespace

Server::Server(const Options &options)
    : trust{.isGranted = options.trusted}, transport(loop, options.transport),
      isLockstep(options.transport.inputStyle == InputStyle::Delimited) {}

void Server::runMainLoop() {
  while (!exitStatus) {
    loop.runOnce(/*wait=*/transport.messageQueue.empty() &&
                 !transport.isClosed());
    if (!transport.messageQueue.empty()) {
      Json message = std::move(transport.messageQueue.front());
      transport.messageQueue.pop_front();
      dispatchMessage(std::move(message));
      if (isLockstep)
        waitUntil(
            [&] {
              return documentWorker.isIdle() && taskQueue.isIdle() &&
                     actionTaskQueue.isIdle();
            },
            24h);
    } else if (transport.isClosed()) {
      finishPendingRequests();
      exitStatus = phase == Phase::ShutDown ? 0 : 1;
    }
  }
  for (const Request &request : getPendingRequests())
    request.sendError(ErrorCode::RequestCancelled, "the server is exiting");
  waitUntil([&] { return transport.isFlushed(); }, 1s);
  transport.restoreOutput();
  // The workers terminate with this process. Skip the destructors, which are
  // slow.
  _exit(*exitStatus);
}

void Server::waitUntil(llvm::function_ref<bool()> condition,
                       supervisor::EventLoop::Duration timeout) {
  bool hasTimedOut = false;
  auto timer = loop.scheduleTimer(timeout, [&] { hasTimedOut = true; });
  while (!condition() && !hasTimedOut)
    loop.runOnce();
  loop.cancelCallback(timer);
}

void Server::finishPendingRequests() {
  waitUntil([&] { return pendingRequests.empty(); }, 1s);
  for (const Request &request : getPendingRequests())
    request.sendError(ErrorCode::RequestCancelled,
                      "the server is shutting down");
}

std::vector<Request> Server::getPendingRequests() const {
  std::vector<Request> requests;
  for (Request::State *state : pendingRequests)
    requests.push_back(Request(state->shared_from_this()));
  return requests;
}

void Server::dispatchMessage(Json message) {
  if (message.is_discarded())
    return Request(*this, nullptr)
        .sendError(ErrorCode::ParseError,
                   "the message is not valid JSON of at most 2 GiB");
  if (!message.is_object())
    return Request(*this, nullptr)
        .sendError(ErrorCode::InvalidRequest,
                   "a message must be a JSON object");

  if (message.contains(notUtf8Key) && phase == Phase::Serving &&
      !std::exchange(hasWarnedAboutEncoding, true))
    sendNotification(
        "window/showMessage",
        {{"type", Severity::Warning},
         {"message", "The editor sent text that is not UTF-8, so mlird's "
                     "columns may be off. Save the file as UTF-8."}});

  bool hasId = message.contains("id");
  const Json &id = message["id"], &method = message["method"];
  if (method.is_null() &&
      (message.contains("result") || message.contains("error"))) {
    auto call = responseHandlers.extract(
        id.is_number_integer() ? id.get<int64_t>() : 0);
    if (call && message.contains("result"))
      runGuarded("a response", [&] { call.mapped()(message["result"]); });
    return;
  }
  bool isIdValid = id.is_number() || id.is_string();
  if (!method.is_string() || (hasId && !isIdValid))
    return Request(*this, isIdValid ? id : Json())
        .sendError(ErrorCode::InvalidRequest,
                   "a request requires a 'method', and a number or string as "
                   "its 'id'");

  const auto &name = method.get_ref<const std::string &>();
  if (!hasId) {
    logMessage(LogLevel::Info, "<-- {0}", name);
    return runGuarded(name,
                      [&] { handleNotification(name, message["params"]); });
  }
  if (name == "shutdown")
    finishPendingRequests();
  Request request(*this, id);
  logMessage(LogLevel::Info, "<-- {0}({1})", name, request.state->id);
  if (hasQueuedCancellation(id))
    return cancelRequest(id);
  request.runGuarded([&] { handleRequest(name, request, message["params"]); });
}

void Server::runGuarded(llvm::StringRef context,
                        llvm::function_ref<void()> work) {
  try {
    work();
  } catch (const std::exception &error) {
    logMessage(LogLevel::Error, "ignored {0}: {1}", context, error.what());
  }
}

static const Json &findMemberAt(const Json &json, llvm::StringRef pointer) {
  static const Json missing;
  Json::json_pointer path(pointer.str());
  return json.contains(path) ? json.at(path) : missing;
}

bool Server::hasQueuedCancellation(const Json &id) const {
  // Bound the lookahead, so that processing a long queue takes linear time.
  size_t count =
      isLockstep ? 0 : std::min<size_t>(transport.messageQueue.size(), 64);
  return std::any_of(transport.messageQueue.begin(),
                     transport.messageQueue.begin() + count,
                     [&](const Json &message) {
                       auto method = message.find("method");
                       return method != message.end() &&
                              *method == "$/cancelRequest" &&
                              findMemberAt(message, "/params/id") == id;
                     });
}

void Server::cancelRequest(const Json &id) {
  std::string text = serializeJson(id);
  for (const Request &request : getPendingRequests())
    if (request.state->id == text)
      request.sendError(ErrorCode::RequestCancelled,
                        "the request was cancelled");
}

void Server::handleRequest(const std::string &method, const Request &request,
                           Json &params) {
  if (phase == Phase::ShutDown)
    return request.sendError(ErrorCode::InvalidRequest,
                             "the server has shut down");
  if (method == "initialize")
    return handleInitialize(request, params);
  if (phase == Phase::Starting)
    return request.sendError(ErrorCode::ServerNotInitialized,
                             "the first request must be 'initialize'");
  if (method == "shutdown") {
    phase = Phase::ShutDown;
    return request.sendResponse(nullptr);
  }
  auto handler = requestHandlers.find(method);
  if (handler == requestHandlers.end())
    return request.sendError(ErrorCode::MethodNotFound,
                             "method not found: " + method);
  handler->second(request, params);
}

void Server::handleNotification(const std::string &method, Json &params) {
  if (method == "exit")
    exitStatus = phase == Phase::ShutDown ? 0 : 1;
  if (phase != Phase::Serving)
    return;
  if (auto handler = notificationHandlers.find(method);
      handler != notificationHandlers.end())
    if (llvm::Error error = handler->second(params))
      logMessage(LogLevel::Error, "ignored {0}: {1}", method,
                 toString(std::move(error)));
}

void Server::handleInitialize(const Request &request, Json &params) {
  if (phase != Phase::Starting)
    return request.sendError(ErrorCode::InvalidRequest,
                             "the server is already initialized");
  if (!params.is_object())
    return request.sendError(ErrorCode::InvalidParams,
                             "params must be an object");
  auto decoded = ParamDecoder::decodeParams<InitializeParams>(params);
  if (!decoded)
    return request.sendError(ErrorCode::InvalidParams, decoded.takeError());
  clientParams = std::move(*decoded);
  phase = Phase::Serving;

  if (llvm::count(getClientCapability("/general/positionEncodings"), "utf-8") >
      0)
    columnEncoding = Encoding::Utf8;
  capabilities["positionEncoding"] =
      columnEncoding == Encoding::Utf8 ? "utf-8" : "utf-16";
  constexpr int incremental = 2;
  capabilities["textDocumentSync"] = {
      {"openClose", true}, {"change", incremental}, {"save", true}};

  // The client's other child processes may keep the pipes open after it exits.
  if (clientParams.processId)
    if (int fd = syscall(SYS_pidfd_open, pid_t(*clientParams.processId), 0);
        fd >= 0)
      loop.watchReadable(fd, [this] { exitStatus = 1; });

  registerNotification<CancelParams>("$/cancelRequest",
                                     [this](const CancelParams &cancellation) {
                                       cancelRequest(cancellation.id);
                                     });
  registerDocumentNotifications();
  for (const Feature *feature : Registry<Feature>::getAll())
    runGuarded("a feature's registration",
               [&] { feature->registerHandlers(*this); });
  request.sendResponse(
      {{"capabilities", capabilities},
       {"serverInfo", {{"name", "mlird"}, {"version", MLIRD_VERSION}}}});
}

void Server::addRequestHandler(const std::string &method,
                               RequestHandler handler) {
  bool isInserted = requestHandlers.emplace(method, std::move(handler)).second;
  MLIRD_ASSERT(isInserted, "a request has exactly one handler");
}

void Server::addNotificationHandler(const std::string &method,
                                    NotificationHandler handler) {
  bool isInserted =
      notificationHandlers.emplace(method, std::move(handler)).second;
  MLIRD_ASSERT(isInserted, "a notification has exactly one handler");
}

void Server::registerDocumentListener(
    DocumentEvent event, std::function<void(OpenDocument &)> handler) {
  documentHandlers.emplace(event, std::move(handler));
}

const Json &Server::getClientCapability(const std::string &pointer) const {
  return findMemberAt(clientParams.capabilities, pointer);
}

bool Server::hasClientCapability(const std::string &pointer) const {
  return getClientCapability(pointer) == true;
}

void Server::sendNotification(llvm::StringRef method, const Json &params) {
  transport.sendMessage((R"("method":")" + method + "\",").str(), "params",
                        serializeJson(params));
}

void Server::sendRequest(llvm::StringRef method, const Json &params,
                         std::function<void(const Json &)> onResult) {
  ++lastRequestId;
  if (onResult)
    responseHandlers[lastRequestId] = std::move(onResult);
  transport.sendMessage(
      llvm::formatv(R"("id":{0},"method":"{1}",)", lastRequestId, method).str(),
      "params", serializeJson(params));
}

} // namespace mlird::protocol
