#include "lsp/cli/TemporaryCopy.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <system_error>
#include <tuple>

namespace mlird::cli {

TemporaryCopy::TemporaryCopy(llvm::StringRef originalPath)
    : fileName(originalPath.empty() ? llvm::StringRef("input.mlir")
                                    : llvm::sys::path::filename(originalPath)) {
}

TemporaryCopy::~TemporaryCopy() {
  if (!directory.empty())
    std::ignore = llvm::sys::fs::remove_directories(directory);
}

llvm::Error TemporaryCopy::writeText(llvm::StringRef text) {
  if (directory.empty()) {
    llvm::SmallString<128> path;
    if (std::error_code error =
            llvm::sys::fs::createUniqueDirectory("mlird-run", path))
      return llvm::createStringError(
          error, "cannot create a temporary directory: " + error.message());
    directory = path.str().str();
  }
  // `llvm::writeToOutput` would install LLVM's signal handlers.
  std::error_code error;
  llvm::raw_fd_ostream out(getPath(), error);
  if (!error) {
    out << text;
    out.close();
    error = out.error();
    out.clear_error();
  }
  return error ? llvm::createFileError(getPath(), error)
               : llvm::Error::success();
}

std::string quoteShellWord(llvm::StringRef word) {
  std::string quoted = "'";
  for (char next : word)
    quoted += next == '\'' ? R"('\'')" : std::string(1, next);
  return quoted + "'";
}

} // namespace mlird::cli
