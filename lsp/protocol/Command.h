// Command.h - The commands that code lenses run through
// `workspace/executeCommand`.

#pragma once

#include "lsp/protocol/Request.h"
#include "lsp/protocol/Server.h"

#include <string>

namespace mlird::protocol {

constexpr const char *runLineCommand = "mlird.runLine";
constexpr const char *showPreviewCommand = "mlird.showPreview";

/// A command. Register a subclass with `MLIRD_REGISTER(Command, Name)`.
class Command {
public:
  /// A handler of the first argument; see `createCommandHandler`.
  using Handler = RequestHandler;

  virtual ~Command() = default;
  virtual llvm::StringRef getName() const = 0;
  /// Returns the handler, which captures any state. Called on `initialize`.
  virtual Handler createHandler(Server &server) const = 0;
};

/// Returns a handler that decodes the command's argument as a `Params`, and
/// calls `handler(const Request &, Params &)`.
template <typename Params, typename Handler>
Command::Handler createCommandHandler(Handler handler) {
  return createTypedHandler<Params>(std::move(handler), "params.arguments[0]");
}

/// Returns the client-visible ID of the command `name`, which is unique to this
/// process. VS Code does not start a second server with the same commands, and
/// the MLIR extension starts one per workspace directory.
std::string getCommandId(llvm::StringRef name);

} // namespace mlird::protocol
