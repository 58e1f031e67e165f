// Values for the fused operators, which compute what they quantize from several inputs.
#pragma once

#include "harness/generate/value_picker.h"

namespace quantfuzz::harness {

// x holds the values that are to be quantized. Rewrites it, and any other input of kind data, so that the
// operator computes about those values from them. Does nothing for an operator that is not fused.
void aim_producer(Call& call, const Style& style, const ValueDomain& domain, const ValuePicker& picker,
                  Random& random);

}  // namespace quantfuzz::harness
