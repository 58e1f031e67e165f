#pragma once

#include "harness/case/case.h"

namespace quantfuzz::harness {

// An operator's arithmetic without its rounding: enough to solve for the input that lands on a chosen output.
// Either x * scale^scale_power + offset, or (x + offset) * scale.
struct Geometry {
  bool offset_first;
  int scale_power;
  DType quantized;  // The dtype whose codes the offset shifts: y's, or x's when the offset comes first.
};

// Measured on the oracle's formula. Only the call's dtypes and attributes matter.
Geometry geometry_of(const Call& call);

}  // namespace quantfuzz::harness
