#include "kernels/tiling.h"

#include <algorithm>

namespace quantfuzz::internal {
namespace {

std::int64_t tiles_along(std::int64_t length, std::int64_t extent) {
  if (length == 0) return 0;
  return extent == 0 ? 1 : (length - 1) / extent + 1;
}

}  // namespace

Status check_tiling(Shape x, Shape block, Shape scale) {
  if (x.empty() || x.size() > kMaxRank) return invalid("x must have rank 1 to 8");
  if (block.size() != x.size() || block.data() == nullptr) {
    return invalid("block must have an extent for each dimension of x");
  }
  std::array<std::int64_t, kMaxRank> grid{};
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (block[i] < 0) return invalid("block must not have a negative extent");
    grid[i] = tiles_along(x[i], block[i]);
  }
  if (!same_shape(scale, {grid.data(), x.size()})) {
    return invalid("scale must have the rank of x, with the number of tiles along each dimension");
  }
  return {};
}

Tiling::Tiling(Shape x, Shape block) {
  axes_[0] = {1, 1, 1};
  for (std::size_t i = x.size(); i-- > 0;) {
    const Axis outer{static_cast<std::size_t>(x[i]),
                     static_cast<std::size_t>(block[i] == 0 ? x[i] : std::min(block[i], x[i])),
                     static_cast<std::size_t>(tiles_along(x[i], block[i]))};
    if (outer.length == 1) continue;
    Axis& inner = axes_[rank_ - 1];
    if (inner.tiles == 1) {
      inner = {outer.length * inner.length, outer.extent * inner.length, outer.tiles};
    } else if (outer.extent == 1 && inner.length % inner.extent == 0) {
      inner = {outer.length * inner.length, inner.extent, outer.tiles * inner.tiles};
    } else {
      axes_[rank_++] = outer;
    }
  }
}

std::size_t Tiling::grid_row_of(std::size_t row) const {
  std::size_t grid_row = 0;
  for (std::size_t axis = 1, stride = 1; axis < rank_; ++axis) {
    grid_row += row % axes_[axis].length / axes_[axis].extent * stride;
    row /= axes_[axis].length;
    stride *= axes_[axis].tiles;
  }
  return grid_row;
}

void Tiling::spread(const Strips& strips, const TensorView& grid, Range elements, float* to) const {
  const std::size_t width = tile_width();
  float* const staged = strips.scratch.staged.data();
  for_each_row_piece(elements, columns(), [&](std::size_t row, Range piece, std::size_t done) {
    const Range tiles{piece.begin / width, (piece.end - 1) / width + 1};
    const std::size_t first = grid_row_of(row) * grid_columns() + tiles.begin;
    if (width == 1) return strips.widen(grid, first, tiles.size(), to + done);
    strips.widen(grid, first, tiles.size(), staged);
    strips.simd.repeat(staged, width - piece.begin % width, width, piece.size(), to + done);
  });
}

}  // namespace quantfuzz::internal
