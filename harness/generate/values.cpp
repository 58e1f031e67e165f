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
  for (std::int64_t element = 0; element < count;) {
    const TileRun run = indexer.run_at(element);
    for (std::int64_t i = 0; i < run.length && element < count; ++i) {
      const std::int64_t scale = run.first_tile + (run.advances ? i : 0);
      visit(element++, scale, value_at(call.given(TensorKind::offset), scale));
    }
  }
}

// The scale and offset that give the same results in x / scale + offset, or the operator's like form, as
// these give under the recipe and the call's global scale.
std::pair<double, double> effective_parameters(const Call& call, const Recipe& recipe, double scale,
                                               double offset) {
  if (const TensorSpec* spec = call.op->find_input("global_scale"); spec != nullptr && call.inputs[*spec]) {
    const double global = value_at(call.inputs[*spec], 0);
    scale = recipe.global_scale <= Recipe::GlobalScale::multiply_folded ? scale * global : scale / global;
  }
  if (recipe.offset_form != Recipe::OffsetForm::minimum || call.op->version == 1) return {scale, offset};
  return {scale, inverse_of(call).offset_first ? offset / scale : -offset / scale};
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
  for_each_element(call, static_cast<std::int64_t>(x.size()),
                   [&](std::int64_t element, std::int64_t index, double offset) {
                     index %= static_cast<std::int64_t>(scales.size());
                     const double size = value_of(scale->dtype(), scales[index]);
                     const auto [whole_scale, shift] =
                         effective_parameters(call, domain.recipe, size, offset);
                     x[element] = picker.x(style.aim, whole_scale, shift);
                     if (aims_scales && !used[index])
                       scales[index] = picker.scale_for_boundary(value_of(x_dtype, x[element]), offset, size);
                     used[index] = true;
                   });
  scale = scale->with_repeated_bits(scales);
  call.inputs.x() = call.x().with_repeated_bits(x);
}

void aim_x(Call& call, std::span<const AimPoint> points, const ValueDomain& domain, Random& random) {
  if (call.x().count() == 0) return;
  const ValuePicker picker(call, domain, random);
  const auto& scale = call.given(TensorKind::scale);
  Bits x(call.x().count());
  for_each_element(call, call.x().count(), [&](std::int64_t element, std::int64_t index, double offset) {
    const AimPoint& point = points[element % static_cast<std::int64_t>(points.size())];
    const auto [whole_scale, shift] =
        scale ? effective_parameters(call, domain.recipe, value_at(scale, index), offset)
              : std::pair(1.0, offset);
    x[element] = picker.x_for(point.target, whole_scale, shift, point.ulps);
  });
  call.inputs.x() = call.x().with_repeated_bits(x);
}

}  // namespace quantfuzz::harness
