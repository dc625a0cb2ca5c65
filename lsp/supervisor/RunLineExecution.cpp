#include "lsp/supervisor/RunLineExecution.h"

#include "compiler/support/Assert.h"
#include "lsp/lit/CommentIndex.h"
#include "lsp/lit/RunLines.h"
#include "lsp/syntax/Diagnostic.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"

#include <system_error>
#include <tuple>
#include <vector>

namespace mlird::supervisor {

std::optional<RunLineLocation> findRunLineAt(const syntax::TextBuffer &text,
                                             Offset offset) {
  uint32_t lineNumber = text.getLineNumber(offset);
  std::vector<lit::RunLine> runLines =
      lit::findRunLines(text, lit::CommentIndex(text));
  for (auto [index, runLine] : llvm::enumerate(runLines))
    if (text.getLineNumber(runLine.lines.front().begin) <= lineNumber &&
        lineNumber <= text.getLineNumber(runLine.lines.back().begin))
      return RunLineLocation{uint32_t(index), runLine.lines.front()};
  return std::nullopt;
}

llvm::Error checkRunLineTrust(const Trust &trust, const std::string &uri,
                              const std::string &path) {
  if (llvm::Error denial = trust.checkSource(path))
    return denial;
  if (trust.workspaceDirectories && path.empty() &&
      !uri.starts_with("untitled:"))
    return llvm::createStringError("'" + uri +
                                   "' is not a file of the workspace");
  return llvm::Error::success();
}

RunLineExecution::~RunLineExecution() {
  if (!temporaryDirectory.empty())
    std::ignore = llvm::sys::fs::remove_directories(temporaryDirectory);
}

llvm::Expected<ipc::RunLineRequest>
RunLineExecution::createRequest(const syntax::TextBuffer &text,
                                const std::string &path) {
  MLIRD_ASSERT(temporaryDirectory.empty(), "an execution has one request");
  llvm::SmallString<128> directory;
  if (std::error_code error =
          llvm::sys::fs::createUniqueDirectory("mlird-run", directory))
    return llvm::createStringError("cannot create a temporary directory: " +
                                   error.message());
  temporaryDirectory = directory.str().str();
  return ipc::RunLineRequest{text.copyText({0, text.size()}), location.index,
                             path, temporaryDirectory};
}

ipc::RunLineRequest::Result RunLineExecution::convertResponse(
    ipc::WorkerResult<ipc::RunLineRequest::Result> response) const {
  if (response)
    return std::move(*response);
  std::string reason = response.error().isTimeout()
                           ? "the command did not finish in time"
                           : response.error().message;
  return {false, reason, {{location.span, Severity::Error, "", reason}}};
}

} // namespace mlird::supervisor
