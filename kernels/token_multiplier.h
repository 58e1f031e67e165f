// Replaces division by multiplication when a token of 16-bit floats is quantized to integers: finds a factor
// such that x * factor rounds to the same code as x / scale. Below, amax is the token's largest magnitude, Q
// is the largest code, and scale is amax * (1 / Q).
//
// x / scale is within a relative 2^-22 of x * Q / amax. With significands of 11 bits, x * Q / amax is either
// a tie or over 2^-19 away from a tie. Q is prime, so unless it divides amax's significand the only ties are
// at x = ±amax / 2. A factor that differs from Q / amax by a relative 2^-21 rounds those ties as the division
// does, and changes no other code. tests/kernels/token_multiplier_test.cpp tries every pair of significands.
#ifndef QUANTFUZZ_KERNELS_TOKEN_MULTIPLIER_H
#define QUANTFUZZ_KERNELS_TOKEN_MULTIPLIER_H

#include <bit>
#include <cstdint>
#include <optional>

namespace quantfuzz::internal {

template <int kQ>
std::optional<float> token_multiplier(float amax) {
  static_assert(kQ == 127 || kQ == 7);
  // The contract's division flushes subnormals. With amax in this range, any value that it would flush is far
  // too small to change a code.
  if (!(amax >= 0x1p-30F && amax <= 0x1p40F)) return std::nullopt;
  const std::uint32_t significand = (std::bit_cast<std::uint32_t>(amax) & 0x7FFFFF) | 0x800000;
  if (significand % kQ == 0) return std::nullopt;
  // Whether the division rounds x = amax / 2 up. A quotient of exactly Q / 2 does, as the even code is above.
  const bool half_rounds_up = amax / (amax * (1.0F / kQ)) >= kQ;
  return kQ / amax * (half_rounds_up ? 1 + 0x1p-21F : 1 - 0x1p-21F);
}

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_TOKEN_MULTIPLIER_H
