#include "lsp/worker/handlers/Sandbox.h"

#include "llvm/Support/thread.h"

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <optional>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <system_error>
#include <vector>

namespace mlird::worker {
namespace {

/// Installs a seccomp filter on the calling thread that denies the system calls
/// that write files or start executables.
std::error_code installSeccompFilter() {
  constexpr uint32_t writeFlags = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;
  const sock_filter deny = BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM);
  const sock_filter allow = BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
  std::vector<sock_filter> filter{
      BPF_STMT(BPF_LD | BPF_ABS, offsetof(seccomp_data, nr))};
  for (uint32_t call : {SYS_execve, SYS_execveat, SYS_mkdirat, SYS_unlinkat,
                        SYS_renameat2, SYS_linkat, SYS_symlinkat, SYS_truncate,
#ifdef SYS_creat // Newer architectures do not define these legacy system calls.
                        SYS_creat, SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_rename,
                        SYS_renameat, SYS_link, SYS_symlink
#endif
       })
    filter.insert(filter.end(),
                  {BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1), deny});
  // The C library opens every file through openat.
  filter.insert(filter.end(),
                {BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_openat, 0, 3),
                 BPF_STMT(BPF_LD | BPF_ABS, offsetof(seccomp_data, args[2])),
                 BPF_JUMP(BPF_JMP | BPF_JSET, writeFlags, 0, 1), deny, allow});
  sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
    return llvm::errnoAsErrorCode();
  return {};
}

} // namespace

llvm::Error runInSandbox(llvm::function_ref<void()> callback) {
  constexpr unsigned stackBytes = 64 << 20;
  std::error_code error;
  llvm::thread(std::optional(stackBytes), [&] {
    error = installSeccompFilter();
    if (!error)
      callback();
  }).join();
  if (error)
    return llvm::createStringError(
        "cannot prevent passes from writing files on this system (seccomp: " +
        error.message() + ")");
  return llvm::Error::success();
}

} // namespace mlird::worker
