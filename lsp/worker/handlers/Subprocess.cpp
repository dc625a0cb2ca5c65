#include "lsp/worker/handlers/Subprocess.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>
#include <vector>

using namespace mlir;

namespace mlird::worker {
namespace {

/// An in-memory file. Unlike a pipe, it never blocks the writer or the reader.
class MemoryFile {
public:
  MemoryFile() = default;
  MemoryFile(const MemoryFile &) = delete;
  ~MemoryFile() { close(descriptor); }

  void setContents(StringRef bytes) {
    llvm::raw_fd_ostream(descriptor, /*shouldClose=*/false) << bytes;
    lseek(descriptor, 0, SEEK_SET);
  }

  const int descriptor = memfd_create("stream", MFD_CLOEXEC);
};

/// A pipe from a child process, with a non-blocking read end.
class OutputPipe {
public:
  OutputPipe() {
    if (pipe2(descriptors.data(), O_CLOEXEC) == 0)
      fcntl(getReadEnd(), F_SETFL, O_NONBLOCK);
  }
  OutputPipe(const OutputPipe &) = delete;
  ~OutputPipe() {
    close(getReadEnd());
    close(getWriteEnd());
  }

  int getReadEnd() const { return descriptors[0]; }
  int getWriteEnd() const { return descriptors[1]; }
  void closeWriteEnd() { close(std::exchange(descriptors[1], -1)); }

  /// Appends the available data to `bytes`. Returns false once its size exceeds
  /// `maxSize`.
  bool readAvailable(size_t maxSize) {
    std::array<char, 64 << 10> buffer;
    while (bytes.size() <= maxSize) {
      ssize_t count = read(getReadEnd(), buffer.data(), buffer.size());
      if (count <= 0)
        return true;
      bytes.append(buffer.data(), count);
    }
    return false;
  }

  std::string bytes;

private:
  std::array<int, 2> descriptors{-1, -1};
};

/// The result that the monitor process sends to the worker.
struct MonitorReport {
  int spawnError = 0;
  int waitStatus = 0;
};

/// Kills and reaps every descendant of the calling subreaper. The children of a
/// killed process are reparented to the caller, so it repeats until none
/// remains. Does not allocate, since it runs after `fork`.
void killDescendants() {
  for (bool hasKilled = true; std::exchange(hasKilled, false);) {
    std::array<char, 4096> pidList;
    int descriptor = open("/proc/thread-self/children", O_RDONLY);
    ssize_t size = read(descriptor, pidList.data(), pidList.size());
    close(descriptor);
    // A space terminates each PID, so a PID that the buffer truncates is
    // skipped.
    StringRef remaining(pidList.data(), std::max<ssize_t>(size, 0));
    for (pid_t child = 0;
         !remaining.consumeInteger(10, child) && remaining.consume_front(" ");)
      if (kill(child, SIGKILL) == 0) {
        waitpid(child, nullptr, 0);
        hasKilled = true;
      }
  }
}

/// Starts the subprocess with `spawn`, and waits for its exit or for SIGTERM,
/// which is also sent when the worker terminates. Then kills its descendants,
/// and returns its wait status or the spawn error. Runs in a fork of the
/// process `workerPid`.
MonitorReport monitorSubprocess(pid_t workerPid,
                                function_ref<int(pid_t &)> spawn) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  // The server kills the worker's process group, which the monitor must
  // survive.
  setpgid(0, 0);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  pid_t child = 0;
  MonitorReport report{getppid() == workerPid ? spawn(child) : ESRCH, SIGKILL};
  if (report.spawnError)
    return report;
  while (sigwaitinfo(&signals, nullptr) != SIGTERM &&
         waitpid(child, &report.waitStatus, WNOHANG) != child) {
  }
  kill(-child, SIGKILL);
  killDescendants();
  return report;
}

} // namespace

std::string ProcessResult::describeExit() const {
  return signal ? "crashed (" + std::string(strsignal(signal)) + ")"
                : "exited with status " + std::to_string(exitStatus);
}

llvm::Expected<ProcessResult> runSubprocess(ArrayRef<std::string> arguments,
                                            StringRef input,
                                            const std::string &directory) {
  MemoryFile inputFile;
  inputFile.setContents(input);
  OutputPipe outputPipe, errorPipe, reportPipe;
  std::vector<char *> argv;
  for (const std::string &argument : arguments)
    argv.push_back(const_cast<char *>(argument.c_str()));
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, inputFile.descriptor,
                                   STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, outputPipe.getWriteEnd(),
                                   STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errorPipe.getWriteEnd(),
                                   STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  if (!directory.empty())
    posix_spawn_file_actions_addchdir_np(&actions, directory.c_str());
  // Restore the default signal handlers: the server ignores SIGPIPE, which
  // `tool | head` relies on.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF |
                                            POSIX_SPAWN_SETSIGMASK |
                                            POSIX_SPAWN_SETPGROUP);
  const pid_t workerPid = getpid();
  // If the file descriptors are exhausted, creating the last pipe fails first.
  const pid_t monitorPid = reportPipe.getReadEnd() < 0 ? -1 : fork();
  if (monitorPid == 0) {
    MonitorReport report = monitorSubprocess(workerPid, [&](pid_t &child) {
      return posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(),
                          environ);
    });
    _exit(write(reportPipe.getWriteEnd(), &report, sizeof(report)) < 0);
  }
  const int forkError = errno;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  auto makeStartError = [&](int code) {
    return llvm::createStringError("cannot run '" + arguments[0] +
                                   "': " + strerror(code));
  };
  if (monitorPid < 0)
    return makeStartError(forkError);

  // The write ends of the output pipes stay open, so only the report pipe
  // signals POLLHUP.
  reportPipe.closeWriteEnd();
  const size_t maxOutputSize = (size_t(64) << 20) + 16 * input.size();
  std::array<pollfd, 3> pollDescriptors{{{reportPipe.getReadEnd(), POLLIN, 0},
                                         {outputPipe.getReadEnd(), POLLIN, 0},
                                         {errorPipe.getReadEnd(), POLLIN, 0}}};
  bool isWithinLimit = true;
  while (isWithinLimit && !pollDescriptors[0].revents) {
    poll(pollDescriptors.data(), pollDescriptors.size(), -1);
    isWithinLimit = outputPipe.readAvailable(maxOutputSize) &&
                    errorPipe.readAvailable(maxOutputSize);
  }
  if (!isWithinLimit)
    kill(monitorPid, SIGTERM);
  while (waitpid(monitorPid, nullptr, 0) < 0 && errno == EINTR) {
  }
  if (!isWithinLimit)
    return llvm::createStringError("the subprocess wrote more than " +
                                   Twine(maxOutputSize >> 20) +
                                   " MiB of output, and was killed");
  MonitorReport report;
  if (read(reportPipe.getReadEnd(), &report, sizeof(report)) <= 0)
    report.waitStatus = SIGKILL;
  if (report.spawnError)
    return makeStartError(report.spawnError);
  const int status = report.waitStatus;
  return ProcessResult{WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                       WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                       std::move(outputPipe.bytes), std::move(errorPipe.bytes)};
}

std::string getExecutableDirectory() {
  return llvm::sys::path::parent_path(
             llvm::sys::fs::getMainExecutable(nullptr, nullptr))
      .str();
}

} // namespace mlird::worker
