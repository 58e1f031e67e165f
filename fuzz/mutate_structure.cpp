// Mutations of dtypes, modes, shapes, groups and execution.
#include <algorithm>
#include <bit>

#include "fuzz/mutations.h"
#include "harness/case/edit.h"
#include "harness/generate/faults.h"
#include "harness/generate/generated.h"

namespace quantfuzz::fuzz {
namespace {

constexpr std::int64_t kMaxGroups = 800;

// Replaces the case with one built from `spec`. Half the time the old values are copied over, since they may
// be the reason that the corpus kept the case.
bool rebuild(const Mutation& mutation, CaseSpec spec) {
  const auto& [input, space, budget, random] = mutation;
  if (!spec.group_ends.empty() && spec.group_ends.back() != row_count(spec.shape)) {
    spec.group_ends = random_group_ends(row_count(spec.shape), std::ssize(spec.group_ends), random);
  }
  Case built = space.build(spec, random);
  if (random.one_in(2)) {
    for (const TensorSpec& each : input.op->inputs) take_values(built, input, each);
  }
  input = std::move(built);
  return true;
}

std::int64_t count_without(const Shape& shape, std::size_t axis) {
  std::int64_t count = 1;
  for (std::size_t i = 0; i < shape.size(); ++i) count *= i == axis ? 1 : std::max<std::int64_t>(shape[i], 1);
  return count;
}

std::size_t pick_axis(const Shape& shape, Random& random) {
  return random.one_in(2) ? shape.size() - 1 : random.below(std::ssize(shape));
}

// Picks an entry of group_index, often next to a power of two, where a kernel's batch of entries may end.
std::int64_t pick_entry(std::int64_t entries, Random& random) {
  if (entries > 32 && random.one_in(2)) return random_length(entries - 1, random);
  const std::int64_t seam = (std::int64_t{32} << random.below(5)) - random.below(4) / 3;
  return seam < entries && !random.one_in(4) ? seam : random.below(entries);
}

}  // namespace

CaseSpec spec_of(const Case& input, Random& random) {
  CaseSpec spec{.signature = {input.op},
                .shape = input.x().shape(),
                .granularity = granularity_of(input),
                .axis = input.attrs.axis,
                .style = Style::draw(random),
                .cores = input.cores,
                .tile_columns = input.tile_columns,
                .placement = input.placement};
  for (const TensorSpec& each : input.op->inputs) spec.signature.dtypes[each.slot()] = dtype_of(input, each);
  spec.signature.attrs = input.attrs;
  spec.signature.attrs.group_size = 0;
  if (input.attrs.group_size > 0) spec.group_size = input.attrs.group_size;
  if (const Block& block = input.attrs.block)
    spec.block.assign(block.extents().begin(), block.extents().end());
  // It is not known whether these dtypes would suit the other kind of granularity.
  spec.signature.needs_block = static_cast<bool>(input.attrs.block);
  spec.signature.refuses_block = !input.attrs.block;
  if (const auto& index = input.given(TensorKind::index); index && index->count() > 0) {
    auto& ends = spec.group_ends = integer_values(*index);
    for (std::int64_t& end : ends) end = std::clamp<std::int64_t>(end, 0, row_count(spec.shape));
    std::ranges::sort(ends);
    ends.back() = row_count(spec.shape);
  }
  return spec;
}

bool change_signature(const Mutation& mutation) {
  Random& random = mutation.random;
  CaseSpec spec = spec_of(mutation.input, random);
  // Take the closest of a few random signatures, to keep most of what made the case worth keeping.
  const Signature old = spec.signature;
  int nearest = INT32_MAX;
  for (std::int64_t tries = random.between(1, 6); tries > 0; --tries) {
    const Signature& candidate = random.pick(mutation.space.signatures());
    if (const int apart = old.distance_to(candidate); apart > 0 && apart < nearest) {
      nearest = apart;
      spec.signature = candidate;
    }
  }
  return nearest != INT32_MAX && rebuild(mutation, std::move(spec));
}

bool change_tiling(const Mutation& mutation) {
  const auto& [input, space, budget, random] = mutation;
  CaseSpec spec = spec_of(input, random);
  if (random.one_in(3)) spec.shape = random_shape(space, budget, random);
  if (random.one_in(6)) random.shuffle(spec.shape);
  const CaseSpec drawn = space.draw(spec.shape, random);
  spec.granularity = drawn.granularity;
  spec.axis = drawn.axis;
  spec.block = drawn.block;
  if (space.has(Granularity::tile) && random.one_in(16))
    spec.block.back() += std::int64_t{1} << random.pick({16, 31, 32, 62});
  // A huge group_size needs no memory, so try one now and then.
  spec.group_size =
      drawn.group_size + (random.one_in(16) ? std::int64_t{1} << random.pick({8, 16, 31, 32, 62}) : 0);
  return rebuild(mutation, std::move(spec));
}

bool change_length(const Mutation& mutation) {
  Random& random = mutation.random;
  CaseSpec spec = spec_of(mutation.input, random);
  const std::size_t axis = pick_axis(spec.shape, random);
  std::int64_t& length = spec.shape[axis];
  const std::int64_t most = mutation.budget / count_without(spec.shape, axis);
  if (random.one_in(32)) {
    length = 0;
  } else if (random.one_in(2)) {
    length = random_length(most, random);
  } else {
    length = std::max<std::int64_t>(
        random.pick({length + 1, length - 1, length + 2, length - 2, length + 16, 2 * length}), 1);
  }
  return rebuild(mutation, std::move(spec));
}

bool stretch(const Mutation& mutation) {
  const auto& [input, space, budget, random] = mutation;
  CaseSpec spec = spec_of(input, random);
  Shape& shape = spec.shape;
  if (random.one_in(2)) {
    // Long cases are rare, so draw new dtypes and modes rather than inherit the corpus's commonest ones.
    shape.resize(random.pick(space.ranks()));
    spec = space.draw(shape, random);
    vary_execution(spec, random);
  }
  std::ranges::fill(shape, 1);
  const std::size_t axis = random.one_in(3) ? random.below(std::ssize(shape)) : shape.size() - 1;
  shape[random.one_in(2) ? 0 : random.below(std::ssize(shape))] = random.pick({1, 2, 2, 3});
  if (spec.signature.has_packed_dtype()) shape.back() = 2;
  const std::int64_t most = budget / count_without(shape, axis);
  const std::int64_t edge = std::bit_floor(static_cast<std::uint64_t>(most)) / 2;
  shape[axis] = random.one_in(2) ? edge + random.pick({-1, 0, 1, 2, 65}) : random.between(most / 2, most);
  if (random.one_in(4)) {
    // A kernel's work tile need not be a power of two. A length with many divisors is a multiple of most of
    // the likely tile widths.
    std::int64_t multiple = random.pick({3 * 5, 7 * 9});
    while (2 * multiple < most) multiple *= 2;
    shape[axis] = multiple + random.below(2);
  }
  if (const auto& tiles = space.op().source_tiles; !tiles.empty() && random.one_in(2)) {
    const std::int64_t length = random.pick(tiles) * random.pick({1, 1, 2}) + random.pick({-1, 0, 0, 1, 2});
    if (length <= most) shape[axis] = length;
  }
  spec.tile_columns = random.one_in(4) ? shape.back() / random.between(2, 64) : 0;
  spec.group_ends.clear();
  return rebuild(mutation, std::move(spec));
}

bool drop_slices(const Mutation& mutation) {
  const auto& [input, space, budget, random] = mutation;
  const std::size_t axis = pick_axis(input.x().shape(), random);
  const std::int64_t length = input.x().shape()[axis];
  if (length < 2) return false;
  const std::int64_t dropped = random_length(length - 1, random);
  const std::int64_t begin = random.between(0, length - dropped);
  auto inputs = without_slices(input, static_cast<int>(axis), begin, begin + dropped);
  if (inputs) input.inputs = std::move(*inputs);
  return inputs.has_value();
}

bool regroup(const Mutation& mutation) {
  const auto& [input, space, budget, random] = mutation;
  if (!input.given(TensorKind::index)) return false;
  CaseSpec spec = spec_of(input, random);
  std::int64_t groups = random_length(16, random);
  if (random.one_in(3)) {
    groups = random.one_in(2) ? random_length(kMaxGroups, random)
                              : (64 << random.below(4)) + random.between(-1, 40);
    spec.shape = {random_length(budget / 2, random), random.pick({1, 2, 2})};
  }
  // Far more groups than rows makes whole batches of groups empty.
  if (groups > 64 && random.one_in(4)) spec.shape[0] = random.between(1, 4);
  spec.group_ends = random_group_ends(row_count(spec.shape), groups, random);
  return rebuild(mutation, std::move(spec));
}

bool move_group_end(const Mutation& mutation) {
  Random& random = mutation.random;
  auto& index = mutation.input.given(TensorKind::index);
  if (!index || index->count() < 2) return false;
  std::vector<std::int64_t> ends = integer_values(*index);
  const std::int64_t entry = pick_entry(index->count() - 1, random);
  const std::int64_t before = entry > 0 ? ends[entry - 1] : 0;
  const std::int64_t after = ends[entry + 1];
  if (before < 0 || after < before || after > row_count(mutation.input.x().shape())) return false;
  ends[entry] = random.pick({before, after, random.between(before, after)});
  index = index->with_repeated_bits(Bits(ends.begin(), ends.end()));
  return true;
}

bool break_groups(const Mutation& mutation) {
  const auto& [input, space, budget, random] = mutation;
  const auto& index = input.given(TensorKind::index);
  if (!space.takes_invalid() || !index || index->count() == 0) return false;
  const std::int64_t entry = pick_entry(index->count(), random);
  inject_group_fault(input, static_cast<GroupFault>(random.below(kGroupFaultCount)), entry, random);
  return true;
}

bool break_arguments(const Mutation& mutation) {
  const auto& [input, space, budget, random] = mutation;
  if (!space.takes_invalid()) return false;
  if (random.one_in(4)) return apply_if_invalid(input, random.pick(argument_edits(space.op())));
  return inject_argument_fault(input, static_cast<ArgumentFault>(random.below(kArgumentFaultCount)), random);
}

bool change_execution(const Mutation& mutation) {
  const auto& [input, space, budget, random] = mutation;
  CaseSpec drawn{.signature = {input.op}, .shape = {input.x().rank() > 0 ? input.x().shape().back() : 1}};
  vary_execution(drawn, random);
  if (random.one_in(2)) input.cores = drawn.cores;
  if (random.one_in(2)) input.tile_columns = drawn.tile_columns;
  input.placement = drawn.placement;
  return true;
}

}  // namespace quantfuzz::fuzz
