// Interval.h - Implements interval arithmetic on unbounded integers, which
// never wrap.

#pragma once

#include "llvm/ADT/DynamicAPInt.h"

#include <algorithm>
#include <cstdint>

namespace mlird::hls {

using Integer = llvm::DynamicAPInt;

Integer getPowerOfTwo(unsigned exponent);

struct Interval {
  Integer low, high;

  /// Returns the range of the integer type with `width` and `isSigned`.
  static Interval getForType(unsigned width, bool isSigned);

  bool contains(const Interval &other) const {
    return low <= other.low && other.high <= high;
  }
  bool mayBeNegative() const { return low < 0; }
  Integer getMaxMagnitude() const { return std::max(abs(low), abs(high)); }
  Interval unionWith(const Interval &other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  Interval clampTo(const Interval &limits) const {
    return {std::clamp(low, limits.low, limits.high),
            std::clamp(high, limits.low, limits.high)};
  }
  /// Returns the element that is congruent to `number` modulo the size of the
  /// interval.
  Integer wrap(const Integer &number) const {
    return low + mod(number - low, high - low + 1);
  }
};

inline Interval createInterval(int64_t low, int64_t high) {
  return {Integer(low), Integer(high)};
}

Interval operator+(const Interval &a, const Interval &b);
Interval operator-(const Interval &a, const Interval &b);
Interval operator*(const Interval &a, const Interval &b);
/// Returns the range of a quotient or remainder that is rounded toward zero, as
/// in C++.
Interval operator/(const Interval &a, const Interval &b);
Interval operator%(const Interval &a, const Interval &b);
Interval operator&(const Interval &a, const Interval &b);
/// Returns a range that contains both the bitwise OR and the bitwise XOR of `a`
/// and `b`.
Interval operator|(const Interval &a, const Interval &b);
/// Returns the range of `a` shifted by `amount`, which is clamped to [0,
/// `limit`].
Interval shiftLeft(const Interval &a, const Interval &amount, unsigned limit);
Interval shiftRight(const Interval &a, const Interval &amount, unsigned limit);

} // namespace mlird::hls
