// ap_int.h - A stub of Xilinx's header, on Clang's _BitInt.
//
// It reproduces the edge cases of the original, which ap_int_conformance.cpp
// checks, so that incorrect C++ fails with both headers.

#pragma once

#include <cmath>
#include <type_traits>

#ifndef AP_INT_MAX_W
#define AP_INT_MAX_W 1024
#endif

template <int W>
struct ap_int;
template <int W>
struct ap_uint;

namespace ap_stub {

template <int W, bool S>
using Number = std::conditional_t<S, ap_int<W>, ap_uint<W>>;

template <bool S, typename T>
using Signed = std::conditional_t<S, T, std::make_unsigned_t<T>>;

constexpr int getMax(int a, int b) { return a > b ? a : b; }

template <int W, bool S>
struct Slice;

template <int W, bool S>
struct Base {
  static_assert(W <= AP_INT_MAX_W, "define a larger AP_INT_MAX_W");
  using Bits = unsigned _BitInt(W);
  using Value = _BitInt(W + 1);
  using BuiltIn = Signed<
      S, std::conditional_t<
             W <= 8, signed char,
             std::conditional_t<W <= 16, short,
                                std::conditional_t<W <= 32, int, long long>>>>;

  Bits bits;

  Base() {}
  template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  Base(T number) : bits(number) {}
  template <int W2, bool S2>
  Base(const Base<W2, S2> &other) : bits(other.value()) {}
  template <int W2, bool S2>
  Base(const Slice<W2, S2> &slice) : bits(slice.read()) {}
  Base(double number) {
    double size = std::fabs(number);
    bits = size < std::ldexp(1.0, W) ? Bits(size) : Bits(0);
    if (number < 0)
      bits = size < 0.25 ? Bits(1) : Bits(-bits);
  }
  Base(const char *digits, int radix) : bits(0) {
    for (const char *next = digits + (*digits == '-'); *next; ++next)
      bits = bits * Bits(radix) + Bits(*next - '0');
    bits = *digits == '-' ? -bits : bits;
  }

  Value value() const { return S ? Value(Value(bits) << 1) >> 1 : Value(bits); }
  operator BuiltIn() const { return BuiltIn(value()); }
  Slice<W, S> range(int high, int low) const {
    return {const_cast<Base *>(this), high, low};
  }
};

template <int W, bool S>
struct Slice {
  using Bits = unsigned _BitInt(W);
  Base<W, S> *whole;
  int high, low;

  int size() const { return (high < low ? low - high : high - low) + 1; }
  int position(int bit) const { return high < low ? low - bit : low + bit; }
  Bits read() const {
    Bits result = 0;
    for (int bit = 0; bit < size(); ++bit)
      result |= (whole->bits >> position(bit) & Bits(1)) << bit;
    return result;
  }
  operator unsigned long long() const { return read(); }
  template <int W2, bool S2>
  void operator=(const Base<W2, S2> &source) {
    Bits bits = source.value();
    for (int bit = 0; bit < size(); ++bit)
      whole->bits = (whole->bits & ~(Bits(1) << position(bit))) |
                    (bits >> bit & Bits(1)) << position(bit);
  }
};

template <typename T>
using IntegralBase = std::enable_if_t<
    std::is_integral_v<T>,
    Base<std::is_same_v<T, bool> ? 1 : 8 * sizeof(T), std::is_signed_v<T>>>;

template <int W, bool S, typename T>
Number<W, S> createFromBits(T bits) {
  Number<W, S> result;
  result.bits = bits;
  return result;
}

#define AP_STUB_MIXED(op)                                                      \
  template <int W, bool S, typename T, typename = IntegralBase<T>>             \
  auto operator op(const Base<W, S> &a, T b) {                                 \
    return a op IntegralBase<T>(b);                                            \
  }                                                                            \
  template <int W, bool S, typename T, typename = IntegralBase<T>>             \
  auto operator op(T a, const Base<W, S> &b) {                                 \
    return IntegralBase<T>(a) op b;                                            \
  }

#define AP_STUB_ARITHMETIC(op, width, sign)                                    \
  template <int W, bool S, int W2, bool S2>                                    \
  auto operator op(const Base<W, S> &a, const Base<W2, S2> &b) {               \
    constexpr int common = getMax(W + (S2 && !S), W2 + (S && !S2));            \
    using Exact = _BitInt(getMax(width, common) + 1);                          \
    return createFromBits<(width), (sign)>(Exact(a.value())                    \
                                               op Exact(b.value()));           \
  }                                                                            \
  AP_STUB_MIXED(op)                                                            \
  template <int W, bool S, typename T>                                         \
  void operator op## = (Base<W, S> & a, const T &b) {                          \
    a = a op b;                                                                \
  }

AP_STUB_ARITHMETIC(+, common + 1, S || S2)
AP_STUB_ARITHMETIC(-, common + 1, true)
AP_STUB_ARITHMETIC(*, W + W2, S || S2)
AP_STUB_ARITHMETIC(/, W + S2, S || S2)
AP_STUB_ARITHMETIC(%, -getMax(-W, -W2 - (S && !S2)), S)
AP_STUB_ARITHMETIC(&, common, S || S2)
AP_STUB_ARITHMETIC(|, common, S || S2)
AP_STUB_ARITHMETIC(^, common, S || S2)

// As in C, a wide unsigned operand makes the comparison unsigned.
#define AP_STUB_COMPARISON(op)                                                 \
  template <int W, bool S, int W2, bool S2>                                    \
  bool operator op(const Base<W, S> &a, const Base<W2, S2> &b) {               \
    constexpr int width = getMax(W, W2);                                       \
    constexpr bool isUnsigned =                                                \
        width >= 32 && ((!S && W == width) || (!S2 && W2 == width));           \
    using Common = std::conditional_t<isUnsigned, unsigned _BitInt(width),     \
                                      _BitInt(width + 1)>;                     \
    return Common(a.value()) op Common(b.value());                             \
  }                                                                            \
  AP_STUB_MIXED(op)

AP_STUB_COMPARISON(==)
AP_STUB_COMPARISON(!=)
AP_STUB_COMPARISON(<)
AP_STUB_COMPARISON(<=)
AP_STUB_COMPARISON(>)
AP_STUB_COMPARISON(>=)

template <int W, bool S>
Number<W, S> shiftLeft(const Base<W, S> &a, long long amount) {
  if (amount >= 0)
    return createFromBits<W, S>(amount < W ? a.bits << amount : 0);
  return createFromBits<W, S>(a.value() >> (amount > -W ? -amount : W));
}

template <int W, bool S, typename T>
Number<W, S> operator<<(const Base<W, S> &a, const T &amount) {
  return shiftLeft(a, static_cast<long long>(amount));
}
template <int W, bool S, typename T>
Number<W, S> operator>>(const Base<W, S> &a, const T &amount) {
  return shiftLeft(a, -static_cast<long long>(amount));
}

template <int W, bool S>
auto operator-(const Base<W, S> &a) {
  return false - a;
}
template <int W, bool S>
Number<W, S> operator~(const Base<W, S> &a) {
  return createFromBits<W, S>(~a.bits);
}
template <int W, bool S>
void operator++(Base<W, S> &a, int) {
  ++a.bits;
}

} // namespace ap_stub

template <int W>
struct ap_int : ap_stub::Base<W, true> {
  using ap_stub::Base<W, true>::Base;
};

template <int W>
struct ap_uint : ap_stub::Base<W, false> {
  using ap_stub::Base<W, false>::Base;
};
