// Cases whose x holds every bit pattern of a dtype of up to 16 bits, each under one scale and one offset.
#pragma once

#include "harness/generate/signature.h"

namespace quantfuzz::harness {

struct NarrowInputsCase {
  Signature signature;
  Granularity granularity;
  double scale;  // Where the scale is an output, the largest value of a row is about this many times Q.
  double offset;

  [[nodiscard]] Case build() const;
};

// Every signature with such an x. Each meets every scale and offset, except that for a 16-bit x the dtypes of
// the other inputs, which only change how they are widened, take turns.
std::vector<NarrowInputsCase> narrow_inputs_cases(const Operator& op);

}  // namespace quantfuzz::harness
