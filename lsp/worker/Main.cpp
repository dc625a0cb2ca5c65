// Main.cpp - Defines `mlird-worker`, which stores documents and handles the
// server's requests.
//
// It is the only process in which MLIR parses the user's text.

#include "compiler/support/Registry.h"
#include "lsp/ipc/CheckQuery.h"
#include "lsp/ipc/Frame.h"
#include "lsp/ipc/Serialization.h"
#include "lsp/lit/LitTest.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/worker/handlers/ContextFactory.h"
#include "lsp/worker/handlers/LitDiagnostics.h"
#include "lsp/worker/handlers/RequestHandler.h"
#include "lsp/worker/incremental/IncrementalDocument.h"

#include "llvm/Support/raw_ostream.h"

#include <chrono>
#include <cstdint>
#include <fcntl.h>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <unistd.h>
#include <vector>

/// The jemalloc options. Huge pages reduce the time to open a large file by a
/// tenth. Without the background thread, an idle worker would not return freed
/// memory to the system.
const char *malloc_conf = "thp:always,background_thread:true";

namespace mlird::worker {
namespace {

using ipc::FrameKind;

void sendFrame(FrameKind kind, llvm::StringRef payload) {
  static std::mutex mutex;
  static llvm::raw_fd_ostream socket(ipc::workerSocketFd,
                                     /*shouldClose=*/false);
  std::lock_guard lock(mutex);
  socket << ipc::FrameHeader{kind, 0, payload.size()}.getBytes() << payload;
  socket.flush();
}

/// An open document. It is parsed lazily by the first request, so that the
/// request's resource limits apply.
class WorkerDocument {
public:
  WorkerDocument(std::string text, ipc::WorkerConfig config,
                 std::shared_ptr<incremental::SharedContext> sharedContext)
      : config(std::move(config)), text(std::move(text)),
        sharedContext(std::move(sharedContext)) {}

  incremental::IncrementalDocument &getOrParse() {
    if (incrementalDocument)
      return *incrementalDocument;
    incremental::DocumentOptions options;
    options.createContext = [this] { return createContext(config.project); };
    options.sharedContext = sharedContext;
    options.disabledCodes = config.project.disabled;
    options.crashingSteps.insert_range(config.crashingSteps);
    if (config.reportsSteps)
      options.reportStep = [](ipc::CheckQuery::Partial step) {
        sendFrame(FrameKind::Partial, ipc::encodeMessage(step));
      };
    incrementalDocument.emplace(std::move(text), std::move(options));
    litTest.emplace(incrementalDocument->getSyntax());
    return *incrementalDocument;
  }

  void applyEdit(const TextEdit &edit) {
    const syntax::Document *oldSyntax = &getOrParse().getSyntax();
    incrementalDocument->applyEdit(edit.span, edit.text);
    if (&incrementalDocument->getSyntax() == oldSyntax)
      litTest->applyEdit(edit.span, edit.text.size());
    else
      litTest.emplace(incrementalDocument->getSyntax());
  }

  const ipc::WorkerConfig config;
  /// Initialized by `getOrParse`.
  std::optional<lit::LitTest> litTest;

private:
  std::string text;
  std::shared_ptr<incremental::SharedContext> sharedContext;
  std::optional<incremental::IncrementalDocument> incrementalDocument;
};

class Worker {
public:
  Worker() {
    for (const RequestHandler *handler : Registry<RequestHandler>::getAll())
      handlers[handler->getName()] = handler;
  }

  void handleFrame(ipc::Frame frame) {
    switch (frame.kind) {
    case FrameKind::Configure:
      return setConfig(
          ipc::decodeMessage<ipc::WorkerConfig>(std::move(frame.payload)));
    case FrameKind::Open:
      documents.erase(frame.documentId);
      documents.try_emplace(frame.documentId, std::move(frame.payload), config,
                            sharedContext);
      return;
    case FrameKind::Edit:
      return documents.at(frame.documentId)
          .applyEdit(ipc::decodeMessage<TextEdit>(std::move(frame.payload)));
    case FrameKind::Close:
      documents.erase(frame.documentId);
      return;
    case FrameKind::RequestName:
      handler = handlers.at(frame.payload);
      return;
    case FrameKind::Request:
      return dispatchRequest(frame.documentId, std::move(frame.payload));
    case FrameKind::Partial:
    case FrameKind::Result:
    case FrameKind::Error:
      return;
    }
  }

private:
  void setConfig(ipc::WorkerConfig newConfig) {
    if (newConfig.project != config.project)
      sharedContext = std::make_shared<incremental::SharedContext>();
    config = std::move(newConfig);
  }

  void dispatchRequest(uint32_t documentId, std::string request) {
    WorkerDocument *document = documentId ? &documents.at(documentId) : nullptr;
    incremental::IncrementalDocument *incrementalDocument =
        document ? &document->getOrParse() : nullptr;
    RequestContext requestContext{
        (document ? document->config : config).project,
        [](const std::string &bytes) { sendFrame(FrameKind::Partial, bytes); },
        document ? &*document->litTest : nullptr};
    if (auto result = handler->handleRequest(
            std::move(request), incrementalDocument, requestContext))
      sendFrame(FrameKind::Result, *result);
    else
      sendFrame(FrameKind::Error, toString(result.takeError()));
  }

  std::map<llvm::StringRef, const RequestHandler *> handlers;
  std::map<uint32_t, WorkerDocument> documents;
  ipc::WorkerConfig config;
  std::shared_ptr<incremental::SharedContext> sharedContext =
      std::make_shared<incremental::SharedContext>();
  const RequestHandler *handler = nullptr;
};

/// Returns the diagnostics to publish for `documentId`, in text order.
std::vector<Diagnostic>
collectDiagnostics(incremental::IncrementalDocument &document,
                   RequestContext &requestContext) {
  std::vector<Diagnostic> diagnostics = document.getDiagnostics();
  applyLitDiagnostics(*requestContext.litTest, document, requestContext.project,
                      diagnostics);
  for (const DiagnosticFilter *filter : Registry<DiagnosticFilter>::getAll())
    filter->filterDiagnostics(document, requestContext.project, diagnostics);
  auto isEarlier = [](const Diagnostic &a, const Diagnostic &b) {
    return a.span.begin < b.span.begin;
  };
  if (!llvm::is_sorted(diagnostics, isEarlier))
    llvm::sort(diagnostics, [](const Diagnostic &a, const Diagnostic &b) {
      return std::tie(a.span, a.severity, a.message) <
             std::tie(b.span, b.severity, b.message);
    });
  return diagnostics;
}

struct CheckHandler final : RequestHandler {
  llvm::StringRef getName() const override { return ipc::CheckQuery::name; }

  llvm::Expected<std::string>
  handleRequest(std::string, incremental::IncrementalDocument *document,
                RequestContext &requestContext) const override {
    return ipc::encodeMessage(collectDiagnostics(*document, requestContext));
  }
};
MLIRD_REGISTER(RequestHandler, CheckHandler);

struct FullVerificationHandler final : RequestHandler {
  /// Bounds the latency that this query adds to an edit or another request.
  static constexpr std::chrono::milliseconds timeSlice{1};

  llvm::StringRef getName() const override {
    return ipc::FullVerificationQuery::name;
  }

  llvm::Expected<std::string>
  handleRequest(std::string, incremental::IncrementalDocument *document,
                RequestContext &requestContext) const override {
    ipc::FullVerificationQuery::Result result;
    if (document->continueFullVerification(std::chrono::steady_clock::now() +
                                           timeSlice))
      result = collectDiagnostics(*document, requestContext);
    return ipc::encodeMessage(result);
  }
};
MLIRD_REGISTER(RequestHandler, FullVerificationHandler);

} // namespace
} // namespace mlird::worker

int main() {
  using namespace mlird;
  if (fcntl(ipc::workerSocketFd, F_SETFD, FD_CLOEXEC) != 0) {
    llvm::errs()
        << "mlird-worker must be started by mlird and cannot be run directly\n";
    return 2;
  }
  // The first context is the slowest to create, so create it while the server
  // is still handling the editor's `initialize` request.
  worker::createContext({});

  worker::Worker worker;
  ipc::FrameReader reader;
  while (reader.readFrom(ipc::workerSocketFd))
    while (std::optional<ipc::Frame> frame = reader.popFrame())
      worker.handleFrame(std::move(*frame));
  // Skip the destructors: freeing the IR would only delay the server.
  _exit(0);
}
