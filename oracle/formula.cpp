#include "oracle/formula.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace quantfuzz::oracle {
namespace {

double flushed(double value, Format format) {
  return std::fabs(value) < std::ldexp(1.0, format.min_exponent) ? std::copysign(0.0, value) : value;
}

double nearby_power_of_two(double magnitude, double threshold) {
  if (std::isinf(magnitude)) return 0x1p128;
  if (magnitude == 0 || std::isnan(magnitude)) return magnitude;
  const int exponent = std::ilogb(magnitude);
  return power_of_two(exponent + (std::ldexp(magnitude, -exponent) >= threshold ? 1 : 0));
}

double apply(const Step& step, double a, double b, double c, int nudge) {
  switch (step.op) {
    case Step::Op::constant: return step.constant;
    case Step::Op::convert: return exact::round(a, step.format);
    case Step::Op::negate: return -a;
    case Step::Op::add: return exact::add(a, b, step.format);
    case Step::Op::multiply: return exact::multiply(a, b, step.format);
    case Step::Op::divide: return nudged(exact::divide(a, b, step.format), nudge);
    case Step::Op::fused_multiply_add: return exact::fused_multiply_add(a, b, c, step.format);
    case Step::Op::round_to_integer: return exact::round_to_integer(a, step.rounding);
    case Step::Op::absolute: return std::fabs(a);
    case Step::Op::maximum: return a < b ? b : a;
    case Step::Op::minimum: return a > b ? b : a;
    case Step::Op::at_least: return std::fabs(a) < b ? std::copysign(b, a) : a;
    case Step::Op::power_of_two: return nearby_power_of_two(std::fabs(a), step.constant);
    case Step::Op::if_zero: return a == 0 ? b : c;
    case Step::Op::if_nan: return std::isnan(a) ? b : a;
    case Step::Op::rsqrt:
    case Step::Op::exp: return exact::round(function_value(step.op, a), step.format);
    case Step::Op::either: return a;
  }
  throw std::logic_error("unknown step");
}

}  // namespace

double nudged(double value, int ulps) {
  if (ulps == 0 || value == 0 || !std::isfinite(value)) return value;
  const std::int64_t place = ordinal(DType::float32, encode_nearest(std::fabs(value), DType::float32)) + ulps;
  return std::copysign(
      decode(DType::float32, std::clamp<std::int64_t>(place, 0, highest_ordinal(DType::float32) + 1)), value);
}

double function_value(Step::Op op, double a) { return op == Step::Op::exp ? std::exp(a) : 1 / std::sqrt(a); }

Register Formula::append(const Step& step) {
  if (kOperandCount + steps.size() >= kMaxRegisters) throw std::logic_error("the formula is too long");
  steps.push_back(step);
  return static_cast<Register>(kOperandCount + steps.size() - 1);
}

double evaluate_exactly(const Step& step, double a, double b, double c, int nudge) {
  if (!step.flush) return apply(step, a, b, c, nudge);
  const Format format = step.format;
  return flushed(apply(step, flushed(a, format), flushed(b, format), flushed(c, format), nudge), format);
}

Trace evaluate_exactly(const Formula& formula, const Operands& operands, std::span<const int> nudges) {
  Trace trace;
  auto& registers = trace.registers;
  auto* next = std::copy(operands.begin(), operands.end(), registers.begin());
  auto next_nudge = nudges.begin();
  for (const Step& step : formula.steps) {
    const int nudge = next_nudge != nudges.end() && is_float32_quotient(step) ? *next_nudge++ : 0;
    *next++ = evaluate_exactly(step, registers[step.a], registers[step.b], registers[step.c], nudge);
  }
  trace.value = registers[formula.result];
  trace.code = encode(trace.value, formula.cast);
  for (const Guard& guard : formula.guards) trace.unspecified |= guard.trips(registers[guard.operand]);
  return trace;
}

}  // namespace quantfuzz::oracle
