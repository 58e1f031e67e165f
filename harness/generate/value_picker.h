// Picks input values that give chosen results. Random data almost never lands on a rounding boundary, so this
// picks an output and solves for the input.
#pragma once

#include "harness/case/filter.h"
#include "harness/generate/random.h"

namespace quantfuzz::harness {

// In each of the three enums below, `mixed` draws one of the other members for every value.
enum class Aim : std::uint8_t {
  ordinary,  // Within the output's range, so that saturation does not hide an indexing bug.
  boundary,  // Within a few ULPs of a code or of a midpoint.
  special,   // Zeros, subnormals, Inf, NaN, and results at the limits of every integer width.
  bits,
  mixed,
};
enum class ScaleStyle : std::uint8_t {
  one,
  power_of_two,
  round_number,  // Few bits, so that ties are exact while the reciprocal is not.
  fine,          // All bits in use.
  negative,
  wide,  // Any exponent.
  special,
  mixed,
};
enum class OffsetStyle : std::uint8_t { zero, positive, negative, fraction, large, special, mixed };

struct Style {
  Aim aim = Aim::mixed;
  ScaleStyle scales = ScaleStyle::fine;
  OffsetStyle offsets = OffsetStyle::mixed;
  bool aims_peaks = true;  // Whether a tile's maximum may lie within ULPs of where its scale changes.

  static Style draw(Random& random);
};

// What values are worth generating: those that the recipe specifies and the filter admits.
struct ValueDomain {
  Recipe recipe;
  DataRange data = DataRange::any;
  std::optional<std::int64_t> zero_point;  // The only offset, if there is one.
};

inline ValueDomain domain_of(const Filter& filter, const Recipe& recipe) {
  return {recipe, filter.data(), filter.zero_point()};
}

// Picks bit patterns for the inputs of one call. Only the call's dtypes and attributes matter.
class ValuePicker {
 public:
  ValuePicker(const Call& call, const ValueDomain& domain, Random& random);

  std::uint64_t scale(ScaleStyle style);
  std::uint64_t offset(OffsetStyle style);
  // For any input but x and the index, by its kind.
  std::uint64_t parameter(TensorKind kind, DType dtype, const Style& style);
  std::uint64_t x(Aim aim, double scale, double offset);
  // The x that comes nearest to giving `target` before the cast, moved by `ulps`.
  [[nodiscard]] std::uint64_t x_for(double target, double scale, double offset, std::int64_t ulps = 0) const;
  // A narrow x cannot come within a float32 ULP of a boundary, but a float32 scale can take it there.
  // Returns a scale of about the size of `near`.
  std::uint64_t scale_for_boundary(double x, double offset, double near);
  // The largest magnitude of a tile, in x's dtype.
  std::uint64_t amax(ScaleStyle style);

  // The nearest value that the input's dtype holds and the domain admits.
  [[nodiscard]] std::uint64_t fit_x(double value) const;
  [[nodiscard]] std::uint64_t fit_scale(double value) const;
  [[nodiscard]] std::uint64_t fit_offset(double value) const;

 private:
  double boundary_target();
  double ordinary_target();
  double special_target();
  double scale_value(ScaleStyle style, DType dtype);
  double offset_value(OffsetStyle style);
  std::uint64_t special_bits(DType dtype);
  [[nodiscard]] std::uint64_t admissible(std::uint64_t bits, DType dtype) const;

  const ValueDomain& domain_;
  Random& random_;
  Inverse inverse_;
  DType x_dtype_;
  DType scale_dtype_;
  DType offset_dtype_;
  DType y_dtype_;
  int base_exponent_;  // The scales of one call are alike in size, as real ones are.
};

// Faster forms of decode() and encode_nearest(), which use hardware arithmetic (oracle/fast.h).
double value_of(DType dtype, std::uint64_t bits);
std::uint64_t bits_of(double value, DType dtype);

// The value halfway from the code with this ordinal to the next. Extrapolates beyond the ends of the range.
double midpoint_above(DType dtype, std::int64_t code_ordinal);

}  // namespace quantfuzz::harness
