// The proof behind kernels/token_multiplier.h. Scaling by a power of two changes nothing, and bfloat16's
// significands are among float16's, so one binade of maxima with 11 bits stands for all.
#include "kernels/token_multiplier.h"

#include <gtest/gtest.h>

#include <cmath>

namespace {

using quantfuzz::internal::token_multiplier;

template <int kQ>
void expect_every_code_kept() {
  int served = 0;
  int wrong = 0;
  for (int largest = 1024; largest < 2048; ++largest) {
    const auto amax = static_cast<float>(largest);
    const std::optional<float> factor = token_multiplier<kQ>(amax);
    if (!factor) continue;
    ++served;
    const float scale = amax * (1.0F / kQ);
    // Nine binades down, every code is 0.
    for (int binade = 0; binade <= 9; ++binade) {
      for (int significand = 1024; significand <= (binade == 0 ? largest : 2047); ++significand) {
        const float x = static_cast<float>(significand) / static_cast<float>(1 << binade);
        wrong += std::lrint(x * *factor) != std::lrint(x / scale) ? 1 : 0;
      }
    }
  }
  EXPECT_EQ(served, 1024 - (2047 / kQ - 1023 / kQ));
  EXPECT_EQ(wrong, 0);
}

TEST(TokenMultiplier, KeepsEveryInt8Code) { expect_every_code_kept<127>(); }

TEST(TokenMultiplier, KeepsEveryInt4Code) { expect_every_code_kept<7>(); }

TEST(TokenMultiplier, LeavesDegenerateRowsToTheDivision) {
  for (const float amax : {0.0F, 0x1p-126F, 0x1p127F, INFINITY, NAN})
    EXPECT_FALSE(token_multiplier<127>(amax));
}

}  // namespace
