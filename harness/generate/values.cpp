#include "harness/generate/values.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "harness/generate/tile_values.h"

namespace quantfuzz::harness {
namespace {

template <class Pick>
void fill(std::optional<Tensor>& tensor, std::int64_t max_stored, const Pick& pick) {
  if (!tensor) return;
  Bits bits(std::min(tensor->count(), max_stored));
  std::ranges::generate(bits, pick);
  tensor = tensor->with_repeated_bits(bits);
}

double value_at(const std::optional<Tensor>& tensor, std::int64_t index) {
  return tensor ? value_of(tensor->dtype(), tensor->bits(index % tensor->count())) : 0;
}

// Calls visit(element, its scale's index, its offset) for the first `count` elements of x.
template <class Visit>
void for_each_element(const Call& call, std::int64_t count, const Visit& visit) {
  const TileIndexer indexer(call, tiling_of(call));
  const auto& offsets = call.given(TensorKind::offset);
  for (std::int64_t element = 0; element < count;) {
    const TileRun run = indexer.run_at(element);
    double offset = 0;
    for (std::int64_t i = 0; i < run.length && element < count; ++i) {
      const std::int64_t scale = run.first_tile + (run.advances ? i : 0);
      if (i == 0 || run.advances) offset = value_at(offsets, scale);
      visit(element++, scale, offset);
    }
  }
}

// A function of a scale and an offset. It returns those that give the same results in x / scale + offset, or
// the operator's like form, as these give under the recipe and the call's global scale.
auto effective_parameters(const Call& call, const Recipe& recipe) {
  const TensorSpec* spec = call.op->find_input("global_scale");
  const double global = spec != nullptr && call.inputs[*spec] ? value_at(call.inputs[*spec], 0) : 1;
  const bool multiplies = recipe.global_scale <= Recipe::GlobalScale::multiply_folded;
  const bool is_minimum = recipe.offset_form == Recipe::OffsetForm::minimum && call.op->version > 1;
  const bool offset_first = inverse_of(call).offset_first;
  return [=](double scale, double offset) {
    if (global != 1) scale = multiplies ? scale * global : scale / global;
    return std::pair(scale, is_minimum ? (offset_first ? offset : -offset) / scale : offset);
  };
}

}  // namespace

std::int64_t random_chunk_boundary(std::int64_t width, Random& random) {
  auto seam = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(width - 1)));
  while (seam > 16 && random.one_in(2)) seam /= 2;
  return seam;
}

void fill_values(Call& call, const Style& style, const ValueDomain& domain, Random& random,
                 std::int64_t max_stored) {
  ValuePicker picker(call, domain, random);
  auto& scale = call.given(TensorKind::scale);
  for (const TensorSpec& spec : std::span(call.op->inputs).subspan(1)) {
    auto& tensor = call.inputs[spec];
    if (spec.tiling == nullptr || !tensor) continue;
    // One degenerate factor besides the scale would spoil every tile, so those are rarer.
    Style own = style;
    const bool is_factor = spec.kind == TensorKind::scale && &tensor != &scale;
    if (is_factor && own.scales > ScaleStyle::fine && !random.one_in(6)) own.scales = ScaleStyle::fine;
    fill(tensor, max_stored, [&] { return picker.parameter(spec.kind, tensor->dtype(), own); });
  }
  if (call.x().count() == 0) return;
  if (!scale) return fill_tiles(call, style, domain, picker, random, max_stored);

  const DType x_dtype = call.x().dtype();
  const bool aims_scales = x_dtype != DType::float32 && scale->dtype() == DType::float32 &&
                           style.aim != Aim::ordinary &&
                           (style.scales == ScaleStyle::fine || style.scales == ScaleStyle::negative);
  Bits scales = scale->pattern();
  std::vector<bool> used(scales.size());
  Bits x(std::min(call.x().count(), max_stored));
  const auto effective = effective_parameters(call, domain.recipe);
  for_each_element(call, static_cast<std::int64_t>(x.size()),
                   [&](std::int64_t element, std::int64_t index, double offset) {
                     index %= static_cast<std::int64_t>(scales.size());
                     const double size = value_of(scale->dtype(), scales[index]);
                     const auto [whole_scale, shift] = effective(size, offset);
                     x[element] = picker.x(style.aim, whole_scale, shift);
                     if (aims_scales && !used[index])
                       scales[index] = picker.scale_for_boundary(value_of(x_dtype, x[element]), offset, size);
                     used[index] = true;
                   });
  scale = scale->with_repeated_bits(scales);
  call.inputs.x() = call.x().with_repeated_bits(x);
}

void aim_x(Call& call, std::span<const AimPoint> points, const ValueDomain& domain, Random& random,
           std::int64_t max_stored) {
  if (call.x().count() == 0) return;
  const ValuePicker picker(call, domain, random);
  const auto& scale = call.given(TensorKind::scale);
  Bits x(std::min(call.x().count(), max_stored));
  const auto effective = effective_parameters(call, domain.recipe);
  for_each_element(call, std::ssize(x), [&](std::int64_t element, std::int64_t index, double offset) {
    const AimPoint& point = points[element % static_cast<std::int64_t>(points.size())];
    const auto [whole_scale, shift] =
        scale ? effective(value_at(scale, index), offset) : std::pair(1.0, offset);
    x[element] = picker.x_for(point.target, whole_scale, shift, point.ulps);
  });
  call.inputs.x() = call.x().with_repeated_bits(x);
}

}  // namespace quantfuzz::harness
