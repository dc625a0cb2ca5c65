// Fuzz.h - Declares the entry point and helpers that the fuzz targets share.

#pragma once

#include "lsp/syntax/Span.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/ErrorHandling.h"

#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace mlird::fuzz {

/// Runs the target on `input`. Each fuzz target defines this function.
void runFuzzTarget(FuzzedDataProvider &input);

inline void require(bool condition, const llvm::Twine &message) {
  if (!condition)
    llvm::reportFatalInternalError(message);
}

/// A text and a sequence of edits. Input without `\1` is only text, so any file
/// is a valid seed. Each `\1` is followed by an offset, a size and the
/// replacement text.
struct EditScript {
  explicit EditScript(FuzzedDataProvider &input) {
    std::string bytes = input.ConsumeRemainingBytesAsString();
    auto [first, rest] = llvm::StringRef(bytes).split('\1');
    text = first;
    for (size_t size = text.size(); rest.size() >= 3 && edits.size() < 8;) {
      auto getByte = [&](size_t index) { return Offset(uint8_t(rest[index])); };
      Offset begin = (getByte(0) << 8 | getByte(1)) % (size + 1);
      Span span{begin, std::min<Offset>(begin + getByte(2) % 64, size)};
      std::tie(first, rest) = rest.drop_front(3).split('\1');
      edits.push_back({span, first.str()});
      size = size - span.size() + first.size();
    }
  }

  std::string text;
  std::vector<TextEdit> edits;
};

} // namespace mlird::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers): each target is one file.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  FuzzedDataProvider input(data, size);
  mlird::fuzz::runFuzzTarget(input);
  return 0;
}
