#include "mutants/kernels/tile_scale.h"

#include <algorithm>

#include "mutants/fault.h"

namespace quantfuzz::mutants {
namespace {

float raised(float v, float floor) { return std::fabs(v) < floor ? std::copysign(floor, v) : v; }

float implied_offset(const Arithmetic& math) {
  return is_unsigned_element(math.y_dtype) ? (math.highest + 1) / 2 : 0;
}

// D in the contract: the number of code steps that the tile's span is mapped to.
float span_in_codes(const Arithmetic& math, bool symmetric) {
  if (!symmetric) return math.highest - math.lowest;
  if (has(Fault::fnuz_range_of_fn) && math.y_dtype == QF_FLOAT8_E4M3FNUZ) return 448;
  switch (math.choices.peak) {
    case Peak::half_range: return (math.highest - math.lowest) / 2;
    case Peak::lowest: return math.lowest - implied_offset(math);
    default: return math.highest - implied_offset(math);
  }
}

float span_of(const Arithmetic& math, const Extent& extent, bool symmetric) {
  if (!symmetric) {
    return (has(Fault::range_in_float32) ? math.float32 : math.scale_steps).add(extent.high, -extent.low);
  }
  const float size = std::max(std::fabs(extent.high), std::fabs(extent.low));
  return math.choices.peak == Peak::lowest && size != 0 ? std::copysign(size, extent.peak) : size;
}

float ratio_of(const Arithmetic& math, float span, float codes) {
  const Steps& f = has(Fault::ratio_in_float32) ? math.float32 : math.scale_steps;
  const float floor = f.round(math.choices.scale_floor);
  if (has(Fault::one_sixth_in_six_digits) && codes == 6) return span * 0.166667F;
  const float ratio = math.choices.ratio_by_reciprocal ? f.multiply(span, 1 / codes) : f.divide(span, codes);
  if (!math.global) return raised(ratio, floor);
  const float global = *math.global;
  if (has(Fault::floor_before_global_scale)) return math.float32.divide(raised(ratio, floor), global);
  if (has(Fault::global_scale_joins_divisor)) return raised(span / (codes * global), floor);
  const bool divides =
      math.choices.global == Global::multiply || math.choices.global == Global::multiply_folded;
  return raised(divides ? math.float32.divide(ratio, global) : math.float32.multiply(ratio, global), floor);
}

// Whether the exponent rule goes up to the next power of two, for a significand in [1, 2).
bool exponent_rounds_up(const Arithmetic& math, float significand) {
  switch (math.choices.exponent) {
    case Exponent::floor: return false;
    case Exponent::seven_quarters:
      return has(Fault::seven_quarters_strict) ? significand > 1.75F : significand >= 1.75F;
    case Exponent::rounded: {
      const bool wrong_width = has(Fault::e3m2_threshold_of_e2m3) && math.y_dtype == QF_FLOAT6_E3M2FN;
      const float threshold = 2 - std::ldexp(0.5F, wrong_width ? -3 : -mantissa_bits(math.y_dtype));
      return has(Fault::rounded_threshold_strict) ? significand > threshold : significand >= threshold;
    }
    default:
      if (has(Fault::ceil_tests_upper_half)) return significand >= 1 + 0x1p-7F;
      return significand > 1 || has(Fault::ceil_is_floor_plus_one);
  }
}

int exponent_of(const Arithmetic& math, float size) {
  if (std::isinf(size)) return 128;
  const auto logarithm = [size] { return static_cast<float>(std::log2(static_cast<double>(size))); };
  if (has(Fault::floor_of_rounded_logarithm)) return static_cast<int>(std::floor(logarithm()));
  if (has(Fault::ceil_of_rounded_logarithm)) return static_cast<int>(std::ceil(logarithm()));
  if (has(Fault::subnormal_ratio_rounds_up) && size < FLT_MIN) return -126;
  if (has(Fault::exponent_after_bfloat16))
    size = std::clamp(round_to(size, QF_BFLOAT16), FLT_TRUE_MIN, FLT_MAX);
  int exponent = std::ilogb(size);
  if (exponent_rounds_up(math, std::ldexp(size, -exponent))) ++exponent;
  return has(Fault::top_binade_cannot_round_up) ? std::min(exponent, 127) : exponent;
}

float power_of_two_scale(const Arithmetic& math, float span, float ratio) {
  const bool from_ratio = math.choices.exponent == Exponent::ratio_ceil;
  const float size = std::fabs(from_ratio ? ratio : span);
  if (std::isnan(size)) return has(Fault::nan_exponent_clamped) ? 0x1p127F : NAN;
  if (size == 0) return has(Fault::zero_tile_exponent_zero) ? 1 : 0x1p-127F;
  if (std::isinf(size) && has(Fault::infinite_tile_scale_nan)) return NAN;
  int emax = from_ratio ? 0 : std::ilogb(math.highest);
  if (has(Fault::e5m2_emax_counts_infinity) && math.y_dtype == QF_FLOAT8_E5M2) ++emax;
  int code = exponent_of(math, size) - emax + 127;
  if (has(Fault::exponent_wraps_below_zero)) code &= 0xFF;
  return std::ldexp(1.0F, std::clamp(code, 0, 254) - 127);
}

float e4m3_scale(float ratio) {
  if (has(Fault::e4m3_scale_through_float16)) ratio = round_to_float16(ratio);
  const bool saturate = !std::isnan(ratio) && !has(Fault::e4m3_scale_overflows);
  const float scale = decode(encode(ratio, QF_FLOAT8_E4M3FN, QF_ROUND, saturate), QF_FLOAT8_E4M3FN);
  return has(Fault::e4m3_scale_flushed) && std::fabs(scale) < 0x1p-6F ? 0 : scale;
}

float float_scale(float ratio, int dtype) {
  if (has(Fault::bfloat16_scale_ties_away) && dtype == QF_BFLOAT16 && std::isnormal(ratio)) {
    return round_to(ratio * (1 + 0x1p-40), dtype);
  }
  const float scale = round_to(ratio, dtype);
  if (dtype != QF_FLOAT16) return scale;
  if (has(Fault::float16_scale_flushed) && std::fabs(scale) < 0x1p-14F) return 0;
  if (has(Fault::float16_scale_saturates) && std::isinf(scale)) return std::copysign(65504.0F, scale);
  return scale;
}

float stored_scale(const Arithmetic& math, float span, float ratio) {
  if (math.scale_dtype == QF_FLOAT8_E8M0FNU) return power_of_two_scale(math, span, ratio);
  return math.scale_dtype == QF_FLOAT8_E4M3FN ? e4m3_scale(ratio) : float_scale(ratio, math.scale_dtype);
}

// The scale that a zero tile gets in place of 0, if the recipe has one.
std::optional<float> fixed_scale(const Arithmetic& math) {
  if (math.choices.zero_tile == ZeroTile::scale_one) return 1;
  if (math.choices.zero_tile != ZeroTile::scale_epsilon) return std::nullopt;
  switch (math.scale_dtype) {
    case QF_FLOAT16: return 0x1p-10F;
    case QF_BFLOAT16: return has(Fault::bfloat16_epsilon_of_float16) ? 0x1p-10F : 0x1p-7F;
    case QF_FLOAT8_E4M3FN: return 0x1p-3F;
    default: return 0x1p-23F;
  }
}

void set_zero_point(const Arithmetic& math, float low, float ratio, TileScale& tile) {
  const Steps& f = math.scale_steps;
  const float steps = f.divide(low, has(Fault::zero_point_from_stored_scale) ? tile.scale : ratio);
  float zero = math.lowest - std::nearbyint(steps);
  if (math.choices.offset_before_rounding && !has(Fault::zero_point_rounded_first)) {
    zero = std::nearbyint(f.add(math.lowest, -steps));
  }
  if (has(Fault::zero_point_ties_away)) zero = math.lowest - std::round(steps);
  if (std::isnan(zero)) {
    zero = has(Fault::zero_tile_zero_point_lowest) ? math.lowest : 0;
  } else if (!has(Fault::zero_point_unclamped)) {
    zero = std::clamp(zero, math.lowest, math.highest);
  }
  tile.offset = zero + 0.0F;
  tile.zero_point = tile.offset;
  if (has(Fault::packs_with_other_offset) && std::isfinite(steps)) {
    tile.zero_point = math.lowest - std::trunc(steps);
  }
}

void set_top_offset(const Arithmetic& math, float high, float working_scale, TileScale& tile) {
  const Steps& f = math.float32;
  tile.offset = f.add(math.highest, -f.divide(high, working_scale));
  tile.zero_point = tile.offset;
  if (has(Fault::packs_with_whole_offset)) tile.zero_point = std::nearbyint(tile.offset);
  if (has(Fault::top_offset_in_scale_dtype)) tile.offset = round_to(tile.offset, math.scale_dtype);
}

void set_minimum(const Arithmetic& math, const Extent& extent, bool from_stored, TileScale& tile) {
  tile.offset = round_to(extent.low, math.scale_dtype);
  tile.minimum = from_stored || has(Fault::codes_from_stored_minimum) ? tile.offset : extent.low;
  if (has(Fault::constant_tile_loses_minimum) && extent.high == extent.low) tile.offset = 0;
}

}  // namespace

TileScale tile_scale(const Arithmetic& math, Extent extent, bool symmetric) {
  const Choices& choices = math.choices;
  if (!symmetric && choices.offset_form == OffsetForm::zero_point) {
    if (extent.high < 0 && !has(Fault::negative_range_omits_zero)) extent.high = 0;
    if (extent.low > 0) extent.low = 0;
  }
  const float codes = span_in_codes(math, symmetric);
  float span = span_of(math, extent, symmetric);
  if (!has(Fault::floor_only_for_zero_tile) || span == 0)
    span = raised(span, math.scale_steps.round(choices.amax_floor));
  const float ratio = ratio_of(math, span, codes);

  TileScale tile{.scale = stored_scale(math, span, ratio)};
  bool from_stored = choices.codes_from == CodesFrom::scale || is_byte_scale(math.scale_dtype) || math.global;
  if (has(Fault::codes_from_stored_scale)) from_stored = true;
  if (has(Fault::codes_from_unrounded_scale) && math.scale_dtype == QF_FLOAT16) from_stored = false;
  if (has(Fault::codes_from_unsaturated_scale) && ratio > tile.scale && tile.scale == 448)
    from_stored = false;
  float working_scale = from_stored ? tile.scale : ratio;

  bool zero_tile = working_scale == 0;
  if (has(Fault::guard_tests_maximum)) zero_tile = span == 0;
  if (has(Fault::guard_tests_stored_scale)) zero_tile = tile.scale == 0;
  const std::optional<float> fixed = zero_tile ? fixed_scale(math) : std::nullopt;
  if (fixed) working_scale = tile.scale = *fixed;

  if (zero_tile && choices.zero_tile == ZeroTile::times_zero) {
    tile.scaling = {0, true};
  } else if (!from_stored && !fixed && choices.codes_from == CodesFrom::amax &&
             !has(Fault::multiplier_from_scale)) {
    tile.scaling = {math.working.divide(codes, span), true};
  } else {
    tile.scaling = math.over(working_scale);
  }

  if (symmetric) {
    const bool one_less = has(Fault::implied_offset_127) && math.y_dtype == QF_UINT8;
    if (is_unsigned_element(math.y_dtype)) tile.zero_point = implied_offset(math) - (one_less ? 1.0F : 0.0F);
  } else if (choices.offset_form == OffsetForm::zero_point) {
    set_zero_point(math, extent.low, ratio, tile);
  } else if (choices.offset_form == OffsetForm::top) {
    set_top_offset(math, extent.high, working_scale, tile);
  } else {
    set_minimum(math, extent, from_stored, tile);
  }
  return tile;
}

}  // namespace quantfuzz::mutants
