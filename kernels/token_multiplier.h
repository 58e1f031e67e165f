// For a token of 16-bit floats on its way to integers: a factor whose products round as the quotients do.
//
// x / scale is within 2^-22 of x * Q / amax, relatively. With significands of 11 bits, that ratio is either a
// tie or over 2^-19 away from one. Q is prime, so unless it divides amax's significand the only ties are at
// x = ±amax / 2. A factor 2^-21 off Q / amax sends those the way that the division does, and moves no other
// code. tests/kernels/token_multiplier_test.cpp tries every pair of significands.
#ifndef QUANTFUZZ_KERNELS_TOKEN_MULTIPLIER_H
#define QUANTFUZZ_KERNELS_TOKEN_MULTIPLIER_H

#include <bit>
#include <cstdint>
#include <optional>

namespace quantfuzz::internal {

template <int kQ>
std::optional<float> token_multiplier(float amax) {
  static_assert(kQ == 127 || kQ == 7);
  // In this range, whatever div() would flush is far too small to move a code.
  if (!(amax >= 0x1p-30F && amax <= 0x1p40F)) return std::nullopt;
  const std::uint32_t significand = (std::bit_cast<std::uint32_t>(amax) & 0x7FFFFF) | 0x800000;
  if (significand % kQ == 0) return std::nullopt;
  // Q / 2 itself rounds up, to an even code.
  const bool half_rounds_up = amax / (amax * (1.0F / kQ)) >= kQ;
  return kQ / amax * (half_rounds_up ? 1 + 0x1p-21F : 1 - 0x1p-21F);
}

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_TOKEN_MULTIPLIER_H
