// Transport.h - Exchanges JSON-RPC messages on standard input and output.
//
// Never blocks on the client, and accepts arbitrary input bytes.

#pragma once

#include "lsp/encoding/Json.h"
#include "lsp/protocol/Framing.h"
#include "lsp/supervisor/AsyncWriter.h"
#include "lsp/supervisor/EventLoop.h"

#include <deque>

namespace mlird::protocol {

class Transport {
public:
  struct Options {
    InputStyle inputStyle = InputStyle::Standard;
    bool pretty = false;
  };
  Transport(supervisor::EventLoop &loop, Options options);
  /// Restores blocking mode on standard output, which other processes may
  /// share.
  void restoreOutput() const;

  /// The received messages that are not yet handled. An unparsable message is a
  /// `discarded` value.
  std::deque<Json> messageQueue;
  /// Returns whether the input has ended or the output is broken.
  bool isClosed() const { return isInputAtEnd || writer.isBroken(); }
  bool isFlushed() const { return writer.empty(); }

  /// Sends a message whose last member is `key`, with the JSON text `value`.
  /// `members` is the text of those before it, each followed by a comma.
  void sendMessage(llvm::StringRef members, llvm::StringRef key,
                   llvm::StringRef value);

private:
  void receiveMessages();

  supervisor::EventLoop &loop;
  bool pretty;
  MessageReader reader;
  supervisor::AsyncWriter writer;
  supervisor::EventLoop::Handle watch;
  int outputFlags;
  bool isInputAtEnd = false;
};

} // namespace mlird::protocol
