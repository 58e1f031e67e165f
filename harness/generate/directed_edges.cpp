// Directed families that aim at the ends of each operand's range, and at the maximum of a token.
#include <cmath>

#include "harness/generate/directed.h"

namespace quantfuzz::harness {
namespace {

// Edge values of a dtype: those that a fast path, flushing, a reciprocal or a square may treat specially.
constexpr std::int64_t kEdgeCount = 23;

std::array<double, kEdgeCount> edges_of(DType dtype) {
  const double least = info(dtype).least_value;
  const double most = highest_value(dtype);
  const double normal =
      std::holds_alternative<MiniFloat>(info(dtype).encoding) ? smallest_normal(dtype) : 128;
  return {0.0,
          -0.0,
          1,
          -1,
          2,
          0.5,
          -3,
          least,
          -least,
          normal - least,
          -normal / 2,
          normal,
          -3 * normal,
          std::sqrt(normal) * 0.75,
          2 * std::sqrt(most),
          most / 3,
          most,
          lowest_value(dtype),
          40000,
          -40001,
          kInfinity,
          -kInfinity,
          kNan};
}

template <class Fit>
void set_repeated_bits(std::optional<Tensor>& tensor, std::int64_t period, const Fit& bits_at) {
  if (!tensor) return;
  Bits bits(period);
  for (std::int64_t i = 0; i < period; ++i) bits[i] = bits_at(i);
  tensor = tensor->with_repeated_bits(bits);
}

std::array<double, kEdgeCount> edges_of(const std::optional<Tensor>& tensor) {
  return edges_of(tensor ? tensor->dtype() : DType::float32);
}

// Each row holds one edge of x, and each column one edge of `crossed`; the other parameter is `fixed`.
void cross_edges(Case& input, TensorKind crossed, double fixed, const ValuePicker& picker) {
  const auto xs = edges_of(input.x().dtype());
  const std::int64_t width = input.x().shape().back();
  set_repeated_bits(input.inputs.x(), input.x().count(),
                    [&](std::int64_t i) { return picker.fit_x(xs[i / width % kEdgeCount]); });
  for (const TensorKind kind : {TensorKind::scale, TensorKind::offset}) {
    const auto edges = edges_of(input.given(kind));
    set_repeated_bits(input.given(kind), width, [&](std::int64_t i) {
      const double value = kind == crossed ? edges[i % kEdgeCount] : fixed;
      return kind == TensorKind::scale ? picker.fit_scale(value) : picker.fit_offset(value);
    });
  }
}

// Fills the `kind` tensor with one edge value, as a fast path may require, and x with every edge value.
void hold_edge(Case& input, TensorKind kind, std::int64_t edge, const ValuePicker& picker) {
  const auto xs = edges_of(input.x().dtype());
  const double value = edges_of(input.given(kind))[edge];
  // x also gets `value`, which gives a quotient of 1, and -`value`, which cancels the offset.
  set_repeated_bits(input.inputs.x(), kEdgeCount + 2, [&](std::int64_t i) {
    return picker.fit_x(i < kEdgeCount ? xs[i] : i == kEdgeCount ? value : -value);
  });
  set_repeated_bits(input.given(TensorKind::scale), 1,
                    [&](std::int64_t) { return picker.fit_scale(kind == TensorKind::scale ? value : 1); });
  set_repeated_bits(input.given(TensorKind::offset), 1,
                    [&](std::int64_t) { return picker.fit_offset(kind == TensorKind::offset ? value : 0); });
}

CaseSpec by_rows(CaseSpec spec) {
  spec.block = {1, 0};
  return spec;
}

// Row r is small and varied but for `peak` in column columns[r].
DirectedCase peaks_at(const Space& space, std::span<const Signature> among, std::int64_t width,
                      std::vector<std::int64_t> columns, double peak, Random& random) {
  return {by_rows(traceable_case(space, {std::ssize(columns), width}, random, among)),
          [&space, columns, peak](Case& input, Random& values) {
            const ValuePicker picker(input, space.domain(), values);
            const std::int64_t length = input.x().shape().back();
            const auto low = small_values(picker, values);
            const std::array peaks = {picker.fit_x(peak), picker.fit_x(-peak)};
            // Encoding need not keep the sign of a NaN.
            const std::uint64_t sign = std::isnan(peak) ? (bit_mask(input.x().dtype()) >> 1) + 1 : 0;
            const bool negative = values.one_in(2);
            set_repeated_bits(input.inputs.x(), input.x().count(), [&](std::int64_t i) {
              if (i % length != columns[i / length % columns.size()]) return low[i % std::ssize(low)];
              return (i / length % 2 == 1) != negative ? peaks[1] | sign : peaks[0] & ~sign;
            });
          }};
}

void add_peaks(Family& family, const Space& space, Random& random) {
  // Lists each column `times` times in a row. The peak's sign alternates by row, so twice gives both signs.
  const auto every_column = [](std::int64_t width, int times) {
    std::vector<std::int64_t> columns(width * times);
    for (std::int64_t i = 0; i < std::ssize(columns); ++i) columns[i] = i / times;
    return columns;
  };
  for (const auto& [dtype, signatures] :
       grouped_by(space, [](const Signature& each) { return each.x_dtype(); })) {
    for (const double peak : {3.0, kInfinity, kNan}) {
      for (const std::int64_t width : {6, 30, 94})
        family.push_back(peaks_at(space, signatures, width, every_column(width, 2), peak, random));
    }
    family.push_back(peaks_at(space, signatures, 286, every_column(286, 1), 3, random));
    // Both sides of each power of two at which a kernel may split a long row into chunks.
    for (const std::int64_t width : {4102, 16390}) {
      std::vector<std::int64_t> columns = {width - 1};
      for (std::int64_t seam = width > 8192 ? 8192 : 512; seam < width; seam *= 2)
        columns.insert(columns.end(), {seam - 1, seam});
      family.push_back(peaks_at(space, signatures, width, columns, 3, random));
    }
  }
}

// Fills x with three rows for each edge value: a row of only that value, a row with it once among zeros and
// smaller values, and an ordinary row that the other two must not disturb.
void degenerate_rows(Case& input, const ValuePicker& picker) {
  const Tensor ordinary = input.x();
  const std::int64_t width = ordinary.shape().back();
  const auto edges = edges_of(ordinary.dtype());
  // Row maxima at which the scale stops being normal, its reciprocal overflows, and it nears zero.
  const double q = highest_value(input.attrs.y_dtype);
  const std::array limits = {q * 0x1p-126, q * 0x1.fep-127, q * 0x1p-128, q * 0x1p-149};
  set_repeated_bits(input.inputs.x(), ordinary.count(), [&](std::int64_t i) {
    const std::int64_t row = i / width;
    const std::int64_t edge = row / 3;
    if (row % 3 == 2) return ordinary.bits(i);
    const double value = edge < kEdgeCount ? edges[edge] : limits[(edge - kEdgeCount) % std::ssize(limits)];
    return picker.fit_x(row % 3 == 0 || i % width == edge % width ? value : i % 2 == 0 ? 0.0 : -value / 2);
  });
}

}  // namespace

void fill_with_edges(Case& input, const Space& space, Random& random) {
  const ValuePicker picker(input, space.domain(), random);
  if (input.op->computes_scale()) return degenerate_rows(input, picker);
  const bool offsets = input.given(TensorKind::offset) && random.one_in(2);
  cross_edges(input, offsets ? TensorKind::offset : TensorKind::scale, offsets ? 1 : 0, picker);
}

Family edge_operands(const Space& space, Random& random) {
  Family family;
  if (space.op().computes_scale() || space.domain().data == DataRange::ordinary) return family;
  const auto add = [&](CaseSpec spec, auto place) {
    family.push_back({std::move(spec), [&space, place](Case& input, Random& values) {
                        place(input, ValuePicker(input, space.domain(), values));
                      }});
  };
  const auto add_cross = [&](std::span<const Signature> among, TensorKind crossed, double fixed) {
    CaseSpec spec = traceable_case(space, {kEdgeCount, kEdgeCount + 1}, random, among);
    use_finest_tiling(spec, space);
    add(spec, [=](Case& input, const ValuePicker& picker) { cross_edges(input, crossed, fixed, picker); });
  };
  const auto scalings = grouped_by(space, [](const Signature& each) {
    return std::tuple(each.x_dtype(), each.dtype(TensorKind::scale), each.attrs.scale_op,
                      each.attrs.sqrt_mode, each.attrs.y_dtype, each.attrs.round_mode == RoundMode::round);
  });
  for (const auto& [scaling, signatures] : scalings)
    add_cross(signatures, TensorKind::scale, random.pick({0.0, 0.0, 1.0}));

  const auto offsets = grouped_by(space, [](const Signature& each) {
    return std::pair(each.dtype(TensorKind::offset), each.attrs.y_dtype);
  });
  for (const auto& [path, signatures] : offsets) {
    if (path.first) add_cross(signatures, TensorKind::offset, random.pick({1.0, -1.0}));
    const TensorKind kind = path.first ? TensorKind::offset : TensorKind::scale;
    // An operator with one offset for the whole call can be given the edge values only here, one per call.
    const bool all_edges = kind == TensorKind::scale || space.has(Granularity::ragged) || offsets.size() < 16;
    for (std::int64_t edge = 0; edge < (all_edges ? kEdgeCount : 3); ++edge) {
      CaseSpec spec = traceable_case(space, {2, 2 * kEdgeCount + 1}, random, signatures);
      if (space.has(Granularity::tensor)) spec.granularity = Granularity::tensor;
      add(spec, [=](Case& input, const ValuePicker& picker) { hold_edge(input, kind, edge, picker); });
    }
  }
  // A fast path for scale 1 is the likeliest of all, and may be wrong only with floor, ceil or trunc.
  for (const auto& [mode, signatures] : grouped_by(space, [](const Signature& each) {
         return std::tuple(each.x_dtype(), each.attrs.round_mode, each.attrs.scale_op, each.attrs.sqrt_mode);
       })) {
    CaseSpec spec = traceable_case(space, {1, 2 * kEdgeCount + 1}, random, signatures);
    add(spec, [](Case& input, const ValuePicker& picker) { hold_edge(input, TensorKind::scale, 2, picker); });
  }
  return family;
}

void fill_with_scales_of(double size, Case& input, const Space& space, Random& random) {
  const ValuePicker picker(input, space.domain(), random);
  if (auto& scale = input.given(TensorKind::scale)) {
    set_repeated_bits(scale, 5, [&](std::int64_t) { return picker.fit_scale(size * (1 + random.unit())); });
    const std::array<AimPoint, 5> points = {{{1.5}, {-2.5, 1}, {5}, {6.5, -1}, {-3}}};
    return aim_x(input, points, space.domain(), random);
  }
  const double amax = size * highest_value(input.attrs.y_dtype);
  set_repeated_bits(input.inputs.x(), input.x().count(), [&](std::int64_t i) {
    return picker.fit_x(amax * random.sign() * (random.unit() + (i % 2 == 0 ? 1 : 0)));
  });
}

// An epsilon, a floor or a narrow intermediate shows only in scales of some size, even if the data is
// ordinary.
Family scale_sizes(const Space& space, Random& random) {
  Family family;
  for (const auto& [dtype, signatures] :
       grouped_by(space, [](const Signature& each) { return each.x_dtype(); })) {
    for (int exponent = -24; exponent < 24; exponent += 2) {
      family.push_back({traceable_case(space, {3, 46}, random, signatures),
                        [&space, exponent](Case& input, Random& values) {
                          fill_with_scales_of(std::ldexp(1, exponent), input, space, values);
                        }});
    }
  }
  return family;
}

Family token_rows(const Space& space, Random& random) {
  Family family;
  if (!space.op().computes_scale()) return family;
  add_peaks(family, space, random);
  if (space.domain().data == DataRange::ordinary) return family;
  for (const Signature& signature : space.signatures()) {
    for (const std::int64_t width : {2, 38}) {
      family.push_back(
          {by_rows(traceable_case(space, {3 * (kEdgeCount + 4), width}, random, {&signature, 1})),
           [&space](Case& input, Random& values) {
             degenerate_rows(input, ValuePicker(input, space.domain(), values));
           }});
    }
  }
  return family;
}

}  // namespace quantfuzz::harness
