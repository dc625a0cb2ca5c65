// Progress.h - Reports the progress of long-running work to the client.

#pragma once

#include "lsp/encoding/Json.h"

#include <memory>
#include <string>

namespace mlird::protocol {

class Server;

/// A progress indicator that is shown from 500 ms after construction until
/// destruction.
class Progress {
public:
  /// Shows the indicator immediately if the client supplied `token`.
  Progress(Server &server, std::string title, const Json &token = {});
  Progress(const Progress &) = delete;
  ~Progress();

  void reportProgress(std::string message);

private:
  struct State;
  std::shared_ptr<State> state;
};

} // namespace mlird::protocol
