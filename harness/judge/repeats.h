// Finds the bands of rows in which a large, periodic call repeats itself, so that the oracle need judge each
// only once. A band repeats an earlier one if it has the same inputs and the kernel gave it the same bytes.
#pragma once

#include <vector>

#include "oracle/operator.h"

namespace quantfuzz::harness {

class Repeats {
 public:
  // `call` is not refused, and `outputs` have the right dtypes and shapes.
  Repeats(const oracle::Call& call, const oracle::Outputs& outputs);

  // How many elements of that output each band holds; the last may hold fewer. 0 if the output is not split
  // into bands, or the call has none.
  [[nodiscard]] std::int64_t band_size(const oracle::TensorSpec& output) const {
    return sizes_[output.number];
  }
  // The first band that is like this one, which may be itself.
  [[nodiscard]] std::int64_t original(std::int64_t band) const { return originals_[band]; }

 private:
  [[nodiscard]] bool have_same_bytes(const oracle::Outputs& outputs, const oracle::Operator& op,
                                     std::int64_t a, std::int64_t b) const;

  std::array<std::int64_t, oracle::kMaxOutputs> sizes_{};
  std::vector<std::int64_t> originals_;
};

}  // namespace quantfuzz::harness
