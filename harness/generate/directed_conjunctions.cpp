// Directed families for faults that need several things at once: a dtype or mode, a kind of shape, and a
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
  falling_rows,   // Each row's maximum is below the last one's, so that one which is carried over shows.
  last_offset,    // All the others are 0.
  extreme_power,  // Scales that are powers of two at an end of their dtype's range.
  last_peaks,     // Each tile's largest magnitude is its last element.
  mixed,          // Ties, special values and random bits.
  lone_nan,
};
constexpr std::int64_t kPatterns = static_cast<std::int64_t>(Pattern::lone_nan) + 1;

// The widest vector, in elements of one byte.
constexpr std::int64_t kVector = 64;

void use_extreme_scales(Pattern pattern, Case& input, const Space& space, Random& random) {
  const ValuePicker picker(input, space.domain(), random);
  auto& scale = input.given(TensorKind::scale);
  const Format format = info(scale->dtype()).format;
  Bits bits(std::min<std::int64_t>(scale->count(), 7));
  for (std::uint64_t& each : bits) {
    const int exponent =
        random.pick({format.max_exponent, format.max_exponent, format.max_exponent - 1, format.min_exponent});
    each = picker.fit_scale(pattern == Pattern::extreme_power
                                ? power_of_two(exponent)
                                : smallest_normal(scale->dtype()) * (0.26 + 0.7 * random.unit()));
  }
  scale = scale->with_repeated_bits(bits);
  if (inverse_of(input).offset_first) return;
  constexpr AimPoint kPoints[] = {{1}, {-2}, {3}, {6}, {-1}, {4}, {2.5}};
  aim_x(input, kPoints, space.domain(), random, input.x().count() > 4096 ? 61 * 7 : INT64_MAX);
}

// Kernels often assume that a scale or a smoothing factor is positive.
void negate_some_factors(Case& input, const Space& space) {
  if (space.domain().recipe.scales != Recipe::Scales::any || space.domain().data == DataRange::ordinary)
    return;
  for (const TensorSpec& spec : input.op->inputs) {
    auto& tensor = input.inputs[spec];
    if (spec.kind != TensorKind::scale || !tensor || tensor->count() < 2 || is_exponent_only(tensor->dtype()))
      continue;
    Bits bits = tensor->pattern();
    for (std::size_t i = 0; i < bits.size(); i += 2)
      bits[i] = bits_of(-value_of(tensor->dtype(), bits[i]), tensor->dtype());
    tensor = tensor->with_repeated_bits(bits);
  }
}

void apply(Pattern pattern, Case& input, const Space& space, Random& random) {
  const Tensor& x = input.x();
  if (x.count() == 0 || validate(input)) return;
  if (pattern == Pattern::last_peaks && input.op->computes_scale())
    return put_peaks_last(input, space, random);
  if (pattern == Pattern::ties || pattern == Pattern::mixed || pattern == Pattern::last_peaks) return;
  const ValuePicker picker(input, space.domain(), random);
  if (pattern == Pattern::negative_rows) negate_some_factors(input, space);
  if ((pattern == Pattern::subnormal_scale || pattern == Pattern::extreme_power) &&
      input.given(TensorKind::scale))
    return use_extreme_scales(pattern, input, space, random);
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
      case Pattern::extreme_power:
        return random.sign() *
               power_of_two(info(x.dtype()).format.max_exponent - static_cast<int>(random.below(4)));
      default: return usual;
    }
  };
  // Whole rows repeat, which makes a large case cheap to judge.
  const std::int64_t rows =
      std::max<std::int64_t>(2, (pattern == Pattern::falling_rows ? 1 << 14 : 1 << 12) / width);
  Bits bits(std::min(x.count(), rows * width));
  for (std::int64_t i = 0; i < std::ssize(bits); ++i)
    bits[i] = picker.fit_x(value_at(i / width, i % width, value_of(x.dtype(), x.bits(i))));
  input.inputs.x() = x.with_repeated_bits(bits);
}

// Each pattern meets each shape in turn. `make` proposes cases of a shape, and the one is kept that has the
// most triples of settings that are not yet tried.
template <class Make>
Family covering(const Space& space, const std::vector<Shape>& shapes, std::int64_t most, const Make& make) {
  constexpr int kCandidates = 12;
  const std::int64_t cases =
      std::min(most, 2 * kPatterns * std::ssize(shapes) * std::ssize(space.signatures()));
  Coverage coverage(space);
  Family family;
  for (std::int64_t number = 0; number < cases; ++number) {
    const auto pattern = static_cast<Pattern>(number % kPatterns);
    const std::int64_t shape = (number + number / kPatterns) % std::ssize(shapes);
    CaseSpec best;
    Coverage::Settings best_settings;
    double best_gain = -1;
    for (int i = 0; i < kCandidates; ++i) {
      CaseSpec spec = make(shapes[shape], pattern);
      // Within a granularity, kernels have paths for each axis and block.
      std::int64_t tiling = 0;
      if (spec.granularity == Granularity::tile) {
        tiling = spec.block.front() * 1024 + spec.block.back();
      } else if (spec.granularity != Granularity::tensor && space.op().has_attribute("axis")) {
        tiling = normalized_axis(spec.axis, std::ssize(spec.shape));
      }
      Coverage::Settings settings =
          coverage.settings_of({number % kPatterns, shape,
                                tiling * 8 + static_cast<std::int64_t>(spec.granularity), spec.cores > 1},
                               spec.signature);
      if (const double gain = coverage.gain(settings); gain > best_gain)
        std::tie(best, best_settings, best_gain) = std::tuple(std::move(spec), std::move(settings), gain);
    }
    coverage.add(best_settings);
    if (pattern == Pattern::ties || (pattern == Pattern::last_peaks && !space.op().computes_scale()))
      best.style = {Aim::boundary, ScaleStyle::power_of_two, OffsetStyle::mixed};
    if (pattern == Pattern::mixed) best.style = {Aim::mixed, ScaleStyle::round_number, OffsetStyle::positive};
    family.push_back(
        {best, [&space, pattern](Case& input, Random& values) { apply(pattern, input, space, values); }});
  }
  return family;
}

Shape common_block(Random& random) {
  return random.pick<Shape>({{1, 32}, {1, 16}, {1, 128}, {128, 128}, {1, 0}, {0, 1}, {0, 0}});
}

}  // namespace

void put_peaks_last(Case& input, const Space& space, Random& random) {
  const ValuePicker picker(input, space.domain(), random);
  const Tiling tiling = tiling_of(input);
  const TileIndexer tiles(input, tiling);
  const auto low = small_values(picker, random);
  Bits bits(std::min(input.x().count(),
                     std::max<std::int64_t>(3, 4096 / tiles.repeat_length()) * tiles.repeat_length()));
  for (auto at = bits.begin(); at != bits.end();)
    at = std::copy_n(low.begin(), std::min(std::ssize(low), bits.end() - at), at);
  const std::int64_t count = element_count(tiling.shape(input));
  for (std::int64_t tile = 0; tile < count && tiles.first_element(tile) < std::ssize(bits); ++tile) {
    std::int64_t last = 0;
    tiles.for_each_part(tile, [&](std::int64_t first, std::int64_t length) { last = first + length - 1; });
    const double sign = random.sign();
    if (last < std::ssize(bits)) bits[last] = picker.fit_x(sign * (5 + random.unit()));
  }
  input.inputs.x() = input.x().with_repeated_bits(bits);
}

Family conjunctions(const Space& space, Random& random) {
  const std::vector<Shape> shapes = {{2, 6}, {2, 128}, {3, 150}, {67, 10}, {1, 1094}, {2, 3, 70}};
  return covering(space, shapes, 648, [&](const Shape& shape, Pattern pattern) {
    const bool is_tall = pattern == Pattern::falling_rows && shape == shapes[1];
    CaseSpec spec = traceable_case(space, is_tall ? Shape{259, 128} : shape, random);
    if (!random.one_in(4)) spec.block = common_block(random);
    spec.cores = random.pick({1, 1, 2, 3});
    return spec;
  });
}

// A kernel's tuned paths need enough rows, columns and groups at once, and often a width that whole vectors
// or tiles fill.
Family large_conjunctions(const Space& space, Random& random) {
  if (!space.shapes().empty()) return {};
  const std::vector<Shape> shapes = {{256, 640}, {230, 582},   {67, 2176},   {35, 2094},
                                     {1027, 38}, {515, 96},    {3, 16896},   {2, 18955},
                                     {7, 4608},  {3, 66, 259}, {16, 32, 32}, {24, 66, 3, 3}};
  return covering(space, shapes, space.op().version > 1 ? 288 : 84, [&](const Shape& shape, Pattern) {
    CaseSpec spec = layer_case(space, shape, random);
    spec.block = common_block(random);
    spec.placement.at_start = random.one_in(2);
    // The first or the last group may hold half of the rows.
    const std::int64_t rows = row_count(shape);
    const std::int64_t shared = random.pick({rows, rows / 2});
    if (spec.signature.has(TensorKind::index)) {
      spec.group_ends =
          random_group_ends(shared, std::min(random.pick<std::int64_t>({8, 16, 66, 260}), 2 * rows), random);
      if (random.one_in(3)) {
        for (std::int64_t& end : spec.group_ends) end += rows - shared;
      }
    }
    return spec;
  });
}

// Models have shapes that whole vectors and groups fill, and each combination of dtypes has a path for those.
Family round_shapes(const Space& space, Random& random) {
  constexpr std::size_t kMinPaths = 64;
  Family family;
  const auto paths = grouped_by(space, [](const Signature& each) {
    return std::tuple(each.x_dtype(), each.attrs.y_dtype, each.dtype(TensorKind::scale),
                      each.has(TensorKind::offset), each.attrs.symmetric);
  });
  for (std::size_t made = 0; made < kMinPaths && made < 8 * paths.size(); made += paths.size()) {
    for (const auto& [path, signatures] : paths) {
      for (CaseSpec& spec :
           each_tiling(space, random.pick<Shape>({{2, 256}, {1, 1024}}), random, signatures)) {
        spec.group_size = random.pick({32, 64, 128});
        if (spec.granularity == Granularity::block && normalized_axis(spec.axis, 2) == 0)
          spec.shape = {2 * spec.group_size, 64};
        spec.block = random.pick<Shape>({{1, 32}, {1, 128}, {1, 0}});
        spec.style = {Aim::mixed, random.pick({ScaleStyle::fine, ScaleStyle::mixed, ScaleStyle::negative}),
                      OffsetStyle::mixed};
        spec.max_stored = 127;
        family.push_back({spec, [&space](Case& input, Random& values) {
                            if (values.one_in(2)) negate_some_factors(input, space);
                          }});
      }
    }
  }
  return family;
}

}  // namespace quantfuzz::harness
