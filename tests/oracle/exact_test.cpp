// Checks the oracle's exact arithmetic against two independent references: rational arithmetic and the CPU.
#include "oracle/exact.h"

#include <gtest/gtest.h>

#include <bit>
#include <boost/multiprecision/cpp_int.hpp>
#include <cmath>

#include "harness/generate/random.h"
#include "oracle/cast.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace quantfuzz::oracle {
namespace {

using boost::multiprecision::cpp_int;
using boost::multiprecision::cpp_rational;
using harness::Random;

cpp_rational power_of_two(int exponent) {
  const cpp_rational power(cpp_int(cpp_int(1) << std::abs(exponent)));
  return exponent >= 0 ? power : cpp_rational(1 / power);
}

// Round to nearest even, from the definition. `exact` is not zero.
double nearest(const cpp_rational& exact, Format format) {
  const cpp_rational size = abs(exact);
  int exponent = static_cast<int>(msb(numerator(size))) - static_cast<int>(msb(denominator(size)));
  if (power_of_two(exponent) > size) --exponent;
  const int quantum = std::max(exponent, format.min_exponent) - format.precision + 1;
  const cpp_rational quanta = size / power_of_two(quantum);
  cpp_int whole = numerator(quanta) / denominator(quanta);
  const cpp_rational twice_rest = 2 * (quanta - whole);
  if (twice_rest > 1 || (twice_rest == 1 && whole % 2 == 1)) ++whole;
  const bool overflows = whole * power_of_two(quantum) >= power_of_two(format.max_exponent + 1);
  const double magnitude = overflows ? kInfinity : std::ldexp(whole.convert_to<double>(), quantum);
  return exact < 0 ? -magnitude : magnitude;
}

// A random nonzero value of the format. Short significands produce ties, and extreme exponents produce
// subnormals and overflow.
double finite_value(Format format, Random& random) {
  const auto kept =
      static_cast<int>(random.one_in(2) ? format.precision : random.between(1, format.precision));
  const auto significand = static_cast<double>(random.next() >> (64 - kept) | 1);
  const int lowest = format.min_exponent - format.precision + 1;
  const int highest = format.max_exponent - kept + 1;
  const std::int64_t centre = random.pick<std::int64_t>(
      {-kept, -kept, -kept, lowest, highest, lowest / 2, highest / 2, random.between(lowest, highest)});
  const std::int64_t exponent =
      std::clamp<std::int64_t>(centre + random.between(-format.precision, format.precision), lowest, highest);
  return random.sign() * std::ldexp(significand, static_cast<int>(exponent));
}

testing::AssertionResult same_bits(double got, double expected) {
  if ((std::isnan(got) && std::isnan(expected)) ||
      std::bit_cast<std::uint64_t>(got) == std::bit_cast<std::uint64_t>(expected)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << std::hexfloat << got << " should be " << expected;
}

TEST(Exact, AgreesWithRationals) {
  Random random(1);
  for (const Format format : {kFloat16, kBFloat16, kFloat32, kFloat64}) {
    for (int i = 0; i < 8000; ++i) {
      const double a = finite_value(format, random);
      const double b = finite_value(format, random);
      // The rounded product, negated, cancels all but the bits that only a fused operation keeps.
      const double cancelling = -exact::multiply(a, b, format);
      const double c =
          std::isfinite(cancelling) && random.one_in(3) ? cancelling : finite_value(format, random);
      const cpp_rational p(a);
      const cpp_rational q(b);
      const auto rounded = [&](const cpp_rational& value) {
        return value == 0 ? 0.0 : nearest(value, format);
      };
      ASSERT_TRUE(same_bits(exact::add(a, b, format), rounded(p + q))) << a << " + " << b;
      ASSERT_TRUE(same_bits(exact::multiply(a, b, format), rounded(p * q))) << a << " * " << b;
      ASSERT_TRUE(same_bits(exact::divide(a, b, format), rounded(p / q))) << a << " / " << b;
      ASSERT_TRUE(same_bits(exact::fused_multiply_add(a, b, c, format), rounded(p * q + cpp_rational(c))))
          << a << " * " << b << " + " << c;
      ASSERT_TRUE(same_bits(exact::round(a, kFloat16), nearest(p, kFloat16))) << a;
    }
  }
}

TEST(Exact, SpecialValuesFollowIeee) {
  std::vector<float> values = {0, 1, 1e-45F, 1.17549435e-38F, 3.4028235e38F, INFINITY, NAN};
  for (std::size_t i = values.size(); i-- > 0;) values.push_back(-values[i]);
  for (const float a : values) {
    for (const float b : values) {
      EXPECT_TRUE(same_bits(exact::add(a, b, kFloat32), a + b)) << a << " + " << b;
      EXPECT_TRUE(same_bits(exact::multiply(a, b, kFloat32), a * b)) << a << " * " << b;
      EXPECT_TRUE(same_bits(exact::divide(a, b, kFloat32), a / b)) << a << " / " << b;
      for (const float c : values)
        EXPECT_TRUE(same_bits(exact::fused_multiply_add(a, b, c, kFloat32), std::fma(a, b, c)));
    }
  }
}

TEST(Exact, RoundsToIntegersAsLibmDoes) {
  Random random(2);
  for (int i = 0; i < 100000; ++i) {
    const double value = finite_value(kFloat32, random);
    ASSERT_TRUE(same_bits(exact::round_to_integer(value, Rounding::ties_even), std::nearbyint(value)));
    ASSERT_TRUE(same_bits(exact::round_to_integer(value, Rounding::ties_away), std::round(value)));
    ASSERT_TRUE(same_bits(exact::round_to_integer(value, Rounding::floor), std::floor(value)));
    ASSERT_TRUE(same_bits(exact::round_to_integer(value, Rounding::ceil), std::ceil(value)));
    ASSERT_TRUE(same_bits(exact::round_to_integer(value, Rounding::trunc), std::trunc(value)));
  }
  EXPECT_EQ(exact::round_to_integer(-2.5, Rounding::ties_up), -2);
  EXPECT_EQ(exact::round_to_integer(2.5, Rounding::ties_up), 3);
  EXPECT_EQ(exact::round_to_integer(-1.5, Rounding::ties_toward_zero), -1);
}

#if defined(__x86_64__)
bool cpu_converts_float16() { return __builtin_cpu_supports("avx2") != 0; }  // Every CPU with AVX2 has F16C.
__attribute__((target("f16c"))) std::uint16_t cpu_narrow(float value) { return _cvtss_sh(value, 0); }
__attribute__((target("f16c"))) float cpu_widen(std::uint16_t code) { return _cvtsh_ss(code); }
#else
bool cpu_converts_float16() { return true; }
std::uint16_t cpu_narrow(float value) { return std::bit_cast<std::uint16_t>(static_cast<_Float16>(value)); }
float cpu_widen(std::uint16_t code) { return static_cast<float>(std::bit_cast<_Float16>(code)); }
#endif

TEST(Formats, Float16AgreesWithTheCpu) {
  if (!cpu_converts_float16()) GTEST_SKIP() << "this CPU has no float16 conversion";
  for (std::uint32_t code = 0; code <= 0xFFFF; ++code)
    ASSERT_TRUE(same_bits(decode(DType::float16, code), cpu_widen(code)));
  for (std::uint32_t high = 0; high < 1 << 20; ++high) {
    for (const std::uint32_t low : {0, 1, 0xFFF}) {
      const auto value = std::bit_cast<float>(high << 12 | low);
      ASSERT_TRUE(same_value(DType::float16, encode(value, {DType::float16}), cpu_narrow(value))) << value;
    }
  }
}

TEST(Formats, OverflowBeginsWhereTheContractSays) {
  const auto plain = [](double value, DType dtype) { return decode(dtype, encode(value, {dtype})); };
  EXPECT_EQ(plain(464, DType::float8_e4m3fn), 448);
  EXPECT_TRUE(std::isnan(plain(std::nextafter(464.0F, 500.0F), DType::float8_e4m3fn)));
  EXPECT_EQ(plain(61439, DType::float8_e5m2), 57344);
  EXPECT_EQ(plain(61440, DType::float8_e5m2), kInfinity);
  EXPECT_EQ(plain(40959, DType::hifloat8), 32768);
  EXPECT_EQ(encode(-40960, {DType::hifloat8}), 0xEF);
  EXPECT_EQ(plain(0x1p-23, DType::hifloat8), 0x1p-22);
  EXPECT_EQ(encode(-0x1.fp-24, {DType::hifloat8}), 0);
}

TEST(Formats, OrdinalsFollowValues) {
  for (const NumberFormat& type : number_formats()) {
    for (std::int64_t place = lowest_ordinal(type.dtype);
         type.bits <= 16 && place < highest_ordinal(type.dtype); ++place) {
      const std::uint64_t code = from_ordinal(type.dtype, place);
      ASSERT_EQ(ordinal(type.dtype, code), place) << type.name;
      ASSERT_LT(decode(type.dtype, code), decode(type.dtype, from_ordinal(type.dtype, place + 1)))
          << type.name;
      ASSERT_EQ(encode_nearest(decode(type.dtype, code), type.dtype), code) << type.name;
    }
  }
}

}  // namespace
}  // namespace quantfuzz::oracle
