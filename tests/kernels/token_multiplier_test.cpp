// The proof behind kernels/token_multiplier.h. Scaling by a power of two changes nothing, and bfloat16's
// significands are among float16's, so one binade of maxima with 11 bits stands for all.
#include "kernels/token_multiplier.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "tests/kernels/call.h"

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
    // Nine binades below the maximum, every code is 0, so smaller values need no test.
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

// Rows with and without a multiplier are mixed within one band of rows. Every target uses the multiplier, the
// portable one included.
TEST(TokenMultiplier, MixesWithDividedRows) {
  using namespace quantfuzz;
  constexpr std::int64_t kRows = 128;
  constexpr std::int64_t kColumns = 512;
  std::vector<float> x;
  test::Bytes expected;
  for (std::int64_t row = 0; row < kRows; ++row) {
    const auto amax = static_cast<float>(row % 5 == 0 ? 254 : 128 + row);
    for (std::int64_t column = 0; column < kColumns; ++column) {
      x.push_back(
          std::clamp(static_cast<float>(column - 256) / (column % 2 == 0 ? 1.0F : 2.0F), -amax, amax));
      expected.push_back(static_cast<std::uint8_t>(std::lrint(x.back() / (amax * (1.0F / 127)))));
    }
  }
  test::Call call{.op = test::Op::per_token_quant,
                  .x = {DType::bfloat16, {kRows, kColumns}},
                  .scale = {DType::float32, {kRows}},
                  .y = {DType::int8, {kRows, kColumns}}};
  call.x.fill(x);
  call.execution.cores = 3;
  for (const Target& target : targets()) {
    call.execution.target = target.name;
    EXPECT_TRUE(!target.runnable || call.result() == expected) << target.name;
  }
}

}  // namespace
