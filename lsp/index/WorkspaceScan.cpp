#include "lsp/index/WorkspaceScan.h"

#include <system_error>

namespace mlird::index {

bool WorkspaceScan::continueScan(SymbolIndex &symbolIndex,
                                 std::chrono::milliseconds timeSlice) {
  namespace fs = std::filesystem;
  using Clock = std::chrono::steady_clock;
  for (auto deadline = Clock::now() + timeSlice; Clock::now() < deadline;) {
    std::error_code error;
    if (entry != fs::recursive_directory_iterator()) {
      if (entry->path().filename().string().starts_with('.'))
        entry.disable_recursion_pending();
      else if (entry->path().extension() == ".mlir" &&
               entry->is_regular_file(error) && symbolIndex.updateFile(*entry))
        indexedPaths.insert(entry->path().string());
      entry.increment(error);
    } else if (!directories.empty()) {
      entry = {directories.back(),
               fs::directory_options::skip_permission_denied, error};
      directories.pop_back();
    } else {
      symbolIndex.retainFiles(indexedPaths);
      return true;
    }
  }
  return false;
}

} // namespace mlird::index
