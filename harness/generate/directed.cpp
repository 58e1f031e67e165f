#include "harness/generate/directed.h"

#include <algorithm>
#include <numeric>

namespace quantfuzz::harness {
namespace {

// The fixed overhead of one call, in the unit of cost_of(): the time that one element takes.
constexpr std::int64_t kCallCost = 2000;

// Version 2 has too many combinations of dtypes and modes to try each in every family.
constexpr std::size_t kMaxFamilySize = 1500;

std::int64_t cost_of(const DirectedCase& directed) {
  const CaseSpec& spec = directed.spec;
  const std::int64_t scales = std::ssize(spec.group_ends) * spec.shape.back();
  return (kCallCost + element_count(spec.shape) + scales / 8) * (1 + calls_after(directed));
}

// Cheap cases first, but only roughly, so that the order stays varied. Keeps a sample of `most`.
void order_family(Family& family, std::size_t most, Random& random) {
  random.shuffle(family);
  if (family.size() > most) family.resize(most);
  const auto tier = [](const DirectedCase& each) {
    const std::int64_t cost = cost_of(each);
    return cost < 8 * kCallCost ? 0 : cost < 100 * kCallCost ? 1 : 2;
  };
  std::ranges::stable_sort(family, [&](const auto& a, const auto& b) { return tier(a) < tier(b); });
}

}  // namespace

CaseSpec traceable_case(const Space& space, Shape shape, Random& random, std::span<const Signature> among) {
  if (among.empty()) among = space.signatures();
  CaseSpec spec = space.draw(std::move(shape), random);
  spec.style = {random.one_in(2) ? Aim::ordinary : Aim::boundary, ScaleStyle::fine,
                random.pick({OffsetStyle::positive, OffsetStyle::negative})};
  // Avoid device_asserts, which may refuse the shape. Prefer an offset: one more tensor to index wrongly.
  for (int tries = 0; tries < 12; ++tries) {
    spec.signature = random.pick(among);
    if (!spec.signature.attrs.device_asserts && (tries > 0 || spec.signature.has(TensorKind::offset))) break;
  }
  return spec;
}

std::vector<CaseSpec> each_tiling(const Space& space, const Shape& shape, Random& random,
                                  std::span<const Signature> among) {
  const auto rank = std::ssize(shape);
  std::vector<CaseSpec> specs;
  for (const Granularity granularity : space.granularities()) {
    const bool has_axis = granularity == Granularity::channel || granularity == Granularity::block;
    // An operator with one granularity also gets a case for each axis, to try more dtypes.
    for (std::int64_t axis = 0; axis < (has_axis || space.op().granularities.size() == 1 ? rank : 1);
         ++axis) {
      CaseSpec& spec = specs.emplace_back(traceable_case(space, shape, random, among));
      spec.granularity = granularity;
      spec.axis = random.one_in(2) ? axis : axis - rank;
    }
  }
  return specs;
}

void add_each_tiling(Family& family, const Space& space, const Shape& shape, Random& random,
                     std::span<const Signature> among) {
  for (CaseSpec& spec : each_tiling(space, shape, random, among)) family.push_back({std::move(spec)});
}

CaseSpec layer_case(const Space& space, Shape shape, Random& random, std::span<const Signature> among) {
  CaseSpec spec = traceable_case(space, std::move(shape), random, among);
  spec.group_size = random.pick({32, 64, 96, 128});
  spec.block = random.pick<Shape>({{1, 32}, {1, 128}, {1, 0}});
  spec.cores = random.pick({1, 2, 7});
  if (!space.op().computes_scale()) spec.max_stored = 61;
  return spec;
}

std::array<std::uint64_t, 61> small_values(const ValuePicker& picker, Random& random) {
  std::array<std::uint64_t, 61> values{};
  for (std::uint64_t& each : values) each = picker.fit_x(random.sign() * random.unit());
  return values;
}

void use_finest_tiling(CaseSpec& spec, const Space& space) {
  spec.axis = -1;
  if (space.has(Granularity::channel)) spec.granularity = Granularity::channel;
  spec.block = {1, space.op().computes_scale() ? 16 : 1};
  if (spec.granularity != Granularity::ragged) return;
  spec.group_ends.resize(spec.shape[0]);
  std::iota(spec.group_ends.begin(), spec.group_ends.end(), 1);
}

std::vector<DirectedCase> directed_cases(const Space& space, Sizes sizes, bool as_release1) {
  if (space.empty()) return {};
  std::vector makers = {every_signature, every_boundary, critical_values_everywhere,
                        near_ties,       edge_operands,  token_rows,
                        lengths,         unknown_tiles,  odd_shapes,
                        groups,          core_counts,    alignments,
                        similar_calls,   traps,          invalid_arguments,
                        almost_special,  almost_uniform, balanced_parameters,
                        almost_repeated, scale_sizes};
  if (space.has(Granularity::tile))
    makers.insert(makers.end(), {tile_grids, tile_peaks, tile_scales, invalid_pairs, degenerate_factors});
  if (sizes >= Sizes::large) makers.insert(makers.end(), {large_shapes, large_groups});
  if (!as_release1)
    makers.insert(makers.end(), {conjunctions, named_tiles, similar_longer_calls, round_shapes});
  if (!as_release1 && sizes >= Sizes::large) makers.insert(makers.end(), {layers, large_conjunctions});

  std::vector<Family> families;
  std::vector<std::pair<std::int64_t, DirectedCase*>> turns;
  families.reserve(makers.size());
  for (const auto make : makers) {
    Random random(families.size());
    Family& family = families.emplace_back(make(space, random));
    order_family(family, space.op().version > 1 ? kMaxFamilySize : SIZE_MAX, random);
    std::int64_t spent = 0;
    for (DirectedCase& each : family) turns.emplace_back(spent += cost_of(each), &each);
  }
  std::ranges::stable_sort(turns, [](const auto& a, const auto& b) { return a.first < b.first; });

  std::vector<DirectedCase> cases;
  cases.reserve(turns.size());
  for (const auto& turn : turns) cases.push_back(std::move(*turn.second));
  if (sizes == Sizes::huge) {
    Random random(families.size());
    for (DirectedCase& each : huge_shapes(space, random)) cases.push_back(std::move(each));
  }
  return cases;
}

}  // namespace quantfuzz::harness
