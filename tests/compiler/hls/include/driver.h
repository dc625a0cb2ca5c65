// driver.h - Fills arguments from standard input, and writes them back out.
//
// A number takes the next power of two of bytes, the lowest byte first.

#pragma once

#include <ap_int.h>
#include <hls_half.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace driver {

template <typename T>
void read(T &number) {
  if (std::fread(&number, sizeof number, 1, stdin) != 1)
    std::abort();
}

template <typename T>
void write(const T &number) {
  std::fwrite(&number, sizeof number, 1, stdout);
}

constexpr int getByteCount(int width) {
  return width <= 8 ? 1 : 2 * getByteCount((width + 1) / 2);
}

template <int W>
void read(ap_int<W> &number) {
  number = 0;
  for (int byte = 0; byte < getByteCount(W); ++byte)
    number |= ap_int<W>(std::getchar()) << 8 * byte;
}

template <int W>
void write(const ap_int<W> &number) {
  for (int byte = 0; byte < getByteCount(W); ++byte)
    std::putchar(int(ap_uint<8>(number >> 8 * byte)));
}

template <typename T, std::size_t N>
void read(T (&array)[N]) {
  for (T &element : array)
    read(element);
}

template <typename T, std::size_t N>
void write(const T (&array)[N]) {
  for (const T &element : array)
    write(element);
}

} // namespace driver
