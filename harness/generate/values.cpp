#include "harness/generate/values.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace quantfuzz::harness {
namespace {

template <class Pick>
void fill(std::optional<Tensor>& tensor, std::int64_t max_stored, const Pick& pick) {
  if (!tensor) return;
  Bits bits(std::min(tensor->count(), max_stored));
  std::generate(bits.begin(), bits.end(), pick);
  tensor = tensor->with_pattern(bits);
}

double value_at(const std::optional<Tensor>& tensor, std::int64_t index) {
  return tensor ? value_of(tensor->dtype(), tensor->bits(index)) : 0;
}

// Calls visit(element, its scale's index, its offset) for the first `count` elements of x.
template <class Visit>
void for_each_element(const Call& call, std::int64_t count, const Visit& visit) {
  const Tiling tiling = tiling_of(call);
  const TileIndexer indexer(call, tiling);
  for (std::int64_t element = 0; element < count;) {
    const TileRun run = indexer.run_at(element);
    for (std::int64_t i = 0; i < run.length && element < count; ++i) {
      const std::int64_t scale = run.first_tile + (run.advances ? i : 0);
      visit(element++, scale,
            value_at(call.inputs[Input::offset], tiling.offset_follows_scale() ? scale : 0));
    }
  }
}

// One token. Its maximum is unique, so that a kernel which misses that one element gets another scale.
void fill_token(std::span<std::uint64_t> row, const Call& call, const Style& style, ValuePicker& picker,
                Random& random, std::int64_t max_stored) {
  const DType dtype = call.x().dtype();
  const auto width = static_cast<std::int64_t>(row.size());
  const std::uint64_t sign = (bit_mask(dtype) >> 1) + 1;
  const std::uint64_t amax = picker.amax(style.scales);
  const float scale =
      static_cast<float>(value_of(dtype, amax)) * (1 / static_cast<float>(highest_value(call.attrs.y_dtype)));
  for (std::int64_t i = 0; i < std::min(width, max_stored); ++i) {
    std::uint64_t bits = picker.x(style.aim, std::isfinite(scale) ? scale : 1, 0);
    if ((bits & ~sign) >= amax) bits = picker.x(Aim::ordinary, scale / 2, 0);
    row[i] = (bits & ~sign) < amax ? bits : bits & sign;
  }
  for (std::int64_t i = max_stored; i < width; ++i) row[i] = row[i - max_stored];
  const std::int64_t anywhere = random.below(width);
  const std::int64_t near_end = width - 1 - anywhere % std::min<std::int64_t>(width, 16);
  const std::int64_t at_seam = width > 1 ? random_seam(width, random) - random.below(2) : 0;
  row[random.pick<std::int64_t>({0, width - 1, near_end, at_seam, anywhere, anywhere})] =
      amax | (random.one_in(2) ? sign : 0);
}

void fill_tokens(Call& call, const Style& style, ValuePicker& picker, Random& random,
                 std::int64_t max_stored) {
  const std::int64_t width = call.x().shape().back();
  const std::int64_t distinct = width > 1 << 19 ? 2 : std::max<std::int64_t>(3, 2 * max_stored / width | 1);
  const std::int64_t rows = std::min(call.x().count() / width, distinct);
  Bits bits(rows * width);
  for (std::int64_t row = 0; row < rows; ++row) {
    fill_token(std::span(bits).subspan(row * width, width), call, style, picker, random, max_stored);
  }
  call.inputs[Input::x] = call.x().with_pattern(bits);
}

}  // namespace

std::int64_t random_seam(std::int64_t width, Random& random) {
  auto seam = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(width - 1)));
  while (seam > 16 && random.one_in(2)) seam /= 2;
  return seam;
}

void fill_values(Call& call, const Style& style, const ValueDomain& domain, Random& random,
                 std::int64_t max_stored) {
  ValuePicker picker(call, domain, random);
  auto& scale = call.inputs[Input::scale];
  fill(scale, max_stored, [&] { return picker.scale(style.scales); });
  fill(call.inputs[Input::offset], max_stored, [&] { return picker.offset(style.offsets); });
  if (call.x().count() == 0) return;
  if (!scale) return fill_tokens(call, style, picker, random, max_stored);

  const DType x_dtype = call.x().dtype();
  const bool aims_scales = x_dtype != DType::float32 && scale->dtype() == DType::float32 &&
                           style.aim != Aim::ordinary &&
                           (style.scales == ScaleStyle::fine || style.scales == ScaleStyle::negative);
  Bits scales = scale->pattern();
  std::vector<bool> used(scales.size());
  Bits x(std::min(call.x().count(), max_stored));
  for_each_element(call, static_cast<std::int64_t>(x.size()),
                   [&](std::int64_t element, std::int64_t index, double offset) {
                     index %= static_cast<std::int64_t>(scales.size());
                     const double size = value_of(scale->dtype(), scales[index]);
                     x[element] = picker.x(style.aim, size, offset);
                     if (aims_scales && !used[index])
                       scales[index] = picker.scale_for_boundary(value_of(x_dtype, x[element]), offset, size);
                     used[index] = true;
                   });
  scale = scale->with_pattern(scales);
  call.inputs[Input::x] = call.x().with_pattern(x);
}

void aim_x(Call& call, std::span<const AimPoint> points, const ValueDomain& domain, Random& random) {
  if (call.x().count() == 0) return;
  const ValuePicker picker(call, domain, random);
  const auto& scale = call.inputs[Input::scale];
  Bits x(call.x().count());
  for_each_element(call, call.x().count(), [&](std::int64_t element, std::int64_t index, double offset) {
    const AimPoint& point = points[element % static_cast<std::int64_t>(points.size())];
    x[element] = picker.x_for(point.target, scale ? value_at(scale, index) : 1, offset, point.ulps);
  });
  call.inputs[Input::x] = call.x().with_pattern(x);
}

}  // namespace quantfuzz::harness
