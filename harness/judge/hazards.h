// Results that would spoil a model even if the kernel's recipe asks for them.
#pragma once

#include "harness/judge/verdict.h"

namespace quantfuzz::harness {

// The first element of each kind, `non_finite` and `round_trip`, with its place in `mismatch`. `call` is not
// refused. The recipe only says what the scale and the offset mean.
std::vector<Failure> find_hazards(const Call& call, const Recipe& recipe, const Outputs& outputs);

}  // namespace quantfuzz::harness
