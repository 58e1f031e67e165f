#include "oracle/ranges.h"

#include <algorithm>
#include <cmath>

namespace quantfuzz::oracle {
namespace {

using Op = Step::Op;

int arity(Op op) {
  switch (op) {
    case Op::constant: return 0;
    case Op::convert:
    case Op::negate:
    case Op::round_to_integer:
    case Op::absolute:
    case Op::power_of_two: return 1;
    case Op::fused_multiply_add:
    case Op::if_zero: return 3;
    default: return 2;
  }
}

// The operand of a step that is not monotonic across zero, or -1.
int operand_that_keeps_its_sign(Op op) {
  if (op == Op::divide) return 1;
  return op == Op::absolute || op == Op::at_least || op == Op::power_of_two || op == Op::if_zero ? 0 : -1;
}

// One end of what a step gives for these operands: the least if `side` is -1, and the greatest if it is 1.
void run_corner(const Step& step, const std::array<const double*, 3>& in, Tier tier, int side, double* out,
                int count) {
  if (step.op == Op::either) {
    std::copy_n(side < 0 ? in[0] : in[1], count, out);
  } else if (step.is_bounded()) {
    // A ULP is at most 2^-23 of the value. The half covers the rounding that ULPs are counted from.
    for (int i = 0; i < count; ++i) {
      const double error = std::min((in[1][i] + 0.5) * 0x1p-23, 0.5);
      out[i] = static_cast<float>(function_value(step.op, in[0][i]) * (1 + side * error));
    }
  } else if (tier == Tier::fast) {
    fast::run_step(step, in[0], in[1], in[2], out, count);
  } else {
    for (int i = 0; i < count; ++i) out[i] = evaluate_exactly(step, in[0][i], in[1][i], in[2][i]);
  }
}

void include(const double* values, int count, double* low, double* high, bool* unspecified) {
  for (int i = 0; i < count; ++i) {
    unspecified[i] |= std::isnan(values[i]) != std::isnan(low[i]);
    low[i] = precedes(values[i], low[i]) ? values[i] : low[i];
    high[i] = precedes(high[i], values[i]) ? values[i] : high[i];
  }
}

}  // namespace

std::pair<double*, double*> RangeStrip::operand(Register place) {
  operands_.set(place);
  return {low_[place].data(), high_[place].data()};
}

void RangeStrip::run_step(const Step& step, const std::array<Ends, 3>& operands, Tier tier, Register out,
                          int count, bool* unspecified) {
  double* low = low_[out].data();
  double* high = high_[out].data();
  Values values;
  // Bit k of a corner picks the upper end of operand k, and bit 3 the upper end of a bounded step's error.
  for (unsigned corner = 0; corner < (step.is_bounded() ? 16U : 8U); ++corner) {
    std::array<const double*, 3> in{};
    bool repeats = false;
    for (std::size_t k = 0; k < in.size(); ++k) {
      const bool upper = (corner >> k & 1) != 0;
      in[k] = upper ? operands[k].second : operands[k].first;
      repeats |= upper && operands[k].first == operands[k].second;
    }
    if (repeats) continue;
    run_corner(step, in, tier, corner < 8 ? -1 : 1, corner == 0 ? low : values.data(), count);
    corner == 0 ? static_cast<void>(std::copy_n(low, count, high))
                : include(values.data(), count, low, high, unspecified);
  }
  const int kept = operand_that_keeps_its_sign(step.op);
  for (int i = 0; i < count; ++i) {
    // A range from -Inf to Inf has 0 * Inf inside it.
    unspecified[i] |= (low[i] == -kInfinity && high[i] == kInfinity) ||
                      (kept >= 0 && operands[kept].first[i] < 0 && operands[kept].second[i] > 0);
  }
}

void RangeStrip::evaluate(const Formula& formula, int quotient_ulps, Tier tier, const fast::Strip& nominal,
                          int count, bool* unspecified) {
  std::bitset<kMaxRegisters> is_range = operands_;
  const auto ends = [&](Register place) {
    const double* point = nominal.registers[place].data();
    return is_range[place] ? Ends{low_[place].data(), high_[place].data()} : Ends{point, point};
  };
  Register out = kOperandCount;
  for (const Step& step : formula.steps) {
    const bool is_off = quotient_ulps > 0 && is_float32_quotient(step);
    const std::array places = {step.a, step.b, step.c};
    const double* unused = nominal.registers[kX].data();
    std::array<Ends, 3> operands;
    is_range[out] = step.is_bounded() || is_off;
    for (int k = 0; k < 3; ++k) {
      operands[k] = k < arity(step.op) ? ends(places[k]) : Ends{unused, unused};
      if (operands[k].first != operands[k].second) is_range.set(out);
    }
    if (is_range[out]) run_step(step, operands, tier, out, count, unspecified);
    for (int i = 0; is_off && i < count; ++i) {
      low_[out][i] = nudged(low_[out][i], low_[out][i] < 0 ? quotient_ulps : -quotient_ulps);
      high_[out][i] = nudged(high_[out][i], high_[out][i] < 0 ? -quotient_ulps : quotient_ulps);
    }
    ++out;
  }
  for (const Guard& guard : formula.guards) {
    const auto [low, high] = ends(guard.operand);
    for (int i = 0; is_range[guard.operand] && i < count; ++i)
      unspecified[i] |= guard.trips(low[i]) || guard.trips(high[i]);
  }
  result_ = ends(formula.result);
}

}  // namespace quantfuzz::oracle
