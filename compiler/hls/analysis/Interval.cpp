#include "compiler/hls/analysis/Interval.h"

namespace mlird::hls {
namespace {

const Integer zero(0);

Interval getShiftFactors(const Interval &amount, unsigned limit) {
  Interval exponents = amount.clampTo({zero, Integer(limit)});
  return {getPowerOfTwo(int64_t(exponents.low)),
          getPowerOfTwo(int64_t(exponents.high))};
}

} // namespace

Integer getPowerOfTwo(unsigned exponent) {
  if (exponent < 63)
    return Integer(int64_t(1) << exponent);
  return Integer(llvm::APInt::getOneBitSet(exponent + 2, exponent));
}

Interval Interval::getForType(unsigned width, bool isSigned) {
  Integer limit = getPowerOfTwo(width - isSigned);
  return {isSigned ? -limit : zero, limit - 1};
}

Interval operator+(const Interval &a, const Interval &b) {
  return {a.low + b.low, a.high + b.high};
}

Interval operator-(const Interval &a, const Interval &b) {
  return {a.low - b.high, a.high - b.low};
}

Interval operator*(const Interval &a, const Interval &b) {
  auto [low, high] = std::minmax(
      {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high};
}

Interval operator/(const Interval &a, const Interval &b) {
  if (b.mayBeNegative())
    return {-a.getMaxMagnitude(), a.getMaxMagnitude()};
  Integer minDivisor = std::max(b.low, Integer(1));
  return {std::min(a.low / minDivisor, zero),
          std::max(a.high / minDivisor, zero)};
}

Interval operator%(const Interval &a, const Interval &b) {
  Integer limit = std::max(b.getMaxMagnitude() - 1, zero);
  return a.unionWith({zero, zero}).clampTo({-limit, limit});
}

Interval operator&(const Interval &a, const Interval &b) {
  if (a.mayBeNegative() && b.mayBeNegative())
    return a | b;
  if (a.mayBeNegative() || b.mayBeNegative())
    return {zero, a.mayBeNegative() ? b.high : a.high};
  return {zero, std::min(a.high, b.high)};
}

Interval operator|(const Interval &a, const Interval &b) {
  Interval combined = a.unionWith(b);
  Integer requiredLimit = std::max(combined.high + 1, -combined.low), limit(1);
  while (limit < requiredLimit)
    limit *= 2;
  return {combined.mayBeNegative() ? -limit : zero, limit - 1};
}

Interval shiftLeft(const Interval &a, const Interval &amount, unsigned limit) {
  return a * getShiftFactors(amount, limit);
}

Interval shiftRight(const Interval &a, const Interval &amount, unsigned limit) {
  Integer minDivisor = getShiftFactors(amount, limit).low;
  return {std::min(floorDiv(a.low, minDivisor), zero),
          std::max(floorDiv(a.high, minDivisor), Integer(-1))};
}

} // namespace mlird::hls
