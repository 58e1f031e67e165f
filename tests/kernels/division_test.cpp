// The proof for corrected_quotient() in kernels/simd/fused_quantize-inl.h. Let fl() round to float32,
// r = fl(1/s) and q = fl(x * r). Then fl(q - fl(q * s - x) * r), by two fused multiply-adds, is fl(x/s).
//
// q is within 3/2 ULP of x/s. The correction is off by at most 2^-23 of that, 2^-24 each from r and from the
// remainder, so the last rounding can go wrong only if x/s lies within 3 * 2^-24 ULP of a midpoint. With
// 24-bit significands X and S, a midpoint is an odd M, and its distance is |2^k X - M S| / (2 S) ULP, where k
// is 24 or 25, so only |2^k X - M S| <= 6 needs trying. For each S, that congruence has few solutions.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>

namespace {

constexpr std::int64_t kLeast = 1 << 23;

// The multiplicative inverse modulo 2^32, by Newton's iteration.
std::uint32_t inverse_of_odd(std::uint32_t value) {
  std::uint32_t inverse = value;
  for (int step = 0; step < 4; ++step) inverse *= 2 - value * inverse;
  return inverse;
}

struct Tally {
  std::int64_t tried = 0;
  std::int64_t wrong = 0;

  void add(float x, float s) {
    const float reciprocal = 1 / s;
    const float estimate = x * reciprocal;
    ++tried;
    wrong += std::fma(-std::fma(estimate, s, -x), reciprocal, estimate) != x / s ? 1 : 0;
  }
};

TEST(Division, OneCorrectionRoundsEveryHardCaseCorrectly) {
  Tally tally;
  for (std::int64_t s = kLeast; s < 2 * kLeast; ++s) {
    // M is odd, so the gap has exactly as many factors of two as S has.
    const int twos = std::countr_zero(static_cast<std::uint32_t>(s));
    if (twos > 2) continue;
    const std::uint32_t inverse = inverse_of_odd(s >> twos);
    for (int odd = -5; odd <= 5; odd += 2) {
      const std::int64_t gap = odd * (1 << twos);
      if (std::abs(gap) > 6) continue;
      for (const int k : {24, 25}) {
        const std::int64_t modulus = std::int64_t{1} << (k - twos);
        const std::int64_t first = (static_cast<std::uint32_t>(-odd) * inverse) & (modulus - 1);
        for (std::int64_t m = first; m < 4 * kLeast; m += modulus) {
          const std::int64_t x = (m * s + gap) >> k;
          if (m >= 2 * kLeast && x >= kLeast && x < 2 * kLeast)
            tally.add(static_cast<float>(x), static_cast<float>(s));
        }
      }
    }
  }
  EXPECT_GT(tally.tried, 20'000'000);
  EXPECT_EQ(tally.wrong, 0);
}

}  // namespace
