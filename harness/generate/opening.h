// The cases for a run that can afford few calls, in an order that makes every prefix as strong as it can be.
#pragma once

#include "harness/generate/directed.h"

namespace quantfuzz::harness {

struct OpeningOptions {
  std::uint64_t seed = 1;
  Sizes sizes = Sizes::large;
  bool tall = true;  // Whether to include a matrix of more than 65,536 rows.
};

// A few hundred cases on a few shapes. Each holds many kinds of value, and is chosen to pair as many dtypes,
// modes, tilings, shapes and kinds of value as possible for the first time. They refer to `space`.
std::vector<DirectedCase> opening_cases(const Space& space, const OpeningOptions& options);

}  // namespace quantfuzz::harness
