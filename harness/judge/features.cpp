#include "harness/judge/features.h"

#include <algorithm>
#include <cmath>

#include "harness/judge/symptom.h"

namespace quantfuzz::harness {
namespace {

template <class Enum>
constexpr std::uint32_t bit(Enum value, bool condition) {
  return static_cast<std::uint32_t>(condition) << static_cast<int>(value);
}

std::uint32_t group_traits(const Tensor& ends) {
  std::uint32_t traits = bit(Trait::many_groups, ends.count() > 256);
  for (std::int64_t i = 0; i < ends.count(); ++i) {
    if (ends.bits(i) != (i == 0 ? 0 : ends.bits(i - 1))) continue;
    traits |= bit(i == 0 ? Trait::empty_first_group
                         : (i + 1 == ends.count() ? Trait::empty_last_group : Trait::empty_middle_group),
                  true);
  }
  return traits;
}

}  // namespace

std::string_view name(Event event) {
  constexpr std::array<std::string_view, kEventCount> kNames = {
      "tie_down",       "tie_up",          "near_tie",     "exact",
      "saturated_low",  "saturated_high",  "beyond_int32", "nan",
      "infinity",       "negative_zero",   "subnormal_x",  "subnormal_y",
      "negative_scale", "degenerate_scale"};
  return kNames[static_cast<std::size_t>(event)];
}

std::string_view name(Trait trait) {
  constexpr std::array<std::string_view, kTraitCount> kNames = {"empty",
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
  return kNames[static_cast<std::size_t>(trait)];
}

bool can_happen(Event event, const Operator& op) {
  if (event == Event::subnormal_y) return !std::all_of(op.y_dtypes.begin(), op.y_dtypes.end(), is_integer);
  return event != Event::negative_scale || op.find_input(Input::scale) != nullptr;
}

bool can_happen(Trait trait, const Operator& op) {
  if (trait == Trait::partial_block) return op.has_granularity(Granularity::block);
  return trait < Trait::empty_first_group || op.has_granularity(Granularity::ragged);
}

bool Meaning::has(Event event) const {
  std::uint32_t all = 0;
  for (const auto& position : events) {
    for (const std::uint32_t mask : position) all |= mask;
  }
  return (all & bit(event, true)) != 0;
}

void Meaning::note_case(const Case& input, const Refusal& oracle_refusal) {
  refusal = oracle_refusal.reason;
  if (oracle_refusal) return;
  const Tensor& x = input.x();
  traits = bit(Trait::empty, x.count() == 0);
  if (x.count() == 0) return;
  const std::int64_t width = x.shape().back();
  const std::int64_t rows = x.count() / width;
  const std::int64_t block = input.attrs.group_size;
  traits = bit(Trait::short_rows, width < 16) | bit(Trait::whole_vectors, width % 64 == 0) |
           bit(Trait::tail, width > 64 && width % 16 != 0) | bit(Trait::long_rows, width > 8192) |
           bit(Trait::very_long_rows, width > 1 << 20) | bit(Trait::many_rows, rows > 65536) |
           bit(Trait::square, width > 1 && rows == width) | bit(Trait::several_cores, input.cores > 1) |
           bit(Trait::spare_cores, input.cores > rows) |
           bit(Trait::small_tiles, input.tile_columns > 0 && input.tile_columns < width) |
           bit(Trait::misaligned, input.placement.gaps != Placement{}.gaps) |
           bit(Trait::partial_block,
               block > 0 && x.shape()[normalized_axis(input.attrs.axis, x.rank())] % block != 0);
  if (const auto& ends = input.inputs[Input::group_index]) traits |= group_traits(*ends);
}

void Meaning::note_strip(const Call& call, const Evaluator& evaluator, std::int64_t begin, int count,
                         const Evaluator::Answers& answers) {
  const Cast& cast = evaluator.rule().formula.cast;
  const auto size = static_cast<std::size_t>(count);
  const auto& operands = evaluator.strip().registers;
  // Where the offset comes after the rounding, what goes into the cast is whole and shows no tie.
  const auto early = evaluator.rule().formula.rounded_early;
  std::array<double, Evaluator::kStripSize> values;
  for (int i = 0; i < count; ++i)
    values[i] = early ? operands[*early][i] + operands[kOffset][i] : answers.values[i];
  // A value is a tie if its mirror image about the code that it got is a code too.
  std::array<double, Evaluator::kStripSize> nearest;
  std::array<double, Evaluator::kStripSize> other;
  std::array<std::uint32_t, Evaluator::kStripSize> other_codes;
  fast::decode(cast.dtype, {answers.codes.data(), size}, nearest.data());
  for (int i = 0; i < count; ++i) {
    const double mirrored = 2 * values[i] - nearest[i];
    other[i] = std::isfinite(mirrored) ? mirrored : 0;
  }
  fast::encode({other.data(), size}, {cast.dtype, Rounding::ties_even, Overflow::saturate},
               other_codes.data());
  fast::decode(cast.dtype, {other_codes.data(), size}, other.data());

  const double lowest = lowest_value(cast.dtype);
  const double highest = highest_value(cast.dtype);
  const double normal_x = smallest_normal(call.x().dtype());
  const double normal_y = smallest_normal(cast.dtype);
  // Written without branches, which aimed data would defeat.
  std::array<std::uint32_t, Evaluator::kStripSize> met;
  for (int i = 0; i < count; ++i) {
    const double value = values[i];
    const double magnitude = std::fabs(value);
    const double from_tie = std::fabs(value - (nearest[i] + other[i]) / 2);
    const bool between = other[i] != nearest[i];
    const bool tie = between & (from_tie == 0);
    const bool grew = std::fabs(nearest[i]) > magnitude;
    const double x = std::fabs(operands[kX][i]);
    const double scale = std::fabs(operands[kScale][i]);
    met[i] = bit(Event::tie_up, tie & grew) | bit(Event::tie_down, tie & !grew) |
             bit(Event::near_tie, between & (from_tie > 0) & (from_tie < magnitude * 0x1p-22)) |
             bit(Event::exact, value == nearest[i]) | bit(Event::saturated_low, value < lowest) |
             bit(Event::saturated_high, value > highest) | bit(Event::beyond_int32, magnitude >= 0x1p31) |
             bit(Event::nan, std::isnan(value)) | bit(Event::infinity, std::isinf(value)) |
             bit(Event::negative_zero, (value == 0) & std::signbit(value)) |
             bit(Event::subnormal_x, (x != 0) & (x < normal_x)) |
             bit(Event::subnormal_y, (value != 0) & (magnitude < normal_y)) |
             bit(Event::negative_scale, operands[kScale][i] < 0) |
             bit(Event::degenerate_scale, !((scale >= 0x1p-126) & (scale < 0x1p128)));
  }
  const std::int64_t width = call.x().shape().back();
  std::int64_t column = begin % width;
  for (int i = 0; i < count; ++i, column = column + 1 == width ? 0 : column + 1) {
    const double offset = operands[kOffset][i];
    const int sign = kZero + (offset > 0) * (kPositive - kZero) + (offset < 0) * (kNegative - kZero);
    events[column < (width & ~std::int64_t{15}) ? kBody : kTail][sign] |= answers.unspecified[i] ? 0 : met[i];
  }
}

}  // namespace quantfuzz::harness
