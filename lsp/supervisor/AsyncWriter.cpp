#include "lsp/supervisor/AsyncWriter.h"

#include "compiler/support/Assert.h"

#include <cerrno>
#include <poll.h>
#include <unistd.h>
#include <utility>

namespace mlird::supervisor {

static constexpr size_t largeSegmentSize = 256 << 10;
/// A timeout that is long enough for a new worker to load MLIR.
static constexpr int writeTimeoutMilliseconds = 100;

llvm::StringRef AsyncWriter::writeAvailable(llvm::StringRef bytes) {
  while (!bytes.empty() && !isPipeBroken) {
    ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count >= 0)
      bytes = bytes.drop_front(count);
    else if (errno == EAGAIN)
      return bytes;
    else
      isPipeBroken = errno != EINTR;
  }
  return {};
}

void AsyncWriter::appendBytes(llvm::StringRef bytes) {
  if (bytes.size() >= largeSegmentSize) {
    flush();
    pollfd writable{fd, POLLOUT, 0};
    while (empty() && !bytes.empty() &&
           poll(&writable, 1, writeTimeoutMilliseconds) > 0)
      bytes = writeAvailable(bytes);
  }
  buffer += bytes;
}

void AsyncWriter::flush() {
  MLIRD_ASSERT(writtenSize <= buffer.size(),
               "the write offset must be within the buffer");
  llvm::StringRef remaining =
      writeAvailable(llvm::StringRef(buffer).drop_front(writtenSize));
  writtenSize = buffer.size() - remaining.size();
  if (!remaining.empty()) {
    if (!watch)
      watch = loop.watchWritable(fd, [this] { flush(); });
    return;
  }
  buffer.clear();
  if (std::exchange(writtenSize, 0) >= largeSegmentSize)
    buffer.shrink_to_fit();
  loop.cancelCallback(std::exchange(watch, 0));
}

} // namespace mlird::supervisor
