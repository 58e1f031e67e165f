// Directed families that aim at arithmetic.
#include <algorithm>
#include <cmath>
#include <limits>

#include "harness/generate/directed.h"

namespace quantfuzz::harness {
namespace {

constexpr OffsetStyle kOffsetSigns[] = {OffsetStyle::zero, OffsetStyle::positive, OffsetStyle::negative};

// Whether x has enough precision to be solved for a chosen result.
bool is_aimable(const Signature& signature) { return info(signature.x_dtype()).bits > 8; }

std::vector<AimPoint> all_boundaries(DType dtype) {
  std::vector<AimPoint> points;
  for (std::int64_t place = std::max<std::int64_t>(lowest_ordinal(dtype), -130) - 1;
       place <= std::min<std::int64_t>(highest_ordinal(dtype), 255); ++place) {
    for (const int ulps : {-1, 0, 1}) {
      points.push_back({midpoint_above(dtype, place), ulps});
      points.push_back({decode(dtype, from_ordinal(dtype, place)), ulps});
    }
  }
  return points;
}

std::vector<AimPoint> critical_points(DType dtype) {
  std::vector<AimPoint> points = {{std::numeric_limits<double>::quiet_NaN()},
                                  {kInfinity},
                                  {-kInfinity},
                                  {3e9},
                                  {-3e9},
                                  {40000},
                                  {-40000},
                                  {-0.0},
                                  {0.0, 1},
                                  {0.0, -1},
                                  {0.5, -1}};
  for (const std::int64_t place :
       {lowest_ordinal(dtype) - 1, lowest_ordinal(dtype), std::int64_t{-3}, std::int64_t{-2}, std::int64_t{0},
        std::int64_t{1}, std::int64_t{2}, highest_ordinal(dtype)}) {
    points.push_back({midpoint_above(dtype, place)});
  }
  return points;
}

// Makes a computed scale 1: starts each tile with y's highest value, then its lowest if the operator also
// takes the minimum, and replaces the values outside that range.
void pin_computed_scales(Case& input) {
  if (!input.op->computes_scale()) return;
  const bool has_minimum = reduces(input, Reduce::kMin);
  const double highest = highest_value(input.attrs.y_dtype);
  const double lowest = has_minimum ? lowest_value(input.attrs.y_dtype) : -highest;
  const DType dtype = input.x().dtype();
  const TileIndexer tiles(input, tiling_of(input));
  Bits bits = input.x().pattern();
  for (std::int64_t i = 0; i < std::ssize(bits); ++i) {
    const std::int64_t place = i - tiles.first_element(tiles.tile_of(i));
    const double value = decode(dtype, bits[i]);
    if (place == 0 || value > highest || value < lowest) bits[i] = encode_nearest(highest, dtype);
    if (place == 1 && has_minimum) bits[i] = encode_nearest(lowest, dtype);
  }
  input.inputs.x() = input.x().with_repeated_bits(bits);
}

}  // namespace

void aim_at_every_boundary(Case& input, const Space& space, Random& random) {
  aim_x(input, all_boundaries(input.attrs.y_dtype), space.domain(), random);
  pin_computed_scales(input);
}

Family every_signature(const Space& space, Random& random) {
  // A subject with few signatures repeats them in more styles, to reach this many cases.
  constexpr std::size_t kMinCases = 900;
  const auto& signatures = space.signatures();
  Family family;
  for (std::size_t i = 0; i < std::max(signatures.size(), kMinCases); ++i) {
    CaseSpec spec = space.draw({random.between(2, 4), random.pick({31, 47, 63, 70, 95})}, random);
    spec.signature = signatures[i % signatures.size()];
    if (i < signatures.size()) {
      spec.style.aim = Aim::mixed;
      spec.style.scales = random.pick(
          {ScaleStyle::power_of_two, ScaleStyle::round_number, ScaleStyle::fine, ScaleStyle::fine});
      spec.style.offsets = random.pick({OffsetStyle::positive, OffsetStyle::negative, OffsetStyle::mixed});
    }
    family.push_back({spec});
  }
  return family;
}

Family every_boundary(const Space& space, Random& random) {
  Family family;
  const auto casts = grouped_by(space, [](const Signature& each) {
    return std::tuple(each.x_dtype(), each.attrs.y_dtype, each.attrs.round_mode, each.attrs.saturate);
  });
  for (const auto& [cast, signatures] : casts) {
    CaseSpec spec = space.draw({1, 256}, random);
    spec.signature = random.pick(signatures);
    if (!is_aimable(spec.signature)) {
      family.push_back({spec, [&space](Case& input, Random&) {
                          Bits codes;
                          for (std::uint64_t code = 0; code <= bit_mask(input.x().dtype()); ++code) {
                            if (space.domain().data == DataRange::any ||
                                std::isfinite(decode(input.x().dtype(), code)))
                              codes.push_back(code);
                          }
                          input.inputs.x() = input.x().with_repeated_bits(codes);
                        }});
      continue;
    }
    spec.shape = {1, static_cast<std::int64_t>(all_boundaries(spec.signature.attrs.y_dtype).size())};
    spec.style = {Aim::ordinary, ScaleStyle::one, OffsetStyle::zero};
    family.push_back(
        {spec, [&space](Case& input, Random& values) { aim_at_every_boundary(input, space, values); }});
  }
  return family;
}

// A fused, reordered or wider step changes a result only within an ULP of a rounding boundary. A scale for
// each element can put every element there, even if x is narrow. The widths leave a long tail for any vector.
Family near_ties(const Space& space, Random& random) {
  constexpr std::size_t kMinCases = 300;
  const auto paths = grouped_by(space, [](const Signature& each) {
    return std::tuple(each.x_dtype(), each.dtype(TensorKind::scale), each.has(TensorKind::offset),
                      each.attrs.y_dtype, each.attrs.scale_op, each.attrs.sqrt_mode);
  });
  Family family;
  while (family.size() < kMinCases) {
    for (const auto& [path, signatures] : paths) {
      const bool by_rows = !space.has(Granularity::channel);
      CaseSpec spec = traceable_case(space, {by_rows ? 16 : 1, by_rows ? random.pick({30, 62}) : 254}, random,
                                     signatures);
      use_finest_tiling(spec, space);
      const bool can_aim_scale = spec.signature.dtype(TensorKind::scale) == DType::float32 ||
                                 spec.signature.x_dtype() == DType::float32;
      spec.style = {Aim::boundary,
                    can_aim_scale && !random.one_in(4) ? ScaleStyle::fine : ScaleStyle::round_number,
                    random.pick({OffsetStyle::positive, OffsetStyle::negative, OffsetStyle::fraction})};
      family.push_back({spec});
    }
  }
  return family;
}

// One value fills a whole tensor, so it meets the body, the tail and the last nibble of any vector width.
Family critical_values_everywhere(const Space& space, Random& random) {
  Family family;
  const auto paths = grouped_by(space, [](const Signature& each) {
    return std::pair(each.attrs.y_dtype, each.has(TensorKind::offset));
  });
  for (const auto& [path, signatures] : paths) {
    for (const AimPoint& point : critical_points(path.first)) {
      if (space.domain().data == DataRange::ordinary && !(std::fabs(point.target) < 1000)) continue;
      for (const OffsetStyle sign : kOffsetSigns) {
        CaseSpec spec = space.draw({random.between(1, 2), random.pick({94, 126})}, random);
        spec.signature = random.pick(signatures);
        if (!is_aimable(spec.signature) || path.second == (sign == OffsetStyle::zero)) continue;
        spec.shape.back() += spec.signature.has_packed_dtype() ? 0 : 1;
        spec.style = {Aim::ordinary, ScaleStyle::power_of_two, sign};
        family.push_back({spec, [&space, point](Case& input, Random& values) {
                            aim_x(input, {&point, 1}, space.domain(), values);
                            if (std::isfinite(point.target)) pin_computed_scales(input);
                          }});
      }
    }
  }
  return family;
}

}  // namespace quantfuzz::harness
