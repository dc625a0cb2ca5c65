// Framing.h - Splits a byte stream into JSON messages.
//
// Accepts arbitrary bytes. A large text is copied only once.

#pragma once

#include "lsp/encoding/Json.h"

#include "llvm/ADT/ArrayRef.h"

#include <memory>
#include <optional>

namespace mlird::protocol {

enum class InputStyle {
  /// Each message follows a `Content-Length` header.
  Standard,
  /// A `// -----` line ends each message, and other `//` lines are comments.
  Delimited
};

/// The key that marks a message in which invalid UTF-8 was replaced by U+FFFD.
constexpr const char *notUtf8Key = "mlird/notUtf8";

class MessageReader {
public:
  explicit MessageReader(InputStyle style);
  ~MessageReader();

  /// Returns the buffer for the next bytes of the stream. Never empty.
  llvm::MutableArrayRef<char> getWritableBuffer();
  /// Records that `size` bytes were written to that buffer; 0 means end of
  /// stream.
  void commitBytes(size_t size);
  /// Returns the next complete message, if any. It is a `discarded` value if it
  /// is invalid JSON or exceeds the depth or size limit.
  std::optional<Json> popMessage();

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace mlird::protocol
