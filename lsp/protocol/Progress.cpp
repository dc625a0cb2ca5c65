#include "lsp/protocol/Progress.h"

#include "lsp/protocol/Server.h"
#include "lsp/supervisor/EventLoop.h"

#include <chrono>
#include <cstdint>

namespace mlird::protocol {

struct Progress::State {
  Server &server;
  Json token;
  supervisor::EventLoop::Handle timer = 0;
  std::string message;
  bool isShown = false;

  void sendProgress(Json value) const {
    server.sendNotification("$/progress", {{"token", token}, {"value", value}});
  }
};

Progress::Progress(Server &server, std::string title, const Json &token) {
  static uint64_t count = 0;
  state = std::make_shared<State>(server, "mlird/" + std::to_string(++count));
  auto beginProgress = [weak = std::weak_ptr(state), title](const Json &) {
    std::shared_ptr<State> lockedState = weak.lock();
    if (!lockedState)
      return;
    lockedState->isShown = true;
    lockedState->sendProgress({{"kind", "begin"},
                               {"title", title},
                               {"message", lockedState->message}});
  };
  if (!token.is_null()) {
    state->token = token;
    beginProgress({});
  }
  if (state->isShown || !server.hasClientCapability("/window/workDoneProgress"))
    return;
  state->timer =
      server.loop.scheduleTimer(std::chrono::milliseconds(500), [=, this] {
        state->server.sendRequest("window/workDoneProgress/create",
                                  {{"token", state->token}}, beginProgress);
      });
}

Progress::~Progress() {
  state->server.loop.cancelCallback(state->timer);
  if (state->isShown)
    state->sendProgress({{"kind", "end"}});
}

void Progress::reportProgress(std::string message) {
  state->message = std::move(message);
  if (state->isShown)
    state->sendProgress({{"kind", "report"}, {"message", state->message}});
}

} // namespace mlird::protocol
