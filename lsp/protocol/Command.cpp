#include "lsp/protocol/Command.h"

#include "compiler/support/Registry.h"
#include "lsp/encoding/Json.h"
#include "lsp/protocol/ErrorCode.h"
#include "lsp/protocol/ParamDecoder.h"

#include <map>
#include <unistd.h>
#include <vector>

namespace mlird::protocol {
namespace {

struct ExecuteCommandParams {
  std::string command;
  std::vector<Json> arguments;

  void decodeMembers(ParamDecoder &decoder) {
    decoder.decodeRequired("command", command);
    decoder.decodeOptional("arguments", arguments);
  }
};

struct CommandsFeature final : Feature {
  void registerHandlers(Server &server) const override {
    std::map<std::string, Command::Handler> handlers;
    for (const Command *command : Registry<Command>::getAll()) {
      std::string id = getCommandId(command->getName());
      server.capabilities["executeCommandProvider"]["commands"].push_back(id);
      handlers[command->getName().str()] = handlers[id] =
          command->createHandler(server);
    }
    server.registerRequest<ExecuteCommandParams>(
        "workspace/executeCommand",
        [handlers](const Request &request, ExecuteCommandParams &params) {
          auto handler = handlers.find(params.command);
          if (handler == handlers.end())
            return request.sendError(ErrorCode::InvalidParams,
                                     "unknown command '" + params.command +
                                         "'");
          if (params.arguments.empty())
            return request.sendError(ErrorCode::InvalidParams,
                                     "'params.arguments[0]' is required");
          handler->second(request, params.arguments.front());
        });
  }
};
MLIRD_REGISTER(Feature, CommandsFeature);

} // namespace

std::string getCommandId(llvm::StringRef name) {
  return name.str() + "." + std::to_string(getpid());
}

} // namespace mlird::protocol
