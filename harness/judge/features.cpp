#include "harness/judge/features.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "harness/case/filter.h"
#include "oracle/vectorized.h"

namespace quantfuzz::harness {
namespace {

template <class Enum>
constexpr std::uint32_t bit(Enum value, bool condition) {
  return static_cast<std::uint32_t>(condition) << static_cast<int>(value);
}

std::uint32_t group_features(const Tensor& ends) {
  std::uint32_t shapes = bit(ShapeFeature::many_groups, ends.count() > 256);
  for (std::int64_t i = 0; i < ends.count(); ++i) {
    if (ends.bits(i) != (i == 0 ? 0 : ends.bits(i - 1))) continue;
    shapes |= bit(
        i == 0 ? ShapeFeature::empty_first_group
               : (i + 1 == ends.count() ? ShapeFeature::empty_last_group : ShapeFeature::empty_middle_group),
        true);
  }
  return shapes;
}

}  // namespace

std::string_view name(ValueFeature value_feature) {
  constexpr std::array<std::string_view, kValueFeatureCount> kNames = {
      "tie_down",       "tie_up",          "near_tie",     "exact",
      "saturated_low",  "saturated_high",  "beyond_int32", "nan",
      "infinity",       "negative_zero",   "subnormal_x",  "subnormal_y",
      "negative_scale", "degenerate_scale"};
  return kNames[static_cast<std::size_t>(value_feature)];
}

std::string_view name(ShapeFeature shape_feature) {
  constexpr std::array<std::string_view, kShapeFeatureCount> kNames = {"empty",
                                                                       "short_rows",
                                                                       "whole_vectors",
                                                                       "tail",
                                                                       "long_rows",
                                                                       "very_long_rows",
                                                                       "many_rows",
                                                                       "square",
                                                                       "several_cores",
                                                                       "spare_cores",
                                                                       "small_tiles",
                                                                       "misaligned",
                                                                       "empty_first_group",
                                                                       "empty_middle_group",
                                                                       "empty_last_group",
                                                                       "many_groups",
                                                                       "partial_block"};
  return kNames[static_cast<std::size_t>(shape_feature)];
}

bool can_happen(ValueFeature value_feature, const Operator& op) {
  if (value_feature == ValueFeature::subnormal_y) return !std::ranges::all_of(op.y().dtypes, is_integer);
  return value_feature != ValueFeature::negative_scale || op.given(TensorKind::scale) != nullptr;
}

bool can_happen(ShapeFeature shape_feature, const Operator& op) {
  if (shape_feature == ShapeFeature::partial_block)
    return op.has_granularity(Granularity::block) || op.has_granularity(Granularity::tile);
  return shape_feature < ShapeFeature::empty_first_group || op.given(TensorKind::index) != nullptr;
}

bool Features::has(ValueFeature value_feature) const {
  return (value_features & bit(value_feature, true)) != 0;
}

void Features::note_case(const Case& input, const Refusal& oracle_refusal) {
  refusal = oracle_refusal.reason;
  if (oracle_refusal) return;
  const Tensor& x = input.x();
  shapes = bit(ShapeFeature::empty, x.count() == 0);
  if (x.count() == 0) return;
  const std::int64_t width = x.shape().back();
  const std::int64_t rows = x.count() / width;
  const std::int64_t block = input.attrs.group_size;
  shapes =
      bit(ShapeFeature::short_rows, width < 16) | bit(ShapeFeature::whole_vectors, width % 64 == 0) |
      bit(ShapeFeature::tail, width > 64 && width % 16 != 0) | bit(ShapeFeature::long_rows, width > 8192) |
      bit(ShapeFeature::very_long_rows, width > 1 << 20) | bit(ShapeFeature::many_rows, rows > 65536) |
      bit(ShapeFeature::square, width > 1 && rows == width) |
      bit(ShapeFeature::several_cores, input.cores > 1) | bit(ShapeFeature::spare_cores, input.cores > rows) |
      bit(ShapeFeature::small_tiles, input.tile_columns > 0 && input.tile_columns < width) |
      bit(ShapeFeature::misaligned, input.placement.gaps != Placement{}.gaps) |
      bit(ShapeFeature::partial_block,
          has_short_tile(x.shape(), input.attrs.block) ||
              (block > 0 && x.shape()[normalized_axis(input.attrs.axis, x.rank())] % block != 0));
  if (const auto& ends = input.given(TensorKind::index)) shapes |= group_features(*ends);
}

void Features::note_strip(const Call& call, const Evaluator& evaluator, int count,
                          const Evaluator::Answers& answers) {
  const Cast& cast = evaluator.reference().formula.cast;
  const auto size = static_cast<std::size_t>(count);
  const auto& operands = evaluator.strip().registers;
  // Where the offset comes after the rounding, what goes into the cast is whole and shows no tie.
  const auto early = evaluator.reference().formula.rounded_early;
  std::array<double, Evaluator::kStripSize> values;
  if (early) {
    fill_each(values.data(), count,
              [&, rounded = *early](int i) { return operands[rounded][i] + operands[kOffset][i]; });
  } else {
    std::copy_n(answers.values, count, values.data());
  }
  // A value is a tie if its mirror image about the code that it got is a code too.
  std::array<double, Evaluator::kStripSize> nearest;
  std::array<double, Evaluator::kStripSize> other;
  std::array<std::uint32_t, Evaluator::kStripSize> other_codes;
  fast::decode(cast.dtype, {answers.codes.data(), size}, nearest.data());
  fill_each(other.data(), count, [&](int i) {
    const double mirrored = 2 * values[i] - nearest[i];
    return std::isfinite(mirrored) ? mirrored : 0;
  });
  fast::encode({other.data(), size}, {cast.dtype, Rounding::ties_even, Overflow::saturate},
               other_codes.data());
  fast::decode(cast.dtype, {other_codes.data(), size}, other.data());

  const double lowest = lowest_value(cast.dtype);
  const double highest = highest_value(cast.dtype);
  const double normal_x = smallest_normal(call.x().dtype());
  const double normal_y = smallest_normal(cast.dtype);
  // Branchless, because generated values hit these conditions unpredictably.
  std::array<std::uint32_t, Evaluator::kStripSize> met;
  fill_each(met.data(), count, [&, lowest, highest, normal_x, normal_y](int i) {
    const double value = values[i];
    const double magnitude = std::fabs(value);
    const double from_tie = std::fabs(value - (nearest[i] + other[i]) / 2);
    const bool between = other[i] != nearest[i];
    const bool tie = between & (from_tie == 0);
    const bool grew = std::fabs(nearest[i]) > magnitude;
    const double x = std::fabs(operands[kX][i]);
    const double scale = std::fabs(operands[kScale][i]);
    const std::uint32_t bits =
        bit(ValueFeature::tie_up, tie & grew) | bit(ValueFeature::tie_down, tie & !grew) |
        bit(ValueFeature::near_tie, between & (from_tie > 0) & (from_tie < magnitude * 0x1p-22)) |
        bit(ValueFeature::exact, value == nearest[i]) | bit(ValueFeature::saturated_low, value < lowest) |
        bit(ValueFeature::saturated_high, value > highest) |
        bit(ValueFeature::beyond_int32, magnitude >= 0x1p31) | bit(ValueFeature::nan, std::isnan(value)) |
        bit(ValueFeature::infinity, std::isinf(value)) |
        bit(ValueFeature::negative_zero, (value == 0) & std::signbit(value)) |
        bit(ValueFeature::subnormal_x, (x != 0) & (x < normal_x)) |
        bit(ValueFeature::subnormal_y, (value != 0) & (magnitude < normal_y)) |
        bit(ValueFeature::negative_scale, operands[kScale][i] < 0) |
        bit(ValueFeature::degenerate_scale, !((scale >= 0x1p-126) & (scale < 0x1p128)));
    return answers.unspecified[i] ? 0 : bits;
  });
  for (int i = 0; i < count; ++i) value_features |= met[i];
}

}  // namespace quantfuzz::harness
