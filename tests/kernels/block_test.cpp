// The block functions: answers worked out from the contract, and agreement between targets and splits.
#include <gtest/gtest.h>

#include <cstring>
#include <limits>

#include "tests/kernels/block_call.h"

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

TEST(BlockAgreement, OfEveryFormatAndTileShape) {
  for (const BlockFormat& format : std::initializer_list<BlockFormat>{{int8},
                                                                      {float8_e4m3fn},
                                                                      {float8_e5m2},
                                                                      {int8, float32, true},
                                                                      {uint4, float32, true},
                                                                      {float8_e4m3fn, float8_e8m0fnu},
                                                                      {float8_e5m2, float8_e8m0fnu},
                                                                      {float4_e2m1fn, float8_e8m0fnu},
                                                                      {float4_e2m1fn, float8_e4m3fn}}) {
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

}  // namespace
}  // namespace quantfuzz::test
