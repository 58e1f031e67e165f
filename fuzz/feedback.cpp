#include "fuzz/feedback.h"

#include <bit>

#include "harness/generate/random.h"

namespace quantfuzz::fuzz {
namespace {

using namespace harness;

enum class Family : std::uint8_t {
  value_feature,
  placed_value_feature,
  shape_feature,
  size,
  tail,
  refusal,
  signature,
  split
};

template <class... Parts>
std::uint64_t hash(Parts... parts) {
  std::uint64_t state = 0;
  ((state = Random(state + static_cast<std::uint64_t>(parts)).next()), ...);
  return state;
}

std::uint64_t dtype_of(const Case& input, TensorKind kind) {
  return input.given(kind) ? static_cast<std::uint64_t>(input.given(kind)->dtype()) + 1 : 0;
}

std::uint64_t modes_of(const Case& input) {
  std::uint64_t modes = 0;
  for (const Attribute& attribute : attributes()) {
    if (!attribute.words.empty()) modes = modes * 31 + attribute.get(input.attrs);
  }
  return modes;
}

int octave(std::int64_t count) { return std::bit_width(static_cast<std::uint64_t>(count)); }

}  // namespace

void count_features(const Case& input, const Features& features,
                    std::span<std::uint8_t, kCounterCount> counters) {
  const auto mark = [&](auto... parts) { counters[hash(parts...) % kCounterCount] = 1; };
  const auto mark_each = [&](std::uint32_t bits, auto... parts) {
    const std::uint64_t context = hash(parts...);
    for (; bits != 0; bits &= bits - 1) mark(context, std::countr_zero(bits));
  };
  const Tensor& x = input.x();
  const auto& index = input.given(TensorKind::index);
  const std::uint64_t index_dtype = dtype_of(input, TensorKind::index);
  if (features.refusal == Reason::invalid_argument)
    return mark(Family::refusal, features.refusal, x.count() == 0);
  if (features.refusal != Reason::ok) {
    const std::int64_t position = validate(input).position;
    mark(Family::refusal, features.refusal, x.dtype());
    if (index) mark(Family::refusal, features.refusal, index_dtype, octave(index->count()));
    if (position >= 0)
      mark(Family::refusal, features.refusal, index_dtype, octave(position),
           std::has_single_bit(static_cast<std::uint64_t>(position)));
    return;
  }

  // Value features are combined with the dtypes, the modes and the parameters separately. Combining all three
  // at once would give thousands of counters, and the corpus would keep an input for each.
  const Granularity granularity = granularity_of(input);
  const std::uint64_t data_path = hash(0, x.dtype(), input.attrs.y_dtype);
  const std::uint64_t mode_path = hash(1, modes_of(input));
  const std::uint64_t parameter_path =
      hash(2, dtype_of(input, TensorKind::scale), dtype_of(input, TensorKind::offset), granularity);
  std::uint32_t value_features = 0;
  for (int position = 0; position < Features::kPositionCount; ++position) {
    for (int sign = 0; sign < Features::kSignCount; ++sign) {
      mark_each(features.value_features[position][sign], Family::placed_value_feature, position, sign,
                input.attrs.y_dtype);
      value_features |= features.value_features[position][sign];
    }
  }
  for (const std::uint64_t path : {data_path, mode_path, parameter_path})
    mark_each(value_features, Family::value_feature, path);
  mark_each(features.shapes, Family::shape_feature, input.attrs.y_dtype, index_dtype);
  mark_each(features.shapes, Family::shape_feature, granularity, x.dtype(), 0);
  mark(Family::signature, granularity, x.rank(), input.attrs.axis);
  if (const auto extents = input.attrs.block.extents(); !extents.empty())
    mark(Family::size, 3, octave(extents.back()), octave(extents.front()),
         features.has(ShapeFeature::partial_block));
  if (x.count() == 0) return;

  const std::int64_t width = x.shape().back();
  mark(Family::tail, width % 16, width > 16, info(input.attrs.y_dtype).bits);
  mark(Family::size, 0, octave(width));
  mark(Family::size, 1, octave(x.count() / width));
  if (index) mark(Family::size, 2, octave(index->count()), index_dtype);
}

void count_split(const Case& input, const WorkSplit& split, std::span<std::uint8_t, kCounterCount> counters) {
  const std::uint64_t key = split.tiling_key.value_or(0);
  const auto mark = [&](auto... parts) { counters[hash(Family::split, key, parts...) % kCounterCount] = 1; };
  if (split.tiling_key) mark(input.x().dtype(), input.attrs.y_dtype);
  if (input.x().rank() == 0 || input.x().count() == 0) return;
  // The last tile may be full, hold one element, or lack one.
  const auto mark_last_tile = [&](int axis, std::int64_t length, std::int64_t tile) {
    if (tile > 1)
      mark(axis, length % tile == 0, length % tile == 1, length % tile == tile - 1, length / tile > 1);
  };
  const std::int64_t width = input.x().shape().back();
  mark_last_tile(0, input.x().count() / width, split.tile_rows);
  mark_last_tile(1, width, split.tile_columns);
}

}  // namespace quantfuzz::fuzz
