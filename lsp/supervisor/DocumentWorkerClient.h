// DocumentWorkerClient.h - The client of the worker that stores and checks the
// documents. Recovers from worker crashes.
//
// Consecutive edits are checked once. After a crash the document is retried
// with each step reported, and a step that crashes a second worker is skipped.
// Other documents are sent to the new worker on demand.
//
// Once edits pause, the edited documents are fully verified, in time slices
// that have a lower priority than checks and queries.

#pragma once

#include "lsp/ipc/Project.h"
#include "lsp/ipc/Serialization.h"
#include "lsp/ipc/WorkerResult.h"
#include "lsp/supervisor/EventLoop.h"
#include "lsp/supervisor/ExternalOptClient.h"
#include "lsp/supervisor/ResourceLimits.h"
#include "lsp/supervisor/Worker.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Span.h"

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace mlird::supervisor {

using DocumentId = uint32_t;

class DocumentWorkerClient {
public:
  struct DocumentCallbacks {
    /// Returns the current text, to be sent to a new worker.
    std::function<std::string()> getText;
    /// Receives all diagnostics of the current text: once for each version that
    /// is not superseded first, and again if a full verification changes them.
    std::function<void(std::vector<Diagnostic>)> onChecked;
    /// If set, receives the diagnostics that are available while the project's
    /// opt tool runs.
    std::function<void(std::vector<Diagnostic>)> onPartialDiagnostics;
  };

  /// Starts the worker, so that it is ready for the first document.
  explicit DocumentWorkerClient(EventLoop &loop);
  ~DocumentWorkerClient();

  /// Opens a document and returns its ID. Sends `text` before returning if the
  /// worker is idle, and otherwise calls `callbacks.getText` later.
  DocumentId openDocument(llvm::StringRef text, ipc::Project project,
                          DocumentCallbacks callbacks);
  /// Fails the document's queries with `ContentModified`, then sends `edit`.
  /// The caller updates its text afterwards, concurrently with the check.
  /// `isLast` is false if more edits follow immediately.
  void editDocument(DocumentId id, const TextEdit &edit, bool isLast = true);
  /// Rechecks the document `id` from scratch under `project`.
  void configureDocument(DocumentId id, ipc::Project project);
  /// Closes the document `id`, and fails its queries with `ContentModified`.
  void closeDocument(DocumentId id);

  /// Runs `query` once the current text is checked. Calls `callback` while that
  /// text is still current.
  template <typename Query>
  ipc::RequestId sendQuery(DocumentId id, const Query &query,
                           ipc::Callback<typename Query::Result> callback) {
    return sendEncodedQuery(id, ipc::EncodedRequest::create(query),
                            ipc::makeDecodingCallback(std::move(callback)));
  }
  ipc::RequestId sendEncodedQuery(DocumentId id, ipc::EncodedRequest query,
                                  ipc::Callback<std::string> callback);
  void cancelQuery(ipc::RequestId requestId);

  EventLoop::Duration getBusyDuration() const {
    return worker.getBusyDuration();
  }

  bool isIdle() const { return queries.empty() && uncheckedDocuments.empty(); }

  /// Returns whether the diagnostics of document `id` are waiting for the
  /// project's opt tool.
  bool isWaitingForOptTool(DocumentId id) const;

private:
  struct Document;
  struct Query {
    ipc::RequestId requestId;
    DocumentId document;
    ipc::EncodedRequest request;
    ipc::Callback<std::string> callback;
    unsigned lostWorkerCount = 0;
  };

  void startNextRequest();
  void loadDocument(DocumentId id, llvm::StringRef text);
  void startCheck(DocumentId id);
  void startQuery();
  void scheduleFullVerification(DocumentId id);
  void continueFullVerification(DocumentId id);
  void finishCheck(DocumentId id,
                   ipc::WorkerResult<std::vector<Diagnostic>> result);
  void markChanged(DocumentId id);
  void failQueries(DocumentId id, const ipc::WorkerError &error);
  bool isLoaded(const Document &document) const;
  ResourceLimits computeLimits(const Document &document) const;

  EventLoop &loop;
  Worker worker;
  ExternalOptClient optClient{loop};
  std::map<DocumentId, std::unique_ptr<Document>> documents;
  /// The documents with pending diagnostics, most recently changed last.
  std::vector<DocumentId> uncheckedDocuments;
  /// The documents that were edited since their last full verification.
  std::set<DocumentId> unverifiedDocuments;
  /// The pending queries; the first may be running in the worker.
  std::deque<Query> queries;
  size_t totalTextBytes = 0;
  DocumentId lastId = 0;
  ipc::RequestId lastRequestId = 0;
  EventLoop::Handle dispatchTimer = 0;
  /// Nonzero from an edit until edits have paused.
  EventLoop::Handle debounceTimer = 0;
};

} // namespace mlird::supervisor
