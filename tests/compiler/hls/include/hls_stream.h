// hls_stream.h - A stub of Xilinx's header. Reading an empty stream, which
// hangs there, aborts.

#pragma once

#include <cstdlib>
#include <deque>

namespace hls {

template <typename T>
class stream {
public:
  stream() = default;
  stream(const stream &) = delete;

  bool empty() const { return queue.empty(); }
  void write(const T &value) { queue.push_back(value); }
  T read() {
    if (queue.empty())
      std::abort();
    T value = queue.front();
    queue.pop_front();
    return value;
  }

private:
  std::deque<T> queue;
};

} // namespace hls
