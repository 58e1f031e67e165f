// Directed families that aim at what must not matter: cores, tiles, addresses and earlier calls.
#include <algorithm>

#include "harness/generate/directed.h"

namespace quantfuzz::harness {
namespace {

// The signature nearest to `signature` among those with another value for `key`, if there is one.
std::optional<Signature> neighbour(const Space& space, const Signature& signature, const FilterKey& key,
                                   Random& random) {
  std::optional<Signature> best;
  const auto& all = space.signatures();
  const std::int64_t start = random.below(std::ssize(all));
  for (std::int64_t i = 0; i < std::ssize(all); ++i) {
    const Signature& each = all[(start + i) % std::ssize(all)];
    if (each.value_of(key) == signature.value_of(key)) continue;
    if (!best || each.distance_to(signature) < best->distance_to(signature)) best = each;
    if (best->distance_to(signature) == 1) break;
  }
  return best;
}

// Calls that differ from this one in a single respect, which a cache's key may leave out.
std::vector<CaseSpec> variations(const Space& space, const CaseSpec& first, Random& random) {
  std::vector<CaseSpec> all(5, first);  // all[0] differs only in its values.
  std::swap(all[1].shape[0], all[1].shape[1]);
  all[1].axis = first.axis == 0 || first.axis == -2 ? 1 : 0;
  all[2].shape[0] *= 2;
  all[3].shape[1] *= 3;
  all[4].cores = 3;
  if (space.op().has_attribute("axis")) all.emplace_back(first).axis = all[1].axis;
  if (first.granularity == Granularity::block) all.emplace_back(first).group_size += 1;
  if (first.granularity == Granularity::tile) all.emplace_back(first).block.back() += 1;
  if (first.signature.has(TensorKind::index)) {
    for (CaseSpec& each : all)
      each.group_ends = random_group_ends(each.shape[0], std::ssize(first.group_ends), random);
  }
  return all;
}

}  // namespace

Family core_counts(const Space& space, Random& random) {
  Family family;
  const auto add = [&](const Shape& shape, std::int32_t cores) {
    for (CaseSpec& spec : each_tiling(space, shape, random)) {
      spec.cores = cores;
      family.push_back({spec});
    }
  };
  for (const std::int32_t cores : {2, 3, 4, 7, 8, 48, 67}) {
    for (const Shape& shape : {Shape{1, 6}, Shape{1, 1030}, Shape{2, 256 * 3 + 10}, Shape{cores - 1, 38},
                               Shape{cores, 38}, Shape{cores + 1, 22}, Shape{2 * cores + 1, 10}, Shape{0, 8}})
      add(shape, cores);
  }
  // Shapes that make one core's share of the elements end inside a byte, a vector or a row.
  for (const auto& [dtypes, signatures] :
       grouped_by(space, [](const Signature& each) { return each.has_packed_dtype(); })) {
    for (const Shape& shape : {Shape{3, 10}, Shape{5, 206}, Shape{1, 4102}}) {
      for (CaseSpec& spec : each_tiling(space, shape, random, signatures)) {
        spec.cores = random.pick({2, 4});
        family.push_back({spec});
      }
    }
  }
  // Enough work that a kernel starts real threads.
  for (const Shape& shape : {Shape{67, 2050}, Shape{1, 140002}, Shape{3, 50002}}) {
    family.push_back({traceable_case(space, shape, random)});
    family.back().spec.cores = random.pick({2, 3, 4});
  }
  for (const std::int64_t tile : {1, 2, 7, 16, 64}) {
    for (const std::int64_t width : {tile, tile + 1, 2 * tile, 3 * tile + 2}) {
      for (CaseSpec& spec : each_tiling(space, {random.between(2, 5), width}, random)) {
        spec.tile_columns = tile;
        spec.cores = random.pick({1, 1, 2});
        family.push_back({spec});
      }
    }
  }
  return family;
}

Family alignments(const Space& space, Random& random) {
  Family family;
  // Misalign one tensor at a time, since a kernel may check only some of them. kSlotCount misaligns all.
  for (std::size_t slot = 0; slot <= kSlotCount; ++slot) {
    if (slot < kSlotCount && space.op().in_slot(slot) == nullptr) continue;
    for (const int gap : {1, 2, 4, 8, 16}) {
      for (const std::int64_t width : {64, 134, gap == 1 ? 4096 : 256}) {
        for (CaseSpec& spec : each_tiling(space, {2, width}, random)) {
          spec.placement.at_start = true;
          for (const Slot& each : all_slots()) {
            if (each.index == slot || (slot == kSlotCount && each.version <= space.op().version))
              spec.placement.gaps[each.index] = static_cast<std::uint8_t>(gap);
          }
          family.push_back({spec});
        }
      }
    }
  }
  return family;
}

// Sequences of nearly equal calls, to catch a kernel that caches state by address, shape or dtype.
Family similar_calls(const Space& space, Random& random) {
  Family family;
  for (const Shape& shape : {Shape{4, 4}, Shape{6, 70}, Shape{32, 32}}) {
    for (CaseSpec& first : each_tiling(space, shape, random)) {
      if (first.signature.has(TensorKind::index)) first.group_ends = {1, 2, shape[0]};
      std::vector<CaseSpec> others = variations(space, first, random);
      for (const FilterKey& key : filter_keys()) {
        if (shape[0] != 6 || !key.applies_to(space.op()) || !first.signature.value_of(key)) continue;
        if (const auto signature = neighbour(space, first.signature, key, random))
          others.emplace_back(first).signature = *signature;
      }
      for (const CaseSpec& other : others) family.push_back({first, nullptr, {other, first}});
    }
  }
  if (!space.has(Granularity::tile)) return family;
  // Two blocks that give the same grid, so that no shape tells the calls apart.
  for (const auto& [block, other_block] :
       {std::pair<Shape, Shape>{{1, 64}, {1, 48}}, {{3, 32}, {4, 32}}, {{4, 1}, {5, 1}}}) {
    CaseSpec first = traceable_case(space, {6, 96}, random);
    first.granularity = Granularity::tile;
    first.block = block;
    CaseSpec other = first;
    other.block = other_block;
    family.push_back({first, nullptr, {other, first}});
  }
  return family;
}

// A kernel often caches only what is costly: a table for a long tensor, many scales, or many groups.
Family similar_longer_calls(const Space& space, Random& random) {
  constexpr std::size_t kMaxSuccessors = 64;
  Family family;
  const Finish with_edges = [&space](Case& input, Random& values) {
    if (space.op().computes_scale() && space.domain().data != DataRange::ordinary)
      fill_with_edges(input, space, values);
  };
  for (const Shape& shape : {Shape{260, 10}, Shape{4, 1030}}) {
    for (CaseSpec& first : each_tiling(space, shape, random)) {
      if (shape[0] == 4) first.signature = space.signatures().front();
      if (first.signature.has(TensorKind::index)) first.group_ends = random_group_ends(shape[0], 66, random);
      first.max_stored = 61;
      first.style.aim = Aim::ordinary;  // Aiming at boundaries would tune the scales to the other inputs.
      for (const CaseSpec& other : variations(space, first, random))
        family.push_back({first, nullptr, {other, first}});

      // Each other value of each dtype and mode, in calls that are otherwise as alike as they can be.
      DirectedCase& chain =
          family.emplace_back(DirectedCase{.spec = first, .finish = with_edges, .keeps_values = true});
      for (const FilterKey& key : filter_keys()) {
        if (!key.applies_to(space.op()) || !first.signature.value_of(key)) continue;
        std::map<std::int64_t, const Signature*> nearest;
        for (const Signature& each : space.signatures()) {
          const Signature*& best = nearest[*each.value_of(key)];
          if (best == nullptr || (best->distance_to(first.signature) > 1 &&
                                  each.distance_to(first.signature) < best->distance_to(first.signature)))
            best = &each;
        }
        nearest.erase(*first.signature.value_of(key));
        for (const auto& [value, signature] : nearest) {
          if (chain.successors.size() >= kMaxSuccessors) break;
          chain.successors.emplace_back(first).signature = *signature;
          if (signature->has(TensorKind::offset) && key.name == "offset") {
            CaseSpec other_offsets = chain.successors.back();
            other_offsets.style.offsets = OffsetStyle::zero;
            chain.successors.push_back(std::move(other_offsets));
          }
          chain.successors.push_back(first);
        }
      }
    }
  }
  // Scales that need converting are the likeliest to be kept, and with one group a call ends where the next
  // starts.
  for (const auto& [dtype, signatures] :
       grouped_by(space, [](const Signature& each) { return each.dtype(TensorKind::scale); })) {
    for (CaseSpec& spec : each_tiling(space, {2, 520}, random, signatures)) {
      spec.group_ends = {2};
      family.push_back({spec, nullptr, {spec}});
    }
  }
  return family;
}

}  // namespace quantfuzz::harness
