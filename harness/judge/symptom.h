#pragma once

#include "harness/judge/verdict.h"

namespace quantfuzz::harness {

// The kind of a wrong element, as far as the element alone tells. `trace` is the formula on its operands.
FailureKind symptom_of(const Formula& formula, const Trace& trace, const Mismatch& mismatch);

// Whether a value is the dtype's lowest or highest, beyond them, or NaN.
bool is_extreme(DType dtype, double value);

}  // namespace quantfuzz::harness
