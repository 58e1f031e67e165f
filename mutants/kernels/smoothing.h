// The elements of x times their smoothing factors: step 1 of dynamic_quant.
#pragma once

#include <vector>

#include "mutants/kernels/block_arithmetic.h"
#include "mutants/kernels/block_tiles.h"

namespace quantfuzz::mutants {

// Needs an x that is not empty, and a group_index that does not trap.
class Smoothing {
 public:
  Smoothing(const qf2_call& call, const Steps& steps);

  // Replaces `values` with those of the tile's elements.
  void load(const Tile& tile, std::vector<float>& values) const;

 private:
  [[nodiscard]] Index group_of(Index row) const;

  const qf2_tensor& x_;
  const qf2_tensor* smooth_;
  Steps steps_;
  Index columns_;
  std::vector<Index> ends_;
};

}  // namespace quantfuzz::mutants
