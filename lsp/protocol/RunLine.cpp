// RunLine.cpp - Handles the command that executes the RUN line of a lit test.

#include "compiler/support/Registry.h"
#include "lsp/ipc/ExternalToolRequests.h"
#include "lsp/protocol/Command.h"
#include "lsp/protocol/ConfigWatcher.h"
#include "lsp/protocol/ErrorCode.h"
#include "lsp/protocol/OpenDocument.h"
#include "lsp/protocol/Params.h"
#include "lsp/protocol/Progress.h"
#include "lsp/protocol/Request.h"
#include "lsp/protocol/Server.h"
#include "lsp/supervisor/RunLineExecution.h"
#include "lsp/supervisor/TaskQueue.h"
#include "lsp/syntax/Diagnostic.h"
#include "lsp/syntax/TextBuffer.h"

#include <functional>
#include <memory>
#include <string>

using namespace llvm;

namespace mlird::protocol {
namespace {

void sendRunLineResult(const Request &request, OpenDocument &document,
                       ipc::RunLineRequest::Result result) {
  Server &server = request.getServer();
  server.sendNotification(
      "window/showMessage",
      {{"type", result.passed ? Severity::Information : Severity::Error},
       {"message", result.passed ? "The RUN line passed."
                                 : "The RUN line failed: " +
                                       result.diagnostics.at(0).message}});
  for (Diagnostic &diagnostic : result.diagnostics)
    diagnostic.code = "lit-run";
  server.setExtraDiagnostics(document, "lit-run",
                             std::move(result.diagnostics));
  request.sendResponse({{"passed", result.passed}, {"output", result.output}});
}

/// The command's handler. It has a dedicated task queue, since a test may be
/// slow.
class RunLineHandler {
public:
  explicit RunLineHandler(Server &server)
      : server(server), taskQueue(server.loop) {}

  void executeRunLine(const Request &request, const PositionParams &params) {
    OpenDocument &document = request.getDocument();
    const syntax::TextBuffer &text = document.getText();
    auto location =
        supervisor::findRunLineAt(text, request.getOffset(params.position));
    if (!location)
      return request.sendError(ErrorCode::InvalidParams,
                               "there is no RUN line at 'position'");
    if (Error denial = supervisor::checkRunLineTrust(server.trust, document.uri,
                                                     document.path)) {
      std::string reason =
          "Skipped the RUN line, since " + toString(std::move(denial)) + ".";
      server.sendNotification(
          "window/showMessage",
          {{"type", Severity::Warning}, {"message", reason}});
      return request.sendResponse({{"passed", false}, {"output", reason}});
    }

    refreshProject(server, document);
    auto execution = std::make_shared<supervisor::RunLineExecution>(*location);
    Expected<ipc::RunLineRequest> task =
        execution->createRequest(text, document.path);
    if (!task)
      return request.sendError(ErrorCode::RequestFailed, task.takeError());
    auto progress = std::make_shared<Progress>(server, "Running the RUN line");
    request.runTaskInQueue(
        taskQueue, *task,
        [execution, progress](const Request &request, auto response) {
          sendRunLineResult(request, request.getDocument(),
                            execution->convertResponse(std::move(response)));
        });
  }

private:
  Server &server;
  supervisor::TaskQueue taskQueue;
};

struct RunLineCommand final : Command {
  StringRef getName() const override { return runLineCommand; }
  Handler createHandler(Server &server) const override {
    return createCommandHandler<PositionParams>(
        std::bind_front(&RunLineHandler::executeRunLine,
                        std::make_shared<RunLineHandler>(server)));
  }
};
MLIRD_REGISTER(Command, RunLineCommand);

} // namespace
} // namespace mlird::protocol
