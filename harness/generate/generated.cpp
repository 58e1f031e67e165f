#include "harness/generate/generated.h"

#include <algorithm>
#include <bit>

#include "harness/generate/faults.h"

namespace quantfuzz::harness {

std::int64_t random_length(std::int64_t most, Random& random) {
  most = std::max<std::int64_t>(most, 1);
  const std::int64_t size = std::int64_t{1} << random.below(std::bit_width(static_cast<std::uint64_t>(most)));
  const std::int64_t length = random.one_in(2)
                                  ? size + random.below(size)
                                  : size * random.pick({1, 1, 1, 2, 3, 3, 5, 7}) + random.pick({-1, 0, 0, 1});
  return std::clamp<std::int64_t>(length, 1, most);
}

Shape random_shape(const Space& space, std::int64_t max_elements, Random& random) {
  Shape shape(random.one_in(3) ? random.pick(space.ranks()) : 2, 1);
  const auto rank = static_cast<std::int64_t>(shape.size());
  if (rank <= 3 && random.one_in(12)) {
    // With equal dimensions, a kernel that mixes up axes passes its shape checks and gives wrong values.
    const std::int64_t side = std::int64_t{1}
                              << (std::bit_width(static_cast<std::uint64_t>(max_elements)) - 1) / rank;
    return Shape(rank, random_length(side, random));
  }
  // Usually draw the row length first, so that it can be the largest dimension.
  const std::int64_t first = random.one_in(4) ? random.below(rank) : rank - 1;
  for (std::int64_t i = 0; i < rank; ++i) {
    std::int64_t& dim = shape[(first + rank - i) % rank];
    dim = random_length(i == 0 || rank == 2 ? max_elements : std::min<std::int64_t>(max_elements, 5), random);
    max_elements /= dim;
  }
  if (random.one_in(50)) shape[random.below(rank)] = 0;
  return shape;
}

void vary_execution(CaseSpec& spec, Random& random) {
  if (random.one_in(2)) spec.cores = random.pick({2, 2, 3, 4, 5, 7, 8, 16, 48, 67});
  if (random.one_in(2)) {
    // No more than a few hundred tiles to a row, or a wide case would do little but change tiles.
    spec.tile_columns = std::max(random_length(256, random), spec.shape.back() / 256);
  }
  spec.placement.at_start = random.one_in(2);
  if (!random.one_in(2)) return;
  // Draw for every slot of the version, even if this operator lacks it, or existing seeds would change cases.
  for (const Slot& slot : all_slots()) {
    if (slot.version > spec.signature.op->version || random.one_in(2)) continue;
    spec.placement.gaps[slot.index] = static_cast<std::uint8_t>(random.pick({1, 1, 2, 3, 4, 8, 15, 16, 33}));
  }
}

Case generated_case(const Space& space, std::int64_t max_elements, Random& random) {
  CaseSpec spec = space.draw(random_shape(space, max_elements, random), random);
  vary_execution(spec, random);
  if (spec.signature.has(TensorKind::index) && random.one_in(3)) {
    const std::int64_t max_groups =
        std::min<std::int64_t>(4 * max_elements / std::max<std::int64_t>(spec.shape.back(), 1), 800);
    spec.group_ends = random_group_ends(row_count(spec.shape), random_length(max_groups, random), random);
  }
  Case input = space.build(spec, random);
  if (!space.takes_invalid()) return input;
  if (random.one_in(32)) {
    inject_argument_fault(input, static_cast<ArgumentFault>(random.below(kArgumentFaultCount)), random);
  } else if (random.one_in(6)) {
    for (std::int64_t faults = random.pick({1, 1, 2, 3}); faults > 0; --faults) {
      const auto fault = static_cast<GroupFault>(random.below(kGroupFaultCount - (random.one_in(4) ? 0 : 1)));
      inject_group_fault(input, fault, random.below(1 << 20), random);
    }
  }
  return input;
}

}  // namespace quantfuzz::harness
