#include "oracle/hifloat8.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "oracle/exact.h"

namespace quantfuzz::oracle::hifloat8 {
namespace {

constexpr int kMagnitudes = kInfinityRank + 1;

// The value of bits 6..0, with infinity's slot at its place in the progression, 49152.
double slot_value(int code) {
  if (code < 0b0001000) return code == 0 ? 0 : std::ldexp(1, code - 23);
  if (code < 0b0010000) return 1 + (code & 7) / 8.0;
  // The prefix says how the rest divides into the exponent's sign, its size, and the mantissa.
  const int size_bits = code < 0b0100000 ? 0 : code >> 5;
  const int mantissa_bits = std::min(3, 4 - size_bits);
  const int size = (1 << size_bits) + ((code >> mantissa_bits) & ((1 << size_bits) - 1));
  const bool exponent_negative = ((code >> (mantissa_bits + size_bits)) & 1) != 0;
  const int significand = (1 << mantissa_bits) + (code & ((1 << mantissa_bits) - 1));
  return std::ldexp(significand, (exponent_negative ? -size : size) - mantissa_bits);
}

struct Tables {
  std::array<int, kMagnitudes> code{};  // By rank.
  std::array<int, kMagnitudes> rank{};  // By code.
  std::array<double, kMagnitudes> value{};
  std::array<double, kMagnitudes - 1> midpoint{};  // Between a rank and the next.

  Tables() {
    std::iota(code.begin(), code.end(), 0);
    std::sort(code.begin(), code.end(), [](int a, int b) { return slot_value(a) < slot_value(b); });
    for (int i = 0; i < kMagnitudes; ++i) {
      rank[code[i]] = i;
      value[i] = slot_value(code[i]);
      if (i > 0) midpoint[i - 1] = exact::divide(exact::add(value[i - 1], value[i], kFloat64), 2, kFloat64);
    }
  }
};

const Tables& tables() {
  static const Tables kTables;
  return kTables;
}

template <class Sorted>
int count_at_most(const Sorted& sorted, double limit) {
  return static_cast<int>(std::upper_bound(sorted.begin(), sorted.end(), limit) - sorted.begin());
}

}  // namespace

double decode(std::uint32_t code) {
  if (code == kNaN) return std::numeric_limits<double>::quiet_NaN();
  const int rank = rank_of(code);
  const double magnitude =
      rank == kInfinityRank ? std::numeric_limits<double>::infinity() : tables().value[rank];
  return (code & 0x80) != 0 ? -magnitude : magnitude;
}

int rank_of(std::uint32_t code) { return tables().rank[code & 0x7F]; }

std::uint32_t code_of(bool negative, int rank) {
  return tables().code[rank] | (negative && rank != 0 ? 0x80 : 0);  // There is no -0: its code is NaN.
}

int rank_ties_away(double magnitude) { return count_at_most(tables().midpoint, magnitude); }

int rank_hybrid(double magnitude) {
  const auto bits = std::bit_cast<std::uint64_t>(magnitude);
  const int exponent = static_cast<int>(bits >> 52) - 1023;
  if (std::abs(exponent) <= 3) return rank_ties_away(magnitude);
  if (exponent < -23) return 0;
  if (exponent > 15) return kInfinityRank;

  const auto fraction = static_cast<std::uint32_t>(bits >> 29) & 0x7FFFFF;  // As float32 holds it.
  const int kept_bits = exponent < -15 ? 0 : (std::abs(exponent) <= 7 ? 2 : 1);
  const std::uint32_t dropped =
      exponent == -23 ? 0x2000 | fraction >> 10 : (fraction >> (9 - kept_bits)) & 0x3FFF;
  const int truncated = count_at_most(tables().value, magnitude) - 1;
  return std::min(truncated + (dropped >= (fraction & 0x3FFF) ? 1 : 0), kInfinityRank);
}

}  // namespace quantfuzz::oracle::hifloat8
