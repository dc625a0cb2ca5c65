// Server.h - The language server: its life cycle and message dispatch.
//
// A feature is one file in this directory. It derives from `Feature`, sets its
// capabilities and calls `registerRequest<Params>` in `registerHandlers`, and
// is registered with `MLIRD_REGISTER(Feature, Name)`. Formatting.cpp is an
// example.
//
// All handlers run on the event loop's thread.

#pragma once

#include "compiler/support/Registry.h"
#include "lsp/encoding/Json.h"
#include "lsp/encoding/PositionConverter.h"
#include "lsp/ipc/Project.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/ParamDecoder.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/RequestState.h"
#include "lsp/protocol/Transport.h"
#include "lsp/supervisor/DocumentWorkerClient.h"
#include "lsp/supervisor/EventLoop.h"
#include "lsp/supervisor/TaskQueue.h"
#include "lsp/supervisor/Trust.h"
#include "lsp/syntax/Diagnostic.h"

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace mlird::protocol {

/// A group of handlers. Register a subclass with `MLIRD_REGISTER(Feature,
/// Name)`.
class Feature {
public:
  virtual ~Feature() = default;
  /// Registers the handlers, which capture any state, with `server`. Called on
  /// `initialize`.
  virtual void registerHandlers(Server &server) const = 0;
};

enum class DocumentEvent {
  Opened,
  Changed,
  /// The document worker's diagnostics for the current version have been
  /// published.
  Checked,
  Saved,
  Closing
};

struct DidOpenParams;
struct DidChangeParams;

class Server {
public:
  struct Options {
    Transport::Options transport;
    bool trusted = false;
  };
  explicit Server(const Options &options);
  /// Serves standard input and output, then exits the process.
  [[noreturn]] void runMainLoop();

  // Registration, for `Feature::registerHandlers`.

  /// The `ServerCapabilities`.
  Json capabilities;
  /// Registers `handler(const Request &, Params &)` as the only handler of the
  /// request `method`.
  template <typename Params, typename Handler>
  void registerRequest(const std::string &method, Handler handler) {
    addRequestHandler(method, createTypedHandler<Params>(std::move(handler)));
  }
  /// Registers `handler(Params &)` as the only handler of the notification
  /// `method`. A malformed notification is logged and ignored.
  template <typename Params, typename Handler>
  void registerNotification(const std::string &method, Handler handler) {
    addNotificationHandler(method, [handler](Json &json) -> llvm::Error {
      llvm::Expected<Params> params = ParamDecoder::decodeParams<Params>(json);
      if (!params)
        return params.takeError();
      handler(*params);
      return llvm::Error::success();
    });
  }
  void registerDocumentListener(DocumentEvent event,
                                std::function<void(OpenDocument &)> handler);

  // The client.

  const InitializeParams &getInitializeParams() const { return clientParams; }
  /// Returns whether the client capability at the JSON pointer `pointer`, such
  /// as "/workspace/workspaceEdit/documentChanges", is true.
  bool hasClientCapability(const std::string &pointer) const;
  /// Returns the client capability at the JSON pointer `pointer`, or null.
  const Json &getClientCapability(const std::string &pointer) const;
  Encoding getEncoding() const { return columnEncoding; }
  void sendNotification(llvm::StringRef method, const Json &params);
  /// Sends the request `method` to the client. Calls `onResult` only on
  /// success.
  void sendRequest(llvm::StringRef method, const Json &params,
                   std::function<void(const Json &result)> onResult = {});

  // Documents.

  /// Returns the document `uri`, or null if it is not open.
  OpenDocument *findDocument(const std::string &uri);
  const std::map<std::string, std::unique_ptr<OpenDocument>> &
  getDocuments() const {
    return openDocuments;
  }
  /// Publishes `diagnostics` in addition to the document worker's until the
  /// next edit, replacing the previous ones from `source`.
  void setExtraDiagnostics(OpenDocument &document, const std::string &source,
                           std::vector<Diagnostic> diagnostics);
  /// Rechecks `document` from scratch under `project`.
  void setProject(OpenDocument &document, ipc::Project project);

  /// The policy for loading plugins and running tools that a project specifies.
  supervisor::Trust trust;
  supervisor::EventLoop loop;
  supervisor::DocumentWorkerClient documentWorker{loop};
  supervisor::TaskQueue taskQueue{loop};
  /// A separate queue, so that a slow preview does not block a code action.
  supervisor::TaskQueue actionTaskQueue{loop};

private:
  friend class Request;

  using NotificationHandler = std::function<llvm::Error(Json &params)>;

  // Server.cpp
  void addRequestHandler(const std::string &method, RequestHandler handler);
  void addNotificationHandler(const std::string &method,
                              NotificationHandler handler);
  void dispatchMessage(Json message);
  void handleRequest(const std::string &method, const Request &request,
                     Json &params);
  void handleNotification(const std::string &method, Json &params);
  void handleInitialize(const Request &request, Json &params);
  void cancelRequest(const Json &id);
  /// Runs `work`, and logs any exception with `context`.
  static void runGuarded(llvm::StringRef context,
                         llvm::function_ref<void()> work);
  bool hasQueuedCancellation(const Json &id) const;
  void waitUntil(llvm::function_ref<bool()> condition,
                 supervisor::EventLoop::Duration timeout);
  void finishPendingRequests();
  std::vector<Request> getPendingRequests() const;

  // Synchronization.cpp
  void registerDocumentNotifications();
  void openDocument(DidOpenParams &params);
  void changeDocument(DidChangeParams &params);
  void closeDocument(const std::string &uri);
  void reportDocumentTooLarge(const std::string &uri);
  void failOutdatedRequests(const OpenDocument &document);
  void publishDiagnostics(const OpenDocument &document);
  void notifyDocumentListeners(DocumentEvent event, OpenDocument &document);

  enum class Phase { Starting, Serving, ShutDown };
  Phase phase = Phase::Starting;
  std::optional<int> exitStatus;
  bool hasWarnedAboutEncoding = false;
  Transport transport;
  /// True if each message is completely processed before the next is read.
  const bool isLockstep;
  InitializeParams clientParams;
  Encoding columnEncoding = Encoding::Utf16;
  std::map<std::string, std::unique_ptr<OpenDocument>> openDocuments;
  std::map<std::string, RequestHandler> requestHandlers;
  std::map<std::string, NotificationHandler> notificationHandlers;
  std::multimap<DocumentEvent, std::function<void(OpenDocument &)>>
      documentHandlers;
  /// The requests without a response, oldest first.
  std::vector<Request::State *> pendingRequests;
  std::map<int64_t, std::function<void(const Json &)>> responseHandlers;
  int64_t lastRequestId = 0;
};

} // namespace mlird::protocol
