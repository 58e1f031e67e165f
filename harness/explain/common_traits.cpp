#include "harness/explain/common_traits.h"

#include <fmt/format.h>

#include <cmath>

#include "harness/generate/value_picker.h"

namespace quantfuzz::harness {

void CommonTraits::Quantity::add(double value, DType dtype) {
  ++count;
  if (std::isnan(value)) {
    ++nans;
    return;
  }
  const double size = std::fabs(value);
  negatives += std::signbit(value) ? 1 : 0;
  subnormals += size > 0 && size < smallest_normal(dtype) ? 1 : 0;
  least = std::min(least, size);
  most = std::max(most, size);
}

std::string CommonTraits::Quantity::text() const {
  // Ordinary cases stay between these sizes.
  constexpr double kTiny = 0x1p-20;
  constexpr double kHuge = 0x1p14;
  if (nans == count) return "NaN";
  if (std::isinf(least)) return nans > 0 ? "Inf or NaN" : "infinite";
  if (nans > 0) return "";
  const std::string_view sign = negatives == count ? "-" : (negatives > 0 && most > 0 ? "±" : "");
  if (least == most) return fmt::format("{}{:.9g}", sign, most);
  if (subnormals == count) return "subnormal";
  if (most <= kTiny) return fmt::format("at most {:.9g} in size", most);
  if (most <= 2 * least) return fmt::format("from {:.9g} to {:.9g} in size", least, most);
  if (least >= kHuge) return fmt::format("at least {:.9g} in size", least);
  return "";
}

void CommonTraits::add_element(const Case& input, const Recipe& recipe, const Mismatch& mismatch) {
  for (const auto& [spec, place] : mismatch.output->stage->operands) {
    if (const auto dtype = dtype_of(input, *spec))
      operands_[spec->name].add(mismatch.operands[place], *dtype);
  }
  const Formula formula = Reference::make(input, recipe, *mismatch.output).formula;
  const Trace trace = evaluate_exactly(formula, mismatch.operands);
  const DType dtype = formula.cast.dtype;
  exact_.add(trace.value, dtype);
  out_of_range_ += trace.value < lowest_value(dtype) || trace.value > highest_value(dtype) ? 1 : 0;
  if (!std::isfinite(trace.value)) return;
  const std::int64_t nearest = ordinal(dtype, encode_nearest(trace.value, dtype));
  const double from_tie = std::min(std::fabs(trace.value - midpoint_above(dtype, nearest)),
                                   std::fabs(trace.value - midpoint_above(dtype, nearest - 1)));
  ties_ += from_tie == 0 ? 1 : 0;
  near_ties_ += info(dtype).bits <= 16 && from_tie <= std::fabs(trace.value) * 0x1p-21 ? 1 : 0;
}

void CommonTraits::add(const Case& input, const Recipe& recipe, const Failure& failure) {
  ++count_;
  if (failure.mismatch && failure.against.empty()) add_element(input, recipe, *failure.mismatch);
  Features features;
  features.note_case(input, validate(input));
  shapes_ &= features.shapes;
  with_empty_group_ += features.has(ShapeFeature::empty_first_group) ||
                               features.has(ShapeFeature::empty_middle_group) ||
                               features.has(ShapeFeature::empty_last_group)
                           ? 1
                           : 0;
  const auto& index = input.given(TensorKind::index);
  fewest_groups_ = std::min(fewest_groups_, index ? index->count() : 0);
  least_group_size_ = std::min(least_group_size_, input.attrs.group_size);
}

std::string CommonTraits::values_text() const {
  for (const auto& [name, operand] : operands_) {
    if (const std::string text = operand.text(); operand.count == count_ && !text.empty())
      return fmt::format("{} is {}", name, text);
  }
  if (exact_.count < count_) return "";
  if (const std::string text = exact_.text(); !text.empty()) return "the value to be cast is " + text;
  if (ties_ == count_) return "the value to be cast is halfway between two codes";
  if (near_ties_ == count_) return "the value to be cast is within a few ULPs of a tie";
  return out_of_range_ == count_ ? "the value to be cast is out of range" : "";
}

std::string CommonTraits::calls_text() const {
  constexpr std::int64_t kManyGroups = 32;
  constexpr std::int64_t kLargeGroup = 256;
  constexpr std::pair<ShapeFeature, std::string_view> kWords[] = {
      {ShapeFeature::empty, "x is empty"},
      {ShapeFeature::spare_cores, "there are more cores than rows"},
      {ShapeFeature::several_cores, "there are several cores"},
      {ShapeFeature::square, "x is square"},
      {ShapeFeature::partial_block, "the last tile is short"},
      {ShapeFeature::long_rows, "the row is longer than 8,192"},
      {ShapeFeature::many_rows, "x has more than 65,536 rows"}};
  if (fewest_groups_ >= kManyGroups) return fmt::format("there are at least {} groups", fewest_groups_);
  if (least_group_size_ >= kLargeGroup) return fmt::format("group_size is at least {}", least_group_size_);
  if (with_empty_group_ == count_) return "a group is empty";
  for (const auto& [feature, words] : kWords) {
    if (Features{.shapes = shapes_}.has(feature)) return std::string(words);
  }
  return "";
}

std::string CommonTraits::text() const {
  constexpr std::int64_t kMinFailures = 5;
  if (count_ < kMinFailures) return "";
  const std::string values = values_text();
  const std::string calls = calls_text();
  return values.empty() || calls.empty() ? values + calls : values + " and " + calls;
}

}  // namespace quantfuzz::harness
