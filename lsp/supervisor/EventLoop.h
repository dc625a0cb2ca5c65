// EventLoop.h - The server's single-threaded event loop.
//
// Callbacks run sequentially, so their shared state needs no lock.

#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>

namespace mlird::supervisor {

class EventLoop {
public:
  using Callback = std::function<void()>;
  using Duration = std::chrono::milliseconds;
  /// The identifier of a watch or a timer. Never 0.
  using Handle = uint64_t;

  /// Calls `callback` whenever `fd` is readable or at end of file, until
  /// cancelled.
  Handle watchReadable(int fd, Callback callback);
  Handle watchWritable(int fd, Callback callback);
  /// Calls `callback` once, after `delay`.
  Handle scheduleTimer(Duration delay, Callback callback);
  /// Cancels `handle`. Does nothing if it is 0 or has expired.
  void cancelCallback(Handle handle);

  /// Runs the ready callbacks. If `wait` is set, blocks until one is ready.
  void runOnce(bool wait = true);

private:
  struct Watch {
    int fd;
    short events;
    Callback callback;
  };
  struct Timer {
    std::chrono::steady_clock::time_point deadline;
    Callback callback;
  };
  std::map<Handle, Watch> watches;
  std::map<Handle, Timer> timers;
  Handle lastHandle = 0;
};

} // namespace mlird::supervisor
