// Compares the outputs of two kernels bit for bit, with no recipe.
#pragma once

#include "harness/judge/compare.h"

namespace quantfuzz::harness {

// Each Mismatch expects the code in `reference`. Any NaN equals any other. `recipe` serves only to show the
// operands of an element.
Comparison differences(const Call& call, const Recipe& recipe, const Outputs& reference,
                       const Outputs& outputs);

}  // namespace quantfuzz::harness
