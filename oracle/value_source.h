// Where a stage gets an operand: from a tensor, or by running the earlier stage on just the part that it
// needs.
#pragma once

#include <memory>

#include "oracle/operator.h"

namespace quantfuzz::oracle {

enum class Tier : std::uint8_t {
  exact,  // Boost arithmetic on every element.
  fast,   // Hardware arithmetic, with one element of every strip checked against Boost.
};

// Where loaded values go.
struct Loaded {
  double* values;
  bool* unspecified;  // Set where a computed value is unspecified, and never cleared.
  // The least and the greatest value that is right. Required of a caller if the source is_range().
  double* low = nullptr;
  double* high = nullptr;

  [[nodiscard]] Loaded from(int first) const {
    return {values + first, unspecified + first, low != nullptr ? low + first : nullptr,
            high != nullptr ? high + first : nullptr};
  }
};

class ValueSource {
 public:
  virtual ~ValueSource() = default;
  // Loads `count` values, at most kStripSize. A stored tensor is decoded by the tier `decoding`; a computed
  // one keeps its own tier.
  virtual void load(std::int64_t begin, int count, Tier decoding, const Loaded& out) = 0;
  // Whether the values depend on a bounded step. See oracle/ranges.h.
  [[nodiscard]] virtual bool is_range() const { return false; }
};

// Requires that the call has the tensor `spec`. The other arguments are as for Evaluator's constructor.
std::unique_ptr<ValueSource> value_source(const Call& call, const Recipe& recipe, const TensorSpec& spec,
                                          const Outputs& returned, Tier tier);

inline bool swaps_nibbles(const Recipe& recipe, DType dtype) {
  return recipe.nibbles == Recipe::Nibbles::high_first && is_packed(dtype);
}
// An element's index among `count` in storage: the two elements of a byte are swapped if the high nibble
// comes first. The last of an odd number has no partner, and stays.
inline std::int64_t stored_index(const Recipe& recipe, DType dtype, std::int64_t index, std::int64_t count) {
  return swaps_nibbles(recipe, dtype) ? std::min(index ^ 1, count - 1) : index;
}
inline std::uint32_t code_at(const Recipe& recipe, const Tensor& tensor, std::int64_t index) {
  return static_cast<std::uint32_t>(tensor.bits(stored_index(recipe, tensor.dtype(), index, tensor.count())));
}
void read_codes(const Recipe& recipe, const Tensor& tensor, std::int64_t begin,
                std::span<std::uint32_t> codes);

}  // namespace quantfuzz::oracle
