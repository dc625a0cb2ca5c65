// Uri.h - Converts between paths and URIs.

#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>

namespace mlird {

/// Returns the path that `uri` names, or an empty string if it names no local
/// file, as `untitled:1` does.
std::string convertUriToPath(llvm::StringRef uri);
/// Returns `path`, absolute or relative, percent-encoded.
std::string escapePath(llvm::StringRef path);
inline std::string convertPathToUri(llvm::StringRef absolutePath) {
  return "file://" + escapePath(absolutePath);
}

} // namespace mlird
