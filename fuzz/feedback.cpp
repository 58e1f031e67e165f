#include "fuzz/feedback.h"

#include <bit>

#include "harness/generate/random.h"

namespace quantfuzz::fuzz {

void count_path(const harness::Case& input, const harness::Verdict& verdict,
                std::span<std::uint8_t, kCounterCount> counters) {
  const auto mark = [&](auto... parts) {
    std::uint64_t hash = 0;
    ((hash = harness::Random(hash + static_cast<std::uint64_t>(parts)).next()), ...);
    counters[hash % kCounterCount] = 1;
  };
  if (verdict.features.refusal != Reason::ok) return mark(verdict.features.refusal);
  const oracle::Tensor& x = input.x();
  const harness::WorkSplit& split = verdict.split;
  const std::uint64_t key = split.tiling_key.value_or(0);
  mark(key, x.dtype(), input.attrs.y_dtype, granularity_of(input));
  if (x.rank() == 0 || x.count() == 0) return;
  const auto size_class = [](std::int64_t length) {
    return std::bit_width(static_cast<std::uint64_t>(length - 1)) / 7;
  };
  mark(size_class(x.shape().back()), size_class(x.count() / x.shape().back()));
  // The last tile may be full, hold one element, or lack one.
  const auto mark_last_tile = [&](int axis, std::int64_t length, std::int64_t tile) {
    if (tile > 1)
      mark(key, axis, length % tile == 0, length % tile == 1, length % tile == tile - 1, length / tile > 1);
  };
  mark_last_tile(0, x.count() / x.shape().back(), split.tile_rows);
  mark_last_tile(1, x.shape().back(), split.tile_columns);
}

}  // namespace quantfuzz::fuzz
