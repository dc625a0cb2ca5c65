// ShowPreview.cpp - Handles the command that opens a preview as a file, for
// clients without preview panes.

#include "compiler/support/Registry.h"
#include "lsp/encoding/Uri.h"
#include "lsp/features/Preview.h"
#include "lsp/ipc/Preview.h"
#include "lsp/protocol/Command.h"
#include "lsp/protocol/ErrorCode.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/PreviewParams.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/Server.h"
#include "lsp/syntax/Diagnostic.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <optional>
#include <string>
#include <tuple>
#include <utility>

using namespace llvm;

namespace mlird::protocol {
namespace {

/// Writes `preview` to the cache directory, overwriting the previous file named
/// `stem`. Returns its path.
Expected<std::string> savePreview(const ipc::Preview &preview,
                                  const std::string &stem) {
  SmallString<128> path;
  if (!sys::path::cache_directory(path))
    return createStringError(
        "cannot save the preview: the cache directory is undefined");
  sys::path::append(path, "mlird", "previews");
  // A failure is reported by the write below.
  std::ignore = sys::fs::create_directories(path);
  sys::path::append(
      path, stem + "." + (preview.language.empty() ? "spv" : preview.language));
  if (Error error = writeToOutput(path, [&](raw_ostream &out) {
        out << preview.output.text;
        return Error::success();
      }))
    return error;
  return path.str().str();
}

void openPreviewFile(const Request &request, const ipc::Preview &preview,
                     StringRef kind) {
  const OpenDocument &document = request.getDocument();
  if (preview.status != ipc::PreviewStatus::Success) {
    const Diagnostic &first = *min_element(
        preview.diagnostics, [](const Diagnostic &a, const Diagnostic &b) {
          return a.severity < b.severity;
        });
    return request.sendError(
        ErrorCode::RequestFailed,
        "line " +
            utostr(document.getText().getLineNumber(first.span.begin) + 1) +
            ": " + first.message);
  }
  StringRef stem =
      document.path.empty() ? "untitled" : sys::path::stem(document.path);
  Expected<std::string> savedPath =
      savePreview(preview, (stem + "." + kind).str());
  if (!savedPath)
    return request.sendError(ErrorCode::RequestFailed, savedPath.takeError());
  const std::string &path = *savedPath;
  Server &server = request.getServer();
  if (server.hasClientCapability("/window/showDocument/support"))
    server.sendRequest("window/showDocument",
                       {{"uri", convertPathToUri(path)}});
  else
    server.sendNotification(
        "window/showMessage",
        {{"type", Severity::Information}, {"message", "Saved " + path}});
  request.sendResponse({{"uri", convertPathToUri(path)}});
}

void handleShowPreview(const Request &request, PreviewParams &params) {
  // Show all chunks, since the server does not know the cursor position.
  if (std::exchange(params.scope, std::nullopt))
    params.position.reset();
  ipc::PreviewRequest task;
  Expected<features::PreviewSource> source =
      selectPreviewSource(request, params, task);
  if (!source)
    return request.sendError(ErrorCode::RequestFailed, source.takeError());
  request.runTask(
      task,
      [source = std::move(*source), kind = task.target.value_or("pipeline")](
          const Request &request, auto result) {
        openPreviewFile(request, source.finalizePreview(std::move(result), ""),
                        kind);
      },
      [](const std::string &) {});
}

struct ShowPreviewCommand final : Command {
  StringRef getName() const override { return showPreviewCommand; }
  Handler createHandler(Server &) const override {
    return createCommandHandler<PreviewParams>(handleShowPreview);
  }
};
MLIRD_REGISTER(Command, ShowPreviewCommand);

} // namespace
} // namespace mlird::protocol
