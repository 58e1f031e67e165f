#pragma once

#include "harness/generate/value_picker.h"

namespace quantfuzz::harness {

inline constexpr std::int64_t kUsualPeriod = 1021;

// Gives every input but the index new values. The call's arguments and group_index must be valid. A tensor of
// more than `max_stored` elements repeats with that period. Use a prime, so that reading at a wrong stride
// gives different values.
void fill_values(Call& call, const Style& style, const ValueDomain& domain, Random& random,
                 std::int64_t max_stored = kUsualPeriod);

// A power of two below `width`, where a kernel may end a chunk: most often the largest. Needs width > 1.
std::int64_t random_chunk_boundary(std::int64_t width, Random& random);

// aim_x() cycles through `points`, setting each x to give `target` before the cast, then moving it by `ulps`.
struct AimPoint {
  double target;
  std::int64_t ulps = 0;
};
void aim_x(Call& call, std::span<const AimPoint> points, const ValueDomain& domain, Random& random,
           std::int64_t max_stored = INT64_MAX);

}  // namespace quantfuzz::harness
