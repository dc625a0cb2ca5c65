#include "lsp/ipc/Frame.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace mlird::ipc {

static constexpr uint64_t maxPayloadSize = uint64_t(1) << 32;

void allocateBuffer(std::string &bytes, size_t size) {
  constexpr uintptr_t hugePageSize = 2 << 20;
  if (size >= 2 * hugePageSize) {
    // The spare capacity lets the first edits grow the text without
    // reallocation.
    bytes.reserve(size + hugePageSize);
    size_t alignmentPadding =
        -reinterpret_cast<uintptr_t>(bytes.data()) % hugePageSize;
    madvise(bytes.data() + alignmentPadding,
            (size - alignmentPadding) / hugePageSize * hugePageSize,
            MADV_HUGEPAGE);
  }
  bytes.resize(size);
}

bool FrameReader::readFrom(int fd) {
  if (isCorrupt)
    return false;
  ssize_t count;
  if (pendingFrame && consumedSize == buffer.size()) {
    count = read(fd, pendingFrame->payload.data() + receivedSize,
                 pendingFrame->payload.size() - receivedSize);
    receivedSize += std::max<ssize_t>(count, 0);
  } else {
    std::array<char, 16 << 10> bytes;
    count = read(fd, bytes.data(), bytes.size());
    buffer.erase(0, std::exchange(consumedSize, 0));
    buffer.append(bytes.data(), std::max<ssize_t>(count, 0));
  }
  return count > 0 || (count < 0 && (errno == EINTR || errno == EAGAIN));
}

std::optional<Frame> FrameReader::popFrame() {
  if (!pendingFrame) {
    FrameHeader header;
    if (buffer.size() - consumedSize < sizeof(header))
      return std::nullopt;
    std::memcpy(&header, buffer.data() + consumedSize, sizeof(header));
    isCorrupt = header.kind > FrameKind::Error || header.size > maxPayloadSize;
    if (isCorrupt)
      return std::nullopt;
    consumedSize += sizeof(header);
    pendingFrame = {header.kind, header.documentId, {}};
    allocateBuffer(pendingFrame->payload, header.size);
    receivedSize = 0;
  }
  size_t count =
      buffer.copy(pendingFrame->payload.data() + receivedSize,
                  pendingFrame->payload.size() - receivedSize, consumedSize);
  consumedSize += count;
  receivedSize += count;
  if (receivedSize < pendingFrame->payload.size())
    return std::nullopt;
  return std::exchange(pendingFrame, std::nullopt);
}

} // namespace mlird::ipc
