// A directed family with the shapes that models have, where kernels take paths of their own.
#include "harness/generate/directed.h"
#include "harness/generate/faults.h"

namespace quantfuzz::harness {
namespace {

// Makes every fourth element of x a tie, so that even a short tail has some.
void add_ties(Case& input, const Space& space, Random& random) {
  if (input.op->computes_scale() || !is_integer(input.attrs.y_dtype)) return;
  constexpr AimPoint kTies[] = {{2.5}, {3.5}, {4.5}, {5.5}, {6.5}};
  Call tied = input;
  aim_x(tied, kTies, space.domain(), random, input.x().period());
  Bits bits = input.x().pattern();
  for (std::int64_t i = 0; i < std::ssize(bits); i += 4) bits[i] = tied.x().bits(i);
  input.inputs.x() = input.x().with_repeated_bits(bits);
}

// Around 16 MiB of output, kernels turn to streaming stores and to other splits. Those paths have casts and
// tails of their own, and may need aligned tensors. float32 rounds the number of elements down.
void add_largest(Family& family, const Space& space, Random& random) {
  constexpr std::int64_t kWidth = 4096 + 33;
  // The tilings take turns, since a case of this size for each pair with a dtype would take too long.
  std::vector<CaseSpec> tilings = each_tiling(space, {4097, kWidth}, random);
  // A convolution's weights have the shortest runs of one scale, and so the most to index.
  if (space.has(Granularity::channel) && space.ranks().back() >= 4)
    tilings.push_back({.shape = {1025, 1024, 3, 3}, .granularity = Granularity::channel, .axis = 1});
  const auto by_dtype = grouped_by(space, [](const Signature& each) { return each.attrs.y_dtype; });
  const std::size_t turns = space.granularities().size() > 1 ? tilings.size() : 1;
  for (std::size_t i = 0; i < std::max(by_dtype.size(), turns); ++i) {
    const auto group = std::next(by_dtype.begin(), i < by_dtype.size() ? static_cast<int>(i) : 0);
    const DType dtype = group->first;
    // The commonest call, in the default modes. An offset moves an integer's ties, and hides a float's -0.
    const Signature& signature = *std::ranges::min_element(group->second, {}, [&](const Signature& each) {
      return std::pair(each.has(TensorKind::offset) != is_integer(dtype),
                       each.x_dtype() != (i == 0 ? DType::float32 : DType::bfloat16));
    });
    const CaseSpec& tiling = tilings[i % tilings.size()];
    CaseSpec spec = layer_case(space, tiling.shape, random, {&signature, 1});
    if (info(dtype).bits == 32 || (i >= turns && info(dtype).bits == 8))
      spec.shape[0] = spec.shape[0] / 4 + 1;
    std::tie(spec.granularity, spec.axis, spec.placement.at_start) =
        std::tuple(tiling.granularity, tiling.axis, true);
    spec.style = {Aim::mixed, ScaleStyle::round_number, OffsetStyle::positive};
    if (is_packed(dtype) && i >= turns) spec.shape[0] = spec.shape[0] / 2 + 1;
    if (is_packed(dtype)) spec.cores = 2;  // Each one's half then ends inside a byte.
    if (!space.op().computes_scale()) spec.max_stored = 127;
    family.push_back({spec, [&space](Case& input, Random& values) { add_ties(input, space, values); }});
  }
}

// From about a million elements, kernels start threads, work in panels and test the tensors' alignment.
void add_millions(Family& family, const Space& space, Random& random) {
  for (const CaseSpec& tiled : each_tiling(space, {323, 3251}, random)) {
    CaseSpec spec = layer_case(space, tiled.shape, random);
    std::tie(spec.granularity, spec.axis, spec.group_size) = std::tuple(tiled.granularity, tiled.axis, 96);
    family.push_back({spec});
  }
  family.push_back({layer_case(space, {65539, 64}, random)});
  for (const std::size_t slot : {space.op().inputs.front().slot(), space.op().y().slot()}) {
    CaseSpec spec = layer_case(space, {257, 4096}, random);
    spec.placement.at_start = true;
    spec.placement.gaps[slot] = 1;
    family.push_back({spec});
  }
}

// Groups as a mixture of experts has them, with rows of whole vectors.
void add_experts(Family& family, const Space& space, Random& random) {
  const auto add = [&](const std::vector<std::int64_t>& ends, Finish finish = nullptr) {
    CaseSpec spec = layer_case(space, {ends.back(), 256}, random);
    space.use_groups(spec, random.pick(space.op().given(TensorKind::index)->dtypes), random);
    spec.group_ends = ends;
    family.push_back({spec, std::move(finish)});
  };
  // As many tokens as experts, but not one each.
  for (const std::int64_t count : {8, 64}) add(random_group_ends(count, count, random));
  add({255, 255 + 256, 255 + 256 + 510});
  // A kernel may check a large call while it works on it.
  for (int fault = 0; fault < kGroupFaultCount && space.takes_invalid(); ++fault) {
    add(random_group_ends(259, 8, random), [fault](Case& input, Random& values) {
      inject_group_fault(input, static_cast<GroupFault>(fault), 6, values);
    });
  }
}

// A long maximum is taken in parts, by spare cores or in stages, and the last part is the likeliest to be
// lost.
void add_split_maxima(Family& family, const Space& space, Random& random) {
  const auto add = [&](Shape shape, Shape block, std::int32_t cores) {
    family.push_back({layer_case(space, std::move(shape), random),
                      [&space](Case& input, Random& values) { put_peaks_last(input, space, values); }});
    family.back().spec.block = std::move(block);
    family.back().spec.cores = cores;
  };
  for (const std::int32_t cores : {2, 7, 16}) {
    for (const Shape& shape : {Shape{1, 18955}, Shape{2, 33827}}) add(shape, {1, 0}, cores);
  }
  if (!space.has(Granularity::tile)) return;
  for (const Shape& shape : {Shape{67, 1031}, Shape{263, 519}, Shape{2051, 2053}}) add(shape, {0, 0}, 4);
}

// Rows of a layer's width, each with its maximum beside another multiple of 1,024, or at the end.
void add_peaks_at_seams(Family& family, const Space& space, Random& random) {
  constexpr std::int64_t kSeam = 1024;
  const bool takes_nan =
      space.domain().data == DataRange::any && space.domain().recipe.tiles == Recipe::Tiles::any;
  const auto fill = [&space, takes_nan](Case& input, Random& values) {
    const ValuePicker picker(input, space.domain(), values);
    const std::int64_t width = input.x().shape().back();
    const auto low = small_values(picker, values);
    Bits bits(input.x().count());
    for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = low[i % low.size()];
    for (std::int64_t row = 0; row * width < std::ssize(bits); ++row) {
      const std::int64_t column = row < 2 ? width - 1 : std::min(row / 2 * kSeam - row % 2, width - 1);
      bits[row * width + column] =
          picker.fit_x((row == 1 || row == 3) && takes_nan ? kNan : values.sign() * (3 + values.unit()));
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
                                     {32, 11010}, {64, 7170},  {128, 2886}};
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    family.push_back({layer_case(space, shapes[i], random)});
    family.back().spec.granularity = space.granularities()[i % space.granularities().size()];
  }
  // A row that just fills a buffer, whose length depends on x's dtype.
  for (const auto& [dtype, signatures] :
       grouped_by(space, [](const Signature& each) { return each.x_dtype(); })) {
    for (const std::int64_t width : {3072, 6144, 12288, 16384, 24576})
      family.push_back({layer_case(space, {2, width}, random, signatures)});
  }
  for (const auto& [dtype, signatures] :
       grouped_by(space, [](const Signature& each) { return each.dtype(TensorKind::scale); })) {
    use_finest_tiling(
        family.emplace_back(DirectedCase{layer_case(space, {4, 18432}, random, signatures)}).spec, space);
  }
  add_each_tiling(family, space, {256, 256}, random);
  if (space.has_groups()) add_experts(family, space, random);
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
  if (space.op().computes_scale()) {
    add_peaks_at_seams(family, space, random);
    add_split_maxima(family, space, random);
  }
  add_millions(family, space, random);
  add_largest(family, space, random);
  return family;
}

}  // namespace quantfuzz::harness
