// Synchronization.cpp - Synchronizes the server's and the document worker's
// copies of each document with the client's, and publishes their diagnostics.
//
// Each change is sent to the worker first, so both processes apply it
// concurrently.

#include "compiler/support/Assert.h"
#include "lsp/encoding/Json.h"
#include "lsp/encoding/Uri.h"
#include "lsp/ipc/Project.h"
#include "lsp/protocol/ErrorCode.h"
#include "lsp/protocol/JsonWriter.h"
#include "lsp/protocol/LspPositionConverter.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/ParamDecoder.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Progress.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/RequestState.h"
#include "lsp/protocol/Server.h"
#include "lsp/supervisor/DocumentWorkerClient.h"
#include "lsp/supervisor/ProjectLoader.h"
#include "lsp/supervisor/ResourceLimits.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/Support/Path.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace mlird::protocol {

static constexpr std::chrono::seconds optToolTimeout(1);

struct TextDocumentItem {
  std::string uri;
  int64_t version = 0;
  std::string text;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeRequired("uri", uri);
    decoder.decodeOptional("version", version);
    decoder.decodeRequired("text", text);
  }
};

struct DidOpenParams {
  TextDocumentItem textDocument;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeRequired("textDocument", textDocument);
  }
};

struct VersionedDocumentIdentifier {
  std::string uri;
  std::optional<int64_t> version;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeRequired("uri", uri);
    decoder.decodeOptional("version", version);
  }
};

/// A replacement of `range`, or of the entire text if that is unset.
struct ContentChange {
  std::optional<ClientRange> range;
  std::string text;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeOptional("range", range);
    decoder.decodeRequired("text", text);
  }
};

struct DidChangeParams {
  VersionedDocumentIdentifier textDocument;
  std::vector<ContentChange> contentChanges;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeRequired("textDocument", textDocument);
    decoder.decodeRequired("contentChanges", contentChanges);
  }
};

static void writeDiagnostic(JsonWriter &json, const std::string &uri,
                            const Diagnostic &diagnostic) {
  json << R"({"range":)" << diagnostic.span << R"(,"severity":)"
       << static_cast<uint64_t>(diagnostic.severity)
       << R"(,"source":"mlird","message":)";
  json.writeString(diagnostic.message);
  if (!diagnostic.code.empty())
    (json << R"(,"code":)").writeString(diagnostic.code);
  if (diagnostic.isUnnecessary)
    json << R"(,"tags":[1])";
  if (!diagnostic.notes.empty()) {
    json << R"(,"relatedInformation":)";
    json.writeArray(diagnostic.notes, [&](const Note &note) {
      (json << R"({"location":{"uri":)").writeString(uri);
      json << R"(,"range":)" << note.span << R"(},"message":)";
      json.writeString(note.message) << "}";
    });
  }
  json << "}";
}

Json convertDiagnostic(const std::string &uri, const Diagnostic &diagnostic,
                       LspPositionConverter &positions) {
  JsonWriter json(positions);
  writeDiagnostic(json, uri, diagnostic);
  return Json::parse(json.text);
}

OpenDocument *Server::findDocument(const std::string &uri) {
  auto found = openDocuments.find(uri);
  return found == openDocuments.end() ? nullptr : found->second.get();
}

void Server::notifyDocumentListeners(DocumentEvent event,
                                     OpenDocument &document) {
  for (const auto &entry :
       llvm::make_range(documentHandlers.equal_range(event)))
    runGuarded(document.uri, [&] { entry.second(document); });
}

void Server::reportDocumentTooLarge(const std::string &uri) {
  sendNotification(
      "window/showMessage",
      {{"type", Severity::Error},
       {"message", "Can't open " + uri + ": " + supervisor::tooLargeMessage}});
}

void Server::registerDocumentNotifications() {
  registerNotification<DidOpenParams>(
      "textDocument/didOpen",
      [this](DidOpenParams &params) { openDocument(params); });
  registerNotification<DidChangeParams>(
      "textDocument/didChange",
      [this](DidChangeParams &params) { changeDocument(params); });
  registerNotification<DocumentParams>("textDocument/didClose",
                                       [this](const DocumentParams &params) {
                                         closeDocument(params.textDocument.uri);
                                       });
  registerNotification<DocumentParams>(
      "textDocument/didSave", [this](const DocumentParams &params) {
        if (OpenDocument *document = findDocument(params.textDocument.uri))
          notifyDocumentListeners(DocumentEvent::Saved, *document);
      });
}

void Server::openDocument(DidOpenParams &params) {
  const std::string &uri = params.textDocument.uri;
  int64_t version = params.textDocument.version;
  std::string &text = params.textDocument.text;
  closeDocument(uri);
  if (text.size() > supervisor::maxTextBytes)
    return reportDocumentTooLarge(uri);

  std::string path = convertUriToPath(uri);
  ipc::Project project = supervisor::loadProject(path, trust).project;
  auto progress = std::make_shared<std::optional<Progress>>();
  if (text.size() > (1 << 20))
    progress->emplace(
        *this, "Checking " +
                   llvm::sys::path::filename(path.empty() ? uri : path).str());
  supervisor::DocumentWorkerClient::DocumentCallbacks client;
  client.getText = [this, uri] {
    const syntax::TextBuffer &current = findDocument(uri)->getText();
    return current.copyText({0, current.size()});
  };
  client.onChecked = [this, uri, progress](std::vector<Diagnostic> found) {
    OpenDocument &document = *findDocument(uri);
    document.diagnostics = std::move(found);
    publishDiagnostics(document);
    progress->reset();
    notifyDocumentListeners(DocumentEvent::Checked, document);
  };
  client.onPartialDiagnostics = [this, uri](std::vector<Diagnostic> found) {
    OpenDocument &document = *findDocument(uri);
    document.diagnostics = std::move(found);
    // Delay publishing, so that the errors of a fast tool do not flicker.
    loop.scheduleTimer(optToolTimeout, [this, uri, version = document.version] {
      OpenDocument *current = findDocument(uri);
      if (current && current->version == version && current->diagnostics &&
          documentWorker.isWaitingForOptTool(current->id))
        publishDiagnostics(*current);
    });
  };
  supervisor::DocumentId id =
      documentWorker.openDocument(text, project, std::move(client));
  auto &document = openDocuments[uri];
  document = std::make_unique<OpenDocument>(uri, path, version, columnEncoding,
                                            project, id,
                                            syntax::Document(std::move(text)));
  notifyDocumentListeners(DocumentEvent::Opened, *document);
}

/// Returns the smallest edit that turns `text` into `replacement`, so that full
/// synchronization is checked as fast as incremental.
static TextEdit computeMinimalEdit(const syntax::TextBuffer &text,
                                   llvm::StringRef replacement) {
  std::string bytes = text.copyText({0, text.size()});
  Offset begin = std::ranges::mismatch(bytes, replacement).in1 - bytes.begin();
  replacement = replacement.drop_front(begin);
  Offset commonSuffixSize =
      std::mismatch(bytes.rbegin(), bytes.rend() - begin, replacement.rbegin(),
                    replacement.rend())
          .first -
      bytes.rbegin();
  return {{begin, text.size() - commonSuffixSize},
          replacement.drop_back(commonSuffixSize).str()};
}

void Server::changeDocument(DidChangeParams &params) {
  const std::string &uri = params.textDocument.uri;
  OpenDocument *document = findDocument(uri);
  if (!document)
    return;
  std::vector<ContentChange> &changes = params.contentChanges;
  int64_t version = params.textDocument.version.value_or(document->version + 1);
  failOutdatedRequests(*document);
  document->version = version;
  // An empty change is still a new version, which requires diagnostics.
  if (changes.empty())
    documentWorker.editDocument(document->id, {});

  for (ContentChange &change : changes) {
    TextEdit edit =
        change.range ? TextEdit{document->getPositionConverter().resolveRange(
                                    *change.range),
                                std::move(change.text)}
                     : computeMinimalEdit(document->getText(), change.text);
    if (document->getText().size() - edit.span.size() + edit.text.size() >
        supervisor::maxTextBytes) {
      closeDocument(uri);
      return reportDocumentTooLarge(uri);
    }
    documentWorker.editDocument(document->id, edit, &change == &changes.back());
    document->diagnostics.reset();
    document->extraDiagnostics.clear();
    document->syntax.applyEdit(edit.span, edit.text);
  }
  notifyDocumentListeners(DocumentEvent::Changed, *document);
}

void Server::closeDocument(const std::string &uri) {
  OpenDocument *document = findDocument(uri);
  if (!document)
    return;
  failOutdatedRequests(*document);
  notifyDocumentListeners(DocumentEvent::Closing, *document);
  documentWorker.closeDocument(document->id);
  sendNotification("textDocument/publishDiagnostics",
                   {{"uri", uri}, {"diagnostics", Json::array()}});
  MLIRD_ASSERT(llvm::none_of(pendingRequests,
                             [&](const Request::State *state) {
                               return state->document == document;
                             }),
               "no pending request may outlive its document");
  openDocuments.erase(uri);
}

void Server::failOutdatedRequests(const OpenDocument &document) {
  for (const Request &request : getPendingRequests()) {
    if (request.state->document != &document)
      continue;
    if (auto stopWaiting = request.state->stopWaiting)
      stopWaiting();
    request.sendError(ErrorCode::ContentModified, "the document has changed");
  }
}

void Server::publishDiagnostics(const OpenDocument &document) {
  if (phase != Phase::Serving)
    return;
  MLIRD_ASSERT(document.diagnostics.has_value(),
               "diagnostics are published only for a checked version");
  if (getClientCapability("/textDocument/diagnostic").is_object() &&
      capabilities.contains("diagnosticProvider")) {
    if (hasClientCapability("/workspace/diagnostics/refreshSupport"))
      sendRequest("workspace/diagnostic/refresh", Json::object());
    return;
  }
  JsonWriter json(document.getPositionConverter());
  (json << R"({"uri":)").writeString(document.uri);
  json << R"(,"version":)" << std::to_string(document.version)
       << R"(,"diagnostics":[)";
  for (const Diagnostic &diagnostic : *document.diagnostics)
    writeDiagnostic(json.beginElement(), document.uri, diagnostic);
  for (const auto &[source, diagnostics] : document.extraDiagnostics)
    for (const Diagnostic &diagnostic : diagnostics)
      writeDiagnostic(json.beginElement(), document.uri, diagnostic);
  json << "]}";
  transport.sendMessage(R"("method":"textDocument/publishDiagnostics",)",
                        "params", json.text);
}

void Server::setExtraDiagnostics(OpenDocument &document,
                                 const std::string &source,
                                 std::vector<Diagnostic> diagnostics) {
  std::vector<Diagnostic> &old = document.extraDiagnostics[source];
  if (old == diagnostics)
    return;
  old = std::move(diagnostics);
  if (document.diagnostics)
    publishDiagnostics(document);
}

void Server::setProject(OpenDocument &document, ipc::Project project) {
  document.project = project;
  documentWorker.configureDocument(document.id, std::move(project));
}

} // namespace mlird::protocol
