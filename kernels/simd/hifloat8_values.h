// The value of every hifloat8 code.
#ifndef QUANTFUZZ_KERNELS_SIMD_HIFLOAT8_VALUES_H
#define QUANTFUZZ_KERNELS_SIMD_HIFLOAT8_VALUES_H

#include <array>
#include <bit>
#include <limits>

namespace quantfuzz::internal {

// The code of 2^exponent, for exponents from -15 to 15. The mantissa is added to it.
constexpr int hifloat8_binade_code(int exponent) {
  const int size = exponent < 0 ? -exponent : exponent;
  const int negative = exponent < 0 ? 1 : 0;
  if (size == 0) return 0x08;
  if (size == 1) return 0x10 + negative * 0x08;
  if (size < 4) return 0x20 + negative * 0x10 + (size - 2) * 8;
  if (size < 8) return 0x40 + negative * 0x10 + (size - 4) * 4;
  return 0x60 + negative * 0x10 + (size - 8) * 2;
}

constexpr int hifloat8_fraction_bits(int exponent) {
  const int size = exponent < 0 ? -exponent : exponent;
  return size < 4 ? 3 : size < 8 ? 2 : size < 16 ? 1 : 0;
}

inline constexpr std::array<float, 256> kHiFloat8Values = [] {
  std::array<float, 256> values{};
  for (int code = 1; code < 8; ++code) values[code] = std::bit_cast<float>((code - 23 + 127) << 23);
  for (int exponent = -15; exponent <= 15; ++exponent) {
    const int kept = hifloat8_fraction_bits(exponent);
    for (int mantissa = 0; mantissa < 1 << kept; ++mantissa) {
      values[hifloat8_binade_code(exponent) + mantissa] =
          std::bit_cast<float>((exponent + 127) << 23 | mantissa << (23 - kept));
    }
  }
  values[0x6F] = std::numeric_limits<float>::infinity();
  for (int code = 1; code < 0x80; ++code) values[0x80 + code] = -values[code];
  values[0x80] = std::numeric_limits<float>::quiet_NaN();
  return values;
}();

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_SIMD_HIFLOAT8_VALUES_H
