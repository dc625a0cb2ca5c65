// Span.h - Byte offsets and ranges in a document.

#pragma once

#include <cereal/cereal.hpp>
#include <compare>
#include <cstdint>
#include <string>

namespace mlird {

using Offset = uint32_t;

struct Span {
  Offset begin = 0;
  Offset end = 0;

  Offset size() const { return end - begin; }
  bool contains(Offset offset) const { return begin <= offset && offset < end; }
  /// Returns true if `offset` is in the span or at its end.
  bool containsInclusive(Offset offset) const {
    return begin <= offset && offset <= end;
  }
  auto operator<=>(const Span &) const = default;
  void serialize(auto &archive) { archive(begin, end); }
};

struct TextEdit {
  Span span;
  std::string text;

  bool operator==(const TextEdit &) const = default;
  void serialize(auto &archive) { archive(span, text); }
};

} // namespace mlird
