#include "harness/judge/symptom.h"

#include <algorithm>
#include <cmath>

namespace quantfuzz::harness {
namespace {

// Whether flushing more subnormals, or fewer, would give this code.
bool fits_other_flushing(const Formula& formula, const Mismatch& mismatch) {
  Formula changed = formula;
  for (const bool flush : {false, true}) {
    for (Step& step : changed.steps) step.flush = flush;
    if (same_value(formula.cast.dtype, evaluate_exactly(changed, mismatch.operands).code, mismatch.got))
      return true;
  }
  return false;
}

// How far a misrounded step of float32 or float16 arithmetic can move the value. That is several codes of a
// wide dtype, and of any dtype where the offset cancels a large term.
double rounding_reach(const Formula& formula, const Trace& trace, const Mismatch& mismatch) {
  Operands without_offset = mismatch.operands;
  without_offset[kOffset] = 0;
  const double term = std::fabs(evaluate_exactly(formula, without_offset).value);
  return std::max(std::isfinite(term) ? term * 0x1p-9 : 0,
                  info(formula.cast.dtype).bits > 8 ? std::fabs(trace.value) * 0x1p-6 : 0);
}

}  // namespace

bool is_extreme(DType dtype, double value) {
  return !(value > lowest_value(dtype) && value < highest_value(dtype));
}

FailureKind symptom_of(const Formula& formula, const Trace& trace, const Mismatch& mismatch) {
  if (!mismatch.output->is_y()) return kind_named(mismatch.output->name);
  if (fits_other_flushing(formula, mismatch)) return FailureKind::subnormal;
  if (std::isnan(trace.value)) return FailureKind::nan;
  if (std::isinf(trace.value)) return FailureKind::saturation;

  const DType dtype = formula.cast.dtype;
  const double expected = decode(dtype, mismatch.expected);
  const double got = decode(dtype, mismatch.got);
  const double reach = rounding_reach(formula, trace, mismatch);
  const bool neighbours = std::abs(ordinal(dtype, mismatch.expected) - ordinal(dtype, mismatch.got)) <= 1;
  const bool far_beyond =
      trace.value - reach > highest_value(dtype) + 1 || trace.value + reach < lowest_value(dtype) - 1;
  if (!far_beyond && std::isfinite(expected) && std::isfinite(got) &&
      (neighbours || std::fabs(got - expected) <= reach))
    return FailureKind::rounding;
  return is_extreme(dtype, expected) ? FailureKind::saturation : FailureKind::value;
}

}  // namespace quantfuzz::harness
