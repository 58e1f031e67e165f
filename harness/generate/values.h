#pragma once

#include "harness/generate/value_picker.h"

namespace quantfuzz::harness {

// Gives every input but the index new values. The call is not invalid_argument, and its group_index, if any,
// is sound. A tensor of more than `max_stored` elements repeats a pattern; make that a prime, so no stride
// hides in it.
void fill_values(Call& call, const Style& style, const ValueDomain& domain, Random& random,
                 std::int64_t max_stored = 1021);

// A power of two below `width`, which is more than 1, where a kernel may end a chunk: most often the largest.
std::int64_t random_seam(std::int64_t width, Random& random);

// Makes the elements of x, in turn, land on these values before the cast, each moved by its number of ULPs.
struct AimPoint {
  double target;
  std::int64_t ulps = 0;
};
void aim_x(Call& call, std::span<const AimPoint> points, const ValueDomain& domain, Random& random);

}  // namespace quantfuzz::harness
