// Exact conversions between values and the codes of a dtype.
#pragma once

#include <cstdint>

#include "oracle/dtype.h"

namespace quantfuzz::oracle {

// What a cast gives for NaN. `keep` gives 0 in a format that has no NaN.
enum class NanCast : std::uint8_t { zero, keep, lowest, highest };

struct Cast {
  DType dtype = DType::float32;
  Rounding rounding = Rounding::ties_even;  // A Codebook has its own ties.
  Overflow overflow = Overflow::plain;
  NanCast nan = NanCast::keep;
  bool negative_zero = true;  // If false, a result of -0 becomes +0.

  bool operator==(const Cast&) const = default;
};

double decode(DType dtype, std::uint64_t bits);
std::uint32_t encode(double value, const Cast& cast);  // For a dtype of up to 32 bits.

// The cast to the nearest value of a dtype: floats overflow to Inf, and integers clamp.
inline Cast nearest_cast(DType dtype) {
  return {dtype, info(dtype).ties, is_integer(dtype) ? Overflow::saturate : Overflow::plain};
}
std::uint64_t encode_nearest(double value, DType dtype);

bool is_nan(DType dtype, std::uint64_t bits);

// How outputs are compared everywhere: equal bits match, and so do any two NaNs.
inline bool same_value(DType dtype, std::uint64_t a, std::uint64_t b) {
  return a == b || (is_nan(dtype, a) && is_nan(dtype, b));
}

// An ordinal is a code's position in value order (see oracle/encoding.h). An integer's is its value.
std::int64_t ordinal(DType dtype, std::uint64_t bits);
std::uint64_t from_ordinal(DType dtype, std::int64_t ordinal);  // Clamps to the finite values.

}  // namespace quantfuzz::oracle
