// ap_int_conformance.cpp - Checks that the `ap_int` stub conforms to the
// behavior of Xilinx's `ap_int`.

#include <ap_int.h>

#include <cassert>
#include <cstddef>
#include <type_traits>

template <typename A, typename B>
constexpr bool hasCommonConditionalType = requires(A a, B b) { true ? a : b; };

template <int W>
bool isMinusOneLessThanUnsignedOne() {
  return ap_int<W>(-1) < ap_uint<W>(1);
}

int main() {
  ap_int<8> a = 100, b = 100;
  static_assert(std::is_same_v<decltype(a + b), ap_int<9>>);
  static_assert(std::is_same_v<decltype(a * b), ap_int<16>>);
  static_assert(std::is_same_v<decltype(a + 1), ap_int<33>>);
  static_assert(std::is_same_v<decltype(a + ap_uint<8>()), ap_int<10>>);
  assert(((a + b) >> 1) == 100 && (ap_int<8>(a + b) >> 1) == -28);
  assert(ap_int<8>(-128) / ap_int<8>(-1) == 128);
  assert(ap_uint<8>(1) - ap_uint<8>(2) == -1);
  assert(ap_int<8>(-7) / 2 == -3 && ap_int<8>(-7) % 2 == -1);

  assert(isMinusOneLessThanUnsignedOne<8>() &&
         isMinusOneLessThanUnsignedOne<31>());
  assert(!isMinusOneLessThanUnsignedOne<32>() &&
         !isMinusOneLessThanUnsignedOne<64>() &&
         !isMinusOneLessThanUnsignedOne<65>());
  assert(!(ap_int<8>(-1) < 1u) && !(ap_int<8>(-1) < std::size_t(1)));

  assert((a << 2) == -112 && (a << -2) == 25 && (a >> 8) == 0 &&
         (ap_int<8>(-1) >> 9) == -1);
  assert(ap_uint<16>(ap_int<8>(-1)) == 65535);
  assert(ap_int<1>(1) != 1 && ap_int<1>(1) != true && ap_uint<1>(2) == 0);

  static_assert(hasCommonConditionalType<ap_int<8>, ap_int<8>> &&
                !hasCommonConditionalType<ap_int<8>, int>);
  static_assert(!hasCommonConditionalType<ap_int<9>, ap_int<8>> &&
                !hasCommonConditionalType<ap_uint<8>, ap_int<8>>);

  ap_int<16> word = 0xF0;
  assert(int(word.range(7, 0)) == 240 && ap_int<8>(word.range(7, 0)) == -16);
  assert(int(word.range(0, 7)) == 0x0F);
  word.range(3, 0) = ap_int<4>(5);
  assert(word == 0xF5);

  ap_int<128> wide("1180591620717411303424", 10);
  assert(wide == (ap_int<128>(1) << 70) && !bool(wide) && double(wide) == 0);
  assert(ap_int<8>(-0.1) == 1 && ap_int<8>(-2.5) == -2);
}
