// The block functions: answers worked out from the contract, and agreement between targets and splits.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "tests/kernels/block_call.h"
#include "tests/kernels/targets_agree.h"

namespace quantfuzz::test {
namespace {

using enum DType;
using Floats = std::vector<float>;

Floats floats_of(const Tensor& tensor) {
  Floats values(tensor.size / sizeof(float));
  std::memcpy(values.data(), tensor.data, tensor.size);
  return values;
}

Floats restored(BlockCall call) {
  const BlockCall inverse = std::move(call).inverse(float32);
  EXPECT_TRUE(inverse.run().ok());
  return floats_of(inverse.y);
}

TEST(BlockAnswer, AsymmetricUint4SharesBytesBetweenRows) {
  BlockCall call = make_dynamic_quant({uint4, float32, true}, {3, 3}, {1, 0});
  call.x.fill({-3, 12, 0.5F, 30, 3, 5, -7.5F, -1, -2});
  call.execution.cores = 3;
  ASSERT_TRUE(call.run().ok());
  EXPECT_EQ(call.y.bytes(), (Bytes{0xF0, 0xF3, 0x22, 0xD0, 0x0B}));
  EXPECT_EQ(floats_of(call.scale), (Floats{1, 2, 0.5F}));
  EXPECT_EQ(floats_of(*call.offset), (Floats{3, 0, 15}));
  EXPECT_EQ(restored(std::move(call)), (Floats{-3, 12, 0, 30, 4, 4, -7.5F, -1, -2}));
}

TEST(BlockAnswer, EachGroupOfRowsHasItsOwnSmoothing) {
  BlockCall call = make_dynamic_quant({int8}, {2, 1, 2}, {1, 1, 0});
  call.x.fill({127, 5});
  call.smooth = make_floats({3, 2}, {1, 0.5F, 99, 99, -2, 4});
  call.group_index = make_group_index(int64, {1, 1, 2});
  ASSERT_TRUE(call.run().ok());
  EXPECT_EQ(call.y.bytes(), (Bytes{127, 2, 0x81, 10}));
  EXPECT_EQ(floats_of(call.scale), (Floats{1, 2}));
}

TEST(BlockAnswer, Mxfp4SaturatesAndReachesTheSmallestScale) {
  BlockCall call = make_dynamic_quant({float4_e2m1fn, float8_e8m0fnu}, {2, 4}, {1, 32});
  call.x.fill({15, 5, -0.5F, 1.5F, 0x1p-125F, 0x1p-128F, 0, 0});
  EXPECT_EQ(call.result(), (Bytes{0x47, 0x28, 0x16, 0x00, 128, 0}));
  EXPECT_EQ(restored(std::move(call)), (Floats{12, 4, 0, 2, 0x1p-125F, 0x1p-128F, 0, 0}));
}

TEST(BlockAnswer, Nvfp4HasAGlobalScaleAndAFloor) {
  BlockCall call = make_dynamic_quant({float4_e2m1fn, float8_e4m3fn}, {2, 2}, {1, 16});
  call.x.fill({48, -12, 0x1p-4F, 0});
  call.global_scale = make_floats({}, {4});
  EXPECT_EQ(call.result(), (Bytes{0xB7, 0x02, 0x40, 0x08}));
  EXPECT_EQ(restored(std::move(call)), (Floats{48, -12, 0x1p-4F, 0}));
}

Floats padded_to_32(Floats values) {
  values.resize(32);
  return values;
}

TEST(BlockAnswer, Q8_0RoundsTiesAway) {
  BlockCall call = make_ggml_quant(GgmlType::q8_0, 1, 32);
  call.x.fill(padded_to_32({-127, 2.5F, -0.5F, 0x1.fffffep-2F}));
  Bytes expected{0x00, 0x3C, 0x81, 3, 0xFF};
  expected.resize(34);
  EXPECT_EQ(call.result(), expected);
  EXPECT_EQ(restored(std::move(call)), padded_to_32({-127, 3, -1}));
}

TEST(BlockAnswer, Q4_0TakesItsSignFromTheFirstPeak) {
  BlockCall call = make_ggml_quant(GgmlType::q4_0, 1, 32);
  Floats values = padded_to_32({1, 16});
  values[16] = -16;
  call.x.fill(values);
  Bytes expected{0x00, 0xC0, 0xF8, 0x80};
  expected.resize(18, 0x88);
  EXPECT_EQ(call.result(), expected);
  values[0] = 0;
  values[16] = -14;
  EXPECT_EQ(restored(std::move(call)), values);
}

// The outputs must hold no NaN, whose payload may differ between targets.
void expect_same_on_every_target_and_split(BlockCall& call) {
  const Bytes expected = call.result();
  for (const Target& target : targets()) {
    if (!target.runnable) continue;
    for (const int cores : {1, 3, std::numeric_limits<std::int32_t>::max()}) {
      call.execution = {target.name, cores};
      EXPECT_TRUE(call.result() == expected) << target.name << ", " << cores << " cores";
    }
  }
}

void expect_agreement_both_ways(BlockCall call) {
  expect_same_on_every_target_and_split(call);
  BlockCall inverse = std::move(call).inverse(bfloat16);
  expect_same_on_every_target_and_split(inverse);
}

constexpr BlockFormat kFormats[] = {{int8},
                                    {float8_e4m3fn},
                                    {float8_e5m2},
                                    {int8, float32, true},
                                    {uint4, float32, true},
                                    {float8_e4m3fn, float8_e8m0fnu},
                                    {float8_e5m2, float8_e8m0fnu},
                                    {float4_e2m1fn, float8_e8m0fnu},
                                    {float4_e2m1fn, float8_e4m3fn}};

TEST(BlockAgreement, OfEveryFormatAndTileShape) {
  for (const BlockFormat& format : kFormats) {
    for (const Dimensions& block : std::initializer_list<Dimensions>{
             {0, 0, 0}, {1, 1, 0}, {0, 0, 1}, {1, 1, 3}, {1, 1, 32}, {2, 2, 128}}) {
      SCOPED_TRACE(testing::PrintToString(std::tuple(format.y, format.scale, format.asymmetric, block)));
      expect_agreement_both_ways(make_dynamic_quant(format, {3, 5, 601}, block));
    }
  }
}

TEST(BlockAgreement, OfGgmlBlocks) {
  for (const GgmlType type : {GgmlType::q4_0, GgmlType::q8_0})
    expect_agreement_both_ways(make_ggml_quant(type, 7, 19 * 32));
}

TEST(BlockAgreement, OfCallsLargeEnoughForThreads) {
  BlockCall call = make_dynamic_quant({uint4, float32, true}, {301, 1001}, {128, 128});
  call.smooth = make_floats({2, 1001}, uniform_values(997, 0.5F, 2));
  call.group_index = make_group_index(int32, {100, 301});
  expect_agreement_both_ways(std::move(call));
  expect_agreement_both_ways(make_ggml_quant(GgmlType::q4_0, 301, 33 * 32));
}

// Unlike Tensor::fill, keeps Inf and NaN in bfloat16, to which it truncates.
void set_x(BlockCall& call, DType dtype, const Floats& values) {
  call.x = {dtype, call.x.shape};
  if (dtype != bfloat16) return call.x.fill(values);
  for (std::size_t i = 0; i < call.x.size / 2; ++i)
    reinterpret_cast<std::uint16_t*>(call.x.data)[i] =
        std::bit_cast<std::uint32_t>(values[i % values.size()]) >> 16;
}

std::vector<BlockCall> calls_of_every_format(const Dimensions& shape, const Dimensions& block) {
  std::vector<BlockCall> calls;
  for (const BlockFormat& format : kFormats) calls.push_back(make_dynamic_quant(format, shape, block));
  if (block != Dimensions{1, 32} || shape[1] % 32 != 0) return calls;
  for (const GgmlType type : {GgmlType::q4_0, GgmlType::q8_0})
    calls.push_back(make_ggml_quant(type, shape[0], shape[1]));
  return calls;
}

TEST(FusedTiles, AgreeForEveryShapeOfBand) {
  // Neighbouring tiles get scales far apart, so that a scale from the wrong tile shows.
  Floats values = uniform_values(10007, -1, 1);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = std::ldexp(values[i], static_cast<int>(i / 16 * 7 % 11) - 5);
  for (const auto& [columns, height, width] : {std::array{1040, 1, 16},
                                               {1056, 1, 32},
                                               {1070, 1, 32},
                                               {1071, 1, 32},
                                               {960, 1, 48},
                                               {1088, 1, 64},
                                               {1056, 1, 96},
                                               {1152, 1, 128},
                                               {1100, 1, 192},
                                               {4352, 1, 0},
                                               {1024, 0, 0},
                                               {4200, 2, 16},
                                               {8704, 1, 256},
                                               {5440, 1, 320},
                                               {4352, 4, 256},
                                               {4224, 3, 128}}) {
    for (BlockCall& call : calls_of_every_format({5, columns}, {height, width})) {
      for (const DType x : {float32, float16, bfloat16}) {
        set_x(call, x, values);
        call.execution.cores = x == float16 ? 3 : 1;
        expect_targets_agree(call);
      }
    }
  }
}

TEST(FusedTiles, DequantizeEveryCodeAsTheGeneralPathDoes) {
  for (const auto& [columns, height, width] :
       {std::array{1040, 1, 16}, {1056, 1, 96}, {4480, 2, 192}, {1024, 0, 0}}) {
    for (BlockCall& forward : calls_of_every_format({5, columns}, {height, width})) {
      BlockCall call = std::move(forward).inverse(float32);
      // The codes that these skip are NaN or Inf in some format, and NaNs may differ in their payloads.
      for (std::size_t i = 0; i < call.x.size; ++i)
        call.x.data[i] = static_cast<std::uint8_t>(i % 0x7C + i / 0x7C % 2 * 0x80);
      call.execution.cores = 3;
      for (const DType y : {float32, float16, bfloat16}) {
        call.y = {y, call.y.shape};
        if (y == float16) call.global_scale = make_floats({}, {0.3F});
        expect_targets_agree(call);
      }
    }
  }
}

// Each row has one significand for its peaks, under which come all bfloat16 values of the 36 binades below.
TEST(FusedTiles, AgreeOnEveryBFloat16BelowEveryPeak) {
  constexpr int kColumns = 5120;
  for (const int width : {16, 32, 128}) {
    Floats values;
    for (int peak = 0; peak < 128; ++peak) {
      const int top = (120 + peak % 13) * 128 + peak;
      for (int column = 0, below = 0; column < kColumns; ++column) {
        const std::uint32_t size = column % width == 0 ? top : top - below++;
        values.push_back(std::bit_cast<float>((size | (column % 3 == 0 ? 0x8000 : 0)) << 16));
      }
    }
    for (BlockCall& call : calls_of_every_format({128, kColumns}, {1, width})) {
      set_x(call, bfloat16, values);
      expect_targets_agree(call);
    }
  }
}

// One unusual scale sends its whole band to the general path, so each peak has a call of its own.
TEST(FusedTiles, AgreeAtTheLimitsOfTheirScales) {
  constexpr float kInf = std::numeric_limits<float>::infinity();
  Floats peaks = {0, kInf, std::numeric_limits<float>::quiet_NaN(), 0x1.fep127F};
  for (int exponent = -149; exponent < 128; exponent += exponent < -120 || exponent > -90 ? 3 : 1)
    peaks.push_back(std::ldexp(1.5F, exponent));
  for (const int width : {32, 64}) {
    for (BlockCall& call : calls_of_every_format({1, 256}, {1, width})) {
      for (const float peak : peaks) {
        SCOPED_TRACE(peak);
        Floats values = uniform_values(67, -1, 1);
        for (std::size_t i = 0; i < values.size(); ++i)
          values[i] = i % 16 == 5 ? peak
                                  : std::ldexp(values[i] * (std::isfinite(peak) ? peak : 1e38F),
                                               -static_cast<int>(i % 9));
        std::ranges::copy(Floats{0.0F, -0.0F, 0x1p-127F, -0x1p-133F}, values.begin());
        for (const DType x : {float32, bfloat16}) {
          set_x(call, x, values);
          expect_targets_agree(call);
        }
      }
    }
  }
}

TEST(FusedTiles, AgreeForEveryKindOfGlobalScale) {
  BlockCall call = make_dynamic_quant({float4_e2m1fn, float8_e4m3fn}, {4, 256}, {1, 16});
  set_x(call, bfloat16, uniform_values(1009, -9, 9));
  for (const float global :
       {0.003F, -0.7F, 0.0F, 1e-40F, 1e-37F, 3e38F, -std::numeric_limits<float>::infinity()}) {
    call.global_scale = make_floats({}, {global});
    expect_targets_agree(call);
  }
}

float bfloat16_of_bits(int bits) { return std::bit_cast<float>(bits << 16); }

// The tables of NVFP4 are made anew for each global scale. Each row of x has one peak, and under it every
// bfloat16 of the six binades in which the codes change. The peaks reach every significand of a scale.
TEST(FusedTiles, Nvfp4AgreesOnEveryBFloat16ForManyGlobalScales) {
  constexpr int kPeaks = 43;
  constexpr int kColumns = 832;
  Floats values;
  for (int peak = 0; peak < kPeaks; ++peak) {
    const int top = 129 * 128 + 3 * peak;
    for (int column = 0, below = 0; column < kColumns; ++column)
      values.push_back(bfloat16_of_bits(column % 16 == 0 ? top : top - below++) *
                       (column % 3 == 0 ? -1.0F : 1.0F));
  }
  Floats globals = uniform_values(100, 0.01F, 4);
  // These put products on ties, or lie at the ends of a binade.
  globals.insert(globals.end(),
                 {1, 1.125F, 1.25F, 1.5F, 1.75F, 1 / 3.0F, 0.8F, 1 / 7.0F, 0x1.fffffep0F, 0x1.000002p0F});
  for (const int width : {16, 32}) {
    BlockCall call = make_dynamic_quant({float4_e2m1fn, float8_e4m3fn}, {kPeaks, kColumns}, {1, width});
    set_x(call, bfloat16, values);
    for (const float global : globals) {
      SCOPED_TRACE(global);
      call.global_scale = make_floats({}, {global});
      expect_targets_agree(call);
    }
  }
}

// The peaks rise through every finite bfloat16, so the bands cross each limit at which the encoder changes.
TEST(FusedTiles, AgreeForEveryBFloat16Peak) {
  constexpr int kPeaks = 0x7F80;
  constexpr int kWidth = 64;
  Floats values;
  for (int peak = 1; peak <= kPeaks; ++peak) {
    const int top = std::min(peak, kPeaks - 1);
    // Each 16 elements have the same peak. Few results are subnormal.
    for (int i = 0; i < kWidth; ++i) {
      const int below = i % 16 == peak % 16 ? 0 : i == 7 ? 5000 : (i * 37 + peak * 11) % 900;
      values.push_back(bfloat16_of_bits(std::max(top - below, 0)) * (i % 3 == 0 ? -1.0F : 1.0F));
    }
  }
  for (const BlockFormat& format : kFormats) {
    if (format.y == int8 || format.y == uint4) continue;
    const bool nvfp4 = format.scale == float8_e4m3fn;
    BlockCall call = make_dynamic_quant(format, {kPeaks, kWidth}, {1, nvfp4 ? 16 : kWidth});
    set_x(call, bfloat16, values);
    expect_targets_agree(call);
    if (!nvfp4) continue;
    for (const float global : {0x1p-40F, 0.0123F, 0x1p40F}) {
      call.global_scale = make_floats({}, {global});
      expect_targets_agree(call);
    }
  }
}

// A band waits for the peaks of the next before its codes are written, and the general path may come between.
TEST(FusedTiles, AgreeWhereOrdinaryAndUnusualBandsAlternate) {
  constexpr std::int64_t kColumns = 8320;
  Floats values = uniform_values(7 * kColumns, -3, 3);
  for (std::size_t i = 5000; i < values.size(); i += 9001) values[i] = i % 2 == 0 ? 3e38F : 0x1p20F;
  for (const Dimensions& block : {Dimensions{1, 16}, {1, 32}, {3, 128}}) {
    for (BlockCall& call : calls_of_every_format({7, kColumns}, block)) {
      for (const DType x : {float32, bfloat16}) {
        set_x(call, x, values);
        expect_targets_agree(call);
      }
    }
  }
}

// Rounding must not carry a NaN's payload into its sign.
TEST(FusedTiles, DequantizeANaNScaleToBFloat16) {
  BlockCall call = make_dynamic_quant({int8}, {1, 256}, {1, 16}).inverse(bfloat16);
  reinterpret_cast<std::uint32_t*>(call.scale.data)[1] = 0x7FFFFFFF;
  reinterpret_cast<std::uint32_t*>(call.scale.data)[6] = 0xFFFFFFFF;
  expect_targets_agree(call);
}

TEST(FusedTiles, GgmlAgreesAroundEveryTie) {
  for (const auto& [type, peak] : {std::pair{GgmlType::q8_0, 127.0F}, {GgmlType::q4_0, 8.0F}}) {
    // The peak makes the scale 1 in size.
    Floats values;
    for (int halves = 0; halves < 2 * peak; ++halves) {
      const float tie = static_cast<float>(halves) / 2;
      const float under = std::nextafter(tie, 0.0F);
      const float over = std::nextafter(tie, peak);
      values.insert(values.end(), {peak, 0, tie, -tie, under, -under, over, -over});
    }
    BlockCall call = make_ggml_quant(type, 1, 2048);
    call.x.fill(values);
    expect_targets_agree(call);
  }
}

TEST(FusedTiles, Q4_0TakesTheFirstOfTwoOppositePeaks) {
  BlockCall call = make_ggml_quant(GgmlType::q4_0, 1, 32 * 40);
  Floats values = uniform_values(std::size_t{32} * 40, -1, 1);
  for (std::size_t block = 0; block < 40; block += 1 + block % 2) {
    values[32 * block + block * 5 % 32] = 2;
    values[32 * block + (block * 11 + 1) % 32] = -2;
  }
  for (const DType x : {float32, float16, bfloat16}) {
    set_x(call, x, values);
    expect_targets_agree(call);
  }
}

// A large call streams whichever pieces of y are whole cache lines. Small calls never stream, and here give
// the answer.
TEST(FusedTiles, StreamedOutputsEqualThoseOfSmallCalls) {
  constexpr std::int64_t kRows = 3;
  constexpr std::int64_t kRepeats = 480;
  const auto expect_repeats = [](const BlockCall& small, const BlockCall& large) {
    ASSERT_TRUE(small.run().ok() && large.run().ok());
    for (std::size_t i = 0; i < large.y.size; i += small.y.size)
      ASSERT_EQ(std::memcmp(large.y.data + i, small.y.data, small.y.size), 0) << "at byte " << i;
    EXPECT_TRUE(large.y.has_unwritten_margins());
  };
  const Floats values = uniform_values(kRows * 4128, -9, 9);
  const auto expect_both_ways = [&](const auto& make) {
    for (const std::size_t skew : {0, 4}) {
      BlockCall small = make(kRows);
      BlockCall large = make(kRows * kRepeats);
      small.x.fill(values);
      large.x.fill(values);
      large.y = {large.y.dtype, large.y.shape, skew};
      expect_repeats(small, large);
      expect_repeats(std::move(small).inverse(float32), std::move(large).inverse(float32));
    }
  };
  expect_both_ways([](std::int64_t rows) { return make_ggml_quant(GgmlType::q8_0, rows, 4128); });
  expect_both_ways([](std::int64_t rows) {
    return make_dynamic_quant({float4_e2m1fn, float8_e8m0fnu}, {rows, 4128}, {1, 32});
  });
}

}  // namespace
}  // namespace quantfuzz::test
