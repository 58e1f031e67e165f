#include "oracle/hifloat8.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace quantfuzz::oracle {
namespace {

// The value that the code of Inf would have if it were a number.
constexpr double kHifloat8InfinitySlot = 49152;

// The value of bits 6..0.
double hifloat8_magnitude(int code) {
  if (code < 0b0001000) return code == 0 ? 0 : std::ldexp(1, code - 23);
  if (code < 0b0010000) return 1 + (code & 7) / 8.0;
  // The prefix says how the rest divides into the exponent's sign, its size, and the mantissa.
  const int size_bits = code < 0b0100000 ? 0 : code >> 5;
  const int mantissa_bits = std::min(3, 4 - size_bits);
  const int size = (1 << size_bits) + ((code >> mantissa_bits) & ((1 << size_bits) - 1));
  const bool exponent_negative = ((code >> (mantissa_bits + size_bits)) & 1) != 0;
  const int significand = (1 << mantissa_bits) + (code & ((1 << mantissa_bits) - 1));
  const double value = std::ldexp(significand, (exponent_negative ? -size : size) - mantissa_bits);
  return value == kHifloat8InfinitySlot ? kInfinity : value;
}

double hifloat8_value(std::uint32_t code) {
  if (code == 0x80) return kNan;  // There is no -0.
  return (code & 0x80) != 0 ? -hifloat8_magnitude(code & 0x7F) : hifloat8_magnitude(code);
}

// Stochastic rounding: the dropped bits are compared with the input's own lowest 14, which stand in for a
// random number. Magnitudes near 1 or out of range are returned unchanged, to be rounded to nearest.
double round_hybrid(double magnitude) {
  const auto bits = std::bit_cast<std::uint64_t>(magnitude);
  const int exponent = static_cast<int>(bits >> 52) - 1023;
  if (std::abs(exponent) <= 3 || exponent < -23 || exponent > 15) return magnitude;

  const auto fraction = static_cast<std::uint32_t>(bits >> 29) & 0x7FFFFF;  // As float32 holds it.
  if (exponent == -23) return (0x2000 | fraction >> 10) >= (fraction & 0x3FFF) ? 0x1p-22 : 0;
  const int kept_bits = exponent < -15 ? 0 : (std::abs(exponent) <= 7 ? 2 : 1);
  const std::uint32_t dropped = (fraction >> (9 - kept_bits)) & 0x3FFF;
  const std::uint64_t kept = (bits >> (52 - kept_bits)) + (dropped >= (fraction & 0x3FFF) ? 1 : 0);
  return std::bit_cast<double>(kept << (52 - kept_bits));
}

}  // namespace

Codebook hifloat8_codebook() {
  return Codebook({.bits = 8,
                   .value_of = hifloat8_value,
                   .ties = Rounding::ties_away,
                   .smallest_normal = 0x1p-15,
                   .infinity_rounds_as = kHifloat8InfinitySlot,
                   .round_hybrid = round_hybrid});
}

}  // namespace quantfuzz::oracle
