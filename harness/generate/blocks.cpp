#include "harness/generate/blocks.h"

#include <algorithm>
#include <numeric>

namespace quantfuzz::harness {
namespace {

Shape with_rank(Shape extents, int rank, std::int64_t leading) {
  extents.insert(extents.begin(), std::max<std::int64_t>(rank - std::ssize(extents), 0), leading);
  extents.erase(extents.begin(), extents.end() - rank);
  return extents;
}

}  // namespace

Shape random_extents(Random& random) {
  const auto group = random.pick<std::int64_t>({16, 32, 32, 64, 128, 128});
  const auto small = random.pick<std::int64_t>({1, 2, 3, 4, 5, 8, random.between(1, 70)});
  const auto other = random.pick<std::int64_t>({0, 2, 3, 4, 16});
  return random.pick<Shape>({{1, group},
                             {1, group},
                             {1, group},
                             {1, small},
                             {1, 0},
                             {1, 0},
                             {0, 0},
                             {0, 1},
                             {group, group},
                             {group, 1},
                             {small, 1},
                             {other, small},
                             {small, other},
                             {other, group},
                             {other, 2, small}});
}

std::optional<std::vector<int>> ranks_of_blocks(const Filter& filter) {
  if (!filter.blocks()) return std::nullopt;
  std::vector<int> ranks;
  for (const Block& block : *filter.blocks()) {
    if (block) ranks.push_back(static_cast<int>(block.extents().size()));
  }
  return ranks;
}

Block fit_block(const Operator& op, const Filter& filter, const Shape& requested, int rank, Random& random) {
  const auto is_allowed = [&](const Block& block) {
    const auto extents = block.extents();
    // Whether a named block makes one tile depends on the shape, so Filter::admits decides that later.
    const bool one_tile = filter.blocks() || std::ranges::count(extents, 0) == rank;
    return block && std::ssize(extents) == rank && (!filter.blocks() || contains(*filter.blocks(), block)) &&
           filter.allows_tiles(op, block, one_tile);
  };
  Shape extents = with_rank(requested, rank, requested.front() == 0 && random.one_in(2) ? 0 : 1);
  if (filter.storage().has_ggml_blocks()) extents = with_rank({kGgmlTile}, rank, 1);
  if (const Block block(extents); is_allowed(block)) return block;

  std::vector<Block> others = filter.blocks().value_or(
      std::vector{Block(with_rank({0}, rank, 0)), Block(with_rank({0}, rank, 1)),
                  Block(with_rank({1}, rank, 0)), Block(with_rank({1, 0}, rank, 0)),
                  Block(with_rank({std::max<std::int64_t>(requested.back(), 2)}, rank, 1))});
  std::erase_if(others, [&](const Block& block) { return !is_allowed(block); });
  return others.empty() ? Block(extents) : random.pick(others);
}

void shorten(Shape& shape, const Shape& multiples, std::int64_t most) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    while (checked_count(shape).value_or(INT64_MAX) > most && shape[axis] > multiples[axis])
      shape[axis] = (shape[axis] / multiples[axis] + 1) / 2 * multiples[axis];
  }
}

void fit_to_block(Shape& shape, const Block& block, const Filter& filter, std::int64_t max_growth) {
  constexpr std::int64_t kMaxGrowth = 1 << 21;
  const auto extents = block.extents();
  if (!filter.allows("ragged", 0)) {
    for (auto axis = std::ssize(shape) - 1; axis >= 0 && !has_short_tile(shape, block); --axis) {
      if (extents[axis] > 1) shape[axis] += axis + 1 == std::ssize(shape) ? filter.row_multiple() : 1;
    }
  }
  if (filter.allows("ragged", 1)) return;
  const std::int64_t most = element_count(shape) * 2 + std::min(max_growth, kMaxGrowth);
  Shape multiples(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    multiples[axis] = std::lcm(std::clamp<std::int64_t>(extents[axis], 1, kMaxGrowth),
                               axis + 1 == shape.size() ? filter.row_multiple() : 1);
    shape[axis] = (shape[axis] + multiples[axis] - 1) / multiples[axis] * multiples[axis];
  }
  // Two long rows would grow 64 times over to fill tiles of 128 rows, so shorten the other dimensions.
  shorten(shape, multiples, most);
}

}  // namespace quantfuzz::harness
