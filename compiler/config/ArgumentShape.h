// ArgumentShape.h - Parses the value of `--shape`, such as `x=4x8`.

#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <string>

namespace mlird {

struct ArgumentShape {
  /// The SSA name of the argument, without its `%`.
  std::string name;
  llvm::SmallVector<int64_t> sizes;
};

/// Parses `text`, which has the form `NAME=4x8`, or `NAME=` for rank 0. A `%`
/// before the name is ignored.
inline llvm::Expected<ArgumentShape> parseArgumentShape(llvm::StringRef text) {
  auto [name, sizes] = text.split('=');
  name.consume_front("%");
  ArgumentShape shape{name.str(), {}};
  bool isValid = text.contains('=') && !name.empty() &&
                 llvm::all_of(name, [](char character) {
                   return llvm::isAlnum(character) ||
                          llvm::StringRef("$._-").contains(character);
                 });
  llvm::SmallVector<llvm::StringRef> sizeTexts;
  if (!sizes.empty())
    sizes.split(sizeTexts, 'x');
  for (llvm::StringRef size : sizeTexts) {
    uint32_t value = 0;
    isValid &= !size.getAsInteger(10, value);
    shape.sizes.push_back(value);
  }
  if (!isValid)
    return llvm::createStringError(
        "invalid shape '" + text +
        "'; expected an argument name and its sizes, such as 'x=4x8'");
  return shape;
}

} // namespace mlird
