#include "oracle/exact.h"

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <utility>

namespace quantfuzz::oracle::exact {
namespace {

using Wide = boost::multiprecision::uint128_t;

constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;
constexpr std::uint64_t kHiddenBit = std::uint64_t{1} << 52;
constexpr std::uint64_t kInfinityBits = std::uint64_t{0x7FF} << 52;

// significand * 2^exponent. If a result has more bits than fit, its lowest bit is a sticky bit: the OR of all
// the dropped bits, which is enough for correct rounding.
struct Number {
  enum class Kind : std::uint8_t { zero, finite, infinite, nan };
  Kind kind;
  bool negative;
  int exponent = 0;
  Wide significand = 0;
};
using Kind = Number::Kind;

Number unpack(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const bool negative = (bits & kSignBit) != 0;
  const int biased = static_cast<int>((bits >> 52) & 0x7FF);
  const std::uint64_t fraction = bits & (kHiddenBit - 1);
  if (biased == 0x7FF) return {fraction == 0 ? Kind::infinite : Kind::nan, negative};
  if (biased == 0) return {fraction == 0 ? Kind::zero : Kind::finite, negative, -1074, fraction};
  return {Kind::finite, negative, biased - 1075, fraction | kHiddenBit};
}

double with_sign(bool negative, std::uint64_t magnitude) {
  return std::bit_cast<double>(magnitude | (negative ? kSignBit : 0));
}

// Requires that a double can hold the value.
double pack(bool negative, std::uint64_t significand, int exponent) {
  if (significand == 0) return with_sign(negative, 0);
  const int top = 63 - std::countl_zero(significand);
  if (exponent + top < kFloat64.min_exponent) return with_sign(negative, significand << (exponent + 1074));
  const std::uint64_t aligned = top > 52 ? significand >> (top - 52) : significand << (52 - top);
  return with_sign(negative,
                   static_cast<std::uint64_t>(exponent + top + 1023) << 52 | (aligned - kHiddenBit));
}

int top_bit(const Wide& value) { return static_cast<int>(boost::multiprecision::msb(value)); }

Wide shift_right_sticky(const Wide& value, int shift) {
  if (shift >= 128) return 1;
  const Wide kept = value >> shift;
  return (kept << shift) == value ? kept : Wide(kept | 1);
}

// How many times 2^quantum goes into a finite number, rounded. The count must fit in 62 bits.
std::uint64_t count_quanta(const Number& number, int quantum, Rounding rounding) {
  // Two bits below the quantum are enough: the half, and whether anything follows it.
  const int shift = quantum - 2 - number.exponent;
  const auto quarters = static_cast<std::uint64_t>(
      shift <= 0 ? Wide(number.significand << -shift) : shift_right_sticky(number.significand, shift));
  const std::uint64_t whole = quarters >> 2;
  const std::uint64_t rest = quarters & 3;
  const auto nearest = [&](bool tie_grows) { return whole + (rest == 3 || (rest == 2 && tie_grows)); };
  switch (rounding) {
    case Rounding::ties_even: return nearest((whole & 1) != 0);
    case Rounding::ties_up: return nearest(!number.negative);
    case Rounding::ties_down: return nearest(number.negative);
    case Rounding::ties_toward_zero: return nearest(false);
    case Rounding::floor: return whole + (rest != 0 && number.negative);
    case Rounding::ceil: return whole + (rest != 0 && !number.negative);
    case Rounding::trunc: return whole;
    case Rounding::ties_away:
    case Rounding::hybrid: break;
  }
  return nearest(true);
}

double rounded(const Number& number, Format format, Rounding rounding = Rounding::ties_even) {
  if (number.kind == Kind::nan) return kNan;
  if (number.kind != Kind::finite)
    return with_sign(number.negative, number.kind == Kind::zero ? 0 : kInfinityBits);
  const int quantum =
      std::max(number.exponent + top_bit(number.significand), format.min_exponent) - (format.precision - 1);
  const std::uint64_t quanta = count_quanta(number, quantum, rounding);
  if (quanta != 0 && quantum + 63 - std::countl_zero(quanta) > format.max_exponent) {
    return with_sign(number.negative, kInfinityBits);
  }
  return pack(number.negative, quanta, quantum);
}

void move_top_bit_to(Number& number, int position) {
  const int shift = position - top_bit(number.significand);
  number.significand <<= shift;
  number.exponent -= shift;
}

Number sum(Number a, Number b) {
  if (a.kind == Kind::nan || b.kind == Kind::nan) return {Kind::nan, false};
  if (a.kind == Kind::infinite && b.kind == Kind::infinite && a.negative != b.negative)
    return {Kind::nan, false};
  if (a.kind == Kind::zero && b.kind == Kind::zero) return {Kind::zero, a.negative && b.negative};
  if (a.kind == Kind::infinite || b.kind == Kind::zero) return a;
  if (b.kind == Kind::infinite || a.kind == Kind::zero) return b;

  // Operands have at most 106 bits, so bits are dropped only from one that is too small to cancel the other.
  move_top_bit_to(a, 126);
  move_top_bit_to(b, 126);
  if (a.exponent < b.exponent || (a.exponent == b.exponent && a.significand < b.significand)) std::swap(a, b);
  const Wide smaller = shift_right_sticky(b.significand, a.exponent - b.exponent);
  a.significand = a.negative == b.negative ? a.significand + smaller : a.significand - smaller;
  return a.significand == 0 ? Number{Kind::zero, false} : a;
}

Number product(const Number& a, const Number& b) {
  const bool negative = a.negative != b.negative;
  const bool zero = a.kind == Kind::zero || b.kind == Kind::zero;
  const bool infinite = a.kind == Kind::infinite || b.kind == Kind::infinite;
  if (a.kind == Kind::nan || b.kind == Kind::nan || (zero && infinite)) return {Kind::nan, false};
  if (zero || infinite) return {zero ? Kind::zero : Kind::infinite, negative};
  return {Kind::finite, negative, a.exponent + b.exponent, a.significand * b.significand};
}

Number quotient(Number a, Number b) {
  const bool negative = a.negative != b.negative;
  if (a.kind == Kind::nan || b.kind == Kind::nan || (a.kind == b.kind && a.kind != Kind::finite)) {
    return {Kind::nan, false};
  }
  if (a.kind == Kind::infinite || b.kind == Kind::zero) return {Kind::infinite, negative};
  if (a.kind == Kind::zero || b.kind == Kind::infinite) return {Kind::zero, negative};
  // This leaves 60 or 61 bits of quotient: more than any format keeps.
  move_top_bit_to(a, 112);
  move_top_bit_to(b, 52);
  const Wide whole = a.significand / b.significand;
  const bool inexact = whole * b.significand != a.significand;
  return {Kind::finite, negative, a.exponent - b.exponent, inexact ? Wide(whole | 1) : whole};
}

}  // namespace

double round(double value, Format format, Rounding rounding) {
  return rounded(unpack(value), format, rounding);
}

double add(double a, double b, Format format) { return rounded(sum(unpack(a), unpack(b)), format); }

double multiply(double a, double b, Format format) { return rounded(product(unpack(a), unpack(b)), format); }

double divide(double a, double b, Format format) { return rounded(quotient(unpack(a), unpack(b)), format); }

double fused_multiply_add(double a, double b, double c, Format format) {
  return rounded(sum(product(unpack(a), unpack(b)), unpack(c)), format);
}

double round_to_integer(double value, Rounding rounding) {
  const Number number = unpack(value);
  if (number.kind != Kind::finite || number.exponent >= 0) return value;
  return pack(number.negative, count_quanta(number, 0, rounding), 0);
}

}  // namespace quantfuzz::oracle::exact
