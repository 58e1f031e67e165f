// Which elements of x share a scale in the block functions. These tiles come from the option `block`, and
// have nothing to do with Execution::tile_columns.
#ifndef QUANTFUZZ_KERNELS_TILING_H
#define QUANTFUZZ_KERNELS_TILING_H

#include <array>

#include "kernels/arguments.h"
#include "kernels/parallel.h"
#include "kernels/strips.h"

namespace quantfuzz::internal {

// Checks that x has a usable rank, that `block` suits it, and that `scale` has an element for each tile.
Status check_tiling(Shape x, Shape block, Shape scale);

// Sees x as a matrix, and the tiles as a grid over it. Neighbouring dimensions are merged wherever that keeps
// the tiles and their order, so a row here may be many rows of x. With whole tiles of [1, 32], for example,
// all of x is one row, and short rows cost nothing extra.
class Tiling {
 public:
  // The shapes must have passed check_tiling, and x must not be empty.
  Tiling(Shape x, Shape block);

  [[nodiscard]] std::size_t columns() const { return axes_[0].length; }
  [[nodiscard]] std::size_t tile_width() const { return axes_[0].extent; }
  [[nodiscard]] std::size_t grid_columns() const { return axes_[0].tiles; }

  [[nodiscard]] std::size_t grid_row_of(std::size_t row) const;

  // Whether each tile is a rectangle of the matrix, and for such tiles, the rows of a row of the grid.
  [[nodiscard]] bool has_rectangles() const { return rank_ <= 2; }
  [[nodiscard]] Range rows_of(std::size_t grid_row) const {
    if (rank_ == 1) return {0, 1};
    return {grid_row * axes_[1].extent, std::min((grid_row + 1) * axes_[1].extent, axes_[1].length)};
  }

  // Calls body(row) for each row of the matrix that lies in this row of the grid.
  template <class Body>
  void for_each_row(std::size_t grid_row, const Body& body) const {
    visit_rows(1, grid_row, 0, 1, body);
  }

  // Writes, for each element of x in a range of at most one strip, its tile's element of `grid` as float32.
  // May write up to a block more. Uses Scratch::staged.
  void spread(const Strips& strips, const TensorView& grid, Range elements, float* to) const;

 private:
  struct Axis {
    std::size_t length;
    std::size_t extent;  // From 1 to `length`.
    std::size_t tiles;
  };

  // `row` sums the positions along the axes before `axis`, and a step along `axis` moves it by `stride`.
  template <class Body>
  void visit_rows(std::size_t axis, std::size_t grid_row, std::size_t row, std::size_t stride,
                  const Body& body) const {
    if (axis == rank_) return body(row);
    const auto [length, extent, tiles] = axes_[axis];
    const std::size_t begin = grid_row % tiles * extent;
    for (std::size_t i = begin; i < std::min(begin + extent, length); ++i) {
      visit_rows(axis + 1, grid_row / tiles, row + i * stride, stride * length, body);
    }
  }

  std::array<Axis, kMaxRank> axes_{};  // The last dimension first.
  std::size_t rank_ = 1;
};

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_TILING_H
