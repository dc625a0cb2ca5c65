// Framing.cpp - Fuzzes LSP message framing in both input styles.

#include "lsp/protocol/Framing.h"
#include "lsp/encoding/Json.h"
#include "tests/fuzz/Fuzz.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace mlird::fuzz {

using namespace protocol;

static std::vector<std::string>
readAllMessages(llvm::StringRef bytes, InputStyle style, size_t chunkSize) {
  std::vector<std::string> messages;
  MessageReader reader(style);
  for (size_t count = 1; count > 0; bytes = bytes.drop_front(count)) {
    llvm::MutableArrayRef<char> freeSpace = reader.getWritableBuffer();
    require(!freeSpace.empty(), "expected a non-empty read buffer");
    count = std::min({chunkSize, freeSpace.size(), bytes.size()});
    llvm::copy(bytes.take_front(count), freeSpace.begin());
    reader.commitBytes(count);
    while (std::optional<Json> message = reader.popMessage())
      messages.push_back(mlird::serializeJson(*message));
  }
  return messages;
}

void runFuzzTarget(FuzzedDataProvider &input) {
  size_t chunkSize = input.ConsumeIntegralInRange(1, 64);
  std::string bytes = input.ConsumeRemainingBytesAsString();
  std::string framed =
      "Content-Length: " + std::to_string(bytes.size()) + "\r\n\r\n" + bytes;
  for (InputStyle style : {InputStyle::Standard, InputStyle::Delimited})
    require(readAllMessages(bytes, style, chunkSize) ==
                readAllMessages(bytes, style, SIZE_MAX),
            "expected the same messages for every chunk size");
  require(bytes.empty() ||
              readAllMessages(framed + framed, InputStyle::Standard, chunkSize)
                      .size() == 2,
          "expected a malformed message not to affect the next message");
}

} // namespace mlird::fuzz
