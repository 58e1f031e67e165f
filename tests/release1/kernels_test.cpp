// A caller of release 1's kernels.h and types.h. It must compile and pass unedited in every later release.
// Structs are initialized both by position and by name, since users do both.
#include <gtest/gtest.h>
#include <quantfuzz/kernels.h>
#include <quantfuzz/types.h>

#include <cstring>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

namespace {

using namespace quantfuzz;
using Bytes = std::vector<std::uint8_t>;
using Codes = std::vector<std::int8_t>;
using Floats = std::vector<float>;
using Halves = std::vector<std::uint16_t>;
using Shape = std::vector<std::int64_t>;

template <class Enum>
constexpr bool count_from_zero(std::initializer_list<Enum> values) {
  std::int32_t next = 0;
  for (const Enum value : values) {
    if (static_cast<std::int32_t>(value) != next++) return false;
  }
  return std::is_same_v<std::underlying_type_t<Enum>, std::int32_t>;
}

static_assert(count_from_zero({DType::float32, DType::float16, DType::bfloat16, DType::int8, DType::uint8,
                               DType::int4, DType::int32, DType::int64, DType::float8_e4m3fn,
                               DType::float8_e5m2, DType::hifloat8}));
static_assert(count_from_zero({RoundMode::round, RoundMode::floor, RoundMode::ceil, RoundMode::trunc,
                               RoundMode::hybrid}));
static_assert(count_from_zero({ScaleOp::divide, ScaleOp::multiply}));
static_assert(count_from_zero({Reason::ok, Reason::invalid_argument, Reason::no_groups,
                               Reason::group_index_negative, Reason::group_index_exceeds_rows,
                               Reason::group_index_decreasing, Reason::group_index_last_mismatch,
                               Reason::group_size_not_multiple_of_32, Reason::narrow_int4,
                               Reason::narrow_odd_rows}));
static_assert(Status{}.ok() && Status{}.position == -1 && *Status{}.message == '\0');
static_assert(!Status{Reason::no_groups, 2, "why"}.ok());
static_assert(!Target{}.runnable && Target{"NEON", true}.name == "NEON");
static_assert(Execution{}.target.empty() && Execution{}.cores == 1 && Execution{}.tile_columns == 0 &&
              !Execution{}.device_trap);
static_assert(TensorView{}.data == nullptr && TensorView{}.dtype == DType::float32 &&
              TensorView{}.shape.empty());
static_assert(MutableTensorView{}.data == nullptr && MutableTensorView{}.dtype == DType::float32 &&
              MutableTensorView{}.shape.empty());

template <class Values>
struct Tensor {
  DType dtype;
  Shape shape;
  Values values;

  [[nodiscard]] TensorView in() const { return {values.data(), dtype, shape}; }
  MutableTensorView out() { return {.data = values.data(), .dtype = dtype, .shape = shape}; }
};

Tensor<Floats> floats(Shape shape, Floats values) {
  return {DType::float32, std::move(shape), std::move(values)};
}

const Tensor<Floats> kOne = floats({}, {1});
const Tensor<Floats> kTwo = floats({1}, {2});

TEST(kernels, QuantizeTakesEachOption) {
  const auto x = floats({2, 2}, {5, -5, 6, 600});
  const auto scale = floats({2}, {2, 4});
  const auto with = [&](const QuantizeOptions& options) {
    Tensor<Codes> y{DType::int8, {2, 2}, Codes(4)};
    EXPECT_TRUE(quantize(x.in(), scale.in(), std::nullopt, y.out(), options).ok());
    return y.values;
  };
  EXPECT_EQ(with({}), (Codes{2, -1, 3, 127}));
  EXPECT_EQ(with({.axis = 0}), (Codes{2, -2, 2, 127}));
  EXPECT_EQ(with({.scale_op = ScaleOp::multiply}), (Codes{10, -20, 12, 127}));
  EXPECT_EQ(with({.sqrt_mode = true}), (Codes{1, 0, 2, 38}));
  EXPECT_EQ(with({.round_mode = RoundMode::floor}), (Codes{2, -2, 3, 127}));
  EXPECT_EQ(with({.round_mode = RoundMode::ceil}), (Codes{3, -1, 3, 127}));
  EXPECT_EQ(with({0, ScaleOp::divide, true, RoundMode::trunc}), (Codes{1, -1, 0, 37}));
}

TEST(kernels, QuantizeWritesEachDType) {
  const Tensor<Halves> x{DType::bfloat16, {2}, {0x3F80, 0xC000}};  // 1, -2
  const auto to = [&](DType dtype, std::size_t bytes) {
    Tensor<Bytes> y{dtype, {2}, Bytes(bytes)};
    EXPECT_TRUE(quantize(x.in(), kOne.in(), {}, y.out()).ok());
    return y.values;
  };
  EXPECT_EQ(to(DType::int8, 2), (Bytes{0x01, 0xFE}));
  EXPECT_EQ(to(DType::uint8, 2), (Bytes{0x01, 0x00}));
  EXPECT_EQ(to(DType::int4, 1), (Bytes{0xE1}));
  EXPECT_EQ(to(DType::int32, 8), (Bytes{0x01, 0, 0, 0, 0xFE, 0xFF, 0xFF, 0xFF}));
  EXPECT_EQ(to(DType::float8_e4m3fn, 2), (Bytes{0x38, 0xC0}));
  EXPECT_EQ(to(DType::float8_e5m2, 2), (Bytes{0x3C, 0xC0}));
  EXPECT_EQ(to(DType::hifloat8, 2), (Bytes{0x08, 0x90}));
}

TEST(kernels, HybridRoundingMovesAnExactValue) {
  const auto x = floats({1}, {16});
  Tensor<Bytes> y{DType::hifloat8, {1}, Bytes(1)};
  ASSERT_TRUE(quantize(x.in(), kOne.in(), {}, y.out(), {.round_mode = RoundMode::hybrid}).ok());
  EXPECT_EQ(y.values, Bytes{0x41});  // 20
}

TEST(kernels, EachRunnableTargetTakesEachHint) {
  const auto x = floats({2, 2}, {0.5, 1.5, 2.5, -300});
  const Tensor<Codes> offset{DType::int8, {1}, {1}};
  const std::span<const Target> all = targets();
  int ran = 0;
  for (const Target& target : all) {
    Tensor<Codes> y{DType::int8, {2, 2}, Codes(4)};
    const Status status = quantize(x.in(), kOne.in(), offset.in(), y.out(), {}, {target.name, 3, 64, false});
    EXPECT_EQ(status.ok(), target.runnable) << target.name;
    EXPECT_EQ(y.values, target.runnable ? (Codes{2, 2, 4, -128}) : Codes(4)) << target.name;
    ran += target.runnable ? 1 : 0;
  }
  EXPECT_GT(ran, 0);
}

TEST(kernels, AscendQuantTakesEachOption) {
  const auto x = floats({2, 2}, {1.25, 1.25, -3, 100});
  const auto scale = floats({2}, {2, 3});
  const auto offset = floats({2}, {0, 1});
  Tensor<Codes> y{DType::int8, {2, 2}, Codes(4)};
  ASSERT_TRUE(ascend_quant(x.in(), scale.in(), offset.in(), y.out()).ok());
  EXPECT_EQ(y.values, (Codes{2, 5, -6, 127}));
  const AscendQuantOptions options{.axis = 0, .sqrt_mode = false, .round_mode = RoundMode::ceil};
  ASSERT_TRUE(ascend_quant(x.in(), scale.in(), offset.in(), y.out(), options).ok());
  EXPECT_EQ(y.values, (Codes{3, 3, -8, 127}));
  ASSERT_TRUE(ascend_quant(x.in(), scale.in(), {}, y.out(), {-1, true, RoundMode::round}, {.cores = 2}).ok());
  EXPECT_EQ(y.values, (Codes{5, 11, -12, 127}));
}

TEST(kernels, GroupQuantScalesEachGroupOfRows) {
  const auto x = floats({3, 1}, {1, 2, 3});
  const auto scale = floats({2, 1}, {10, -1});
  const Tensor<std::vector<std::int32_t>> ends{DType::int32, {2}, {2, 3}};
  Tensor<Codes> y{DType::int8, {3, 1}, Codes(3)};
  ASSERT_TRUE(group_quant(x.in(), scale.in(), ends.in(), kTwo.in(), y.out()).ok());
  EXPECT_EQ(y.values, (Codes{12, 22, -1}));
}

Status group_three_rows(const Shape& ends, const Execution& execution = {}) {
  const auto groups = static_cast<std::int64_t>(ends.size());
  const auto x = floats({3, 1}, {1, 2, 3});
  const auto scale = floats({groups, 1}, Floats(groups, 1));
  const Tensor<Shape> index{DType::int64, {groups}, ends};
  Tensor<Codes> y{DType::int8, {3, 1}, Codes(3)};
  const Status status = group_quant(x.in(), scale.in(), index.in(), std::nullopt, y.out(), execution);
  EXPECT_EQ(y.values, status.ok() ? (Codes{1, 2, 3}) : Codes(3));
  return status;
}

TEST(kernels, GroupQuantGivesTheReasonAndPositionOfATrap) {
  const auto refusal = [](const Shape& ends) {
    const Status status = group_three_rows(ends);
    EXPECT_GT(std::strlen(status.message), 0U);
    return std::pair<Reason, int>(status.reason, status.position);
  };
  EXPECT_EQ(refusal({}), std::pair(Reason::no_groups, -1));
  EXPECT_EQ(refusal({-1, 3}), std::pair(Reason::group_index_negative, 0));
  EXPECT_EQ(refusal({1, 4}), std::pair(Reason::group_index_exceeds_rows, 1));
  EXPECT_EQ(refusal({1, 2, 1, 3}), std::pair(Reason::group_index_decreasing, 2));
  EXPECT_EQ(refusal({1, 2}), std::pair(Reason::group_index_last_mismatch, 1));
}

TEST(kernels, DeviceTrapEndsTheProcessOnATrapPathOnly) {
  const Execution execution{.target = "", .cores = 1, .tile_columns = 0, .device_trap = true};
  EXPECT_TRUE(group_three_rows({1, 3}, execution).ok());
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(static_cast<void>(group_three_rows({1, 2}, execution)), "");
}

TEST(kernels, PerTokenQuantSaturatesOnRequest) {
  const auto x = floats({2, 2}, {448, -1, 0, 0});
  Tensor<Bytes> y{DType::float8_e4m3fn, {2, 2}, Bytes(4)};
  auto scale = floats({2}, {-1, -1});
  ASSERT_TRUE(per_token_quant(x.in(), y.out(), scale.out()).ok());
  EXPECT_EQ(scale.values, (Floats{448 * (1.0F / 448), 0}));
  EXPECT_EQ(y.values[2] & 0x7F, 0x7F);  // NaN
  const PerTokenQuantOptions options{.saturate = true};
  ASSERT_TRUE(per_token_quant(x.in(), y.out(), scale.out(), options, {.tile_columns = 64}).ok());
  EXPECT_EQ(y.values, (Bytes{0x7E, 0xB8, 0, 0}));
}

TEST(kernels, AntiquantTakesEachOption) {
  const Tensor<Bytes> x{DType::int4, {2, 2}, {0xE1, 0xC3}};  // 1, -2, 3, -4
  const auto channels = floats({2}, {2, 10});
  const auto groups = floats({1, 2}, {0.5, 3});
  auto y = floats({2, 2}, Floats(4));
  ASSERT_TRUE(antiquant(x.in(), kTwo.in(), kOne.in(), y.out()).ok());
  EXPECT_EQ(y.values, (Floats{4, -2, 8, -6}));
  ASSERT_TRUE(antiquant(x.in(), channels.in(), {}, y.out(), {.axis = 0}, {.cores = 2}).ok());
  EXPECT_EQ(y.values, (Floats{2, -4, 30, -40}));
  ASSERT_TRUE(antiquant(x.in(), groups.in(), {}, y.out(), {.axis = 0, .group_size = 2}).ok());
  EXPECT_EQ(y.values, (Floats{0.5, -6, 1.5, -12}));
  EXPECT_EQ(antiquant(x.in(), groups.in(), {}, y.out(), AntiquantOptions{0, 2, true}).reason,
            Reason::group_size_not_multiple_of_32);
  EXPECT_EQ(antiquant(x.in(), channels.in(), {}, y.out(), {.device_asserts = true}).reason,
            Reason::narrow_int4);

  const Tensor<Codes> row{DType::int8, {1, 2}, {1, -2}};
  Tensor<Halves> halves{DType::float16, {1, 2}, Halves(2)};
  EXPECT_EQ(antiquant(row.in(), channels.in(), {}, halves.out(), {.device_asserts = true}).reason,
            Reason::narrow_odd_rows);
  ASSERT_TRUE(antiquant(row.in(), channels.in(), {}, halves.out()).ok());
  EXPECT_EQ(halves.values, (Halves{0x4000, 0xCD00}));  // 2, -20
}

TEST(kernels, AnInvalidCallWritesNothing) {
  const auto x = floats({2}, {1, 2});
  Tensor<Codes> y{DType::int8, {2}, {7, 7}};
  const Status status = quantize(x.in(), kOne.in(), {}, y.out(), {.axis = 1});
  EXPECT_EQ(status.reason, Reason::invalid_argument);
  EXPECT_EQ(status.position, -1);
  EXPECT_EQ(y.values, (Codes{7, 7}));
}

}  // namespace
