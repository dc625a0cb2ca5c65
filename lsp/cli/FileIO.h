// FileIO.h - Finds, reads and writes the files of subcommands.
//
// Errors name the file. `-` is standard input or output.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace mlird::cli {

/// Returns each of `paths` that is not a directory and, in sorted order, the
/// files under each directory that have one of `extensions`. Skips hidden
/// directories.
llvm::Expected<std::vector<std::string>>
findFiles(llvm::ArrayRef<std::string> paths,
          llvm::ArrayRef<llvm::StringRef> extensions = {".mlir"});

/// Returns the contents of `path`. Rejects a file over the size limit without
/// reading it.
llvm::Expected<std::string> readFile(llvm::StringRef path);

/// Returns whether writing to `outputPath` would overwrite the regular file
/// that is read as `inputPath`.
bool isSameFile(llvm::StringRef inputPath, llvm::StringRef outputPath);

/// Atomically replaces the contents of `path` by `bytes`. Preserves its owner,
/// mode, extended attributes, hard links and symlinks. Fails if the file no
/// longer contains `expectedBytes`. A path that names an open descriptor, such
/// as /dev/stdout, is written as a stream.
llvm::Error writeFile(llvm::StringRef path, llvm::StringRef bytes,
                      std::optional<llvm::StringRef> expectedBytes = {});

} // namespace mlird::cli
