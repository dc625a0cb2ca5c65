// Trust.h - Decides which files may name code that mlird loads or runs.

#pragma once

#include "llvm/Support/Error.h"

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace mlird::supervisor {

/// The trust policy. Each check returns an error with the reason for a denial.
struct Trust {
  /// Whether `--trust` was given.
  bool isGranted = false;
  /// Unset on the command line and for a client with no workspace. Ownership
  /// and write permissions then decide.
  std::optional<std::vector<std::string>> workspaceDirectories;

  /// Checks `file`, an mlird.json or a lit test, and its directory. An empty
  /// `file` stands for an unsaved buffer in the current directory.
  llvm::Error checkSource(const std::filesystem::path &file) const;

  /// Checks `executable`, a plugin or tool that a trusted file names. It may be
  /// installed outside the workspace if no other user can replace it.
  llvm::Error checkExecutable(const std::filesystem::path &executable) const;
};

} // namespace mlird::supervisor
