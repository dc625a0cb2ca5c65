// RunLine.cpp - Runs a lit test's RUN line on a copy of the editor's text, or a
// script in the same environment.

#include "compiler/support/Registry.h"
#include "lsp/ipc/ExternalToolRequests.h"
#include "lsp/ipc/Project.h"
#include "lsp/ipc/ShellRequest.h"
#include "lsp/lit/CommentIndex.h"
#include "lsp/lit/RunLines.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/Document.h"
#include "lsp/syntax/Span.h"
#include "lsp/syntax/TextBuffer.h"
#include "lsp/worker/handlers/RequestHandler.h"
#include "lsp/worker/handlers/Subprocess.h"
#include "lsp/worker/handlers/ToolOutputParser.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <optional>
#include <string>
#include <vector>

using namespace mlir;

namespace mlird::worker {
namespace {

constexpr size_t maxOutputBytes = 1 << 20;

/// Returns the PATH for a RUN line. It includes the project's tools and LLVM's,
/// as a lit configuration would.
std::string buildSearchPath(const ipc::Project &project) {
  std::vector<std::string> directories;
  if (!project.opt.empty() && llvm::sys::path::has_parent_path(project.opt[0]))
    directories.emplace_back(llvm::sys::path::parent_path(project.opt[0]));
  if (std::optional<std::string> inheritedPath =
          llvm::sys::Process::GetEnv("PATH"))
    directories.push_back(*inheritedPath);
  directories.push_back(getExecutableDirectory());
  directories.emplace_back(MLIRD_LLVM_TOOLS);
  return llvm::join(directories, ":");
}

llvm::Expected<ProcessResult> runBash(const std::string &script,
                                      const std::string &directory,
                                      const ipc::Project &project) {
  return runSubprocess({"env", "PATH=" + buildSearchPath(project), "bash", "-o",
                        "pipefail", "-c", script},
                       "", directory);
}

llvm::Expected<ipc::ShellRequest::Result>
executeShellRequest(const ipc::ShellRequest &request,
                    RequestContext &requestContext) {
  llvm::Expected<ProcessResult> processResult =
      runBash(request.script, request.directory, requestContext.project);
  if (!processResult)
    return processResult.takeError();
  return ipc::ShellRequest::Result{
      processResult->isSuccess(), processResult->describeExit(),
      processResult->errorOutput.substr(0, maxOutputBytes)};
}
MLIRD_REGISTER_HANDLER(executeShellRequest);

llvm::Expected<ProcessResult> runScript(const ipc::RunLineRequest &request,
                                        ArrayRef<lit::RunLine> lines,
                                        const lit::TestPaths &paths,
                                        const ipc::Project &project) {
  if (llvm::Error error =
          llvm::writeToOutput(paths.sourceCopy, [&](raw_ostream &out) {
            out << request.text;
            return llvm::Error::success();
          }))
    return error;
  return runBash(lit::buildScript(lines, request.index, paths),
                 request.temporaryDirectory, project);
}

ipc::RunLineRequest::Result executeRunLine(const ipc::RunLineRequest &request,
                                           RequestContext &requestContext) {
  const syntax::Document document(request.text);
  std::vector<lit::RunLine> lines = lit::findRunLines(
      document.getText(), lit::CommentIndex(document.getText()));
  Span runLineSpan = lines.at(request.index).lines.front();
  StringRef name = request.path.empty()
                       ? "test.mlir"
                       : llvm::sys::path::filename(request.path);
  lit::TestPaths paths{llvm::sys::path::parent_path(request.path).str(),
                       request.temporaryDirectory + "/" + name.str(),
                       request.temporaryDirectory};
  llvm::Expected<ProcessResult> processResult =
      runScript(request, lines, paths, requestContext.project);
  if (!processResult) {
    std::string reason = toString(processResult.takeError());
    return {false, reason, {{runLineSpan, Severity::Error, "", reason}}};
  }
  ipc::RunLineRequest::Result result{
      processResult->isSuccess(),
      (processResult->errorOutput + processResult->output)
          .substr(0, maxOutputBytes)};
  if (result.passed)
    return result;

  const syntax::TextBuffer &text = document.getText();
  result.diagnostics =
      ToolInput{document, {0, text.size()}, paths.sourceCopy}.parseDiagnostics(
          processResult->errorOutput, runLineSpan);
  // FileCheck reports positions inside a comment, which is a single token, so
  // extend the span to the end of the line.
  for (Diagnostic &diagnostic : result.diagnostics)
    if (diagnostic.span.size() == 0)
      diagnostic.span.end =
          text.getLineSpan(text.getLineNumber(diagnostic.span.begin)).end;
  if (result.diagnostics.empty()) {
    StringRef firstErrorLine =
        StringRef(processResult->errorOutput).trim().split('\n').first;
    result.diagnostics.push_back(
        {runLineSpan, Severity::Error, "",
         "the RUN line " + processResult->describeExit() +
             (firstErrorLine.empty() ? "" : ": " + firstErrorLine.str())});
  }
  return result;
}
MLIRD_REGISTER_HANDLER(executeRunLine);

} // namespace
} // namespace mlird::worker
