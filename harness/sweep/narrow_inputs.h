// Cases whose x holds every bit pattern of a dtype of up to 16 bits, each under one scale and one offset.
#pragma once

#include "harness/generate/space.h"

namespace quantfuzz::harness {

struct NarrowInputsCase {
  Signature signature;
  Granularity granularity;
  double scale;  // If the operator computes the scale, x's row maximum is chosen to give about this one.
  double offset;

  [[nodiscard]] Case build() const;
  // Gives every input but x its value.
  void set_parameters(Case& input) const;
};

// Cases for every signature with such an x, each with every scale and offset. For a 16-bit x, signatures that
// differ only in the other inputs' dtypes share those values out, since they differ only in widening.
std::vector<NarrowInputsCase> narrow_inputs_cases(const Subject& subject);

}  // namespace quantfuzz::harness
