// A directed family with the shapes that models have, where kernels take paths of their own.
#include "harness/generate/directed.h"

namespace quantfuzz::harness {
namespace {

// A path for large outputs has its own casts, so each dtype of y gets ties and special values in 4 MiB.
void add_boundary_values(Family& family, const Space& space, Random& random) {
  // Rows of whole periods are all alike, so that the oracle judges only one.
  constexpr std::int64_t kWidth = 4 * kUsualPeriod;
  for (const auto& [dtype, signatures] :
       grouped_by(space, [](const Signature& each) { return each.attrs.y_dtype; })) {
    const std::int64_t rows = (4 << 20) / (kWidth * std::max(info(dtype).stored_bits / 8, 1)) + 1;
    CaseSpec spec = layer_case(space, {rows, kWidth}, random, signatures);
    // The commonest call: the widest x, the default modes, and no offset to hide a zero's sign.
    spec.signature = *std::ranges::min_element(signatures, {}, [](const Signature& each) {
      return std::pair(each.has(TensorKind::offset), -info(each.x_dtype()).bits);
    });
    if (space.has(Granularity::tensor)) spec.granularity = Granularity::tensor;
    spec.style = {Aim::mixed, ScaleStyle::round_number, OffsetStyle::zero};
    spec.max_stored = kUsualPeriod;
    family.push_back({spec});
  }
}

// Rows of a layer's width, each with its maximum beside another multiple of 1,024, or at the end.
void add_peaks_at_seams(Family& family, const Space& space, Random& random) {
  constexpr std::int64_t kSeam = 1024;
  const bool takes_nan =
      space.domain().data == DataRange::any && space.domain().recipe.tiles == Recipe::Tiles::any;
  const auto fill = [&space, takes_nan](Case& input, Random& values) {
    const ValuePicker picker(input, space.domain(), values);
    const std::int64_t width = input.x().shape().back();
    Bits low(61);
    for (std::uint64_t& each : low) each = picker.fit_x(values.sign() * values.unit());
    Bits bits(input.x().count());
    for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = low[i % low.size()];
    for (std::int64_t row = 0; row * width < std::ssize(bits); ++row) {
      const std::int64_t column = row < 2 ? width - 1 : std::min(row / 2 * kSeam - row % 2, width - 1);
      bits[row * width + column] =
          picker.fit_x(row == 1 && takes_nan ? kNan : values.sign() * (3 + values.unit()));
    }
    input.inputs.x() = input.x().with_repeated_bits(bits);
  };
  for (const auto& [dtype, signatures] :
       grouped_by(space, [](const Signature& each) { return each.x_dtype(); })) {
    for (const std::int64_t width : {2880, 4096, 5120, 7168, 8192, 11008, 14336}) {
      family.push_back({layer_case(space, {2 * (width / kSeam + 1), width}, random, signatures), fill});
      family.back().spec.block = {1, 0};
    }
  }
}

}  // namespace

Family layers(const Space& space, Random& random) {
  Family family;
  // Listed shapes are the user's own layers.
  if (!space.shapes().empty()) return family;
  const std::vector<Shape> shapes = {{1, 18432},  {8, 14336},  {17, 11008}, {33, 7168},
                                     {65, 5120},  {129, 2880}, {5, 18434},  {19, 14342},
                                     {64, 11010}, {128, 7170}, {257, 2886}};
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    family.push_back({layer_case(space, shapes[i], random)});
    family.back().spec.granularity = space.granularities()[i % space.granularities().size()];
  }
  // Convolutions: images, weights and a long inner size beside a middle axis.
  for (const Shape& shape :
       {Shape{2, 64, 7, 7}, Shape{32, 16, 3, 3}, Shape{2, 3, 56, 56}, Shape{2, 2, 4102}}) {
    if (space.ranks().back() >= std::ssize(shape)) add_each_tiling(family, space, shape, random);
  }
  if (space.has(Granularity::block)) {
    // More than 65,536 scales.
    CaseSpec& spec = family.emplace_back(DirectedCase{layer_case(space, {1025, 2080}, random)}).spec;
    std::tie(spec.granularity, spec.axis, spec.group_size) = std::tuple(Granularity::block, -1, 32);
  }
  add_boundary_values(family, space, random);
  if (space.op().computes_scale()) add_peaks_at_seams(family, space, random);
  // Around 16 MiB of output, kernels turn to streaming stores and to other splits. The rows end in a tail.
  for (const auto& [bits, signatures] :
       grouped_by(space, [](const Signature& each) { return info(each.attrs.y_dtype).stored_bits; })) {
    family.push_back(
        {layer_case(space, bits > 8 ? Shape{4096 * 8 / bits + 1, 4102} : Shape{4097, 4096 * 8 / bits + 6},
                    random, signatures)});
  }
  return family;
}

}  // namespace quantfuzz::harness
