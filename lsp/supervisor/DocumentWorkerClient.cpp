#include "lsp/supervisor/DocumentWorkerClient.h"

#include "compiler/support/Assert.h"
#include "lsp/ipc/CheckQuery.h"
#include "lsp/ipc/Frame.h"

#include "llvm/ADT/STLExtras.h"

#include <expected>
#include <optional>
#include <utility>

namespace mlird::supervisor {

using ipc::FrameKind;

/// The crash limit for one version of one document.
static constexpr unsigned maxCrashCount = 16;
static constexpr unsigned maxQueryRetryCount = 2;
/// The time without edits after which a full verification starts.
static constexpr EventLoop::Duration fullVerificationDelay{300};

struct DocumentWorkerClient::Document {
  DocumentCallbacks callbacks;
  ipc::WorkerConfig config;
  size_t size;
  /// The number of changes.
  uint64_t revision = 0;
  /// The generation of the worker that stores the text, or 0.
  uint64_t workerGeneration = 0;
  /// Whether that worker has checked the current text.
  bool isChecked = false;
  /// The last step that the running check reported.
  std::optional<uint64_t> lastReportedStep;
  unsigned crashCount = 0;
  /// The error message of the last crashing step, which the worker cannot
  /// observe.
  std::string lastCrashMessage;
  /// The reason why the current text is not retried.
  std::optional<ipc::WorkerError> permanentError;
  ipc::RequestId optRequestId = 0;
  /// Whether the text was edited since the worker loaded it.
  bool isEditedSinceLoad = false;
  /// The worker's diagnostics as they were last reported to the client.
  std::vector<Diagnostic> reportedDiagnostics;

  /// Updates the worker configuration after `error`. Returns whether a retry
  /// can have a different result.
  bool recordFailure(const ipc::WorkerError &error) {
    if (error.kind == ipc::WorkerError::Kind::Unavailable ||
        !std::exchange(config.reportsSteps, true))
      return true;
    if (!lastReportedStep ||
        llvm::is_contained(config.crashingSteps, *lastReportedStep))
      return false;
    config.crashingSteps.push_back(*lastReportedStep);
    lastCrashMessage = error.message;
    return true;
  }
};

DocumentWorkerClient::DocumentWorkerClient(EventLoop &loop)
    : loop(loop), worker(loop) {
  worker.startProcess();
}

DocumentWorkerClient::~DocumentWorkerClient() {
  loop.cancelCallback(dispatchTimer);
  loop.cancelCallback(debounceTimer);
}

DocumentId DocumentWorkerClient::openDocument(llvm::StringRef text,
                                              ipc::Project project,
                                              DocumentCallbacks callbacks) {
  DocumentId id = ++lastId;
  documents[id] = std::make_unique<Document>(Document{
      std::move(callbacks), {std::move(project), false, {}}, text.size()});
  totalTextBytes += text.size();
  uncheckedDocuments.push_back(id);
  if (worker.isBusy())
    return id;
  loadDocument(id, text);
  startCheck(id);
  return id;
}

void DocumentWorkerClient::markChanged(DocumentId id) {
  Document &document = *documents.at(id);
  ++document.revision;
  optClient.cancelCheck(std::exchange(document.optRequestId, 0));
  document.isChecked = false;
  document.crashCount = 0;
  document.permanentError.reset();
  llvm::erase(uncheckedDocuments, id);
  uncheckedDocuments.push_back(id);
  loop.cancelCallback(dispatchTimer);
  dispatchTimer = loop.scheduleTimer({}, [this] { startNextRequest(); });
}

void DocumentWorkerClient::editDocument(DocumentId id, const TextEdit &edit,
                                        bool isLast) {
  failQueries(id, {ipc::WorkerError::Kind::ContentModified,
                   "the document has changed"});
  Document &document = *documents.at(id);
  MLIRD_ASSERT(edit.span.begin <= edit.span.end &&
                   edit.span.end <= document.size,
               "the edit must be within the document");
  document.size += edit.text.size() - edit.span.size();
  totalTextBytes += edit.text.size() - edit.span.size();
  markChanged(id);
  scheduleFullVerification(id);
  // A worker without the document receives the full text after the caller has
  // applied the edit.
  if (!isLoaded(document))
    return;
  worker.sendFrame(FrameKind::Edit, id, ipc::encodeMessage(edit));
  if (isLast && !worker.isBusy())
    startCheck(id);
}

void DocumentWorkerClient::configureDocument(DocumentId id,
                                             ipc::Project project) {
  Document &document = *documents.at(id);
  document.config = {std::move(project), false, {}};
  document.workerGeneration = 0;
  markChanged(id);
}

void DocumentWorkerClient::closeDocument(DocumentId id) {
  failQueries(
      id, {ipc::WorkerError::Kind::ContentModified, "the document was closed"});
  totalTextBytes -= documents.at(id)->size;
  optClient.cancelCheck(documents.at(id)->optRequestId);
  documents.erase(id);
  llvm::erase(uncheckedDocuments, id);
  unverifiedDocuments.erase(id);
  worker.sendFrame(FrameKind::Close, id, {});
  worker.flush();
}

ipc::RequestId
DocumentWorkerClient::sendEncodedQuery(DocumentId id, ipc::EncodedRequest query,
                                       ipc::Callback<std::string> callback) {
  ipc::RequestId requestId = ++lastRequestId;
  queries.push_back({requestId, id, std::move(query), std::move(callback)});
  loop.cancelCallback(dispatchTimer);
  dispatchTimer = loop.scheduleTimer({}, [this] { startNextRequest(); });
  return requestId;
}

void DocumentWorkerClient::cancelQuery(ipc::RequestId requestId) {
  std::erase_if(queries, [&](const Query &query) {
    return query.requestId == requestId;
  });
}

void DocumentWorkerClient::failQueries(DocumentId id,
                                       const ipc::WorkerError &error) {
  // A callback may add and cancel queries.
  while (true) {
    auto query = llvm::find_if(
        queries, [&](const Query &query) { return query.document == id; });
    if (query == queries.end())
      return;
    ipc::Callback<std::string> callback = std::move(query->callback);
    queries.erase(query);
    callback(std::unexpected(error));
  }
}

bool DocumentWorkerClient::isLoaded(const Document &document) const {
  return worker.isRunning() &&
         document.workerGeneration == worker.getGeneration();
}

ResourceLimits
DocumentWorkerClient::computeLimits(const Document &document) const {
  return ResourceLimits::getForDocumentWorker(document.size, totalTextBytes);
}

void DocumentWorkerClient::loadDocument(DocumentId id, llvm::StringRef text) {
  Document &document = *documents.at(id);
  worker.startProcess();
  worker.sendFrame(FrameKind::Configure, id,
                   ipc::encodeMessage(document.config));
  worker.sendFrame(FrameKind::Open, id, text);
  document.workerGeneration = worker.getGeneration();
  document.isEditedSinceLoad = false;
  document.isChecked = false;
}

void DocumentWorkerClient::startNextRequest() {
  while (!worker.isBusy() && !(queries.empty() && uncheckedDocuments.empty())) {
    DocumentId id =
        queries.empty() ? uncheckedDocuments.back() : queries.front().document;
    Document &document = *documents.at(id);
    if (document.permanentError) {
      failQueries(id, ipc::WorkerError(*document.permanentError));
      continue;
    }
    if (!isLoaded(document))
      loadDocument(id, document.callbacks.getText());
    if (document.isChecked)
      startQuery();
    else
      startCheck(id);
  }
  if (!worker.isBusy() && debounceTimer == 0 && !unverifiedDocuments.empty())
    continueFullVerification(*unverifiedDocuments.begin());
}

void DocumentWorkerClient::scheduleFullVerification(DocumentId id) {
  documents.at(id)->isEditedSinceLoad = true;
  unverifiedDocuments.insert(id);
  loop.cancelCallback(debounceTimer);
  debounceTimer = loop.scheduleTimer(fullVerificationDelay, [this] {
    debounceTimer = 0;
    startNextRequest();
  });
}

void DocumentWorkerClient::continueFullVerification(DocumentId id) {
  using Result = ipc::FullVerificationQuery::Result;
  Document &document = *documents.at(id);
  // The first check after a load verifies every op, and handles crashes.
  if (!isLoaded(document)) {
    loadDocument(id, document.callbacks.getText());
    return startCheck(id);
  }
  auto done = [this, id,
               revision = document.revision](ipc::WorkerResult<Result> result) {
    auto found = documents.find(id);
    if (found != documents.end() && found->second->revision == revision) {
      if (!result) {
        found->second->workerGeneration = 0;
      } else if (Result &diagnostics = *result) {
        unverifiedDocuments.erase(id);
        finishCheck(id, std::move(*diagnostics));
      }
    }
    startNextRequest();
  };
  worker.sendRequest(
      id, ipc::EncodedRequest::create(ipc::FullVerificationQuery{}),
      computeLimits(document), ipc::makeDecodingCallback<Result>(done), {});
}

void DocumentWorkerClient::startCheck(DocumentId id) {
  Document &document = *documents.at(id);
  document.lastReportedStep.reset();
  auto done = [this, id, revision = document.revision](
                  ipc::WorkerResult<std::vector<Diagnostic>> result) {
    if (auto found = documents.find(id); found != documents.end()) {
      Document &document = *found->second;
      bool mayRetry = !result && document.recordFailure(result.error()) &&
                      ++document.crashCount < maxCrashCount;
      if (revision == document.revision && !mayRetry)
        finishCheck(id, std::move(result));
    }
    startNextRequest();
  };
  auto onStep = [this, id](std::string bytes) {
    if (auto found = documents.find(id); found != documents.end())
      found->second->lastReportedStep =
          ipc::decodeMessage<ipc::CheckQuery::Partial>(std::move(bytes));
  };
  worker.sendRequest(id, ipc::EncodedRequest::create(ipc::CheckQuery{}),
                     computeLimits(document),
                     ipc::makeDecodingCallback<std::vector<Diagnostic>>(done),
                     onStep);
}

void DocumentWorkerClient::finishCheck(
    DocumentId id, ipc::WorkerResult<std::vector<Diagnostic>> result) {
  Document &document = *documents.at(id);
  if (result) {
    document.isChecked = true;
    document.crashCount = 0;
    for (Diagnostic &diagnostic : *result)
      if (!document.lastCrashMessage.empty() && diagnostic.code == "crash")
        diagnostic.notes.push_back(
            {diagnostic.span, "in this file, " + document.lastCrashMessage});
  } else {
    document.permanentError = result.error();
    result = std::vector<Diagnostic>{
        {{},
         Severity::Error,
         "crash",
         "this file is unchecked: " + result.error().message}};
  }
  if (!document.isEditedSinceLoad || document.permanentError)
    unverifiedDocuments.erase(id);
  // A new worker or a full verification checks a text that is already reported.
  if (!std::erase(uncheckedDocuments, id) &&
      *result == document.reportedDiagnostics)
    return;
  document.reportedDiagnostics = *result;
  optClient.cancelCheck(std::exchange(document.optRequestId, 0));
  if (!ExternalOptClient::isRequired(document.config.project, *result))
    return std::function(document.callbacks.onChecked)(std::move(*result));
  document.optRequestId = optClient.checkText(
      document.config.project, document.callbacks.getText(), *result,
      [&document](std::vector<Diagnostic> all) {
        document.optRequestId = 0;
        std::function(document.callbacks.onChecked)(std::move(all));
      });
  if (document.callbacks.onPartialDiagnostics)
    document.callbacks.onPartialDiagnostics(
        ExternalOptClient::filterNonErrorDiagnostics(std::move(*result)));
}

bool DocumentWorkerClient::isWaitingForOptTool(DocumentId id) const {
  return documents.at(id)->optRequestId != 0;
}

void DocumentWorkerClient::startQuery() {
  const Query &query = queries.front();
  MLIRD_ASSERT(documents.at(query.document)->isChecked,
               "a query runs only after the current text is checked");
  auto done = [this, requestId = query.requestId](
                  ipc::WorkerResult<std::string> result) {
    if (!queries.empty() && queries.front().requestId == requestId &&
        (result || result.error().kind != ipc::WorkerError::Kind::Unavailable ||
         ++queries.front().lostWorkerCount > maxQueryRetryCount)) {
      ipc::Callback<std::string> callback = std::move(queries.front().callback);
      queries.pop_front();
      callback(std::move(result));
    }
    startNextRequest();
  };
  worker.sendRequest(query.document, query.request,
                     computeLimits(*documents.at(query.document)), done, {});
}

} // namespace mlird::supervisor
