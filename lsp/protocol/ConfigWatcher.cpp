#include "lsp/protocol/ConfigWatcher.h"

#include "compiler/support/Registry.h"
#include "lsp/encoding/Json.h"
#include "lsp/encoding/Uri.h"
#include "lsp/ipc/WorkerResult.h"
#include "lsp/protocol/LspPositionConverter.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/ParamDecoder.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Server.h"
#include "lsp/supervisor/ProjectLoader.h"
#include "lsp/supervisor/Trust.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/Support/Path.h"

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace mlird::protocol {
namespace {

using supervisor::ProjectLoadResult;

struct WorkspaceFoldersChangeEvent {
  std::vector<UriParams> added;
  std::vector<UriParams> removed;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeOptional("added", added);
    decoder.decodeOptional("removed", removed);
  }
};

struct DidChangeWorkspaceFoldersParams {
  WorkspaceFoldersChangeEvent event;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeRequired("event", event);
  }
};

/// The polling interval. Clients do not watch build directories, which contain
/// plugins and tools.
constexpr std::chrono::seconds pollInterval(1);

void applyProject(Server &server, OpenDocument &document,
                  const ProjectLoadResult &loadResult) {
  if (loadResult.project != document.project)
    server.setProject(document, loadResult.project);
}

/// Returns `path` with one trailing separator, so that equal directories
/// compare equal. An empty `path` stays empty, and contains no file.
std::string normalizeDirectory(const std::string &path) {
  return (std::filesystem::path(path) / "").lexically_normal();
}

/// Returns the paths of `folders`, an array of LSP `WorkspaceFolder`s.
std::vector<std::string>
getDirectoryPaths(const std::vector<UriParams> &folders) {
  std::vector<std::string> paths;
  for (const UriParams &directory : folders)
    paths.push_back(normalizeDirectory(convertUriToPath(directory.uri)));
  return paths;
}

/// Returns the workspace directories in the `initialize` request's `params`, or
/// nothing if the client has no workspace.
std::optional<std::vector<std::string>>
getInitialDirectories(const InitializeParams &params) {
  if (!params.workspaceFolders.empty())
    return getDirectoryPaths(params.workspaceFolders);
  if (params.rootUri)
    return getDirectoryPaths({UriParams{*params.rootUri}});
  if (params.rootPath)
    return std::vector{normalizeDirectory(*params.rootPath)};
  return std::nullopt;
}

/// Applies `event`, an LSP `WorkspaceFoldersChangeEvent`, to `trust`.
void updateDirectories(supervisor::Trust &trust,
                       const WorkspaceFoldersChangeEvent &event) {
  std::vector<std::string> directories =
      trust.workspaceDirectories.value_or(std::vector<std::string>());
  for (const std::string &path : getDirectoryPaths(event.removed))
    std::erase(directories, path);
  llvm::append_range(directories, getDirectoryPaths(event.added));
  if (trust.workspaceDirectories || !directories.empty())
    trust.workspaceDirectories = std::move(directories);
}

/// A watcher that reports the diagnostics of each mlird.json once per change.
class ConfigWatcher : public std::enable_shared_from_this<ConfigWatcher> {
public:
  explicit ConfigWatcher(Server &server) : server(server) {}

  void refreshDocument(OpenDocument &document) {
    ProjectLoadResult loadResult =
        supervisor::loadProject(document.path, server.trust);
    applyProject(server, document, loadResult);
    reportLoadResult(loadResult);
  }

  void refreshAllDocuments() {
    std::map<llvm::StringRef, ProjectLoadResult> resultsByDirectory;
    for (const auto &[uri, document] : server.getDocuments()) {
      auto [entry, isNew] = resultsByDirectory.try_emplace(
          llvm::sys::path::parent_path(document->path));
      if (isNew) {
        entry->second = supervisor::loadProject(document->path, server.trust);
        reportLoadResult(entry->second);
      }
      applyProject(server, *document, entry->second);
    }
    for (const auto &[path, old] : statesByPath)
      if (!old.publishedDiagnostics.empty() &&
          llvm::none_of(resultsByDirectory, [&](const auto &entry) {
            return entry.second.path == path;
          }))
        reportLoadResult({.path = path,
                          .untrustedMessage = old.loadResult.untrustedMessage});
  }

  void schedulePoll() {
    server.loop.scheduleTimer(pollInterval, [self = shared_from_this()] {
      self->refreshAllDocuments();
      self->schedulePoll();
    });
  }

private:
  struct ConfigState {
    ProjectLoadResult loadResult;
    /// The result of `loadResult.namesRequest`, once it has arrived.
    std::vector<Diagnostic> nameDiagnostics;
    std::vector<Diagnostic> publishedDiagnostics;
    ipc::RequestId namesRequestId = 0;
  };

  void reportLoadResult(const ProjectLoadResult &loadResult) {
    ConfigState &state = statesByPath[loadResult.path];
    const ProjectLoadResult old = std::exchange(state.loadResult, loadResult);
    if (!loadResult.untrustedMessage.empty() &&
        loadResult.untrustedMessage != old.untrustedMessage)
      server.sendNotification(
          "window/showMessage",
          {{"type", Severity::Warning},
           {"message", "mlird " + loadResult.untrustedMessage + "."}});
    if (loadResult.namesRequest != old.namesRequest ||
        loadResult.project != old.project)
      checkNames(state);
    publishDiagnostics(state);
  }

  /// Discards `state.nameDiagnostics`, and starts to recompute them.
  void checkNames(ConfigState &state) {
    server.taskQueue.cancelTask(std::exchange(state.namesRequestId, 0));
    state.nameDiagnostics.clear();
    if (!state.loadResult.namesRequest)
      return;
    state.namesRequestId = server.taskQueue.enqueueTask(
        state.loadResult.project, *state.loadResult.namesRequest,
        [self = shared_from_this(),
         &state](ipc::WorkerResult<std::vector<Diagnostic>> result) {
          if (result)
            state.nameDiagnostics = std::move(*result);
          self->publishDiagnostics(state);
        });
  }

  /// Publishes the diagnostics of `state` if they have changed.
  void publishDiagnostics(ConfigState &state) {
    std::vector<Diagnostic> diagnostics = state.loadResult.diagnostics;
    llvm::append_range(diagnostics, state.nameDiagnostics);
    if (diagnostics == state.publishedDiagnostics)
      return;
    std::string uri = convertPathToUri(state.loadResult.path);
    syntax::TextBuffer text(state.loadResult.text);
    LspPositionConverter positions(text, server.getEncoding());
    Json list = Json::array();
    for (const Diagnostic &diagnostic : diagnostics)
      list.push_back(convertDiagnostic(uri, diagnostic, positions));
    server.sendNotification("textDocument/publishDiagnostics",
                            {{"uri", uri}, {"diagnostics", list}});
    state.publishedDiagnostics = std::move(diagnostics);
  }

  Server &server;
  std::map<std::string, ConfigState> statesByPath;
};

struct ConfigWatcherFeature final : Feature {
  void registerHandlers(Server &server) const override {
    server.trust.workspaceDirectories =
        getInitialDirectories(server.getInitializeParams());
    server.capabilities["workspace"]["workspaceFolders"] = {
        {"supported", true}, {"changeNotifications", true}};
    auto watcher = std::make_shared<ConfigWatcher>(server);
    server.registerNotification<DidChangeWorkspaceFoldersParams>(
        "workspace/didChangeWorkspaceFolders",
        [watcher, &server](const DidChangeWorkspaceFoldersParams &params) {
          updateDirectories(server.trust, params.event);
          watcher->refreshAllDocuments();
        });
    for (DocumentEvent event : {DocumentEvent::Opened, DocumentEvent::Changed})
      server.registerDocumentListener(event, [watcher](OpenDocument &document) {
        watcher->refreshDocument(document);
      });
    server.registerNotification<EmptyParams>(
        "workspace/didChangeWatchedFiles",
        [watcher](const EmptyParams &) { watcher->refreshAllDocuments(); });
    watcher->schedulePoll();
  }
};
MLIRD_REGISTER(Feature, ConfigWatcherFeature);

} // namespace

void refreshProject(Server &server, OpenDocument &document) {
  applyProject(server, document,
               supervisor::loadProject(document.path, server.trust));
}

} // namespace mlird::protocol
