// A directed family for faults that need several things at once: a dtype or mode, a kind of shape, and a
// pattern of values across a vector or across rows.
#include <cmath>

#include "harness/generate/coverage.h"
#include "harness/generate/directed.h"
#include "harness/generate/generated.h"

namespace quantfuzz::harness {
namespace {

enum class Pattern : std::uint8_t {
  ties,
  subnormal_scale,
  zero_vectors,
  equal_vectors,
  saturated_vectors,
  negative_rows,
  falling_rows,  // Each row's maximum is below the last one's, so that one which is carried over shows.
  last_offset,   // All the others are 0.
  lone_nan,
};
constexpr std::int64_t kPatterns = static_cast<std::int64_t>(Pattern::lone_nan) + 1;

// The widest vector, in elements of one byte.
constexpr std::int64_t kVector = 64;

void use_subnormal_scales(Case& input, const ValuePicker& picker, const Space& space, Random& random) {
  auto& scale = input.given(TensorKind::scale);
  Bits bits(std::min<std::int64_t>(scale->count(), 7));
  for (std::uint64_t& each : bits)
    each = picker.fit_scale(smallest_normal(scale->dtype()) * (0.26 + 0.7 * random.unit()));
  scale = scale->with_repeated_bits(bits);
  if (inverse_of(input).offset_first) return;
  constexpr AimPoint kPoints[] = {{1}, {-2}, {3}, {6}, {-1}, {4}, {2.5}};
  aim_x(input, kPoints, space.domain(), random);
}

void apply(Pattern pattern, Case& input, const Space& space, Random& random) {
  const Tensor& x = input.x();
  if (x.count() == 0 || pattern == Pattern::ties || validate(input)) return;
  const ValuePicker picker(input, space.domain(), random);
  if (pattern == Pattern::subnormal_scale && input.given(TensorKind::scale))
    return use_subnormal_scales(input, picker, space, random);
  if (auto& offset = input.given(TensorKind::offset); offset && pattern == Pattern::last_offset) {
    Bits bits(offset->count(), picker.fit_offset(0));
    bits.back() = picker.fit_offset(3);
    offset = offset->with_repeated_bits(bits);
    return;
  }
  const std::int64_t width = x.shape().back();
  const double sign = random.sign();
  const std::int64_t lone = random.below(width);
  const auto value_at = [&](std::int64_t row, std::int64_t column, double usual) {
    const bool is_marked = (row + column / kVector) % 2 == (width > 2 * kVector || x.count() > width ? 1 : 0);
    switch (pattern) {
      case Pattern::subnormal_scale: return smallest_normal(x.dtype()) * 40 * random.sign() * random.unit();
      case Pattern::zero_vectors: return is_marked ? sign * 0.0 : usual;
      case Pattern::equal_vectors: return is_marked ? value_of(x.dtype(), x.bits(row)) : usual;
      case Pattern::saturated_vectors: return is_marked ? sign * highest_value(x.dtype()) : usual;
      case Pattern::negative_rows: return -std::fabs(usual);
      case Pattern::falling_rows:
        return is_integer(x.dtype()) ? usual
                                     : random.sign() * (1 + random.unit() / 16) * 8 * std::pow(0.9, row % 67);
      case Pattern::lone_nan: return column == lone && row % 2 == 0 ? kNan : usual;
      case Pattern::ties:
      case Pattern::last_offset: break;
    }
    return usual;
  };
  Bits bits(std::min<std::int64_t>(x.count(), 1 << 14));
  for (std::int64_t i = 0; i < std::ssize(bits); ++i)
    bits[i] = picker.fit_x(value_at(i / width, i % width, value_of(x.dtype(), x.bits(i))));
  input.inputs.x() = x.with_repeated_bits(bits);
}

}  // namespace

Family conjunctions(const Space& space, Random& random) {
  constexpr int kCandidates = 12;
  const std::vector<Shape> shapes = {{2, 6}, {2, 128}, {3, 150}, {67, 10}, {1, 1094}, {2, 3, 70}};
  const std::int64_t cases =
      std::min<std::int64_t>(600, 2 * kPatterns * std::ssize(shapes) * std::ssize(space.signatures()));
  Coverage coverage(space);
  Family family;
  for (std::int64_t number = 0; number < cases; ++number) {
    const auto pattern = static_cast<Pattern>(number % kPatterns);
    const std::int64_t shape = number / kPatterns % std::ssize(shapes);
    const bool is_tall = pattern == Pattern::falling_rows && shape == 1;
    CaseSpec best;
    Coverage::Settings best_settings;
    double best_gain = -1;
    for (int i = 0; i < kCandidates; ++i) {
      CaseSpec spec = traceable_case(space, is_tall ? Shape{259, 128} : shapes[shape], random);
      spec.cores = random.pick({1, 1, 2, 3});
      Coverage::Settings settings = coverage.settings_of(
          {number % kPatterns, shape, static_cast<std::int64_t>(spec.granularity), spec.cores > 1},
          spec.signature);
      if (const double gain = coverage.gain(settings); gain > best_gain)
        std::tie(best, best_settings, best_gain) = std::tuple(std::move(spec), std::move(settings), gain);
    }
    coverage.add(best_settings);
    if (pattern == Pattern::ties) best.style = {Aim::boundary, ScaleStyle::power_of_two, OffsetStyle::mixed};
    family.push_back(
        {best, [&space, pattern](Case& input, Random& values) { apply(pattern, input, space, values); }});
  }
  return family;
}

}  // namespace quantfuzz::harness
