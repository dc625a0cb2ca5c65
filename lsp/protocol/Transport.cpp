#include "lsp/protocol/Transport.h"

#include "compiler/support/Assert.h"
#include "lsp/supervisor/Log.h"

#include <algorithm>
#include <fcntl.h>
#include <optional>
#include <string>
#include <sys/stat.h>
#include <unistd.h>

namespace mlird::protocol {

using supervisor::LogLevel;

Transport::Transport(supervisor::EventLoop &loop, Options options)
    : loop(loop), pretty(options.pretty), reader(options.inputStyle),
      writer(loop, STDOUT_FILENO),
      watch(loop.watchReadable(STDIN_FILENO, [this] { receiveMessages(); })),
      outputFlags(fcntl(STDOUT_FILENO, F_GETFL)) {
  // A terminal's flags are shared with the shell.
  if (!isatty(STDOUT_FILENO))
    fcntl(STDOUT_FILENO, F_SETFL, outputFlags | O_NONBLOCK);
  // A larger pipe transfers a large text in 1/16 of the event loop iterations.
  for (int fd : {STDIN_FILENO, STDOUT_FILENO})
    fcntl(fd, F_SETPIPE_SZ, 1 << 20);
}

void Transport::restoreOutput() const {
  fcntl(STDOUT_FILENO, F_SETFL, outputFlags);
}

void Transport::receiveMessages() {
  llvm::MutableArrayRef<char> space = reader.getWritableBuffer();
  MLIRD_ASSERT(!space.empty(), "an empty read would signal end of input");
  ssize_t count = read(STDIN_FILENO, space.data(), space.size());
  if (count < 0 && (errno == EINTR || errno == EAGAIN))
    return;
  reader.commitBytes(std::max<ssize_t>(count, 0));
  while (std::optional<Json> message = reader.popMessage()) {
    if (supervisor::logLevel == LogLevel::Verbose)
      logMessage(LogLevel::Verbose, "<<< {0}", serializeJson(*message));
    messageQueue.push_back(std::move(*message));
  }
  if (count <= 0) {
    isInputAtEnd = true;
    loop.cancelCallback(watch);
  }
}

void Transport::sendMessage(llvm::StringRef members, llvm::StringRef key,
                            llvm::StringRef value) {
  std::string head =
      (R"({"jsonrpc":"2.0",)" + members + "\"" + key + "\":").str();
  llvm::StringRef tail = "}";
  if (pretty) {
    head = serializeJson(Json::parse(head + value.str() + "}"), 2) + "\n";
    value = tail = "";
  }
  logMessage(LogLevel::Verbose, ">>> {0}{1}{2}", head, value, tail);
  writer.appendBytes("Content-Length: " +
                     std::to_string(head.size() + value.size() + tail.size()) +
                     "\r\n\r\n" + head);
  writer.appendBytes(value);
  writer.appendBytes(tail);
  writer.flush();
}

} // namespace mlird::protocol
