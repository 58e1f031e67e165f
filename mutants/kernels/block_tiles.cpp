#include "mutants/kernels/block_tiles.h"

#include "mutants/fault.h"

namespace quantfuzz::mutants {

Tiling::Tiling(const qf2_call& call) : rank_(qf2_input(&call, "x")->rank) {
  const Index* block = qf2_list(&call, "block");
  for (int d = 0; d < rank_; ++d) {
    shape_[d] = qf2_input(&call, "x")->shape[d];
    extent_[d] = block[d] > 0 ? block[d] : shape_[d];
    grid_[d] = ceil_div(shape_[d], extent_[d]);
  }
  if (has(Fault::extents_cached_by_shapes)) {
    static Dimensions shape;
    static Dimensions grid;
    static Dimensions extent;
    if (shape == shape_ && grid == grid_) extent_ = extent;
    shape = shape_;
    grid = grid_;
    extent = extent_;
  }
}

Index Tiling::count() const {
  Index tiles = 1;
  for (int d = 0; d < rank_; ++d) tiles *= grid_[d];
  return tiles;
}

void Tiling::find(Index number, Tile& tile) const {
  tile.elements.assign(1, 0);
  tile.short_dimensions = 0;
  Index stride = 1;
  for (int d = last(); d >= 0; --d) {
    const Index begin = number % grid_[d] * extent_[d];
    const Index size = std::min(extent_[d], shape_[d] - begin);
    if (size < extent_[d]) ++tile.short_dimensions;
    if (d == last()) {
      tile.width = size;
      tile.missing_columns = extent_[d] - size;
    }
    // The elements so far are one slice of this dimension. Its other slices are copies at a distance.
    const auto slice = static_cast<Index>(tile.elements.size());
    tile.elements.resize(slice * size);
    for (Index step = size - 1; step >= 0; --step) {
      for (Index k = 0; k < slice; ++k) {
        tile.elements[step * slice + k] = tile.elements[k] + (begin + step) * stride;
      }
    }
    number /= grid_[d];
    stride *= shape_[d];
  }
}

Index Tiling::first_tile_of_row(Index row) const {
  if (has(Fault::batches_merged_into_rows) && rank_ == 3 && extent_[0] == 1 && extent_[1] < shape_[1]) {
    return row / extent_[1] * grid_[2];
  }
  Index tile = 0;
  Index stride = grid_[last()];
  for (int d = last() - 1; d >= 0; --d) {
    Index position = row % shape_[d] / extent_[d];
    if (has(Fault::grid_row_10_bits)) position %= 1024;
    if (has(Fault::only_two_blocked_dimensions) && d < last() - 1 && extent_[d] > 1) position = 0;
    tile += position * stride;
    row /= shape_[d];
    const bool rounds_down = has(Fault::middle_grid_rounds_down) && shape_[d] > extent_[d];
    stride *= rounds_down ? shape_[d] / extent_[d] : grid_[d];
  }
  return tile;
}

Index Tiling::tile_of_column(Index column) const {
  const Index tiles = grid_[last()];
  if (has(Fault::rank_one_per_axis) && rank_ == 1) return column % tiles;
  if (has(Fault::tile_by_float_reciprocal)) {
    const float position = static_cast<float>(column) * (1 / static_cast<float>(tile_width()));
    return std::min(static_cast<Index>(position), tiles - 1);
  }
  if (has(Fault::extent_from_grid)) return column / ceil_div(columns(), tiles);
  if (has(Fault::lone_column_joins_tile) && tile_width() > 1 && column == columns() - 1 && column > 0)
    --column;
  return column / tile_width();
}

}  // namespace quantfuzz::mutants
