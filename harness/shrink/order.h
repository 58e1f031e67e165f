// Defines which of two cases is simpler. The shrinker accepts only simpler cases, so it always terminates.
#pragma once

#include "harness/case/case.h"

namespace quantfuzz::harness {

// A total order on the cases of one operator: by earlier calls, elements of x, shape, settings, elements of
// the other inputs, and last by values, with those of x after the rest.
bool is_simpler(const Case& a, const Case& b);

// Equal for equal cases, and different for others but for a collision of 64-bit hashes.
std::vector<std::int64_t> identity_of(const Case& input);

// The codes that are simpler than `bits` in a tensor of that kind, the simplest first.
Bits simpler_codes(DType dtype, std::uint64_t bits, TensorKind kind);

}  // namespace quantfuzz::harness
