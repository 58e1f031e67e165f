// Directed families for calls with a `block`: the shape of the grid, and what decides one tile's scale.
#include <algorithm>
#include <cmath>

#include "harness/case/edit.h"
#include "harness/generate/directed.h"
#include "harness/generate/generated.h"

namespace quantfuzz::harness {
namespace {

// The extents along the last two dimensions of the filter's blocks, or else of the common ones.
std::vector<Shape> blocks_to_try(const Space& space) {
  if (space.filter().storage().has_ggml_blocks()) return {{1, kGgmlTile}};
  if (!space.filter().blocks())
    return {{1, 32}, {1, 16}, {1, 128}, {128, 128}, {1, 0}, {0, 1}, {0, 0}, {32, 1}, {3, 5}};
  std::vector<Shape> all;
  for (const Block& block : *space.filter().blocks()) {
    if (!block || block.extents().empty()) continue;
    Shape& extents = all.emplace_back(block.extents().begin(), block.extents().end());
    if (extents.size() == 1) extents.insert(extents.begin(), 1);
  }
  return all;
}

// A tile's size along the last two dimensions. One that spans a dimension, or is far longer, gets `whole`.
std::pair<std::int64_t, std::int64_t> tile_size(const Shape& extents, std::int64_t whole) {
  const auto size = [&](std::int64_t extent) { return extent == 0 || extent > 4096 ? whole : extent; };
  return {size(extents[extents.size() - 2]), size(extents.back())};
}

CaseSpec tiled_case(const Space& space, const Shape& extents, Shape shape, Random& random,
                    std::span<const Signature> among = {}) {
  CaseSpec spec = traceable_case(space, std::move(shape), random, among);
  spec.granularity = Granularity::tile;
  spec.block = extents;
  return spec;
}

// A case with about `count` tiles, at most kMaxElements in all.
CaseSpec many_tiles(const Space& space, const Shape& extents, std::int64_t count, Random& random,
                    std::span<const Signature> among) {
  constexpr std::int64_t kMaxElements = 1 << 17;
  const auto [height, width] = tile_size(extents, 22);
  count = std::clamp<std::int64_t>(kMaxElements / (height * width), 1, count);
  const std::int64_t across = extents.back() == 0                ? 1
                              : extents[extents.size() - 2] == 0 ? count
                                                                 : std::min<std::int64_t>(count, 3);
  const std::int64_t down = extents[extents.size() - 2] == 0 ? 1 : (count + across - 1) / across;
  // Half of the cases end in a short tile.
  return tiled_case(space, extents, {down * height, across * width + (random.one_in(2) ? width / 2 + 1 : 0)},
                    random, among);
}

// Rewrites every tile, given its number and its values.
void edit_tiles(Case& input, const std::function<void(std::int64_t, std::span<std::uint64_t>)>& edit) {
  const TileIndexer tiles(input, tiling_of(input));
  std::int64_t next = 0;
  input.inputs.x() =
      x_by_tiles(input, tiles, input.x().count(), [&](std::span<std::uint64_t> tile) { edit(next++, tile); });
}

auto paths_of(const Space& space) {
  return grouped_by(space,
                    [](const Signature& each) { return std::pair(each.x_dtype(), each.attrs.symmetric); });
}

}  // namespace

// Grids whose rows and columns of tiles end before, at and after the sizes to which layouts pad and by which
// kernels batch, with every way for the last tile to be short.
Family tile_grids(const Space& space, Random& random) {
  constexpr std::int64_t kMaxElements = 1 << 19;
  Family family;
  if (!space.has(Granularity::tile)) return family;
  for (const Shape& extents : blocks_to_try(space)) {
    const auto [height, width] = tile_size(extents, 3);
    const auto add = [&](std::int64_t rows, std::int64_t columns) {
      if (rows <= 0 || columns <= 0 || rows * columns > kMaxElements) return;
      family.push_back({tiled_case(space, extents, {rows, columns}, random)});
      if (random.one_in(3)) vary_execution(family.back().spec, random);
    };
    for (const std::int64_t count : {1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 33, 64, 65, 129, 257, 1025}) {
      add(height * random.between(2, 3), width * count);
      add(height + 1, width * count + random.pick<std::int64_t>({1, width / 2, -1}));
      add(height * count, width * random.pick({1, 2, 5}));
      add(height * count + random.pick({1, -1}), width * 2 + random.below(2));
    }
    for (const std::int64_t down : {31, 32, 127, 128, 130, 260})
      add(height * down, width * random.pick({3, 4, 9}));
    for (std::int64_t rest = 1; rest < std::min<std::int64_t>(width, 34); ++rest)
      add(random.between(1, 3), width + rest);
    // More than 65,536 scales.
    add(height * 260, width * 255);
    if (height * width <= 32)
      family.push_back({tiled_case(space, extents, {height * 259, width * 257}, random)});
    for (const int rank : space.ranks()) {
      Shape shape(rank, 2);
      shape.back() = 2 * width + 1;
      if (rank != 2 && height * width <= 128) family.push_back({tiled_case(space, extents, shape, random)});
    }
  }
  if (space.filter().blocks() || space.filter().storage().has_ggml_blocks()) return family;
  // A product with the float32 reciprocal of 41, 47, 55 or 107 falls short of the next tile's number.
  for (const std::int64_t extent : {7, 24, 41, 47, 55, 96, 107, 192}) {
    family.push_back({tiled_case(space, {1, extent}, {2, 9 * extent + 1}, random)});
    family.push_back({tiled_case(space, {extent, 2}, {9 * extent + 1, 4}, random)});
  }
  return family;
}

// The element that decides a tile's scale, in every position of the tile. A tile too large for that gets it
// in each of its rows and columns.
Family tile_peaks(const Space& space, Random& random) {
  Family family;
  if (!space.has(Granularity::tile) || !space.op().computes_scale()) return family;
  const bool finite =
      space.domain().data != DataRange::any || space.domain().recipe.tiles != Recipe::Tiles::any;
  for (const Shape& extents : blocks_to_try(space)) {
    const auto [height, width] = tile_size(extents, 22);
    const std::int64_t places = height * width <= 1024 ? height * width : std::max(height, width);
    for (const auto& [path, signatures] : paths_of(space)) {
      for (const double peak : {3.0, -3.0, kNan, kInfinity}) {
        if (!std::isfinite(peak) && (finite || places > 64)) continue;
        for (std::int64_t first = 0; first < places;) {
          const CaseSpec spec = many_tiles(space, extents, places, random, signatures);
          // The step along a large tile is one row and one column.
          const std::int64_t step = places == height * width ? 1 : width + 1;
          family.push_back({spec, [&space, peak, first, step](Case& input, Random& values) {
                              const ValuePicker picker(input, space.domain(), values);
                              const auto low = small_values(picker, values);
                              edit_tiles(input, [&](std::int64_t number, std::span<std::uint64_t> tile) {
                                for (std::size_t i = 0; i < tile.size(); ++i)
                                  tile[i] = low[(i + number) % low.size()];
                                tile[(first + number) * step % tile.size()] =
                                    picker.fit_x(peak * (1 + values.unit() / 4));
                              });
                            }});
          first += (extents[extents.size() - 2] == 0 ? 1 : spec.shape[0] / height) *
                   (extents.back() == 0 ? 1 : spec.shape[1] / width);
        }
      }
    }
  }
  return family;
}

// Many tiles whose maxima lie where the scale rounds, underflows or changes its exponent, and degenerate
// tiles among them.
Family tile_scales(const Space& space, Random& random) {
  constexpr std::size_t kMinCases = 120;
  Family family;
  if (!space.has(Granularity::tile)) return family;
  const std::vector<Shape> blocks = blocks_to_try(space);
  const auto paths = grouped_by(space, [](const Signature& each) {
    return std::tuple(each.x_dtype(), each.attrs.y_dtype, each.attrs.scale_dtype,
                      each.dtype(TensorKind::scale), each.attrs.symmetric);
  });
  while (family.size() < kMinCases) {
    for (const auto& [path, signatures] : paths) {
      for (const ScaleStyle scales : {ScaleStyle::fine, ScaleStyle::wide}) {
        const Shape& extents = space.filter().blocks() ? random.pick(blocks) : blocks.front();
        CaseSpec spec = many_tiles(space, extents, 60, random, signatures);
        spec.style = {random.one_in(2) ? Aim::boundary : Aim::mixed, scales, OffsetStyle::mixed};
        family.push_back({spec});
      }
    }
  }
  return family;
}

// A global scale or a smoothing factor of 0, Inf and the like, which random values seldom give.
Family degenerate_factors(const Space& space, Random& random) {
  Family family;
  if (space.domain().data == DataRange::ordinary) return family;
  for (const TensorSpec& factor : space.op().inputs) {
    if (factor.kind != TensorKind::scale || !factor.optional) continue;
    const auto has_it =
        grouped_by(space, [&](const Signature& each) { return each.dtypes[factor.slot()].has_value(); });
    if (!has_it.contains(true)) continue;
    for (const double value : {0.0, -0.0, -1.5, 0x1p-140, 0x1p-126, 0x1.fp127, kInfinity, kNan}) {
      if (space.domain().recipe.scales == Recipe::Scales::positive && !(value > 0 && std::isfinite(value)))
        continue;
      for (const Shape& shape : {Shape{1, 32}, Shape{3, 70}}) {
        family.push_back({tiled_case(space, {1, 32}, shape, random, has_it.at(true)),
                          [&factor, value](Case& input, Random&) {
                            input.inputs[factor] = filled(*input.inputs[factor], value);
                          }});
      }
    }
  }
  return family;
}

}  // namespace quantfuzz::harness
