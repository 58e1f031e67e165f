#include "harness/identify/floors.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "oracle/evaluator.h"

namespace quantfuzz::harness {
namespace {

// A tile for which the kernel returned a scale above 0.
struct ScaledTile {
  const Call* call;
  const TensorSpec* spec;
  std::int64_t index;
  float scale;

  // The largest magnitude in the tile, or the first one that is above `enough`.
  [[nodiscard]] double peak(double enough = kInfinity) const {
    double largest = 0;
    TileIndexer(*call, tiling_of(*call, *spec))
        .for_each_part(index, [&](std::int64_t first, std::int64_t length) {
          for (std::int64_t i = first; largest <= enough && i < first + length; ++i)
            largest = std::max(largest, std::fabs(decode(call->x().dtype(), call->x().bits(i))));
        });
    return largest;
  }
  [[nodiscard]] bool is_zero() const { return peak(0) == 0; }
};

std::map<DType, std::vector<ScaledTile>> tiles_by_y_dtype(const Evidence& evidence) {
  std::map<DType, std::vector<ScaledTile>> tiles;
  for (const Evidence::Sample& sample : evidence.samples()) {
    const Case& input = sample.observed.input;
    for (const OutputStrip& strip : sample.strips) {
      if (strip.output->kind != TensorKind::scale) continue;
      const Tensor& scales = *sample.observed.outputs[*strip.output];
      for (auto i = strip.begin; i < std::min(strip.begin + Evaluator::kStripSize, scales.count()); ++i) {
        const auto scale = std::fabs(static_cast<float>(decode(scales.dtype(), scales.bits(i))));
        if (scale > 0) tiles[input.attrs.y_dtype].push_back({&input, strip.output, i, scale});
      }
    }
  }
  return tiles;
}

// The least scale, if it looks like a floor: other scales lie above it, and either a tile of zeros or tiles
// with different peaks have it. Any one scale that is too large could be put down to a floor.
std::optional<float> scale_at_floor(const std::vector<ScaledTile>& tiles) {
  const auto [least, most] = std::ranges::minmax(tiles, {}, &ScaledTile::scale);
  if (least.scale == most.scale) return std::nullopt;
  const auto shows_it = [scale = least.scale, peak = least.peak()](const ScaledTile& tile) {
    return tile.scale == scale && (peak == 0 || tile.peak(peak) != peak);
  };
  return std::ranges::any_of(tiles, shows_it) ? std::optional(least.scale) : std::nullopt;
}

// The peaks that give about this scale.
void add_peaks(float scale, DType y_dtype, int version, std::vector<float>& peaks) {
  const double range = highest_value(y_dtype) - lowest_value(y_dtype);
  std::vector divisors = {highest_value(y_dtype)};
  if (version > 1) divisors.insert(divisors.end(), {range / 2, range, (range - 1) / 2, (range + 1) / 2});
  for (const double divisor : divisors) {
    const std::int64_t place = ordinal(DType::float32, encode_nearest(scale * divisor, DType::float32));
    for (int step = -2; step <= 2; ++step)
      peaks.push_back(static_cast<float>(decode(DType::float32, from_ordinal(DType::float32, place + step))));
  }
}

std::size_t digits(float value) {
  const std::string text = fmt::format("{}", value);
  const std::string mantissa = text.substr(0, text.find('e'));
  return mantissa.size() - std::min(mantissa.find_first_not_of("0."), mantissa.size());
}

Candidates number_candidates(std::string_view name, std::vector<float> values) {
  std::erase_if(values, [](float value) { return !(value > 0) || std::isinf(value); });
  // Several neighbours may give the same scale. The one that a person wrote has the fewest digits.
  std::ranges::sort(values,
                    [](float a, float b) { return std::pair(digits(a), a) < std::pair(digits(b), b); });
  values.erase(std::unique(values.begin(), values.end()), values.end());
  values.push_back(0);
  return {find_recipe_field(name), std::move(values)};
}

}  // namespace

std::vector<Candidates> floor_candidates(const Evidence& evidence) {
  std::vector<float> scale_floors;
  std::vector<float> amax_floors;
  std::vector<float> of_zero_row;
  for (const auto& [y_dtype, tiles] : tiles_by_y_dtype(evidence)) {
    if (const auto zeros = std::ranges::find_if(tiles, &ScaledTile::is_zero); zeros != tiles.end())
      of_zero_row.push_back(zeros->scale);
    if (const std::optional<float> scale = scale_at_floor(tiles)) {
      scale_floors.push_back(*scale);
      add_peaks(*scale, y_dtype, evidence.version(), amax_floors);
    }
  }
  std::vector<Candidates> all = {number_candidates("amax_floor", amax_floors),
                                 number_candidates("scale_floor", scale_floors)};
  // With one output dtype the two floors are equivalent, so try the one with fewer digits first.
  if (digits(all[1].values[0]) < digits(all[0].values[0])) std::swap(all[0], all[1]);
  all.push_back(number_candidates("zero_row_scale", of_zero_row));
  return all;
}

}  // namespace quantfuzz::harness
