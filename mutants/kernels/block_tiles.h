// The tiles that `block` cuts x into.
#pragma once

#include <array>
#include <vector>

#include "mutants/kernels/machine.h"
#include "quantfuzz/plugin2.h"

namespace quantfuzz::mutants {

constexpr int kMaxRank = 8;

struct Tile {
  std::vector<Index> elements;  // Flat indices into x, in row-major order.
  Index width = 0;              // Along the last dimension.
  Index missing_columns = 0;    // By how much the width falls short of the extent.
  int short_dimensions = 0;
};

// Needs an x that is not empty.
class Tiling {
 public:
  explicit Tiling(const qf2_call& call);

  [[nodiscard]] Index count() const;
  [[nodiscard]] Index columns() const { return shape_[last()]; }
  [[nodiscard]] Index tile_width() const { return extent_[last()]; }
  [[nodiscard]] Index tile_height() const { return rank_ > 1 ? extent_[last() - 1] : 1; }

  // Fills `tile`, so that a loop over the tiles can reuse its memory.
  void find(Index number, Tile& tile) const;

  // An element's tile is the sum of these two. A row is an index into all dimensions but the last.
  [[nodiscard]] Index first_tile_of_row(Index row) const;
  [[nodiscard]] Index tile_of_column(Index column) const;

 private:
  using Dimensions = std::array<Index, kMaxRank>;

  [[nodiscard]] int last() const { return rank_ - 1; }

  int rank_;
  Dimensions shape_{};
  Dimensions extent_{};
  Dimensions grid_{};
};

}  // namespace quantfuzz::mutants
