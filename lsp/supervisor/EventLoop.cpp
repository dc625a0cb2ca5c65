#include "lsp/supervisor/EventLoop.h"

#include "llvm/ADT/SmallVector.h"

#include <algorithm>
#include <poll.h>

namespace mlird::supervisor {

using Clock = std::chrono::steady_clock;

EventLoop::Handle EventLoop::watchReadable(int fd, Callback callback) {
  watches[++lastHandle] = {fd, POLLIN, std::move(callback)};
  return lastHandle;
}

EventLoop::Handle EventLoop::watchWritable(int fd, Callback callback) {
  watches[++lastHandle] = {fd, POLLOUT, std::move(callback)};
  return lastHandle;
}

EventLoop::Handle EventLoop::scheduleTimer(Duration delay, Callback callback) {
  timers[++lastHandle] = {Clock::now() + delay, std::move(callback)};
  return lastHandle;
}

void EventLoop::cancelCallback(Handle handle) {
  watches.erase(handle);
  timers.erase(handle);
}

void EventLoop::runOnce(bool wait) {
  llvm::SmallVector<pollfd, 8> fds;
  llvm::SmallVector<Handle, 8> handles;
  for (const auto &[handle, watch] : watches) {
    fds.push_back({watch.fd, watch.events, 0});
    handles.push_back(handle);
  }
  Duration timeout = std::chrono::hours(wait ? 1 : 0);
  Clock::time_point now = Clock::now();
  for (const auto &[handle, timer] : timers)
    timeout = std::clamp(std::chrono::ceil<Duration>(timer.deadline - now),
                         Duration(0), timeout);
  poll(fds.data(), fds.size(), timeout.count());

  // Any callback may cancel any other, or itself.
  for (size_t i = 0; i < fds.size(); ++i)
    if (auto watch = watches.find(handles[i]);
        fds[i].revents && watch != watches.end())
      Callback(watch->second.callback)();

  handles.clear();
  now = Clock::now();
  for (const auto &[handle, timer] : timers)
    if (timer.deadline <= now)
      handles.push_back(handle);
  for (Handle handle : handles)
    if (auto timer = timers.extract(handle))
      timer.mapped().callback();
}

} // namespace mlird::supervisor
