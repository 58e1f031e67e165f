// The model's casts against the oracle's, which share no code, on every 16-bit input.
#include <gtest/gtest.h>

#include <bit>

#include "ascendc/model/numbers.h"
#include "oracle/cast.h"

namespace quantfuzz::ascend::model {
namespace {

struct Target {
  Type type;
  DType dtype;
  Round round;
  oracle::Rounding rounding;
};

std::vector<Target> targets() {
  using enum oracle::Rounding;
  return {{Type::f16, DType::float16, Round::even, ties_even},
          {Type::bf16, DType::bfloat16, Round::even, ties_even},
          {Type::e4m3, DType::float8_e4m3fn, Round::even, ties_even},
          {Type::e5m2, DType::float8_e5m2, Round::even, ties_even},
          {Type::hif8, DType::hifloat8, Round::away, ties_away},
          {Type::hif8, DType::hifloat8, Round::hybrid, hybrid},
          {Type::e2m1, DType::float4_e2m1fn, Round::even, ties_even},
          {Type::i32, DType::int32, Round::even, ties_even},
          {Type::u8, DType::uint8, Round::away, ties_away},
          {Type::i4, DType::int4, Round::trunc, trunc},
          {Type::i8, DType::int8, Round::floor, floor},
          {Type::i16, DType::int16, Round::ceil, ceil}};
}

TEST(Casts, AgreeWithTheOracleOnEvery16BitInput) {
  for (const auto& [from, from_dtype] :
       {std::pair(Type::f16, DType::float16), {Type::bf16, DType::bfloat16}}) {
    for (const Target& to : targets()) {
      for (const bool saturate : {true, false}) {
        // The oracle has no integer cast that wraps, and a cast to the same type rounds to a whole number.
        if ((!saturate && (!is_float(to.type) || to.type == Type::e2m1)) || to.type == from) continue;
        const oracle::Cast cast = {to.dtype, to.rounding,
                                   saturate ? oracle::Overflow::saturate : oracle::Overflow::plain,
                                   saturate ? oracle::NanCast::zero : oracle::NanCast::keep};
        for (std::uint32_t code = 0; code < 1 << 16; ++code) {
          std::uint32_t got = 0;
          convert(to.type, reinterpret_cast<std::uint8_t*>(&got), from,
                  reinterpret_cast<std::uint8_t*>(&code), 1, to.round, saturate);
          const std::uint32_t expected = oracle::encode(oracle::decode(from_dtype, code), cast);
          if (!oracle::same_value(to.dtype, got, expected))
            FAIL() << name_of(from) << " " << code << " to " << name_of(to.type) << ": " << got << ", not "
                   << expected;
        }
      }
    }
  }
}

TEST(Casts, RoundFloatsInEachDirection) {
  constexpr Round kRounds[] = {Round::even, Round::away, Round::floor, Round::ceil, Round::trunc, Round::odd};
  const auto halves = [&](float value) {
    std::vector<int> codes;
    for (const Round round : kRounds) {
      std::uint16_t code = 0;
      encode(Type::f16, &value, reinterpret_cast<std::uint8_t*>(&code), 1, round, false);
      codes.push_back(code);
    }
    return codes;
  };
  using Codes = std::vector<int>;
  EXPECT_EQ(halves(1), Codes(6, 0x3C00));
  EXPECT_EQ(halves(1 + 0x1p-11F), Codes({0x3C00, 0x3C01, 0x3C00, 0x3C01, 0x3C00, 0x3C01}));
  EXPECT_EQ(halves(-0x1p-25F), Codes({0x8000, 0x8001, 0x8001, 0x8000, 0x8000, 0x8001}));
  EXPECT_EQ(halves(0x1.000002p-25F), Codes({1, 1, 0, 1, 0, 1}));
  EXPECT_EQ(halves(0x1p-149F), Codes({0, 0, 0, 1, 0, 1}));
  EXPECT_EQ(halves(-1e6F), Codes({0xFC00, 0xFC00, 0xFC00, 0xFBFF, 0xFBFF, 0xFBFF}));
  EXPECT_EQ(halves(__builtin_inff()), Codes(6, 0x7C00));
}

TEST(Casts, DecodeEvery8BitFloatAsTheOracleDoes) {
  for (const Target& each : targets()) {
    if (!is_float(each.type) || bits_of(each.type) > 8) continue;
    for (int code = 0; code < 1 << bits_of(each.type); ++code) {
      const auto byte = static_cast<std::uint8_t>(code);
      float value = 0;
      decode(each.type, &byte, &value, 1);
      const auto expected = static_cast<float>(oracle::decode(each.dtype, code));
      EXPECT_TRUE(oracle::same_value(DType::float32, std::bit_cast<std::uint32_t>(value),
                                     std::bit_cast<std::uint32_t>(expected)))
          << name_of(each.type) << " " << code;
    }
  }
}

}  // namespace
}  // namespace quantfuzz::ascend::model
