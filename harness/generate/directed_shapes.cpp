// Directed families that aim at tails, tiles and indexes.
#include <algorithm>

#include "harness/generate/directed.h"
#include "harness/generate/work_tiles.h"

namespace quantfuzz::harness {

Family lengths(const Space& space, Random& random) {
  Family family;
  for (std::int64_t length = 1; length <= 66; ++length)
    add_each_tiling(family, space, {random.between(1, 4), length}, random);
  std::vector<std::int64_t> edges = {96, 192, 384, 768};
  for (std::int64_t power = 128; power <= 32768; power *= 2) edges.push_back(power);
  for (const std::int64_t tile : space.op().source_tiles) edges.insert(edges.end(), {tile, 2 * tile});
  for (const std::int64_t edge : edges) {
    // An odd int4 length is rounded up to even, so only edge - 2 stays below the edge.
    for (const std::int64_t length : {edge - 2 + random.below(2), edge, edge + 1}) {
      add_each_tiling(family, space, {edge > 4096 ? 2 : 3, length}, random);
    }
  }
  for (std::int64_t edge = 8; edge <= 32768; edge *= 2) {
    for (const std::int64_t rows : {edge - 1, edge, edge + 1}) {
      if (edge <= 1024 || rows > edge)
        add_each_tiling(family, space, {rows, random.between(1, edge > 256 ? 2 : 9)}, random);
    }
  }
  return family;
}

// A kernel's work tile size is seldom known, and need not be a power of two. A length with many divisors is a
// multiple of most likely sizes, and that length plus one leaves a last work tile of one element.
Family unknown_tiles(const Space& space, Random& random) {
  Family family;
  for (const std::int64_t width : {240, 1680, 3 * 5 * 1024, 7 * 9 * 256, 16 * 9 * 125}) {
    for (const std::int64_t length : {width, width + 1})
      add_each_tiling(family, space, {width > 4096 ? 1 : 2, length}, random);
  }
  for (const std::int64_t rows : {2 * 255, 720, 1680, 3000, 3 * 5 * 256}) {
    for (const std::int64_t length : {rows, rows + 1}) add_each_tiling(family, space, {length, 2}, random);
  }
  // Tiles in both directions at once.
  for (const Shape& shape : {Shape{33, 258}, Shape{131, 70}, Shape{9, 2054}})
    add_each_tiling(family, space, shape, random);
  // Each pair of dtypes may have buffers of its own, and so its own tiles.
  const auto paths =
      grouped_by(space, [](const Signature& each) { return std::pair(each.x_dtype(), each.attrs.y_dtype); });
  for (const auto& [path, signatures] : paths) {
    CaseSpec wide = traceable_case(space, {2, 16422}, random, signatures);
    use_finest_tiling(wide, space);
    family.push_back({wide});
    add_each_tiling(family, space, {261, 6}, random, signatures);
  }
  return family;
}

Family odd_shapes(const Space& space, Random& random) {
  Family family;
  for (const std::int64_t side : {1, 2, 3, 4, 8, 16, 32, 64})
    add_each_tiling(family, space, {side, side}, random);
  for (const Shape& shape :
       {Shape{0, 128}, Shape{0, 2}, Shape{3, 0}, Shape{0, 0}, Shape{1, 0}, Shape{0, 1}}) {
    add_each_tiling(family, space, shape, random);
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
      add_each_tiling(family, space, shape, random);
  }
  if (space.ranks().back() < 3) return family;
  // Rank 3, with each dimension in turn long, or 1.
  for (const Shape& shape : {Shape{301, 3, 2}, Shape{3, 301, 2}, Shape{2, 3, 1030}, Shape{1, 5, 6},
                             Shape{5, 1, 6}, Shape{6, 6, 1}, Shape{3, 5, 64}})
    add_each_tiling(family, space, shape, random);
  return family;
}

Family large_shapes(const Space& space, Random& random) {
  Family family;
  for (const Shape& shape : {Shape{70001, 2}, Shape{2, 70002}}) add_each_tiling(family, space, shape, random);
  if (space.ranks().back() >= 3) add_each_tiling(family, space, {22003, 3, 2}, random);
  // A stride matters only where rows differ in their scales.
  for (const CaseSpec& spec : each_tiling(space, {2, (1 << 20) + 70}, random)) {
    const bool along_rows = normalized_axis(spec.axis, 2) == 0;
    if (space.granularities().size() == 1 || along_rows == (spec.granularity != Granularity::block))
      family.push_back({spec});
    if (space.op().granularities.size() == 1) break;
  }
  // A kernel may have a separate path for large outputs, such as streaming stores. Give that path a tail.
  for (const auto& [bits, signatures] :
       grouped_by(space, [](const Signature& each) { return info(each.attrs.y_dtype).bits; })) {
    family.push_back({traceable_case(space, {515, 1030}, random, signatures)});
  }
  return family;
}

Family named_tiles(const Space& space, Random& random) {
  Family family;
  const auto paths =
      grouped_by(space, [](const Signature& each) { return std::pair(each.x_dtype(), each.attrs.y_dtype); });
  for (const std::int64_t size : space.filter().work_tiles()) {
    for (const std::int64_t length : edge_lengths(size)) {
      for (const auto& [path, signatures] : paths)
        family.push_back({case_with(space, Counted::columns, length, random, signatures)});
      for (const Counted counted : {Counted::rows, Counted::elements, Counted::groups})
        family.push_back({case_with(space, counted, length, random)});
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
    CaseSpec spec = traceable_case(space, {(1 << 18) + 3, 8194}, random);
    spec.signature = *std::ranges::min_element(
        signatures, [&](const auto& a, const auto& b) { return width(a) < width(b); });
    spec.granularity = granularity;
    spec.group_size = 128;
    family.push_back({spec});
  }
  return family;
}

}  // namespace quantfuzz::harness
