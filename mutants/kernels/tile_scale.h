// From a tile's extreme values to its scale and offset: steps 2 to 6 of dynamic_quant.
#pragma once

#include <optional>

#include "mutants/kernels/block_arithmetic.h"

namespace quantfuzz::mutants {

struct Extent {
  float high;
  float low;
  float peak;  // The first element of the greatest size.
};

struct TileScale {
  float scale;       // As returned.
  float offset = 0;  // As returned, if asymmetric.
  // A code is `scaling` of the element less `minimum`, with `zero_point` added.
  std::optional<float> minimum;
  Scaling scaling;
  std::optional<float> zero_point;
};

TileScale tile_scale(const Arithmetic& math, Extent extent, bool symmetric);

}  // namespace quantfuzz::mutants
