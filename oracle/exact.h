// Exact arithmetic: each function computes its result on Boost.Multiprecision integers, then rounds once.
// A double only carries values in and out. No floating-point instruction takes part, so the answers hold
// whatever the CPU's rounding and flushing modes are.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>

namespace quantfuzz::oracle {

// A binary floating-point format with subnormals.
struct Format {
  int precision;  // With the hidden bit.
  int min_exponent;
  int max_exponent;

  bool operator==(const Format&) const = default;
};

inline constexpr Format kFloat64{53, -1022, 1023};
inline constexpr Format kFloat32{24, -126, 127};
inline constexpr Format kFloat16{11, -14, 15};
inline constexpr Format kBFloat16{8, -126, 127};

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

enum class Rounding : std::uint8_t {
  ties_even,
  ties_away,
  ties_up,
  ties_down,
  ties_toward_zero,
  floor,
  ceil,
  trunc,
  hybrid
};

// 2^exponent, which must be within the normal range of a double.
inline double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

// The number of significand bits from a normal double's first 1 to its last; 1 for zero.
inline int significant_bits(double value) {
  return 53 - std::countr_zero(std::bit_cast<std::uint64_t>(value) | std::uint64_t{1} << 52);
}

namespace exact {

// These overflow to infinity, and round to nearest even unless told otherwise.
double round(double value, Format format, Rounding rounding = Rounding::ties_even);
double add(double a, double b, Format format);
double multiply(double a, double b, Format format);
double divide(double a, double b, Format format);
double fused_multiply_add(double a, double b, double c, Format format);

// Keeps infinities, NaN and the sign of zero.
double round_to_integer(double value, Rounding rounding);

}  // namespace exact
}  // namespace quantfuzz::oracle
