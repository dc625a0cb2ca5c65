// Inputs.h - Lists the .mlir inputs of the syntax tree tests.

#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <ios>
#include <sstream>
#include <string>
#include <vector>

namespace mlird::testing {

/// Returns the sorted paths of the regression inputs, and of the corpus if
/// MLIRD_CORPUS is set.
inline std::vector<std::filesystem::path> listInputFiles() {
  std::vector<std::filesystem::path> files;
  for (const char *directory :
       {static_cast<const char *>(MLIRD_CASES),
        static_cast<const char *>(std::getenv("MLIRD_CORPUS"))})
    if (directory)
      for (const auto &entry :
           std::filesystem::recursive_directory_iterator(directory))
        if (entry.path().extension() == ".mlir")
          files.push_back(entry.path());
  std::ranges::sort(files);
  return files;
}

inline std::string readFileContents(const std::filesystem::path &path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

} // namespace mlird::testing
