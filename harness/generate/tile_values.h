// Fills x for an operator that computes its scale: picks each tile's extremes, derives the scale, and picks
// the other values for that scale. Each extreme occurs once, so a kernel that misses it gets a wrong scale.
#pragma once

#include "harness/generate/value_picker.h"

namespace quantfuzz::harness {

// The other inputs must have their values. Within a tile, values repeat after `max_stored`.
void fill_tiles(Call& call, const Style& style, const ValueDomain& domain, ValuePicker& picker,
                Random& random, std::int64_t max_stored);

}  // namespace quantfuzz::harness
