#include "lsp/cli/FileIO.h"

#include "lsp/ipc/Frame.h"
#include "lsp/supervisor/ResourceLimits.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <system_error>
#include <tuple>
#include <unistd.h>

namespace mlird::cli {

namespace fs = std::filesystem;

static llvm::Error createFileIOError(llvm::StringRef verb, llvm::StringRef path,
                                     std::error_code code,
                                     std::string reason = {}) {
  return llvm::createStringError(
      code, "can't " + verb + " '" + path +
                "': " + (reason.empty() ? code.message() : reason));
}

llvm::Expected<std::vector<std::string>>
findFiles(llvm::ArrayRef<std::string> paths,
          llvm::ArrayRef<llvm::StringRef> extensions) {
  std::vector<std::string> files;
  for (const std::string &path : paths) {
    if (path == "-" || !llvm::sys::fs::is_directory(path)) {
      files.push_back(path);
      continue;
    }
    size_t first = files.size();
    std::error_code error;
    fs::path last = path;
    for (fs::recursive_directory_iterator entry(path, error), end;
         !error && entry != end; entry.increment(error)) {
      last = entry->path();
      if (last.filename().native().starts_with('.'))
        entry.disable_recursion_pending();
      else if (llvm::is_contained(extensions, last.extension().native()) &&
               llvm::sys::fs::is_regular_file(last.native()))
        files.push_back(last.lexically_normal());
    }
    if (error)
      return createFileIOError("read", last.native(), error);
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

llvm::Expected<std::string> readFile(llvm::StringRef path) {
  int fd = path == "-" ? dup(STDIN_FILENO) : open(path.str().c_str(), O_RDONLY);
  struct stat status;
  if (fd < 0 || fstat(fd, &status) != 0)
    return createFileIOError("read", path, llvm::errnoAsErrorCode());
  llvm::scope_exit closeFile([fd] { close(fd); });

  std::string bytes;
  // A stream has no size, and a file may grow.
  for (size_t size = 0, expected = status.st_size;
       std::max(size, expected) <= supervisor::maxTextBytes;) {
    if (bytes.empty())
      ipc::allocateBuffer(bytes, expected + 1);
    else if (size == bytes.size())
      bytes.resize(size + (1 << 20));
    ssize_t count = read(fd, bytes.data() + size, bytes.size() - size);
    if (count < 0)
      return createFileIOError("read", path, llvm::errnoAsErrorCode());
    size += count;
    if (count == 0) {
      bytes.resize(size);
      return bytes;
    }
  }
  return createFileIOError("read", path,
                           make_error_code(std::errc::file_too_large),
                           supervisor::tooLargeMessage);
}

static std::error_code writeAllBytes(int fd, llvm::StringRef bytes) {
  llvm::raw_fd_ostream out(fd, /*shouldClose=*/false, /*unbuffered=*/true);
  out << bytes;
  std::error_code error = out.error();
  out.clear_error();
  return error;
}

bool isSameFile(llvm::StringRef inputPath, llvm::StringRef outputPath) {
  llvm::StringRef source = inputPath == "-" ? "/dev/stdin" : inputPath;
  return outputPath != "-" && llvm::sys::fs::is_regular_file(source) &&
         llvm::sys::fs::equivalent(source, outputPath);
}

/// Returns the entry of a /proc/PID/fd directory that `path` leads to, if any.
static std::optional<fs::path> findDescriptorLink(fs::path path) {
  constexpr unsigned maxLinkCount = 40;
  std::error_code error;
  path = fs::absolute(path, error);
  for (unsigned count = 0; !error && count < maxLinkCount; ++count) {
    fs::path directory = fs::canonical(path.parent_path(), error);
    if (directory.native().starts_with("/proc/") &&
        directory.filename() == "fd")
      return directory / path.filename();
    path = directory / fs::read_symlink(path, error);
  }
  return std::nullopt;
}

/// Writes `bytes` to the stream that `link` names, without truncating it.
static std::error_code writeToDescriptor(const fs::path &link,
                                         llvm::StringRef bytes) {
  int descriptor = -1;
  // A duplicate shares the file offset with the shell; a reopened file doesn't.
  if (link.native().starts_with("/proc/" + std::to_string(getpid()) + "/") &&
      llvm::to_integer(link.filename().native(), descriptor, 10)) {
    // An inherited descriptor never has FD_CLOEXEC.
    if (fcntl(descriptor, F_GETFD) != 0)
      return make_error_code(std::errc::bad_file_descriptor);
    return writeAllBytes(descriptor, bytes);
  }
  descriptor = open(link.c_str(), O_WRONLY | O_APPEND);
  if (descriptor < 0)
    return llvm::errnoAsErrorCode();
  llvm::scope_exit closeFile([descriptor] { close(descriptor); });
  return writeAllBytes(descriptor, bytes);
}

/// Copies the owner, extended attributes and mode of the descriptor `source` to
/// `destination`. Returns whether all were copied.
static bool copyMetadata(int source, const struct stat &status,
                         int destination) {
  if (fchown(destination, status.st_uid, status.st_gid) != 0)
    return false;
  // A new file inherits its directory's default ACL.
  fremovexattr(destination, "system.posix_acl_access");
  std::string names(XATTR_LIST_MAX, '\0'), value(XATTR_SIZE_MAX, '\0');
  ssize_t namesSize = flistxattr(source, names.data(), names.size());
  if (namesSize < 0 && errno != ENOTSUP)
    return false;
  for (const char *name = names.data(); name - names.data() < namesSize;
       name += strlen(name) + 1) {
    ssize_t size = fgetxattr(source, name, value.data(), value.size());
    if (size < 0 || fsetxattr(destination, name, value.data(), size, 0) != 0)
      return false;
  }
  return fchmod(destination, status.st_mode & 07777) == 0;
}

namespace {

/// Replaces the contents of a regular file, through a temporary file beside it.
class FileReplacement {
public:
  /// `path` is for messages, and `target` is the file that it resolves to.
  FileReplacement(llvm::StringRef path, fs::path target, llvm::StringRef bytes,
                  std::optional<llvm::StringRef> expectedBytes)
      : path(path), target(std::move(target)), bytes(bytes),
        expectedBytes(expectedBytes) {}
  FileReplacement(const FileReplacement &) = delete;
  ~FileReplacement() {
    if (temporary < 0)
      return;
    close(temporary);
    if (!keepsTemporary)
      unlink(temporaryPath.c_str());
  }

  llvm::Error createFile() {
    if (llvm::Error error = writeTemporary(0666))
      return error;
    return renameTemporary();
  }

  /// Replaces the file that is open for writing as `original`.
  llvm::Error replaceFile(int original) {
    if (llvm::Error error = writeTemporary(0600))
      return error;
    struct stat status;
    if (fstat(original, &status) != 0)
      return makeSystemError();
    bool canRename =
        status.st_nlink <= 1 && copyMetadata(original, status, temporary);
    if (isModified(target))
      return makeConflictError();

    // A signal must not interrupt the update halfway.
    sigset_t allSignals, previousSignals;
    sigfillset(&allSignals);
    sigprocmask(SIG_BLOCK, &allSignals, &previousSignals);
    llvm::scope_exit restoreSignals(
        [&] { sigprocmask(SIG_SETMASK, &previousSignals, nullptr); });
    if (!canRename)
      return overwriteInPlace(original, status.st_size);
    // An exchange keeps the old file, which shows whether a save came after the
    // comparison above. Not every file system supports it.
    if (!exchangeFiles())
      return renameTemporary();
    if (!isModified(temporaryPath))
      return llvm::Error::success();
    keepsTemporary = !exchangeFiles();
    return makeConflictError();
  }

private:
  llvm::Error makeSystemError() const {
    return createFileIOError("write", path, llvm::errnoAsErrorCode());
  }

  llvm::Error makeConflictError() const {
    return createFileIOError(
        "write", path, make_error_code(std::errc::device_or_resource_busy),
        "the file was modified after mlird read it; run the command again");
  }

  /// Returns whether the contents of `file` differ from `expectedBytes`.
  bool isModified(const fs::path &file) const {
    if (!expectedBytes)
      return false;
    auto current = llvm::expectedToOptional(readFile(file.native()));
    return !current || *current != *expectedBytes;
  }

  llvm::Error writeTemporary(unsigned mode) {
    std::error_code error;
    // A '%' in the directory's name must not be taken for a random digit.
    do {
      llvm::SmallString<32> name;
      llvm::sys::fs::createUniquePath(".mlird-%%%%%%%%", name, false);
      temporaryPath = target.parent_path() / name.c_str();
      error = llvm::sys::fs::openFileForWrite(temporaryPath.native(), temporary,
                                              llvm::sys::fs::CD_CreateNew,
                                              llvm::sys::fs::OF_None, mode);
    } while (error == std::errc::file_exists);
    if (!error)
      error = writeAllBytes(temporary, bytes);
    if (error)
      return createFileIOError("write", path, error);
    return fsync(temporary) == 0 ? llvm::Error::success() : makeSystemError();
  }

  llvm::Error renameTemporary() const {
    return rename(temporaryPath.c_str(), target.c_str()) == 0
               ? llvm::Error::success()
               : makeSystemError();
  }

  bool exchangeFiles() const {
    return renameat2(AT_FDCWD, temporaryPath.c_str(), AT_FDCWD, target.c_str(),
                     RENAME_EXCHANGE) == 0;
  }

  /// Writes into the inode of `original`. The bytes past `oldSize` go first, so
  /// that a full disk is detected before anything is overwritten.
  llvm::Error overwriteInPlace(int original, off_t oldSize) {
    lseek(original, oldSize, SEEK_SET);
    if (std::error_code error =
            writeAllBytes(original, bytes.substr(oldSize))) {
      std::ignore = ftruncate(original, oldSize);
      return createFileIOError("write", path, error);
    }
    lseek(original, 0, SEEK_SET);
    std::error_code error = writeAllBytes(original, bytes.take_front(oldSize));
    if (!error &&
        (ftruncate(original, bytes.size()) != 0 || fsync(original) != 0))
      error = llvm::errnoAsErrorCode();
    if (!error)
      return llvm::Error::success();
    keepsTemporary = true;
    return createFileIOError("write", path, error,
                             error.message() + "; the new contents are in '" +
                                 temporaryPath.native() + "'");
  }

  llvm::StringRef path;
  fs::path target, temporaryPath;
  llvm::StringRef bytes;
  std::optional<llvm::StringRef> expectedBytes;
  int temporary = -1;
  bool keepsTemporary = false;
};

} // namespace

llvm::Error writeFile(llvm::StringRef path, llvm::StringRef bytes,
                      std::optional<llvm::StringRef> expectedBytes) {
  if (path == "-") {
    llvm::outs() << bytes;
    return llvm::Error::success();
  }
  auto convertErrorCode = [&](std::error_code error) {
    return error ? createFileIOError("write", path, error)
                 : llvm::Error::success();
  };
  std::string name = path.str();
  if (!expectedBytes) {
    if (std::optional<fs::path> link = findDescriptorLink(name))
      return convertErrorCode(writeToDescriptor(*link, bytes));
    // Create the target of a dangling symlink, so that the symlink is
    // preserved.
    if (llvm::sys::fs::is_symlink_file(name) && !llvm::sys::fs::exists(name))
      close(open(name.c_str(), O_WRONLY | O_CREAT, 0666));
    if (!llvm::sys::fs::exists(name))
      return FileReplacement(path, name, bytes, {}).createFile();
  }
  // Open the file first, since a rename would bypass its read-only permission.
  int descriptor = open(name.c_str(), O_WRONLY);
  if (descriptor < 0)
    return convertErrorCode(llvm::errnoAsErrorCode());
  llvm::scope_exit closeFile([descriptor] { close(descriptor); });
  if (!llvm::sys::fs::is_regular_file(name))
    return convertErrorCode(writeAllBytes(descriptor, bytes));
  std::error_code error;
  fs::path target = fs::canonical(name, error);
  if (error)
    return convertErrorCode(error);
  return FileReplacement(path, std::move(target), bytes, expectedBytes)
      .replaceFile(descriptor);
}

} // namespace mlird::cli
