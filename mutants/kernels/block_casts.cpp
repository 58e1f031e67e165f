#include "mutants/kernels/block_casts.h"

#include <algorithm>
#include <array>
#include <bit>

#include "mutants/fault.h"

namespace quantfuzz::mutants {
namespace {

using std::uint32_t;

struct ElementFormat {
  int dtype;
  int bits;
  int mantissa_bits;
  int bias;
  uint32_t largest;
  uint32_t nan;  // 0 if the format has none.

  [[nodiscard]] uint32_t sign() const { return 1U << (bits - 1); }
  // The fnuz formats use the code of -0 for NaN.
  [[nodiscard]] bool fnuz() const { return nan == sign(); }
};
constexpr ElementFormat kMinifloats[] = {
    {QF_FLOAT4_E2M1FN, 4, 1, 1, 0x07, 0},      {QF_FLOAT6_E2M3FN, 6, 3, 1, 0x1F, 0},
    {QF_FLOAT6_E3M2FN, 6, 2, 3, 0x1F, 0},      {QF_FLOAT8_E4M3FN, 8, 3, 7, 0x7E, 0x7F},
    {QF_FLOAT8_E5M2, 8, 2, 15, 0x7B, 0x7F},    {QF_FLOAT8_E4M3FNUZ, 8, 3, 8, 0x7F, 0x80},
    {QF_FLOAT8_E5M2FNUZ, 8, 2, 16, 0x7F, 0x80}};

const ElementFormat* minifloat_format(int dtype) {
  for (const ElementFormat& format : kMinifloats) {
    if (format.dtype == dtype) return &format;
  }
  return nullptr;
}

constexpr std::array<uint32_t, 16> kNf4Bits = {
    0xBF800000, 0xBF3239B1, 0xBF066B30, 0xBECA32A0, 0xBE91A24D, 0xBE3D353F, 0xBDBA7871, 0x00000000,
    0x3DA2FAFF, 0x3E24CAE3, 0x3E7C04DD, 0x3EAD033A, 0x3EE1A4B8, 0x3F1007AB, 0x3F3913B3, 0x3F800000};

float nf4_value(uint32_t code) {
  if (has(Fault::nf4_value_mistyped) && code == 13) return 0.562618F;
  return std::bit_cast<float>(kNf4Bits[code]);
}

uint32_t encode_nf4(float v) {
  uint32_t code = 0;
  for (uint32_t below = 0; below < 15; ++below) {
    double cut = (static_cast<double>(nf4_value(below)) + nf4_value(below + 1)) / 2;
    if (!has(Fault::nf4_cuts_in_double)) cut = static_cast<float>(cut);
    if (has(Fault::nf4_cut_mistyped) && below == 2) cut += 1e-5;
    if (v > cut || (has(Fault::nf4_ties_up) && v == cut)) ++code;
  }
  return code;
}

float decode_minifloat(uint32_t code, const ElementFormat& format) {
  if (format.fnuz() && code == format.nan && !has(Fault::fnuz_nan_is_zero)) return NAN;
  const uint32_t hidden = 1U << format.mantissa_bits;
  const uint32_t magnitude = code & (format.sign() - 1);
  const int exponent = static_cast<int>(magnitude >> format.mantissa_bits);
  if (has(Fault::e5m2fnuz_decoded_as_half) && format.dtype == QF_FLOAT8_E5M2FNUZ && exponent == 31) {
    return decode(code, QF_FLOAT8_E5M2);
  }
  const uint32_t significand = (magnitude & (hidden - 1)) | (exponent != 0 ? hidden : 0);
  const int least = has(Fault::float6_subnormals_halved) && format.bits == 6 ? 0 : 1;
  const float v = std::ldexp(static_cast<float>(significand),
                             std::max(exponent, least) - format.bias - format.mantissa_bits);
  return (code & format.sign()) != 0 ? -v : v;
}

// The code of a finite size, which may lie beyond the format's largest.
uint32_t nearest_code(float size, const ElementFormat& format, Ties ties) {
  const int least_exponent = 1 - format.bias;
  const int exponent = size == 0 ? least_exponent : std::max(std::ilogb(size), least_exponent);
  const double steps = std::ldexp(static_cast<double>(size), format.mantissa_bits - exponent);
  const auto whole = static_cast<uint32_t>(steps);
  const uint32_t code = (static_cast<uint32_t>(exponent - least_exponent) << format.mantissa_bits) + whole;
  if (steps - whole != 0.5) return code + (steps - whole > 0.5 ? 1 : 0);
  if (has(Fault::e2m1_tie_at_five) && size == 5) return code + 1;
  if (has(Fault::least_tie_rounds_up) && code == 0) return 1;
  if (has(Fault::e2m1_search_ties_even)) ties = Ties::even;
  return code + (ties == Ties::even ? code % 2 : 0);
}

uint32_t encode_minifloat(float v, const ElementFormat& format, const Choices& choices) {
  if (std::isnan(v)) return format.nan;
  if (choices.negative_zero == NegativeZero::add_zero && !has(Fault::add_zero_optimized_out)) v += 0.0F;
  if (has(Fault::float6_through_bfloat16) && format.bits == 6) v = round_to(v, QF_BFLOAT16);
  uint32_t code = nearest_code(std::min(std::fabs(v), FLT_MAX), format, choices.float_ties);
  if (has(Fault::mx_e4m3_unclamped) && format.dtype == QF_FLOAT8_E4M3FN && code > format.largest)
    return format.nan;
  const bool narrowed = has(Fault::fnuz_saturates_at_224) && format.dtype == QF_FLOAT8_E4M3FNUZ;
  code = std::min(code, narrowed ? format.largest - 1 : format.largest);
  if (code == 0) {
    if (format.fnuz() && !(has(Fault::fnuz_underflow_is_nan) && v != 0)) return 0;
    if (choices.negative_zero == NegativeZero::never && !has(Fault::e2m1_keeps_negative_zero)) return 0;
  }
  const bool negative = has(Fault::sign_by_comparison) ? v < 0 : std::signbit(v);
  return code | (negative ? format.sign() : 0);
}

float decode_e8m0(uint32_t code) {
  if (code == 255) return has(Fault::e8m0_nan_is_infinity) ? INFINITY : NAN;
  if (code == 0) return has(Fault::e8m0_least_is_zero) ? 0 : 0x1p-127F;
  return std::bit_cast<float>(code << 23);
}

}  // namespace

int code_bits(int dtype) {
  switch (dtype) {
    case QF_INT2:
    case QF_UINT2: return 2;
    case QF_INT4:
    case QF_UINT4:
    case QF_FLOAT4_E2M1FN:
    case QF_NF4: return 4;
    case QF_FLOAT6_E2M3FN:
    case QF_FLOAT6_E3M2FN: return 6;
    case QF_INT16:
    case QF_UINT16:
    case QF_FLOAT16:
    case QF_BFLOAT16: return 16;
    case QF_FLOAT32:
    case QF_INT32: return 32;
    default: return 8;
  }
}

bool is_signed_element(int dtype) {
  return dtype == QF_INT2 || dtype == QF_INT4 || dtype == QF_INT8 || dtype == QF_INT16;
}

bool is_unsigned_element(int dtype) {
  return dtype == QF_UINT2 || dtype == QF_UINT4 || dtype == QF_UINT8 || dtype == QF_UINT16;
}

bool is_minifloat(int dtype) { return minifloat_format(dtype) != nullptr; }

float highest_value(int dtype) {
  if (is_signed_element(dtype)) return static_cast<float>((1 << (code_bits(dtype) - 1)) - 1);
  if (is_unsigned_element(dtype)) return static_cast<float>((1 << code_bits(dtype)) - 1);
  if (const ElementFormat* format = minifloat_format(dtype))
    return decode_minifloat(format->largest, *format);
  return dtype == QF_HIFLOAT8 ? 32768 : 1;
}

float lowest_value(int dtype) {
  if (is_unsigned_element(dtype)) return 0;
  return -highest_value(dtype) - (is_signed_element(dtype) ? 1.0F : 0.0F);
}

int mantissa_bits(int minifloat) { return minifloat_format(minifloat)->mantissa_bits; }

float round_to(double v, int dtype) {
  auto narrow = static_cast<float>(v);
  if (dtype == QF_FLOAT32 || !std::isfinite(narrow)) return narrow;
  // Rounding to odd in float32 keeps the second rounding from seeing a tie that v does not have.
  if (narrow != v && std::bit_cast<uint32_t>(narrow) % 2 == 0) {
    narrow = std::nextafter(narrow, v > narrow ? INFINITY : -INFINITY);
  }
  return decode(encode(narrow, dtype, QF_ROUND, false), dtype);
}

float decode_element(uint32_t code, int dtype) {
  if (is_float(dtype) || is_float8(dtype) || dtype == QF_INT32) return decode(code, dtype);
  if (dtype == QF_FLOAT8_E8M0FNU) return decode_e8m0(code);
  if (dtype == QF_NF4) return nf4_value(code);
  if (has(Fault::uint16_read_signed) && dtype == QF_UINT16) dtype = QF_INT16;
  if (is_unsigned_element(dtype)) return static_cast<float>(code);
  if (!is_signed_element(dtype)) return decode_minifloat(code, *minifloat_format(dtype));
  const int sign = 1 << (code_bits(dtype) - 1);
  return static_cast<float>((static_cast<int>(code) ^ sign) - sign);
}

uint32_t encode_float_element(float v, int dtype, const Choices& choices) {
  if (std::isnan(v) && choices.float_nan_zero) v = 0;
  if (dtype == QF_NF4) return encode_nf4(v);
  if (dtype == QF_HIFLOAT8) return encode(v, dtype, QF_ROUND, !std::isnan(v));
  return encode_minifloat(v, *minifloat_format(dtype), choices);
}

}  // namespace quantfuzz::mutants
