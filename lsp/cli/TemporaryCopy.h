// TemporaryCopy.h - A file in a temporary directory, for a shell script to
// read.

#pragma once

#include "llvm/Support/Error.h"

#include <string>

namespace mlird::cli {

/// Owns the directory, and removes it with its contents on destruction.
class TemporaryCopy {
public:
  /// The copy has the file name of `originalPath`, which may be empty.
  explicit TemporaryCopy(llvm::StringRef originalPath);
  TemporaryCopy(const TemporaryCopy &) = delete;
  ~TemporaryCopy();

  /// Replaces the file's contents by `text`. The first call creates the
  /// directory, and must precede the calls of the accessors.
  llvm::Error writeText(llvm::StringRef text);
  const std::string &getDirectory() const { return directory; }
  std::string getPath() const { return directory + "/" + fileName; }

private:
  std::string fileName, directory;
};

/// Returns `word` quoted for bash.
std::string quoteShellWord(llvm::StringRef word);

} // namespace mlird::cli
