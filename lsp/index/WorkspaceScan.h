// WorkspaceScan.h - Updates a symbol index from the file system, in time
// slices.

#pragma once

#include "lsp/index/SymbolIndex.h"

#include <chrono>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace mlird::index {

/// One traversal of the workspace directories, which skips hidden entries.
class WorkspaceScan {
public:
  explicit WorkspaceScan(std::vector<std::string> directories)
      : directories(std::move(directories)) {}

  /// Updates `symbolIndex` for about `timeSlice`. Returns whether the scan is
  /// complete; the files that it did not find are then removed from the index.
  bool continueScan(SymbolIndex &symbolIndex,
                    std::chrono::milliseconds timeSlice);

private:
  /// The directories whose traversal has not started.
  std::vector<std::string> directories;
  std::filesystem::recursive_directory_iterator entry;
  std::set<std::string> indexedPaths;
};

} // namespace mlird::index
