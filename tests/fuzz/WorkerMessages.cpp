// WorkerMessages.cpp - Fuzzes the decoding of corrupted worker messages.

#include "lsp/ipc/Actions.h"
#include "lsp/ipc/CheckQuery.h"
#include "lsp/ipc/Frame.h"
#include "lsp/ipc/Preview.h"
#include "lsp/ipc/SemanticQueries.h"
#include "lsp/ipc/Serialization.h"
#include "lsp/syntax/Span.h"
#include "tests/fuzz/Fuzz.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <exception>
#include <optional>
#include <string>
#include <unistd.h>

namespace mlird::fuzz {

using namespace ipc;

template <typename T>
static void checkRoundTrip(const std::string &payload) {
  try {
    std::string encoded = encodeMessage(decodeMessage<T>(payload));
    require(encodeMessage(decodeMessage<T>(encoded)) == encoded,
            "expected the message to round-trip through encode and decode");
  } catch (const std::exception &) {
    // The server handles a decoding failure as a worker crash.
  }
}

template <typename... Types>
static void decodeAsOneOf(size_t index, const std::string &payload) {
  constexpr std::array decoders{checkRoundTrip<Types>...};
  decoders[index % decoders.size()](payload);
}

void runFuzzTarget(FuzzedDataProvider &input) {
  size_t type = input.ConsumeIntegral<uint8_t>();
  size_t chunkSize = input.ConsumeIntegralInRange(1, 255);
  std::string bytes = input.ConsumeRemainingBytesAsString();
  decodeAsOneOf<CheckQuery::Result, HoverQuery::Result, CompletionQuery::Result,
                InlayHintQuery::Result, ListActionsQuery::Result,
                ApplyActionRequest::Result, Preview, PassSnapshot, WorkerConfig,
                TextEdit>(type, bytes);

  // Limit the frame sizes: a valid header may request up to 4 GB, which is too
  // slow to fuzz.
  for (size_t offset = 0; offset + sizeof(FrameHeader) <= bytes.size();) {
    FrameHeader header;
    std::memcpy(&header, &bytes[offset], sizeof(header));
    if (header.size >> 32 > 1)
      break;
    header.size %= 512;
    std::memcpy(&bytes[offset], &header, sizeof(header));
    offset += sizeof(header) + header.size;
  }
  std::array<int, 2> pipeFds;
  require(pipe(pipeFds.data()) == 0, "pipe() failed");
  FrameReader reader;
  size_t received = 0;
  for (llvm::StringRef rest = bytes; !rest.empty();
       rest = rest.substr(chunkSize)) {
    require(write(pipeFds[1], rest.data(), std::min(chunkSize, rest.size())) >
                0,
            "failed to write to the pipe");
    if (!reader.readFrom(pipeFds[0]))
      break;
    while (std::optional<Frame> frame = reader.popFrame())
      received += sizeof(FrameHeader) + frame->payload.size();
  }
  require(received <= bytes.size(),
          "expected the total frame size not to exceed the bytes written");
  llvm::for_each(pipeFds, close);
}

} // namespace mlird::fuzz
