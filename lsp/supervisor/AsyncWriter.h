// AsyncWriter.h - Writes to a pipe or socket without blocking on a slow reader.

#pragma once

#include "lsp/supervisor/EventLoop.h"

#include "llvm/ADT/StringRef.h"

#include <string>

namespace mlird::supervisor {

class AsyncWriter {
public:
  AsyncWriter(EventLoop &loop, int fd) : loop(loop), fd(fd) {}
  AsyncWriter(const AsyncWriter &) = delete;
  ~AsyncWriter() { loop.cancelCallback(watch); }

  /// Buffers `bytes` until `flush`. A large segment is written without copying
  /// while the descriptor stays writable.
  void appendBytes(llvm::StringRef bytes);
  /// Writes as much as possible now, and the remainder from the event loop.
  void flush();
  bool empty() const { return buffer.empty(); }
  /// Returns whether the reader has closed its end. Later bytes are discarded.
  bool isBroken() const { return isPipeBroken; }

private:
  /// Writes `bytes` until the descriptor would block. Returns the unwritten
  /// suffix.
  llvm::StringRef writeAvailable(llvm::StringRef bytes);

  EventLoop &loop;
  int fd;
  std::string buffer;
  size_t writtenSize = 0;
  EventLoop::Handle watch = 0;
  bool isPipeBroken = false;
};

} // namespace mlird::supervisor
