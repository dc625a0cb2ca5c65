// Frame.h - The framing of messages between the server and a worker.
//
// The server sends one request at a time, so that a worker crash can be
// attributed to one request.

#pragma once

#include "lsp/ipc/Project.h"
#include "lsp/ipc/Serialization.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mlird::ipc {

/// The file descriptor of the worker's end of the socket.
constexpr int workerSocketFd = 3;

enum class FrameKind : uint32_t {
  // Sent to the worker: a `WorkerConfig` for the next `Open` or stateless
  // request.
  Configure,
  /// The document's text.
  Open,
  /// A `TextEdit`.
  Edit,
  Close,
  /// The name of the next `Request`.
  RequestName,
  /// A query on the frame's document, or a stateless request if `documentId` is
  /// 0.
  Request,
  // Sent by the worker: a request's partial result, or the next step of a
  // check.
  Partial,
  Result,
  /// The message of the `llvm::Error` that a handler returned.
  Error,
};

struct WorkerConfig {
  Project project;
  bool reportsSteps = false;
  std::vector<uint64_t> crashingSteps;

  void serialize(auto &archive) {
    archive(project, reportsSteps, crashingSteps);
  }
};

struct FrameHeader {
  FrameKind kind;
  uint32_t documentId;
  uint64_t size;

  llvm::StringRef getBytes() const {
    return {reinterpret_cast<const char *>(this), sizeof(*this)};
  }
};

struct Frame {
  FrameKind kind;
  uint32_t documentId;
  std::string payload;
};

/// Parses frames from a byte stream. A large payload is read directly into its
/// final buffer.
class FrameReader {
public:
  /// Reads from `fd` once. Returns false at the end of the stream or after an
  /// invalid header.
  bool readFrom(int fd);
  std::optional<Frame> popFrame();

private:
  std::string buffer;
  size_t consumedSize = 0;
  /// The frame whose header was read, and the number of payload bytes received.
  std::optional<Frame> pendingFrame;
  size_t receivedSize = 0;
  bool isCorrupt = false;
};

/// Resizes the empty string `bytes` to `size`, using huge pages if it is large:
/// page faults dominate the cost of transferring a large text.
void allocateBuffer(std::string &bytes, size_t size);

} // namespace mlird::ipc
