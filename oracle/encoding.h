// The three ways in which bit patterns stand for numbers. Each has the same members, and code reaches them
// through std::visit, so a fourth kind does not compile until every user handles it.
//
// An *ordinal* numbers the values in order, so that 0 is zero and neighbours differ by one. Both zeros are 0,
// and an infinity or NaN lies beyond the largest finite value.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "oracle/exact.h"

namespace quantfuzz::oracle {

enum class Overflow : std::uint8_t {
  saturate,   // To the largest finite value of that sign.
  symmetric,  // The same, but a signed integer stops at -highest.
  plain,      // A float overflows to Inf, or to NaN if it has no Inf. An integer clamps, but gives 0 for Inf.
};

// What all three kinds have in common.
struct Encoding {
  int bits = 0;
  std::int64_t lowest_ordinal = 0;  // Of the finite values.
  std::int64_t highest_ordinal = 0;
  std::optional<std::uint32_t> nan;     // The code that a cast gives for NaN.
  Rounding ties = Rounding::ties_even;  // What "to nearest" means in this format.
  Format format{};                      // The precision, and the exponents of the normal values.
};

// Two's complement, or unsigned.
struct Integer : Encoding {
  enum Sign : bool { kUnsigned, kSigned };
  Integer(int width, Sign sign);

  [[nodiscard]] double decode(std::uint64_t code) const { return static_cast<double>(ordinal(code)); }
  // In all three encodings, encode() requires that `value` is not NaN.
  [[nodiscard]] std::uint64_t encode(double value, Rounding rounding, Overflow overflow) const;
  [[nodiscard]] static bool is_nan(std::uint64_t /*code*/) { return false; }
  [[nodiscard]] std::int64_t ordinal(std::uint64_t code) const;
  [[nodiscard]] std::uint64_t from_ordinal(std::int64_t place) const;
};

// A sign, an exponent and a mantissa, with subnormals: from float4_e2m1fn to float32.
struct MiniFloat : Encoding {
  enum class Specials : std::uint8_t {
    ieee,                   // The top exponent holds Inf and the NaNs.
    nan_at_top,             // No Inf, and the top code is NaN, as in float8_e4m3fn.
    nan_for_negative_zero,  // No Inf and no -0, as in the "fnuz" formats.
    none,
  };
  MiniFloat(int exponent_bits, int mantissa_bits, int bias, Specials special_codes);

  [[nodiscard]] double decode(std::uint64_t code) const;
  [[nodiscard]] std::uint64_t encode(double value, Rounding rounding, Overflow overflow) const;
  [[nodiscard]] bool is_nan(std::uint64_t code) const;
  [[nodiscard]] std::int64_t ordinal(std::uint64_t code) const;
  [[nodiscard]] std::uint64_t from_ordinal(std::int64_t place) const;

  Specials specials;
  std::uint32_t sign;
  std::uint32_t largest;        // The code of the largest finite value, without the sign.
  std::uint32_t overflow_code;  // What a plain cast gives beyond `largest`.
};

// A table of up to 256 arbitrary values. A cast takes the nearest; the midpoints are rounded to float32.
class Codebook : public Encoding {
 public:
  struct Definition {
    int bits;
    double (*value_of)(std::uint32_t code);
    Rounding ties;                  // ties_away or ties_down.
    double smallest_normal = 0;     // If 0, no value counts as subnormal.
    double infinity_rounds_as = 0;  // Stands in for Inf in computing the overflow threshold.
    // For Rounding::hybrid: rounds a magnitude to one that has a code.
    double (*round_hybrid)(double magnitude) = nullptr;
  };
  explicit Codebook(const Definition& definition);

  [[nodiscard]] double decode(std::uint64_t code) const { return values_[code]; }
  [[nodiscard]] std::uint64_t encode(double value, Rounding rounding, Overflow overflow) const;
  [[nodiscard]] bool is_nan(std::uint64_t code) const { return values_[code] != values_[code]; }
  [[nodiscard]] std::int64_t ordinal(std::uint64_t code) const { return ordinals_[code]; }
  [[nodiscard]] std::uint64_t from_ordinal(std::int64_t place) const { return codes_[place + zero_]; }

 private:
  std::vector<double> values_;  // By code.
  std::vector<std::int64_t> ordinals_;
  std::vector<std::uint32_t> codes_;  // In the order of their values, without NaN.
  std::vector<double> thresholds_;    // The least value that rounds to each of codes_ but the first.
  std::int64_t zero_ = 0;             // The place of ordinal 0 in codes_.
  double (*round_hybrid_)(double);
};

using AnyEncoding = std::variant<Integer, MiniFloat, Codebook>;

}  // namespace quantfuzz::oracle
