// Directed families that aim at a kernel's loop over groups.

#include "harness/generate/directed.h"
#include "harness/generate/generated.h"

namespace quantfuzz::harness {
namespace {

using Ends = std::vector<std::int64_t>;

template <class RowsOf>
Ends ends_of(std::int64_t count, const RowsOf& rows_of) {
  Ends ends(count);
  for (std::int64_t i = 0; i < count; ++i) ends[i] = (i > 0 ? ends[i - 1] : 0) + rows_of(i);
  return ends;
}

// Adds a case for each dtype of group_index, since the source kernel loads them in different batch sizes.
void add_ragged(Family& family, const Space& space, const Ends& ends, std::int64_t width, Random& random) {
  for (const DType dtype : space.op().given(TensorKind::index)->dtypes) {
    CaseSpec spec = traceable_case(space, {ends.back(), width}, random);
    space.use_groups(spec, dtype, random);
    spec.group_ends = ends;
    if (random.one_in(2)) vary_execution(spec, random);
    family.push_back({spec});
  }
}

void add_ragged_groups(Family& family, const Space& space, Random& random) {
  // Every pattern of empty and filled groups, up to five.
  for (int count = 1; count <= 5; ++count) {
    for (int filled = 1; filled < 1 << count; ++filled) {
      const Ends ends =
          ends_of(count, [&](std::int64_t i) { return (filled >> i & 1) * random.between(1, 3); });
      add_ragged(family, space, ends, random.between(1, 40), random);
    }
  }
  for (const std::int64_t batch : {4, 8, 16, 32, 40, 64, 128, 256, 384, 512, 1024, 2048, 4096}) {
    for (const std::int64_t count : {batch - 1, batch, batch + 1, batch + 2}) {
      const Ends ends = ends_of(count, [&](std::int64_t) { return random.between(1, 2); });
      add_ragged(family, space, ends, random.between(1, batch > 512 ? 2 : 6), random);
      if (batch > 512) continue;
      const Ends some_empty =
          ends_of(count, [&](std::int64_t i) { return i + 1 < count ? random.below(3) : 1; });
      add_ragged(family, space, some_empty, random.between(1, 6), random);
    }
  }
  // Runs of empty groups that end at a batch boundary or cover whole batches: at the start, middle and end.
  for (const std::int64_t run : {7, 16, 64, 127, 128, 255, 256, 257, 600}) {
    for (const auto& [before, after] : {std::pair{0, 3}, {1, 3}, {3, 0}}) {
      const auto rows_of = [run, first = before](std::int64_t i) {
        return i >= first && i < first + run ? 0 : 2;
      };
      add_ragged(family, space, ends_of(before + run + after, rows_of), random.between(2, 6), random);
    }
  }
  // Groups that span tiles of rows, and end on their edges or next to them.
  for (const std::int64_t rows : {16, 64, 128, 256}) {
    for (const std::int64_t width : {4, 66})
      add_ragged(family, space, {rows, 2 * rows - 1, 2 * rows, 2 * rows, 4 * rows + 1, 5 * rows}, width,
                 random);
  }
  // Rows longer than a work tile: the source kernel restarts its loop over the groups for each one.
  for (const std::int64_t tile : space.op().source_tiles) {
    add_ragged(family, space, {0, 1, 1, 3, 4, 4}, tile + 6, random);
    add_ragged(family, space, random_group_ends(5, 260, random), tile + 2, random);
  }
}

void add_block(Family& family, const Space& space, std::int64_t size, std::int64_t length, Random& random) {
  for (const int axis : {0, 1}) {
    Shape shape(2, length > 1000 ? 2 : random.between(2, axis == 0 ? 20 : 5));
    shape[axis] = length;
    CaseSpec spec = traceable_case(space, shape, random);
    spec.granularity = Granularity::block;
    spec.axis = axis;
    spec.group_size = size;
    if (random.one_in(2)) vary_execution(spec, random);
    family.push_back({spec});
  }
}

void add_blocks(Family& family, const Space& space, Random& random) {
  for (const std::int64_t size : {1, 2, 3, 5, 8, 16, 31, 32, 33, 48, 64, 96, 128, 160, 256}) {
    for (const std::int64_t length : {size - 1, size, size + 1, 2 * size, 3 * size + 2, 5 * size - 1})
      add_block(family, space, size, length, random);
  }
  // Groups larger than a tile, and far larger than the tensor.
  for (const std::int64_t size : {512, 544, 1000, 2048, 4128, 8224}) {
    for (const std::int64_t length : {std::int64_t{6}, 2 * size + 2})
      add_block(family, space, size, length, random);
  }
  for (const std::int64_t size : {65536, 65568}) add_block(family, space, size, 70, random);
  // Many groups to a row, of sizes that divide no tile.
  for (const std::int64_t size : {3, 32, 96}) add_block(family, space, size, 300 * size + 2, random);
}

}  // namespace

Family groups(const Space& space, Random& random) {
  Family family;
  if (space.has_groups()) add_ragged_groups(family, space, random);
  if (space.has(Granularity::block)) add_blocks(family, space, random);
  return family;
}

Family large_groups(const Space& space, Random& random) {
  Family family;
  if (space.has_groups()) {
    add_ragged(family, space, {3, 32768, 65535, 65536, 65540, 66000}, 2, random);
    add_ragged(family, space, {2, 66002, 66004}, 2, random);
    add_ragged(family, space, ends_of(65540, [](std::int64_t i) { return i % 64 == 3 ? 1 : 0; }), 2, random);
  }
  if (!space.has(Granularity::block)) return family;
  add_block(family, space, 1, 66000, random);
  add_block(family, space, 65568, 66000, random);
  // More than 65,536 columns for each class of dtypes, since only one code path may use a 16-bit index.
  const auto paths = grouped_by(space, [](const Signature& each) {
    return std::pair(each.has_packed_dtype(), each.dtype(TensorKind::scale));
  });
  for (const auto& [path, signatures] : paths) {
    CaseSpec spec = traceable_case(space, {1, 66000}, random, signatures);
    spec.granularity = Granularity::block;
    spec.axis = 1;
    family.push_back({spec});
  }
  return family;
}

}  // namespace quantfuzz::harness
