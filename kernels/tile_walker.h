// Walks one core's part of a matrix tile by tile, and pairs each element with its scale and offset.
#ifndef QUANTFUZZ_KERNELS_TILE_WALKER_H
#define QUANTFUZZ_KERNELS_TILE_WALKER_H

#include <algorithm>

#include "kernels/parallel.h"
#include "kernels/pipeline.h"

namespace quantfuzz::internal {

// A call that has passed its checks, with x seen as a matrix.
struct Job {
  const TensorView& x;
  const TensorView& scale;
  const TensorView* offset;  // Null, one element, or indexed as the scale is.
  const MutableTensorView& y;
  std::size_t columns;
  Formula formula;
  const Execution& execution;
};

class TileWalker {
 public:
  explicit TileWalker(const Job& job);

  // Calls body(tile) for each column tile of the part, left to right.
  template <class Body>
  void for_each_tile(const Region& part, const Body& body) const {
    for (std::size_t begin = part.columns.begin; begin < part.columns.end; begin += tile_columns_) {
      body(Region{part.rows, {begin, std::min(begin + tile_columns_, part.columns.end)}});
    }
  }

  // Each of these computes a tile. They differ in the index of the parameters for row r and column c.
  void per_tensor(const Region& tile);                          // 0
  void per_column(const Region& tile, std::size_t first);       // first + c
  void per_row(const Region& tile, std::size_t period);         // r mod period
  void per_column_group(const Region& tile, std::size_t size);  // r * ceil(columns / size) + c / size

  void prefetch_beyond(std::size_t bytes) { pipeline_.prefetch_beyond(bytes); }

 private:
  void stage(std::size_t first, std::size_t count);
  void stage_offsets(std::size_t first, std::size_t count);
  void run_with_own_parameters(const Runs& runs, std::size_t first_parameter);
  void per_ragged_group(const Region& tile, std::size_t size, bool join);
  void repeat(std::size_t from, std::size_t first_run, std::size_t run, std::size_t count, std::size_t to);
  void run_repeated(std::size_t first, std::size_t count);
  [[nodiscard]] bool is_mostly_tail(std::size_t run) const;
  [[nodiscard]] bool is_contiguous(const Region& tile) const { return tile.columns.size() == job_.columns; }
  [[nodiscard]] std::size_t index_of(std::size_t row, std::size_t column) const {
    return row * job_.columns + column;
  }
  [[nodiscard]] Staged staged(bool per_run, std::size_t from = 0) const {
    return {scratch_.scale.data() + from, scratch_.offset.data() + from, per_run};
  }

  const Job& job_;
  const SimdTable& simd_;
  Scratch& scratch_;
  Pipeline pipeline_;
  std::size_t tile_columns_;
  bool one_offset_;
  float the_offset_ = -0.0F;
  std::size_t offsets_staged_ = 0;  // How many copies of the_offset_ Scratch already holds.
};

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_TILE_WALKER_H
