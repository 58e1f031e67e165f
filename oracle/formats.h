// What each dtype's bit patterns mean, and the exact cast to each.
#pragma once

#include <cstdint>

#include "oracle/dtype.h"
#include "oracle/exact.h"

namespace quantfuzz::oracle {

enum class Overflow : std::uint8_t {
  saturate,   // To the largest finite value of that sign.
  symmetric,  // The same, but a signed integer stops at -highest.
  plain,      // A float overflows to Inf, or NaN if it has none. An integer clamps, but gives 0 for Inf.
};

enum class NanCast : std::uint8_t { zero, keep /* 0 for an integer */, lowest, highest };

struct Cast {
  DType dtype = DType::float32;
  Rounding rounding = Rounding::ties_even;  // Floats tie to even, but hifloat8 ties away or is hybrid.
  Overflow overflow = Overflow::plain;
  NanCast nan = NanCast::keep;

  bool operator==(const Cast&) const = default;
};

// The layout of a float dtype other than hifloat8.
struct FloatLayout {
  Format format;
  std::uint32_t largest;   // Codes, without the sign.
  std::uint32_t overflow;  // What a plain cast gives beyond `largest`.
  std::uint32_t nan;
};
const FloatLayout& float_layout(DType dtype);

double decode(DType dtype, std::uint64_t bits);
std::uint32_t encode(double value, const Cast& cast);  // Not for int64.
// The nearest value of a dtype: floats overflow to Inf, integers clamp.
std::uint64_t encode_nearest(double value, DType dtype);

bool is_nan(DType dtype, std::uint64_t bits);
// The one comparison: equal bits, or two NaNs.
inline bool same_value(DType dtype, std::uint64_t a, std::uint64_t b) {
  return a == b || (is_nan(dtype, a) && is_nan(dtype, b));
}

// The finite values of a dtype in order, numbered so that 0 is zero and neighbours differ by one. Both zeros
// are 0; an infinity or NaN is beyond the largest.
std::int64_t ordinal(DType dtype, std::uint64_t bits);
std::int64_t lowest_ordinal(DType dtype);
std::int64_t highest_ordinal(DType dtype);
std::uint64_t from_ordinal(DType dtype, std::int64_t ordinal);  // Clamps to the finite values.
double lowest_value(DType dtype);
double highest_value(DType dtype);

}  // namespace quantfuzz::oracle
