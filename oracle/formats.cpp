#include "oracle/formats.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "oracle/hifloat8.h"

namespace quantfuzz::oracle {
namespace {

std::uint32_t sign_bit(DType dtype) { return std::uint32_t{1} << (info(dtype).bits - 1); }

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

double decode_float(DType dtype, std::uint32_t bits) {
  const FloatLayout& layout = float_layout(dtype);
  const std::uint32_t code = bits & (sign_bit(dtype) - 1);
  if (is_nan(dtype, bits)) return std::numeric_limits<double>::quiet_NaN();
  const int fraction_bits = layout.format.precision - 1;
  const int binade = std::max(static_cast<int>(code >> fraction_bits) - 1, 0);
  const std::uint32_t significand = code - (static_cast<std::uint32_t>(binade) << fraction_bits);
  // Scaling by a power of two is exact here, and far from a double's subnormals.
  const double magnitude =
      code > layout.largest ? std::numeric_limits<double>::infinity()
                            : significand * power_of_two(binade + layout.format.min_exponent - fraction_bits);
  return bits == code ? magnitude : -magnitude;
}

std::uint32_t encode_integer(double value, const Cast& cast) {
  const DTypeInfo& type = info(cast.dtype);
  if (std::isinf(value) && cast.overflow == Overflow::plain) return 0;
  const std::int64_t lowest =
      cast.overflow == Overflow::symmetric ? std::max(type.lowest, -type.highest) : type.lowest;
  const double clamped = std::clamp(exact::round_to_integer(value, cast.rounding),
                                    static_cast<double>(lowest), static_cast<double>(type.highest));
  return static_cast<std::uint32_t>(static_cast<std::int64_t>(clamped) & bit_mask(cast.dtype));
}

std::uint32_t encode_float(double value, const Cast& cast) {
  const FloatLayout& layout = float_layout(cast.dtype);
  const std::uint32_t sign = std::signbit(value) ? sign_bit(cast.dtype) : 0;
  const double magnitude = std::fabs(exact::round(value, layout.format));
  if (magnitude > decode_float(cast.dtype, layout.largest)) {
    return sign | (cast.overflow == Overflow::plain ? layout.overflow : layout.largest);
  }
  const int fraction_bits = layout.format.precision - 1;
  const int exponent = std::max(static_cast<int>(std::bit_cast<std::uint64_t>(magnitude) >> 52) - 1023,
                                layout.format.min_exponent);
  const auto significand = static_cast<std::uint32_t>(magnitude * power_of_two(fraction_bits - exponent));
  return sign |
         ((static_cast<std::uint32_t>(exponent - layout.format.min_exponent) << fraction_bits) + significand);
}

std::uint32_t encode_hifloat8(double value, const Cast& cast) {
  const double magnitude = std::fabs(value);
  const int rank = cast.rounding == Rounding::hybrid ? hifloat8::rank_hybrid(magnitude)
                                                     : hifloat8::rank_ties_away(magnitude);
  return hifloat8::code_of(std::signbit(value),
                           cast.overflow == Overflow::plain ? rank : std::min(rank, hifloat8::kLargestRank));
}

std::uint64_t encode_nan(const Cast& cast) {
  if (cast.nan == NanCast::lowest) return from_ordinal(cast.dtype, lowest_ordinal(cast.dtype));
  if (cast.nan == NanCast::highest) return from_ordinal(cast.dtype, highest_ordinal(cast.dtype));
  if (cast.nan == NanCast::zero || is_integer(cast.dtype)) return 0;
  return cast.dtype == DType::hifloat8 ? hifloat8::kNaN : float_layout(cast.dtype).nan;
}

}  // namespace

const FloatLayout& float_layout(DType dtype) {
  static constexpr FloatLayout kSingle{kFloat32, 0x7F7FFFFF, 0x7F800000, 0x7FC00000};
  static constexpr FloatLayout kHalf{kFloat16, 0x7BFF, 0x7C00, 0x7E00};
  static constexpr FloatLayout kBrain{kBFloat16, 0x7F7F, 0x7F80, 0x7FC0};
  static constexpr FloatLayout kE4M3{{4, -6, 8}, 0x7E, 0x7F, 0x7F};
  static constexpr FloatLayout kE5M2{{3, -14, 15}, 0x7B, 0x7C, 0x7F};
  switch (dtype) {
    case DType::float16: return kHalf;
    case DType::bfloat16: return kBrain;
    case DType::float8_e4m3fn: return kE4M3;
    case DType::float8_e5m2: return kE5M2;
    default: return kSingle;
  }
}

double decode(DType dtype, std::uint64_t bits) {
  if (is_integer(dtype)) return static_cast<double>(integer_value(dtype, bits));
  const auto code = static_cast<std::uint32_t>(bits);
  return dtype == DType::hifloat8 ? hifloat8::decode(code) : decode_float(dtype, code);
}

std::uint32_t encode(double value, const Cast& cast) {
  if (std::isnan(value)) return static_cast<std::uint32_t>(encode_nan(cast));
  if (is_integer(cast.dtype)) return encode_integer(value, cast);
  return cast.dtype == DType::hifloat8 ? encode_hifloat8(value, cast) : encode_float(value, cast);
}

std::uint64_t encode_nearest(double value, DType dtype) {
  if (dtype == DType::int64) {
    if (std::isnan(value)) return 0;
    if (std::fabs(value) >= 0x1p63) return from_ordinal(dtype, value < 0 ? INT64_MIN : INT64_MAX);
    return static_cast<std::int64_t>(exact::round_to_integer(value, Rounding::ties_even));
  }
  return encode(value,
                {dtype, Rounding::ties_even, is_integer(dtype) ? Overflow::saturate : Overflow::plain});
}

bool is_nan(DType dtype, std::uint64_t bits) {
  if (is_integer(dtype)) return false;
  if (dtype == DType::hifloat8) return bits == hifloat8::kNaN;
  const FloatLayout& layout = float_layout(dtype);
  const std::uint64_t code = bits & (sign_bit(dtype) - 1);
  return code > layout.overflow || code == layout.nan;
}

std::int64_t ordinal(DType dtype, std::uint64_t bits) {
  if (is_integer(dtype)) return integer_value(dtype, bits);
  if (dtype == DType::hifloat8 && is_nan(dtype, bits)) return hifloat8::kInfinityRank + 1;
  const auto code = static_cast<std::uint32_t>(bits) & (sign_bit(dtype) - 1);
  const std::int64_t magnitude = dtype == DType::hifloat8 ? hifloat8::rank_of(code) : std::int64_t{code};
  return code == bits ? magnitude : -magnitude;
}

std::int64_t lowest_ordinal(DType dtype) {
  return is_integer(dtype) ? info(dtype).lowest : -highest_ordinal(dtype);
}

std::int64_t highest_ordinal(DType dtype) {
  if (is_integer(dtype)) return info(dtype).highest;
  return dtype == DType::hifloat8 ? hifloat8::kLargestRank : float_layout(dtype).largest;
}

std::uint64_t from_ordinal(DType dtype, std::int64_t ordinal) {
  ordinal = std::clamp(ordinal, lowest_ordinal(dtype), highest_ordinal(dtype));
  if (is_integer(dtype)) return static_cast<std::uint64_t>(ordinal) & bit_mask(dtype);
  const auto magnitude = static_cast<std::uint32_t>(std::abs(ordinal));
  if (dtype == DType::hifloat8) return hifloat8::code_of(ordinal < 0, static_cast<int>(magnitude));
  return magnitude | (ordinal < 0 ? sign_bit(dtype) : 0);
}

double lowest_value(DType dtype) { return decode(dtype, from_ordinal(dtype, lowest_ordinal(dtype))); }

double highest_value(DType dtype) { return decode(dtype, from_ordinal(dtype, highest_ordinal(dtype))); }

}  // namespace quantfuzz::oracle
