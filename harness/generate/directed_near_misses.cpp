// Directed families that aim at the condition of a fast path, with input that nearly meets it.
#include <algorithm>
#include <cmath>

#include "harness/generate/directed.h"

namespace quantfuzz::harness {
namespace {

// The indexes to change: both ends and one near the middle, which a sampled or vectorized check may miss.
std::vector<std::int64_t> probed_places(std::int64_t count) {
  std::vector<std::int64_t> places = {0, 1, 2, 3, count / 2 + 1, count - 2, count - 1};
  std::erase_if(places, [&](std::int64_t place) { return place < 0 || place >= count; });
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());
  return places;
}

// Gives one element a value that is far from the one it had.
void change_element(Case& input, TensorKind kind, std::size_t which_place, const ValuePicker& picker) {
  auto& tensor = input.given(kind);
  if (!tensor || tensor->count() == 0) return;
  const std::vector<std::int64_t> places = probed_places(tensor->count());
  Bits bits(tensor->count());
  for (std::int64_t i = 0; i < tensor->count(); ++i) bits[i] = tensor->bits(i);
  std::uint64_t& element = bits[places[which_place % places.size()]];
  const double value = value_of(tensor->dtype(), element);
  if (kind == TensorKind::scale) {
    element = picker.fit_scale(value * 3);
  } else {
    const double other = value > 2 ? 0 : 5;
    element = kind == TensorKind::data ? picker.fit_x(other) : picker.fit_offset(other);
  }
  tensor = tensor->with_repeated_bits(bits);
}

// A case for each tiling, each input in `kinds` and each index from probed_places().
template <class Make>
Family at_each_place(const Space& space, Random& random, std::initializer_list<TensorKind> kinds,
                     const Make& make) {
  constexpr std::size_t kPlaces = 7;
  Family family;
  for (const TensorKind kind : kinds) {
    const auto has_kind = grouped_by(space, [&](const Signature& each) { return each.has(kind); });
    if (!has_kind.contains(true)) continue;
    for (std::size_t place = 0; place < kPlaces; ++place) {
      for (const Shape& shape : {Shape{6, 6}, Shape{9, 134}}) {
        for (CaseSpec& spec : each_tiling(space, shape, random, has_kind.at(true))) {
          if (spec.granularity == Granularity::ragged) use_finest_tiling(spec, space);
          spec.style.aim = Aim::ordinary;
          family.push_back(make(
              std::move(spec),
              [&space, kind, place](Case& input, Random& values) {
                change_element(input, kind, place, ValuePicker(input, space.domain(), values));
              },
              kind));
        }
      }
    }
  }
  return family;
}

}  // namespace

// A scale within a few ULPs of 1 or of another power of two, and an offset as near to 0 or to a whole number.
Family almost_special(const Space& space, Random& random) {
  Family family;
  if (space.op().computes_scale()) return family;
  const auto paths = grouped_by(space, [](const Signature& each) {
    return std::tuple(each.dtype(TensorKind::scale), each.attrs.scale_op, each.attrs.sqrt_mode,
                      each.has(TensorKind::offset));
  });
  for (const auto& [path, signatures] : paths) {
    for (const double round_number : {1.0, 1.0, 4.0, 0.0}) {
      for (const std::int64_t ulps : {1, -1, 3, -6}) {
        const TensorKind kind = std::get<3>(path) ? TensorKind::offset : TensorKind::scale;
        if (kind == TensorKind::scale && round_number == 0) continue;
        CaseSpec spec = traceable_case(space, {2, 94}, random, signatures);
        if (space.has(Granularity::tensor) && !random.one_in(4)) spec.granularity = Granularity::tensor;
        spec.style = {Aim::boundary, ScaleStyle::one, OffsetStyle::zero};
        family.push_back(
            {spec, [&space, kind, round_number, ulps](Case& input, Random& values) {
               ValuePicker picker(input, space.domain(), values);
               auto& tensor = input.given(kind);
               const DType dtype = tensor->dtype();
               const double near =
                   round_number == 0
                       ? std::ldexp(static_cast<double>(ulps), -22)
                       : value_of(dtype,
                                  from_ordinal(dtype, ordinal(dtype, bits_of(round_number, dtype)) + ulps));
               tensor = tensor->with_repeated_bits(
                   Bits{kind == TensorKind::scale ? picker.fit_scale(near) : picker.fit_offset(near)});
               // Put x on the boundaries for `round_number`, so the parameter's last bits decide the code.
               Bits xs(input.x().count());
               for (std::uint64_t& x : xs)
                 x = kind == TensorKind::scale ? picker.x(Aim::boundary, round_number, 0)
                                               : picker.x(Aim::boundary, 1, round_number);
               input.inputs.x() = input.x().with_repeated_bits(xs);
             }});
      }
    }
  }
  return family;
}

// Scales that are all equal, or offsets that are all 0, but for one.
Family almost_uniform(const Space& space, Random& random) {
  return at_each_place(space, random, {TensorKind::scale, TensorKind::offset},
                       [](CaseSpec spec, auto change, TensorKind kind) {
                         if (kind == TensorKind::scale) spec.style.scales = ScaleStyle::one;
                         if (kind == TensorKind::offset) spec.style.offsets = OffsetStyle::zero;
                         return DirectedCase{std::move(spec), change};
                       });
}

// Offsets whose sum is 0, and scales whose mean or product is 1.
Family balanced_parameters(const Space& space, Random& random) {
  Family family;
  if (space.op().computes_scale()) return family;
  for (const double larger : {1.5, 2.0}) {
    const auto balance = [&space, larger](Case& input, Random& values) {
      const ValuePicker picker(input, space.domain(), values);
      auto& scale = input.given(TensorKind::scale);
      scale = scale->with_repeated_bits(Bits{picker.fit_scale(larger), picker.fit_scale(0.5)});
      if (auto& offset = input.given(TensorKind::offset))
        offset = offset->with_repeated_bits(Bits{picker.fit_offset(3), picker.fit_offset(-3)});
      const std::array<AimPoint, 3> points = {{{2}, {-5}, {6}}};
      aim_x(input, points, space.domain(), values);
    };
    for (const Shape& shape : {Shape{2, 2}, Shape{4, 64}, Shape{6, 134}}) {
      for (CaseSpec& spec : each_tiling(space, shape, random)) family.push_back({std::move(spec), balance});
    }
  }
  return family;
}

// The same call again but for one element, which a cache that is keyed by a sample of the values misses.
Family almost_repeated(const Space& space, Random& random) {
  return at_each_place(space, random, {TensorKind::data, TensorKind::scale, TensorKind::offset},
                       [](const CaseSpec& spec, auto change, TensorKind) {
                         return DirectedCase{.spec = spec, .edit_for_repeat = change};
                       });
}

}  // namespace quantfuzz::harness
