// One element's arithmetic as data: a few rounded steps, then a cast. An operator defines its arithmetic
// once, as a Formula, which the exact and fast evaluators, the value generators and the reports all read.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "oracle/cast.h"

namespace quantfuzz::oracle {

// The first registers hold the operands, and 0 where there is none. Step i writes register kOperandCount + i.
using Register = std::uint8_t;
inline constexpr Register kX = 0;
inline constexpr Register kScale = 1;
inline constexpr Register kOffset = 2;

inline constexpr int kOperandCount = 7;
inline constexpr int kMaxRegisters = 56;
using Operands = std::array<double, kOperandCount>;

struct Step {
  enum class Op : std::uint8_t {
    constant,
    convert,
    negate,
    add,
    multiply,
    divide,
    fused_multiply_add,  // a * b + c
    round_to_integer,
    absolute,
    maximum,   // b where a < b, else a, so NaN in a stays
    minimum,   // b where a > b, else a
    at_least,  // a, raised to size b; it keeps its sign
    // The greatest power of two up to |a|, doubled if |a| is at least `constant` times that. Inf gives 2^128.
    power_of_two,
    if_zero,  // b where a is zero, else c
    if_nan,   // b where a is NaN, else a
    // The rest are *bounded*: they have a nominal result, and oracle/ranges.h gives the others that are
    // right.
    rsqrt,   // 1 / sqrt(a), within b ULPs
    exp,     // e^a, within b ULPs
    either,  // a, or b
  };

  Op op;
  std::string_view label;  // For reports; a step without one is not shown.
  Format format = kFloat32;
  Register a = 0;
  Register b = 0;
  Register c = 0;
  bool flush = false;  // Subnormals of `format`, in or out, become zeros of the same sign.
  Rounding rounding = Rounding::ties_even;
  double constant = 0;

  [[nodiscard]] bool is_bounded() const { return op >= Op::rsqrt; }
  bool operator==(const Step&) const = default;
};

// An element that trips a guard is unspecified.
struct Guard {
  enum class Test : std::uint8_t { nan, zero, outside, not_integer_within, not_within };

  Test test;
  Register operand;
  double low = 0;
  double high = 0;

  // Inline and without a branch on the value, so that a loop over it is vectorized.
  [[nodiscard]] bool trips(double value) const {
    const bool is_nan = std::isnan(value);
    const bool outside = (value < low) | (value > high);
    const bool not_within = outside | is_nan;
    return ((test == Test::nan) & is_nan) | ((test == Test::zero) & (value == 0)) |
           ((test == Test::outside) & outside) | ((test == Test::not_within) & not_within) |
           ((test == Test::not_integer_within) & (not_within | (value != std::trunc(value))));
  }
  bool operator==(const Guard&) const = default;
};

struct Formula {
  std::vector<Step> steps;
  std::vector<Guard> guards;
  Register result = kX;
  std::optional<Register> rounded_early;  // What is rounded to an integer, if that is done before the offset.
  Cast cast;
  bool either_zero = false;  // Whether a kernel may return +0 for -0, and the reverse.

  Register append(const Step& step);
  bool operator==(const Formula&) const = default;
};

struct Trace {
  std::array<double, kMaxRegisters> registers{};
  double value = 0;  // What goes into the cast.
  std::uint32_t code = 0;
  bool unspecified = false;
  bool open = false;  // Set by Reference: an alternative gives another code, which is right too.
};

inline bool is_float32_quotient(const Step& step) {
  return step.op == Step::Op::divide && step.format == kFloat32;
}

// rsqrt or exp in double, whose error is far below a float32's ULP.
double function_value(Step::Op op, double a);
// `value` moved by that many float32 ULPs, away from zero or towards it.
double nudged(double value, int ulps);

// The exact tier: evaluation with the multiprecision arithmetic of oracle/exact.h.
double evaluate_exactly(const Step& step, double a, double b, double c, int nudge = 0);
// `nudges` moves each float32 quotient in turn by that many ULPs, away from zero or towards it.
Trace evaluate_exactly(const Formula& formula, const Operands& operands, std::span<const int> nudges = {});

}  // namespace quantfuzz::oracle
