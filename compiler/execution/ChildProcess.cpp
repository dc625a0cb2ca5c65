#include "compiler/execution/ChildProcess.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>

namespace mlird::execution {
namespace {

constexpr int resultDescriptor = 3;
constexpr size_t maxOutputMegabytes = 64;
constexpr std::chrono::milliseconds memoryPollInterval{20};

uint64_t readResidentMegabytes(pid_t pid) {
  uint64_t totalPages = 0, residentPages = 0;
  std::ifstream("/proc/" + std::to_string(pid) + "/statm") >> totalPages >>
      residentPages;
  return residentPages * sysconf(_SC_PAGESIZE) >> 20;
}

/// Redirects the streams of the child, closes its other descriptors, and starts
/// a timer of `seconds`.
void initializeChild(int resultPipe, int outputPipe, double seconds) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(outputPipe, STDOUT_FILENO);
  dup2(outputPipe, STDERR_FILENO);
  dup2(resultPipe, resultDescriptor);
  closefrom(resultDescriptor + 1);
  // Preserve the lines that precede a crash.
  setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  auto microseconds = int64_t(seconds * 1e6);
  itimerval timer{{0, 0}, {microseconds / 1000000, microseconds % 1000000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

/// Appends the available data of `stream` to `bytes`. Disables `stream` at its
/// end.
void readStream(pollfd &stream, std::string &bytes) {
  if (!stream.revents)
    return;
  std::array<char, 64 << 10> buffer;
  ssize_t count = read(stream.fd, buffer.data(), buffer.size());
  if (count > 0)
    bytes.append(buffer.data(), count);
  else
    stream.fd = -1;
}

} // namespace

llvm::Expected<ChildResult> runInChild(llvm::function_ref<void()> callback,
                                       const ChildLimits &limits) {
  std::array<int, 2> resultPipe{-1, -1}, outputPipe{-1, -1};
  pid_t pid = -1;
  if (pipe2(resultPipe.data(), O_CLOEXEC) == 0 &&
      pipe2(outputPipe.data(), O_CLOEXEC) == 0)
    pid = fork();
  if (pid == 0) {
    initializeChild(resultPipe[1], outputPipe[1], limits.seconds);
    callback();
    _exit(1);
  }
  const int forkError = errno;
  close(resultPipe[1]);
  close(outputPipe[1]);
  llvm::scope_exit closePipes([&] {
    close(resultPipe[0]);
    close(outputPipe[0]);
  });
  if (pid < 0)
    return llvm::createStringError(llvm::Twine("cannot create a process: ") +
                                   strerror(forkError));

  ChildResult result;
  std::string resultBytes;
  std::array<pollfd, 2> streams{
      {{resultPipe[0], POLLIN, 0}, {outputPipe[0], POLLIN, 0}}};
  auto nextMemoryPoll = std::chrono::steady_clock::now() + memoryPollInterval;
  while (result.failure.empty() && (streams[0].fd >= 0 || streams[1].fd >= 0)) {
    if (poll(streams.data(), streams.size(), memoryPollInterval.count()) > 0) {
      readStream(streams[0], resultBytes);
      readStream(streams[1], result.output);
    }
    if (result.output.size() > maxOutputMegabytes << 20)
      result.failure =
          llvm::formatv("printed more than {0} MiB", maxOutputMegabytes);
    if (auto now = std::chrono::steady_clock::now(); now >= nextMemoryPoll) {
      nextMemoryPoll = now + memoryPollInterval;
      if (readResidentMegabytes(pid) > limits.megabytes)
        result.failure = llvm::formatv("needed more than {0} MB of memory",
                                       limits.megabytes);
    }
  }
  if (!result.failure.empty())
    kill(pid, SIGKILL);
  int status = 0;
  rusage usage{};
  while (wait4(pid, &status, 0, &usage) < 0 && errno == EINTR) {
  }
  for (const timeval &time : {usage.ru_utime, usage.ru_stime})
    result.cpuSeconds += double(time.tv_sec) + double(time.tv_usec) / 1e6;
  if (!result.failure.empty())
    return result;

  result.isTimeout = WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF;
  if (result.isTimeout) {
    result.failure =
        llvm::formatv("did not finish within {0:F2} seconds", limits.seconds);
  } else if (WIFSIGNALED(status)) {
    result.failure =
        llvm::formatv("crashed ({0})", strsignal(WTERMSIG(status)));
  } else if (resultBytes.size() < sizeof(uint64_t)) {
    result.failure =
        llvm::formatv("exited with status {0}", WEXITSTATUS(status));
  } else {
    result.words.resize(resultBytes.size() / sizeof(uint64_t));
    std::memcpy(result.words.data(), resultBytes.data(),
                result.words.size() * sizeof(uint64_t));
  }
  return result;
}

void exitChild(llvm::ArrayRef<uint64_t> words) {
  const itimerval disabledTimer{};
  setitimer(ITIMER_PROF, &disabledTimer, nullptr);
  std::fflush(stdout);
  llvm::raw_fd_ostream(resultDescriptor, /*shouldClose=*/false)
      .write(reinterpret_cast<const char *>(words.data()),
             words.size() * sizeof(uint64_t));
  _exit(0);
}

} // namespace mlird::execution
