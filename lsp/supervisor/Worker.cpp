#include "lsp/supervisor/Worker.h"

#include "compiler/support/Assert.h"
#include "lsp/supervisor/AsyncWriter.h"
#include "lsp/supervisor/Log.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <cstring>
#include <exception>
#include <expected>
#include <fcntl.h>
#include <optional>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace mlird::supervisor {

using namespace std::chrono_literals;

static constexpr EventLoop::Duration pollInterval = 100ms;
static constexpr double pollIntervalSeconds = pollInterval / 1.0s;
static constexpr unsigned maxStoppedPollCount = 10;
/// MLIR recurses on the nesting depth of its input. Unused stack is not
/// committed.
static constexpr rlim_t stackBytes = 256 << 20;
static constexpr int execFailureStatus = 127;

static const std::string &getWorkerPath() {
  static const std::string path =
      (llvm::sys::path::parent_path(
           llvm::sys::fs::getMainExecutable(nullptr, nullptr)) +
       "/mlird-worker")
          .str();
  return path;
}

/// Starts a worker in a new process group. Returns its PID, or -1 on failure.
static pid_t spawnWorker(int socket, int output) {
  const char *path = getWorkerPath().c_str();
  rlimit stack;
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = std::min(stack.rlim_max, stackBytes);
  const rlimit noCore{0, 0};
  // Unlike `fork`, `vfork` takes time independent of the server's memory size.
  pid_t pid = vfork();
  if (pid != 0)
    return pid;
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setrlimit(RLIMIT_STACK, &stack);
  setrlimit(RLIMIT_CORE, &noCore);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(socket, ipc::workerSocketFd);
  execl(path, path, nullptr);
  _exit(execFailureStatus);
}

namespace {
struct ResourceUsage {
  char state = 'R';
  double cpuSeconds = 0;
  uint64_t megabytes = 0;
};
} // namespace

static ResourceUsage readResourceUsage(pid_t pid) {
  auto stat = llvm::MemoryBuffer::getFileAsStream("/proc/" + llvm::Twine(pid) +
                                                  "/stat");
  if (!stat)
    return {};
  llvm::SmallVector<llvm::StringRef, 52> fields;
  (*stat)->getBuffer().rsplit(") ").second.split(fields, ' ');
  // Numbered as in proc(5).
  auto parseField = [&](size_t number) {
    uint64_t value = 0;
    fields[number - 3].getAsInteger(10, value);
    return value;
  };
  if (fields.size() < 24)
    return {};
  return {fields[0][0],
          double(parseField(14) + parseField(15)) / sysconf(_SC_CLK_TCK),
          parseField(24) * sysconf(_SC_PAGESIZE) >> 20};
}

struct Worker::Process {
  Process(EventLoop &loop, pid_t pid, int socket, int output)
      : loop(loop), pid(pid), socket(socket), output(output),
        writer(loop, socket) {}
  ~Process() {
    killAndWait();
    loop.cancelCallback(socketWatch);
    loop.cancelCallback(outputWatch);
    close(socket);
    close(output);
  }

  /// Kills the process and returns its wait status. A process that is already
  /// terminating retains its status.
  int killAndWait() {
    int status = 0;
    if (pid) {
      kill(-pid, SIGKILL);
      kill(pid, SIGKILL);
      waitpid(std::exchange(pid, 0), &status, 0);
    }
    return status;
  }

  /// Reads the worker's output. Returns whether any bytes were read.
  bool readOutput() {
    std::array<char, 16 << 10> bytes;
    ssize_t count = read(output, bytes.data(), bytes.size());
    if (count == 0)
      loop.cancelCallback(outputWatch);
    if (count <= 0)
      return false;
    llvm::StringRef text(bytes.data(), count);
    logMessage(LogLevel::Verbose, "worker: {0}", text.rtrim());
    outputTail = llvm::StringRef(outputTail + text.str()).take_back(300).str();
    return true;
  }

  EventLoop &loop;
  pid_t pid;
  int socket, output;
  AsyncWriter writer;
  ipc::FrameReader reader;
  EventLoop::Handle socketWatch = 0, outputWatch = 0;
  std::string outputTail;
  double cpuSeconds = 0;
  unsigned stoppedPollCount = 0;
};

Worker::Worker(EventLoop &loop) : loop(loop) {}

Worker::~Worker() { stopProcess(); }

void Worker::startProcess() {
  if (process)
    return;
  // The server's descriptor is allocated first, so the worker's is never
  // `workerSocketFd`.
  int sockets[2] = {-1, -1}, pipe[2] = {-1, -1};
  pid_t pid = -1;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
      pipe2(pipe, O_CLOEXEC) == 0)
    pid = spawnWorker(sockets[1], pipe[1]);
  close(sockets[1]);
  close(pipe[1]);
  if (pid < 0) {
    close(sockets[0]);
    close(pipe[0]);
    return;
  }
  fcntl(sockets[0], F_SETFL, O_NONBLOCK);
  fcntl(pipe[0], F_SETFL, O_NONBLOCK);
  int bufferBytes = 1 << 20;
  setsockopt(sockets[0], SOL_SOCKET, SO_SNDBUF, &bufferBytes, sizeof(int));
  ++startCount;
  process = std::make_unique<Process>(loop, pid, sockets[0], pipe[0]);
  process->socketWatch =
      loop.watchReadable(sockets[0], [this] { receiveFrames(); });
  process->outputWatch =
      loop.watchReadable(pipe[0], [this] { process->readOutput(); });
  logMessage(LogLevel::Info, "started worker {0}", pid);
}

void Worker::stopProcess() {
  process.reset();
  callback = nullptr;
  onPartial = nullptr;
  loop.cancelCallback(timer);
}

void Worker::sendFrame(ipc::FrameKind kind, uint32_t document,
                       llvm::StringRef payload) {
  if (!process)
    return;
  process->writer.appendBytes(
      ipc::FrameHeader{kind, document, payload.size()}.getBytes());
  process->writer.appendBytes(payload);
}

void Worker::flush() {
  if (process)
    process->writer.flush();
}

void Worker::sendRequest(uint32_t document, const ipc::EncodedRequest &request,
                         ResourceLimits limits,
                         ipc::Callback<std::string> callback,
                         PartialCallback onPartial) {
  MLIRD_ASSERT(!isBusy(), "a worker runs one request at a time");
  MLIRD_ASSERT(static_cast<bool>(callback),
               "a request requires a completion callback");
  this->limits = limits;
  requestStartTime = std::chrono::steady_clock::now();
  this->callback = std::move(callback);
  this->onPartial = std::move(onPartial);
  sendFrame(ipc::FrameKind::RequestName, document, request.name);
  sendFrame(ipc::FrameKind::Request, document, request.bytes);
  flush();
  elapsedSeconds = 0;
  if (process)
    process->outputTail.clear();
  timer = loop.scheduleTimer(pollInterval, [this] { enforceLimits(); });
}

EventLoop::Duration Worker::getBusyDuration() const {
  auto elapsed = std::chrono::steady_clock::now() - requestStartTime;
  return isBusy() ? std::chrono::floor<EventLoop::Duration>(elapsed) : 0ms;
}

void Worker::receiveFrames() {
  if (!process->reader.readFrom(process->socket))
    return reapProcess();
  // A callback may replace the process.
  for (uint64_t initialGeneration = startCount;
       process && initialGeneration == startCount;) {
    std::optional<ipc::Frame> frame = process->reader.popFrame();
    if (!frame)
      return;
    if (frame->kind == ipc::FrameKind::Result) {
      finishRequest(std::move(frame->payload));
    } else if (frame->kind == ipc::FrameKind::Error) {
      finishRequest(std::unexpected(ipc::WorkerError{
          ipc::WorkerError::Kind::Failed, std::move(frame->payload)}));
    } else if (onPartial) {
      elapsedSeconds = 0;
      try {
        PartialCallback{onPartial}(std::move(frame->payload));
      } catch (const std::exception &error) {
        abortRequest({ipc::WorkerError::Kind::Crashed, error.what()});
      }
    }
  }
}

void Worker::enforceLimits() {
  if (!process)
    return abortRequest({ipc::WorkerError::Kind::Unavailable,
                         "the system can't start a process"});
  ResourceUsage usage = readResourceUsage(process->pid);
  // Earlier requests contribute at most one poll interval of CPU time.
  double cpuSecondsDelta = usage.cpuSeconds - process->cpuSeconds;
  bool isAsleep = usage.state == 'S' && cpuSecondsDelta == 0;
  elapsedSeconds += isAsleep ? pollIntervalSeconds
                             : std::min(cpuSecondsDelta, pollIntervalSeconds);
  process->cpuSeconds = usage.cpuSeconds;
  bool isStopped = usage.state == 'T' && cpuSecondsDelta == 0;
  process->stoppedPollCount = isStopped ? process->stoppedPollCount + 1 : 0;

  if (process->stoppedPollCount > maxStoppedPollCount)
    return abortRequest(
        {ipc::WorkerError::Kind::Unavailable, "the worker was stopped"});
  if (usage.megabytes > limits.megabytes)
    return abortRequest({ipc::WorkerError::Kind::Crashed,
                         llvm::formatv("MLIR needed more than {0} MB of memory",
                                       limits.megabytes)});
  if (elapsedSeconds > limits.seconds)
    return abortRequest(
        {ipc::WorkerError::Kind::Timeout,
         llvm::formatv("MLIR did not finish within {0:F0} seconds",
                       std::ceil(limits.seconds))});
  timer = loop.scheduleTimer(pollInterval, [this] { enforceLimits(); });
}

void Worker::reapProcess() {
  int status = process->killAndWait();
  while (process->readOutput())
    ;
  llvm::StringRef lastOutputLine = llvm::StringRef(process->outputTail).trim();
  lastOutputLine = lastOutputLine.substr(lastOutputLine.rfind('\n') + 1);

  ipc::WorkerError error;
  if (WIFSIGNALED(status)) {
    int signal = WTERMSIG(status);
    if (llvm::is_contained({SIGKILL, SIGTERM, SIGINT, SIGHUP}, signal))
      error = {ipc::WorkerError::Kind::Unavailable, "the worker was killed"};
    else
      error.message = llvm::formatv("MLIR crashed ({0})", strsignal(signal));
  } else if (WEXITSTATUS(status) == execFailureStatus) {
    error = {ipc::WorkerError::Kind::Unavailable,
             getWorkerPath() + " can't be started"};
  } else {
    error.message = "MLIR exited unexpectedly";
  }
  if (!lastOutputLine.empty())
    error.message += ": " + lastOutputLine.str();
  abortRequest(std::move(error));
}

void Worker::abortRequest(ipc::WorkerError error) {
  logMessage(LogLevel::Info, "lost a worker: {0}", error.message);
  process.reset();
  finishRequest(std::unexpected(std::move(error)));
}

void Worker::finishRequest(ipc::WorkerResult<std::string> result) {
  loop.cancelCallback(timer);
  onPartial = nullptr;
  if (callback)
    std::exchange(callback, nullptr)(std::move(result));
}

} // namespace mlird::supervisor
