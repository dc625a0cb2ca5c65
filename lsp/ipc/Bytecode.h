// Bytecode.h - Converts between MLIR's bytecode and text.

#pragma once

#include "lsp/ipc/Serialization.h"

#include <cstdint>
#include <optional>
#include <string>

namespace mlird::ipc {

inline bool isBytecode(llvm::StringRef bytes) {
  return bytes.starts_with("ML\xEFR");
}

struct ConvertRequest {
  static constexpr llvm::StringLiteral name = "convert";
  using Result = std::string;
  /// Bytecode is converted to text, and text to bytecode.
  std::string input;
  /// The format version of new bytecode; the latest if unset.
  std::optional<int64_t> version;

  void serialize(auto &archive) { archive(input, version); }
};

} // namespace mlird::ipc
