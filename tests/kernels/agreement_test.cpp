// Compares the fused kernels, which take shortcuts, with the portable target, which takes none. The inputs
// aim at the limits of each shortcut. Other tests check the portable target against the oracle.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "kernels/narrow.h"
#include "tests/kernels/call.h"
#include "tests/kernels/targets_agree.h"

namespace quantfuzz::test {
namespace {

using enum DType;

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
constexpr std::array kByteOutputs = {int8, uint8, int4, float8_e4m3fn, float8_e5m2, hifloat8};

// One special element sends its whole block to the general path, which would hide a bug on another element of
// that block. So the values under test lie on the diagonal of a square matrix, where each has its own scale
// and offset along either axis. Every other element has x = scale.
constexpr std::int64_t kSide = 256;

struct Aimed {
  float x;
  float scale;
  float offset;
};

void expect_agreement_on(const std::vector<Aimed>& aimed, DType x_dtype, DType y_dtype, ScaleOp scale_op) {
  std::vector<float> scales;
  std::vector<float> offsets;
  for (std::size_t i = 0; i < kSide; ++i) {
    scales.push_back(aimed[i % aimed.size()].scale);
    offsets.push_back(aimed[i % aimed.size()].offset);
  }
  Call call{.op = Op::quantize,
            .x = {x_dtype, {kSide, kSide}},
            .scale = {float32, {kSide}},
            .offset = Tensor(float32, {kSide}),
            .y = {y_dtype, {kSide, kSide}}};
  call.scale.fill(scales);
  call.offset->fill(offsets);
  for (const std::int64_t axis : {0, 1}) {
    std::vector<float> x(kSide * kSide);
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = scales[axis == 0 ? i / kSide : i % kSide];
    for (std::size_t i = 0; i < kSide; ++i) x[i * kSide + i] = aimed[i % aimed.size()].x;
    call.x.fill(x);
    call.options = {.axis = axis, .scale_op = scale_op};
    expect_targets_agree(call);
  }
}

TEST(Agreement, OnEveryCastWithATail) {
  std::vector<float> in(0x10000 + 3, 1.5F);
  for (std::uint32_t upper = 0; upper < 0x10000; ++upper) {
    in[upper] = std::bit_cast<float>(upper << 16 | upper % 3);
  }
  for (const internal::NarrowCast& cast : internal::narrow_casts()) {
    const DType to = cast.to;
    const auto cast_on = [&](std::string_view target) {
      const Tensor out(to, {static_cast<std::int64_t>(in.size())});
      EXPECT_TRUE(internal::narrow(in, out.data, to, cast.mode, cast.saturate, target).ok());
      EXPECT_TRUE(out.has_unwritten_margins());
      if (to == float16) {  // NaNs may differ in their payloads.
        for (std::uint16_t& code : std::span(reinterpret_cast<std::uint16_t*>(out.data), in.size())) {
          if ((code & 0x7FFF) > 0x7C00) code = 0x7E00;
        }
      }
      return out.bytes();
    };
    const Bytes expected = cast_on("EMU128");
    for (const Target& target : targets()) {
      EXPECT_TRUE(!target.runnable || cast_on(target.name) == expected)
          << target.name << " to " << static_cast<int>(to);
    }
  }
}

TEST(Agreement, OnEveryCodeOfEveryByteFormat) {
  for (const DType x : {int8, int4, float8_e4m3fn, float8_e5m2, hifloat8}) {
    for (const DType y : {float16, bfloat16}) {  // These casts saturate, so no NaN payloads can differ.
      Call call = make_call(Op::antiquant, 3, 598);
      call.x = {x, call.x.shape};
      call.y = {y, call.y.shape};
      std::iota(call.x.data, call.x.data + call.x.size, std::uint8_t{0});
      expect_targets_agree(call);
    }
  }
}

TEST(Agreement, OnTheTableOfResultsForEveryByte) {
  for (const DType x : {float8_e4m3fn, float8_e5m2, hifloat8}) {
    for (const auto& [scale, y] : {std::pair{float16, float16}, {float32, float16}, {bfloat16, bfloat16}}) {
      Call call{.op = Op::antiquant,
                .x = {x, {5, 771}},
                .scale = {scale, {5}},
                .offset = Tensor(scale, {5}),
                .y = {y, {5, 771}}};
      call.options.axis = 0;
      std::iota(call.x.data, call.x.data + call.x.size, std::uint8_t{0});
      // Only this cast keeps NaN, whose payload may differ between targets.
      if (x == hifloat8 && scale == float16) std::replace(call.x.data, call.x.data + call.x.size, 0x80, 0);
      call.scale.fill({0.3F, -1e-6F, 20000, 1, 1.7F});
      call.offset->fill({0, 2.5F, -0.0F, 0.001F, -300});
      expect_targets_agree(call);
    }
  }
}

// The fused kernel takes two blocks at a time, and has other code for a last one.
TEST(Agreement, OnALastSingleBlock) {
  for (const std::int64_t columns : {16, 48, 96, 192}) {
    for (const DType y : {int8, uint8}) {
      Call call = make_call(Op::quantize, 4, columns);
      call.y = {y, call.y.shape};
      reinterpret_cast<float*>(call.x.data)[2 * columns - 1] = kNaN;
      reinterpret_cast<float*>(call.x.data)[3 * columns - 2] = 3e30F;
      expect_targets_agree(call);
    }
  }
}

TEST(Agreement, OnDirectedRoundingOfProducts) {
  std::vector<float> values = uniform_values(1021, -9, 9);
  std::ranges::copy(std::array{0.0F, -0.0F, 1e-40F, -1e-40F, 3.0F, -3.0F, 2.5F, -8.5F}, values.begin());
  std::ranges::copy(std::array{kNaN, kInf, -kInf, 4e4F, -130.0F}, values.begin() + 500);
  for (const RoundMode mode : {RoundMode::floor, RoundMode::ceil, RoundMode::trunc}) {
    for (const auto& [x, y] : {std::pair{float32, int8}, {float16, int8}, {bfloat16, int4}}) {
      for (const std::int64_t axis : {0, 1}) {
        Call call{.op = Op::ascend_quant,
                  .x = {x, {576, 576}},
                  .scale = {x, {576}},
                  .offset = Tensor(x, {576}),
                  .y = {y, {576, 576}}};
        call.options = {.axis = axis, .round_mode = mode};
        call.x.fill(values);
        call.scale.fill({1, -1, 0.3F, 14});
        call.offset->fill({0, -0.0F, 0.7F});
        expect_targets_agree(call);
      }
    }
  }
}

TEST(Agreement, NearTies) {
  std::mt19937 random(kSide);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
  const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
  std::uniform_real_distribution<float> unit(1, 2);
  for (const DType y : kByteOutputs) {
    for (int round = 0; round < 24; ++round) {
      std::vector<Aimed> aimed(kSide);
      for (auto& [x, scale, offset] : aimed) {
        scale = std::ldexp(unit(random), between(-40, 39));
        offset = round % 3 == 0 ? 0 : (unit(random) - 1.5F) * 512;
        const double tie = y == int4    ? between(-9, 7) + 0.5
                           : y == int8  ? between(-129, 127) + 0.5
                           : y == uint8 ? between(-1, 255) + 0.5
                                        : std::ldexp(between(16, 31), between(-14, 5));
        x = std::bit_cast<float>(std::bit_cast<int>(static_cast<float>((tie - offset) * scale)) +
                                 between(-4, 4));
      }
      expect_agreement_on(aimed, float32, y, ScaleOp::divide);
    }
  }
}

TEST(Agreement, OnSpecialValuesAndAtTheLimitsOfEachShortcut) {
  const std::vector<Aimed> parameters = {
      {0, 1, 0},         {0, 1, -0.0F},     {0, -3, -0.0F}, {0, 0x1p-40F, 0},  {0, 0x1p40F, 0},
      {0, 0x1p-126F, 0}, {0, 1e-40F, 0},    {0, 0, 1},      {0, kInf, 1},      {0, kNaN, 1},
      {0, 3, -1e-42F},   {0, 3, 0x1p-30F},  {0, 0.7F, 256}, {0, 1, -40000.5F}, {0, 1, kInf},
      {0, 1, kNaN},      {0, 3e38F, -0.0F}, {0, 0.1F, 0.5F}};
  for (const DType y : kByteOutputs) {
    for (const Aimed& shared : parameters) {
      std::vector<Aimed> aimed;
      for (const float size : {0.0F, 1e-45F, 1e-39F, 0x1p-126F, 1e-30F, 0.5F, 464.0F, 32767.6F, 40001.0F,
                               3e9F, 3e38F, kInf, kNaN}) {
        aimed.push_back({size, shared.scale, shared.offset});
        aimed.push_back({-size, shared.scale, shared.offset});
      }
      SCOPED_TRACE(testing::Message() << "scale " << shared.scale << ", offset " << shared.offset);
      expect_agreement_on(aimed, float32, y, ScaleOp::divide);
      expect_agreement_on(aimed, y == int8 ? float16 : float32, y, ScaleOp::multiply);
    }
  }
}

TEST(Agreement, OnTheTableForFloat8WithEvery16BitInput) {
  std::vector<float> scales = {1,     3,  0x1.fffffep0F, 0x1.000002p0F, 0x1p-40F, 0x1p40F, 0x1.6a09e6p-9F,
                               1e-6F, 700};
  for (const float exponent : uniform_values(24, -16, 10)) scales.push_back(std::exp2(exponent));
  // The kernel stops using its table after a few misses in a run, so each run covers only about a binade of
  // inputs. Zeros separate the inputs, so that a block that misses the table holds few other inputs.
  constexpr std::int64_t kColumns = 2048;
  constexpr std::int64_t kSpacing = 2;
  constexpr std::int64_t kRows = 65536 * kSpacing / kColumns;
  for (const DType x : {float16, bfloat16}) {
    for (const DType y : {float8_e4m3fn, float8_e5m2}) {
      Call call{.op = Op::quantize,
                .x = {x, {kRows, kColumns}},
                .scale = {float32, {kRows}},
                .y = {y, {kRows, kColumns}}};
      call.options.axis = 0;
      call.execution.tile_columns = x == bfloat16 ? 256 : 0;
      call.x.fill({0.0F, -0.0F, 0.0F});
      for (int code = 0; code < 65536; ++code) {
        // Negative codes go downwards, so that each end of the table is reached from the inside.
        reinterpret_cast<std::uint16_t*>(call.x.data)[code * kSpacing] = code < 0x8000 ? code : code ^ 0x7FFF;
      }
      for (const float scale : scales) {
        SCOPED_TRACE(scale);
        call.scale.fill({scale});
        expect_targets_agree(call);
      }
    }
  }
}

TEST(Agreement, WhereAShortProductFusesWithItsSum) {
  Call call{.op = Op::ascend_quant,
            .x = {bfloat16, {kSide, kSide}},
            .scale = {bfloat16, {kSide}},
            .offset = Tensor(bfloat16, {kSide}),
            .y = {int8, {kSide, kSide}}};
  call.x.fill(uniform_values(10007, -9, 9));
  call.scale.fill(uniform_values(101, -20, 20));
  call.offset->fill(uniform_values(53, -4, 4));
  expect_targets_agree(call);
  // An overflowing product plus Inf of the other sign is NaN only if the multiply and the add are not fused.
  call.x.fill({3e38F});
  for (const int sign : {0, 1}) {
    call.scale.fill({sign == 0 ? -3e38F : 3e38F});
    std::fill_n(reinterpret_cast<std::uint16_t*>(call.offset->data), kSide, 0x7F80 | sign << 15);
    expect_targets_agree(call);
  }
}

TEST(Agreement, OnTheTableForInt4Groups) {
  for (const auto& [scale, y] : {std::pair{float16, float16}, {float32, float16}, {bfloat16, bfloat16}}) {
    for (const std::int64_t columns : {1024, 1100}) {
      Call call = make_call(Op::antiquant, 8, columns);
      call.x.dtype = int4;
      call.y = {y, {8, columns}};
      call.group_size = 256;
      call.scale = {scale, {8, (columns + 255) / 256}};
      call.offset = {scale, call.scale.shape};
      call.scale.fill({0.3F, -1e-6F, 20000, 0, 1.7F});
      call.offset->fill(uniform_values(7, -9, 9));
      expect_targets_agree(call);
    }
  }
}

// Large calls use non-temporal stores. Those need alignment, so the ends of each run take another code path.
TEST(Agreement, WhenTheOutputIsStreamed) {
  struct Layout {
    std::int64_t columns;
    std::size_t skew;
    std::int64_t axis;
  };
  for (const auto& [columns, skew, axis] : {Layout{4096, 0, 1}, {4096, 4, 0}, {5002, 60, 1}}) {
    for (const Op op : {Op::quantize, Op::antiquant}) {
      Call call = make_call(op, 1603, columns);
      call.y = {op == Op::quantize && axis == 0 ? int4 : call.y.dtype, call.y.shape, skew};
      call.options.axis = axis;
      call.scale.shape = call.offset->shape = {call.x.shape[axis]};
      expect_targets_agree(call);
    }
  }
}

TEST(Agreement, WhenTheGeneralPathIsStreamed) {
  Call call = make_call(Op::quantize, 1400, 4096);
  call.options.round_mode = RoundMode::floor;
  const Bytes streamed = call.result();
  call.y = {int8, call.y.shape, 1};  // No piece of this y starts on a cache line, so none is streamed.
  EXPECT_TRUE(call.result() == streamed);
}

TEST(Agreement, WithNarrowOffsetsAndWithPairsOfColumns) {
  for (const auto& [rows, columns, skew] : {std::array{9, 3074, 0}, {2600, 4096, 0}, {2600, 4002, 6}}) {
    for (const Op op : {Op::ascend_quant, Op::group_quant}) {
      Call call = make_call(op, rows, columns);
      call.x = {bfloat16, call.x.shape};
      call.scale = {bfloat16, call.scale.shape};
      call.offset = {bfloat16, call.offset->shape};
      call.y = {op == Op::group_quant ? int4 : int8, call.y.shape, static_cast<std::size_t>(skew)};
      std::vector<float> values = uniform_values(10007, -9, 9);
      for (const float special : {kNaN, kInf, -kInf, -130.0F})
        values.insert(values.end() - 2000, 300, special);
      call.x.fill(values);
      call.scale.fill(uniform_values(101, -2, 2));
      call.offset->fill(uniform_values(53, -4, 4));
      expect_targets_agree(call);
    }
  }
}

TEST(Agreement, WhenATablesOutputIsStreamed) {
  Call float8{.op = Op::per_token_quant,
              .x = {float16, {2100, 4099}},
              .scale = {float32, {2100}},
              .y = {float8_e4m3fn, {2100, 4099}, 1}};
  float8.x.fill(uniform_values(10007, -3, 3));
  expect_targets_agree(float8);

  Call groups{.op = Op::antiquant,
              .x = {int4, {2500, 4096}},
              .scale = {bfloat16, {2500, 32}},
              .y = {bfloat16, {2500, 4096}},
              .group_size = 128};
  groups.x.fill(uniform_values(10007, -8, 7));
  groups.scale.fill(uniform_values(101, -3, 3));
  expect_targets_agree(groups);
}

}  // namespace
}  // namespace quantfuzz::test
