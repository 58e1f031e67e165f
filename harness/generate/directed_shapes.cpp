// Directed families that aim at tails, tiles, indexes and groups.
#include <algorithm>

#include "harness/generate/directed.h"
#include "harness/generate/generated.h"

namespace quantfuzz::harness {
namespace {

// Values that show where each element's data came from: in range, and with scales that all differ.
Blueprint telling(const Space& space, Shape shape, Random& random) {
  Blueprint blueprint = space.draw(std::move(shape), random);
  blueprint.style = {random.one_in(2) ? Aim::ordinary : Aim::boundary, ScaleStyle::fine,
                     random.pick({OffsetStyle::positive, OffsetStyle::negative})};
  // A trap would hide the shape.
  const auto traps = [](const Signature& signature) { return signature.attrs.device_asserts; };
  for (int tries = 0; tries < 8 && traps(blueprint.signature); ++tries)
    blueprint.signature = random.pick(space.signatures());
  return blueprint;
}

// One case of this shape for each way that scales can be laid over it.
void add_each_layout(Family& family, const Space& space, const Shape& shape, Random& random) {
  const auto rank = static_cast<std::int64_t>(shape.size());
  for (const Granularity granularity : space.granularities()) {
    const bool has_axis = granularity == Granularity::channel || granularity == Granularity::block;
    // An operator with a single layout gets two tries at it, with other dtypes.
    for (std::int64_t axis = 0; axis < (has_axis || space.op().granularities.size() == 1 ? rank : 1);
         ++axis) {
      Blueprint blueprint = telling(space, shape, random);
      blueprint.granularity = granularity;
      blueprint.axis = random.one_in(2) ? axis : axis - rank;
      family.push_back({blueprint});
    }
  }
}

void add_grouped(Family& family, const Space& space, std::vector<std::int64_t> ends, std::int64_t width,
                 Random& random) {
  Blueprint blueprint = telling(space, {ends.back(), width}, random);
  blueprint.granularity = Granularity::ragged;
  blueprint.group_ends = std::move(ends);
  if (random.one_in(2)) vary_execution(blueprint, random);
  family.push_back({blueprint});
}

void add_ragged_groups(Family& family, const Space& space, Random& random) {
  // Every pattern of empty and filled groups, up to five.
  for (int count = 1; count <= 5; ++count) {
    for (int filled = 1; filled < 1 << count; ++filled) {
      std::vector<std::int64_t> ends(count);
      for (int i = 0; i < count; ++i)
        ends[i] = (i > 0 ? ends[i - 1] : 0) + (filled >> i & 1) * random.between(1, 3);
      add_grouped(family, space, ends, random.between(1, 40), random);
    }
  }
  for (const std::int64_t batch : {4, 8, 16, 32, 40, 64, 128, 256, 384, 512, 1024}) {
    for (const std::int64_t count : {batch - 1, batch, batch + 1, batch + 2}) {
      for (const bool with_empty : {false, true}) {
        std::vector<std::int64_t> ends(count);
        for (std::int64_t i = 0; i < count; ++i)
          ends[i] = (i > 0 ? ends[i - 1] : 0) +
                    (with_empty && i + 1 < count ? random.below(3) : random.between(1, 2));
        add_grouped(family, space, ends, random.between(1, 6), random);
      }
    }
  }
  // The walk over the groups starts again for each column chunk.
  for (const std::int64_t tile : space.op().source_tiles) {
    add_grouped(family, space, {0, 1, 1, 3, 4, 4}, tile + 6, random);
    for (const std::int64_t count : {130, 260})
      add_grouped(family, space, random_group_ends(5, count, random), tile + 2, random);
  }
}

void add_blocks(Family& family, const Space& space, Random& random) {
  for (const std::int64_t size : {1, 2, 3, 5, 8, 16, 31, 32, 33, 64, 96, 128, 256}) {
    for (const std::int64_t length : {size - 1, size, size + 1, 2 * size, 3 * size + 2, 5 * size - 1}) {
      for (const int axis : {0, 1}) {
        Shape shape(2, random.between(2, axis == 0 ? 20 : 5));
        shape[axis] = length;
        Blueprint blueprint = telling(space, shape, random);
        blueprint.granularity = Granularity::block;
        blueprint.axis = axis;
        blueprint.group_size = size;
        if (random.one_in(2)) vary_execution(blueprint, random);
        family.push_back({blueprint});
      }
    }
  }
}

}  // namespace

Family lengths(const Space& space, Random& random) {
  Family family;
  for (std::int64_t length = 1; length <= 66; ++length)
    add_each_layout(family, space, {random.between(1, 4), length}, random);
  std::vector<std::int64_t> edges = {96, 192, 384, 768};
  for (std::int64_t power = 128; power <= 32768; power *= 2) edges.push_back(power);
  for (const std::int64_t tile : space.op().source_tiles) edges.insert(edges.end(), {tile, 2 * tile});
  for (const std::int64_t edge : edges) {
    // int4 rounds a length up, so it gets below the edge only from two under.
    for (const std::int64_t length : {edge - 2 + random.below(2), edge, edge + 1}) {
      add_each_layout(family, space, {edge > 4096 ? 2 : 3, length}, random);
    }
  }
  for (std::int64_t edge = 8; edge <= 32768; edge *= 2) {
    for (const std::int64_t rows : {edge - 1, edge, edge + 1}) {
      if (edge <= 1024 || rows > edge)
        add_each_layout(family, space, {rows, random.between(1, edge > 256 ? 2 : 9)}, random);
    }
  }
  return family;
}

Family odd_shapes(const Space& space, Random& random) {
  Family family;
  for (const std::int64_t side : {1, 2, 3, 4, 8, 16, 32, 64})
    add_each_layout(family, space, {side, side}, random);
  for (const Shape& shape :
       {Shape{0, 128}, Shape{0, 2}, Shape{3, 0}, Shape{0, 0}, Shape{1, 0}, Shape{0, 1}}) {
    add_each_layout(family, space, shape, random);
  }
  for (const int rank : space.ranks()) {
    if (rank == 2) continue;
    Shape uneven(rank);
    for (std::int64_t& dim : uneven) dim = random.between(rank > 4 ? 1 : 2, rank > 4 ? 3 : 5);
    Shape wide = uneven;
    wide.back() = rank > 4 ? 18 : 70;
    Shape empty = uneven;
    empty[random.below(rank)] = 0;
    for (const Shape& shape : {Shape(rank, rank > 4 ? 2 : 4), uneven, wide, empty})
      add_each_layout(family, space, shape, random);
  }
  return family;
}

Family executions(const Space& space, Random& random) {
  Family family;
  for (const std::int32_t cores : {2, 3, 4, 7, 8, 48}) {
    for (const Shape& shape : {Shape{1, 6}, Shape{1, 1030}, Shape{cores - 1, 38}, Shape{cores, 38},
                               Shape{cores + 1, 22}, Shape{2 * cores + 1, 10}, Shape{0, 8}}) {
      family.push_back({telling(space, shape, random)});
      family.back().blueprint.cores = cores;
    }
  }
  // Enough work that a kernel starts real threads.
  for (const Shape& shape : {Shape{67, 2050}, Shape{1, 140002}, Shape{3, 50002}}) {
    family.push_back({telling(space, shape, random)});
    family.back().blueprint.cores = random.pick({2, 3, 4});
  }
  for (const std::int64_t tile : {1, 2, 7, 16, 64}) {
    for (const std::int64_t width : {tile, tile + 1, 2 * tile, 3 * tile + 2}) {
      family.push_back({telling(space, {random.between(2, 5), width}, random)});
      family.back().blueprint.tile_columns = tile;
    }
  }
  // One tensor out of line at a time: a kernel may look at the alignment of only some.
  for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
    for (const int gap : {1, 2, 4, 8, 16}) {
      for (const std::int64_t width : {64, 134}) {
        family.push_back({telling(space, {2, width}, random)});
        family.back().blueprint.placement.at_start = true;
        family.back().blueprint.placement.gaps[slot] = static_cast<std::uint8_t>(gap);
      }
    }
  }
  for (const Shape& shape : {Shape{1, 2}, Shape{3, 8}, Shape{4, 70}, Shape{2, 256}}) {
    Family twins;
    add_each_layout(twins, space, shape, random);
    for (DirectedCase& twin : twins) family.push_back({twin.blueprint, nullptr, 3});
  }
  return family;
}

Family groups(const Space& space, Random& random) {
  Family family;
  if (space.has(Granularity::ragged)) add_ragged_groups(family, space, random);
  if (space.has(Granularity::block)) add_blocks(family, space, random);
  return family;
}

Family large_shapes(const Space& space, Random& random) {
  Family family;
  for (const Shape& shape : {Shape{70001, 2}, Shape{2, 70002}, Shape{2, (1 << 20) + 70}})
    add_each_layout(family, space, shape, random);
  if (space.has(Granularity::ragged))
    add_grouped(family, space, {3, 32768, 65535, 65536, 65540, 66000}, 2, random);
  if (space.has(Granularity::block)) {
    // A 16-bit column index may belong to one dtype's path alone.
    for (int i = 0; i < 8; ++i) {
      Blueprint blueprint = telling(space, {1, 66000}, random);
      blueprint.granularity = Granularity::block;
      blueprint.axis = 1;
      family.push_back({blueprint});
    }
  }
  return family;
}

Family huge_shapes(const Space& space, Random& random) {
  const auto width = [](const Signature& each) {
    return info(each.x_dtype()).bits + info(each.attrs.y_dtype).bits;
  };
  const auto& signatures = space.signatures();
  Family family;
  for (const Granularity granularity : space.granularities()) {
    // The narrowest dtypes, to fit in memory, and rows that fit any local buffer.
    Blueprint blueprint = telling(space, {(1 << 18) + 3, 8194}, random);
    blueprint.signature =
        *std::min_element(signatures.begin(), signatures.end(),
                          [&](const auto& a, const auto& b) { return width(a) < width(b); });
    blueprint.granularity = granularity;
    blueprint.group_size = 128;
    family.push_back({blueprint});
  }
  return family;
}

}  // namespace quantfuzz::harness
