#include "harness/generate/values.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "harness/case/edit.h"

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

// The operands that y's stage gets in a tile, worked out from the tile's extremes by the earlier stages.
class TileOperands {
 public:
  explicit TileOperands(const Call& call)
      : call_(call), formulas_(call.op->stages.size()), results_(formulas_.size()) {
    for (std::size_t i = 0; i < formulas_.size(); ++i) {
      const Stage& stage = call.op->stages[i];
      if (std::holds_alternative<Map>(stage.step) && stage.result.tiling != per_element &&
          dtype_of(call, stage.result))
        formulas_[i] = formula_of(call, Recipe{}, stage.result);
    }
  }

  Operands operator()(double lowest, double highest) {
    const std::array reduced = {lowest, highest, std::max(std::fabs(lowest), std::fabs(highest))};
    for (std::size_t i = 0; i < formulas_.size(); ++i) {
      const Stage& stage = call_.op->stages[i];
      if (const auto* reduce = std::get_if<Reduce>(&stage.step)) results_[i] = reduced[reduce->kind];
      if (formulas_[i])
        results_[i] =
            value_of(formulas_[i]->cast.dtype, evaluate_exactly(*formulas_[i], operands_of(stage)).code);
    }
    return operands_of(*call_.op->y().stage);
  }

 private:
  // An input's first element stands for all of it.
  [[nodiscard]] Operands operands_of(const Stage& stage) const {
    Operands operands{};
    for (const auto& [spec, place] : stage.operands)
      operands[place] = spec->stage != nullptr ? results_[spec->stage - call_.op->stages.data()]
                                               : value_at(call_.inputs[*spec], 0);
    return operands;
  }

  const Call& call_;
  std::vector<std::optional<Formula>> formulas_;  // By stage.
  std::vector<double> results_;
};

// Positions for a tile's extreme, mostly where a loop may miss it: the ends, the last vector, a chunk's edge.
std::array<std::int64_t, 6> places_for_extreme(std::int64_t size, Random& random) {
  const std::int64_t anywhere = random.below(size);
  const std::int64_t near_end = size - 1 - anywhere % std::min<std::int64_t>(size, 16);
  const std::int64_t at_boundary = size > 1 ? random_chunk_boundary(size, random) - random.below(2) : 0;
  return {0, size - 1, near_end, at_boundary, anywhere, anywhere};
}

// Fills x for an operator that computes its scale: picks each tile's extremes, derives the scale, and picks
// the other values for that scale. Each extreme occurs once, so a kernel that misses it gets a wrong scale.
void fill_tiles(Call& call, const Style& style, ValuePicker& picker, Random& random,
                std::int64_t max_stored) {
  const DType dtype = call.x().dtype();
  const std::uint64_t sign = (bit_mask(dtype) >> 1) + 1;
  const bool has_minimum = call.op->reduces(Reduce::kMin);
  TileOperands operands_for(call);
  const auto fill_tile = [&](std::span<std::uint64_t> tile) {
    const std::uint64_t amax = picker.amax(style.scales);
    // `peak` is the extreme that is further from zero.
    const double peak = value_of(dtype, amax) * (has_minimum ? random.sign() : 1);
    const std::uint64_t other_bits =
        has_minimum ? picker.fit_x(peak * random.pick({-1.0, 0.0, 2 * random.unit() - 1})) : amax | sign;
    const double other = value_of(dtype, other_bits);
    const Operands operands = operands_for(std::min(peak, other), std::max(peak, other));
    const auto scale = static_cast<float>(operands[kScale]);
    const auto is_inside = [&](std::uint64_t bits) {
      return (bits & ~sign) < amax && (!has_minimum || (value_of(dtype, bits) - other) * peak > 0);
    };

    for (std::uint64_t& bits : tile.first(std::min(std::ssize(tile), max_stored))) {
      bits = picker.x(style.aim, std::isfinite(scale) ? scale : 1, operands[kOffset]);
      if (!is_inside(bits)) bits = picker.x(Aim::ordinary, scale / 2, operands[kOffset]);
      if (!is_inside(bits)) bits = has_minimum ? picker.fit_x(peak / 2 + other / 2) : bits & sign;
    }
    for (std::int64_t i = max_stored; i < std::ssize(tile); ++i) tile[i] = tile[i - max_stored];
    if (has_minimum) tile[random.pick(places_for_extreme(std::ssize(tile), random))] = other_bits;
    const auto places = places_for_extreme(std::ssize(tile), random);
    const bool negative = has_minimum ? std::signbit(peak) : random.one_in(2);
    tile[random.pick(places)] = amax | (negative ? sign : 0);
  };

  const TileIndexer tiles(call, tiling_of(call));
  const std::int64_t length = tiles.repeat_length();
  const std::int64_t bands = length > 1 << 19 ? 2 : std::max<std::int64_t>(3, 2 * max_stored / length | 1);
  call.inputs.x() = x_by_tiles(call, tiles, bands, fill_tile);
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
    if (spec.tiling != nullptr)
      fill(tensor, max_stored, [&] { return picker.parameter(spec.kind, tensor->dtype(), style); });
  }
  if (call.x().count() == 0) return;
  if (!scale) return fill_tiles(call, style, picker, random, max_stored);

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
    x[element] = picker.x_for(point.target, scale ? value_at(scale, index) : 1, offset, point.ulps);
  });
  call.inputs.x() = call.x().with_repeated_bits(x);
}

}  // namespace quantfuzz::harness
