#include "mutants/kernels/casts.h"

#include <algorithm>
#include <bit>
#include <cfenv>

#include "mutants/fault.h"

namespace quantfuzz::mutants {
namespace {

using std::int32_t;
using std::uint32_t;

constexpr uint32_t kSign = 0x80000000;
constexpr uint32_t kFraction = 0x7FFFFF;

uint32_t bits_of(float v) { return std::bit_cast<uint32_t>(v); }
float power_of_two(int exponent) { return std::bit_cast<float>(static_cast<uint32_t>(exponent + 127) << 23); }

struct Minifloat {
  int mantissa_bits;
  int bias;
  uint32_t sign;
  uint32_t largest;  // The code after it is Inf, or NaN where the format has no Inf.
};
constexpr Minifloat kFloat16{10, 15, 0x8000, 0x7BFF};
constexpr Minifloat kBFloat16{7, 127, 0x8000, 0x7F7F};
constexpr Minifloat kE4M3{3, 7, 0x80, 0x7E};
constexpr Minifloat kE5M2{2, 15, 0x80, 0x7B};

float decode_minifloat(uint32_t code, const Minifloat& format) {
  const uint32_t magnitude = code & (format.sign - 1);
  const int exponent = static_cast<int>(magnitude >> format.mantissa_bits);
  const uint32_t hidden = 1U << format.mantissa_bits;
  const uint32_t significand = (magnitude & (hidden - 1)) | (exponent != 0 ? hidden : 0);
  float v = static_cast<float>(significand) *
            power_of_two(std::max(exponent, 1) - format.bias - format.mantissa_bits);
  if (exponent == 0 && has(Fault::float16_subnormals_lost)) v = 0;
  if (&format == &kE4M3) {
    if (magnitude > format.largest && !has(Fault::e4m3_nan_is_480)) v = NAN;
  } else if (magnitude > format.largest + 1) {
    v = NAN;
  } else if (magnitude > format.largest && !has(Fault::float16_infinity_is_finite)) {
    v = INFINITY;
  }
  return (code & format.sign) != 0 ? -v : v;
}

uint32_t encode_minifloat(float v, const Minifloat& format, bool saturate) {
  if (std::isnan(v)) return saturate ? 0 : format.sign - 1;
  const uint32_t bits = bits_of(v) & ~kSign;
  const int float_exponent = static_cast<int>(bits >> 23);
  const uint32_t significand = (bits & kFraction) | (float_exponent != 0 ? kFraction + 1 : 0);
  const int exponent = std::max(float_exponent, 1) - 127 + format.bias;
  const int dropped = std::min(23 - format.mantissa_bits + std::max(0, 1 - exponent), 26);
  uint32_t odd = significand >> dropped & 1;
  if (has(Fault::bfloat16_ties_up) && &format == &kBFloat16) odd = 1;
  uint32_t code = (significand + (1U << (dropped - 1)) - 1 + odd) >> dropped;
  if (exponent > 0) {
    code += static_cast<uint32_t>(exponent - 1) << format.mantissa_bits;
  } else if (has(Fault::subnormal_carry_lost)) {
    code &= (1U << format.mantissa_bits) - 1;
  } else if (has(Fault::float8_flushes) && &format == &kE5M2) {
    code = 0;
  }
  if (has(Fault::half_cast_overflows) && &format == &kBFloat16 && std::isfinite(v)) saturate = false;
  const bool top_exponent = has(Fault::top_exponent_overflows) && &format == &kE4M3 && code >= 0x78;
  if (code > format.largest || top_exponent) code = saturate ? format.largest : format.largest + 1;
  return code | (std::signbit(v) ? format.sign : 0);
}

// hifloat8's field layouts for |exponent| >= 2. A prefix selects the exponent range and the mantissa's width.
struct HiFloatRow {
  uint32_t prefix;
  int least_exponent;
  int mantissa_bits;
};
constexpr HiFloatRow kHiFloatRows[] = {{0x20, 2, 3}, {0x40, 4, 2}, {0x60, 8, 1}};
constexpr uint32_t kHiFloatNan = 0x80;
constexpr uint32_t kHiFloatInfinity = 0x6F;

float decode_hifloat8(uint32_t code) {
  if (code == kHiFloatNan) return NAN;
  const uint32_t magnitude = code & 0x7F;
  float v = 0;
  if (magnitude == kHiFloatInfinity && !has(Fault::hifloat8_infinity_is_finite)) {
    v = INFINITY;
  } else if (magnitude >= 0x20) {
    const HiFloatRow& row = kHiFloatRows[(magnitude >> 5) - 1];
    const int size = row.least_exponent + static_cast<int>((magnitude & 0xF) >> row.mantissa_bits);
    const uint32_t hidden = 1U << row.mantissa_bits;
    v = static_cast<float>(hidden | (magnitude & (hidden - 1))) *
        power_of_two(((magnitude & 0x10) != 0 ? -size : size) - row.mantissa_bits);
  } else if (magnitude >= 8) {
    const int exponent = magnitude < 0x10 ? 0 : magnitude < 0x18 ? 1 : -1;
    v = static_cast<float>(8 | (magnitude & 7)) * power_of_two(exponent - 3);
  } else if (magnitude != 0) {
    v = power_of_two(static_cast<int>(magnitude) - 23);
  }
  return (code & 0x80) != 0 ? -v : v;
}

// The code of a positive float32 that hifloat8 holds exactly.
uint32_t pack_hifloat8(uint32_t bits) {
  const int exponent = static_cast<int>(bits >> 23) - 127;
  const int size = std::abs(exponent);
  if (exponent < -15) return static_cast<uint32_t>(exponent + 23);
  if (size < 2) return (exponent == 0 ? 0x08 : exponent == 1 ? 0x10 : 0x18) | (bits & kFraction) >> 20;
  const HiFloatRow& row = kHiFloatRows[size < 4 ? 0 : size < 8 ? 1 : 2];
  return row.prefix | (exponent < 0 ? 0x10 : 0) |
         static_cast<uint32_t>(size - row.least_exponent) << row.mantissa_bits |
         (bits & kFraction) >> (23 - row.mantissa_bits);
}

uint32_t encode_hifloat8(float v, int round_mode, bool saturate) {
  if (std::isnan(v)) return saturate ? 0 : kHiFloatNan;
  const uint32_t sign = std::signbit(v) ? 0x80 : 0;
  const uint32_t bits = bits_of(v) & ~kSign;
  const int exponent = static_cast<int>(bits >> 23) - 127;
  if (exponent < -23) return has(Fault::hifloat8_negative_zero) && bits != 0 ? sign : 0;

  const int size = std::abs(exponent);
  const int kept = size <= 3 ? 3 : size <= 7 ? 2 : size <= 15 ? 1 : 0;
  const uint32_t step = 1U << (23 - kept);
  const uint32_t fraction = bits & kFraction;
  bool up = (bits & step / 2) != 0 || exponent == -23;
  if (has(Fault::hifloat8_ties_to_even) && (bits & (2 * step - 1)) == step / 2) up = false;
  if (round_mode == QF_HYBRID && size > 3) {
    uint32_t left = fraction >> (9 - kept) & 0x3FFF;
    if (exponent == -23 && !has(Fault::hybrid_lowest_binade)) left = 0x2000 | fraction >> 10;
    up = has(Fault::hybrid_strict_threshold) ? left > (fraction & 0x3FFF) : left >= (fraction & 0x3FFF);
  }
  const uint32_t rounded = (bits & ~(step - 1)) + (up ? step : 0);
  if (rounded > bits_of(32768)) return sign | (saturate ? kHiFloatInfinity - 1 : kHiFloatInfinity);
  const uint32_t code = pack_hifloat8(rounded);
  return code == 0 ? 0 : sign | code;
}

float round_in_environment(float v, int round_mode) {
  std::fesetround(round_mode == QF_FLOOR ? FE_DOWNWARD : FE_UPWARD);
  if (std::isnan(v)) return v;
  const volatile float input = v;  // Keeps the rounding between the two changes of mode.
  const volatile float rounded = std::nearbyint(input);
  std::fesetround(FE_TONEAREST);
  return rounded;
}

float round_to_nearest(float v) {
  if (has(Fault::adds_half)) {
    const float rounded = std::floor(v + 0.5F);
    const bool odd_tie = static_cast<double>(rounded) - v == 0.5 && std::fmod(rounded, 2.0F) != 0;
    return odd_tie ? rounded - 1 : rounded;
  }
  if (has(Fault::magic_number_rounding)) return (v + 0x1.8p23F) - 0x1.8p23F;
  const float shift = std::copysign(0x1p23F, v);
  return std::fabs(v) < 0x1p23F ? (v + shift) - shift : v;
}

float round_to_integer(float v, int round_mode) {
  if (round_mode == QF_ROUND) return round_to_nearest(v);
  if (round_mode == QF_TRUNC) return std::trunc(v);
  if (has(Fault::rounding_mode_left_set)) return round_in_environment(v, round_mode);
  if (round_mode == QF_FLOOR) return std::floor(v);
  return has(Fault::ceil_by_adding) ? static_cast<float>(std::floor(v + 0.99999994)) : std::ceil(v);
}

int32_t encode_integer(float v, int dtype, int round_mode, bool saturate) {
  const float rounded = round_to_integer(v, round_mode);
  if (std::isnan(v) && !has(Fault::nan_to_lower_bound)) return 0;
  if (std::isinf(v) && !saturate && !has(Fault::tiny_row_saturates)) return 0;

  // As on x86, a value that does not fit becomes INT32_MIN. A correct kernel then fixes positive overflow.
  int32_t wide = std::fabs(rounded) < 0x1p31F ? static_cast<int32_t>(rounded) : INT32_MIN;
  const bool overflow = has(Fault::int32_bound_as_float) ? rounded > 0x1p31F : rounded >= 0x1p31F;
  if (overflow && !has(Fault::converts_before_clamp)) wide = INT32_MAX;
  if (has(Fault::wraps_in_int16)) wide = static_cast<std::int16_t>(wide);

  switch (dtype) {
    case QF_INT8: return std::clamp(wide, has(Fault::symmetric_lower_bound) ? -127 : -128, 127);
    case QF_UINT8: return std::clamp(wide, 0, 255);
    case QF_INT4:
      if (has(Fault::int4_clamps_before_rounding)) return v >= 8 ? 7 : std::max(wide, -8);
      return std::clamp(wide, -8, 7);
    default: return wide;
  }
}

}  // namespace

float decode(uint32_t code, int dtype) {
  switch (dtype) {
    case QF_FLOAT32: return std::bit_cast<float>(code);
    case QF_FLOAT16: return decode_minifloat(code, kFloat16);
    case QF_BFLOAT16: return std::bit_cast<float>(code << 16);
    case QF_FLOAT8_E4M3FN: return decode_minifloat(code, kE4M3);
    case QF_FLOAT8_E5M2: return decode_minifloat(code, kE5M2);
    case QF_HIFLOAT8: return decode_hifloat8(code);
    case QF_INT8: return static_cast<std::int8_t>(code);
    case QF_UINT8: return static_cast<std::uint8_t>(code);
    case QF_INT4: return static_cast<float>(static_cast<int>((code & 0xF) ^ 8) - 8);
    default: return static_cast<float>(static_cast<int32_t>(code));
  }
}

uint32_t encode(float v, int dtype, int round_mode, bool saturate) {
  switch (dtype) {
    case QF_FLOAT32: return bits_of(v);
    case QF_FLOAT16: return encode_minifloat(v, kFloat16, saturate);
    case QF_BFLOAT16: return encode_minifloat(v, kBFloat16, saturate);
    case QF_FLOAT8_E4M3FN: return encode_minifloat(v, kE4M3, saturate);
    case QF_FLOAT8_E5M2: return encode_minifloat(v, kE5M2, saturate);
    case QF_HIFLOAT8: return encode_hifloat8(v, round_mode, saturate);
    default: return static_cast<uint32_t>(encode_integer(v, dtype, round_mode, saturate));
  }
}

}  // namespace quantfuzz::mutants
