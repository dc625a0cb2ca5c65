#include "lsp/encoding/Uri.h"

#include "llvm/ADT/StringExtras.h"

#include <cstdint>

namespace mlird {

std::string convertUriToPath(llvm::StringRef uri) {
  // The mlird and MLIR extensions show bytecode as text under the other
  // schemes.
  if (!uri.consume_front_insensitive("file:") &&
      !uri.consume_front("mlird-bytecode:") &&
      !uri.consume_front("mlir.bytecode-mlir:"))
    return {};
  if (uri.consume_front("//"))
    uri.consume_front("localhost");
  if (!uri.starts_with("/"))
    return {};
  std::string path;
  for (size_t i = 0; i < uri.size(); ++i) {
    uint8_t byte = uri[i];
    if (byte == '%' && i + 2 < uri.size() &&
        llvm::tryGetHexFromNibbles(uri[i + 1], uri[i + 2], byte))
      i += 2;
    path += char(byte);
  }
  return path;
}

std::string escapePath(llvm::StringRef path) {
  std::string escaped;
  for (char c : path)
    if (llvm::isAlnum(c) || llvm::StringRef("/-._~").contains(c))
      escaped += c;
    else
      escaped += "%" + llvm::toHex(llvm::StringRef(&c, 1));
  return escaped;
}

} // namespace mlird
