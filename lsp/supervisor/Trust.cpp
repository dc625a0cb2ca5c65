#include "lsp/supervisor/Trust.h"

#include <algorithm>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <system_error>
#include <unistd.h>

namespace mlird::supervisor {

namespace fs = std::filesystem;

/// Returns whether `groupId` is the current user's private group or root's,
/// with no other member. A umask of 002 makes every file writable by it.
static bool isPrivateGroup(gid_t groupId) {
  const passwd *user = getpwuid(geteuid());
  const group *entry = getgrgid(groupId);
  if (!user || !entry)
    return false;
  std::string userName = user->pw_name;
  for (char **member = entry->gr_mem; *member; ++member)
    if (*member != userName)
      return false;
  return groupId == 0 || entry->gr_name == userName;
}

static bool isWritableByOthers(const fs::path &path,
                               const struct stat &status) {
  if (status.st_mode & S_IWOTH)
    return true;
  // With an ACL, the group bits are the mask of the named users and groups.
  return (status.st_mode & S_IWGRP) &&
         (!isPrivateGroup(status.st_gid) ||
          getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) > 0);
}

/// Checks each component of the absolute `path`, and the target of each symlink
/// among them. A sticky directory such as /tmp passes if `isAncestor` is set or
/// it is not the last component, since its entries belong to their owners.
static llvm::Error checkOwnership(const fs::path &path, bool isAncestor = false,
                                  unsigned linkDepth = 0) {
  constexpr unsigned maxLinkDepth = 40;
  fs::path prefix;
  for (const fs::path &component : path) {
    prefix /= component;
    std::string quoted = "'" + prefix.native() + "'";
    struct stat status;
    if (lstat(prefix.c_str(), &status) != 0)
      return llvm::createStringError("the owner of " + quoted +
                                     " can't be determined");
    if (status.st_uid != geteuid() && status.st_uid != 0)
      return llvm::createStringError(quoted +
                                     " is owned by another user (uid " +
                                     std::to_string(status.st_uid) + ")");
    bool allowsSticky = isAncestor || prefix != path;
    if (S_ISLNK(status.st_mode)) {
      std::error_code error;
      fs::path target = fs::read_symlink(prefix, error);
      if (error || linkDepth == maxLinkDepth)
        return llvm::createStringError("the symlink " + quoted +
                                       " can't be resolved");
      if (llvm::Error denial = checkOwnership(prefix.parent_path() / target,
                                              allowsSticky, linkDepth + 1))
        return denial;
    } else if (isWritableByOthers(prefix, status) &&
               !(allowsSticky && (status.st_mode & S_ISVTX))) {
      return llvm::createStringError(quoted + " is writable by other users");
    }
  }
  return llvm::Error::success();
}

/// Returns whether `path` is in one of `directories`, with symlinks resolved.
static bool isInWorkspace(const fs::path &path,
                          const std::vector<std::string> &directories) {
  std::error_code error;
  fs::path resolved = fs::weakly_canonical(path, error);
  return !error &&
         std::ranges::any_of(directories, [&](const std::string &directory) {
           fs::path root = fs::canonical(directory, error);
           return !error && std::mismatch(root.begin(), root.end(),
                                          resolved.begin(), resolved.end())
                                    .first == root.end();
         });
}

llvm::Error Trust::checkSource(const fs::path &file) const {
  if (!isGranted)
    return llvm::createStringError(
        "the project isn't trusted: pass --trust, or trust the workspace");
  std::error_code error;
  fs::path directory =
      file.empty() ? fs::current_path(error) : file.parent_path();
  if (error)
    return llvm::createStringError("the current directory can't be determined");
  bool isSaved = fs::exists(fs::symlink_status(file, error));
  for (const fs::path &path : {isSaved ? file : directory, directory}) {
    if (!workspaceDirectories) {
      if (llvm::Error denial = checkOwnership(path))
        return denial;
    } else if (!isInWorkspace(path, *workspaceDirectories)) {
      return llvm::createStringError(
          "'" + fs::weakly_canonical(path, error).native() +
          "' is outside the trusted workspace directories");
    }
  }
  return llvm::Error::success();
}

llvm::Error Trust::checkExecutable(const fs::path &executable) const {
  if (workspaceDirectories && isInWorkspace(executable, *workspaceDirectories))
    return llvm::Error::success();
  std::error_code error;
  return checkOwnership(fs::absolute(executable, error));
}

} // namespace mlird::supervisor
