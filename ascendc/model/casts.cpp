// Conversions between element types, with the device's round and saturation modes.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "ascendc/model/numbers.h"

namespace quantfuzz::ascend::model {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr std::uint32_t kInfinityBits = 0x7F800000;

// A float type with a sign, an exponent and a mantissa. Codes are given without the sign.
struct SmallFloat {
  int mantissa_bits, bias;
  std::uint32_t largest, overflow, nan;  // The last two are what an unsaturated cast gives.
};

SmallFloat small_float(Type type) {
  if (type == Type::f16) return {10, 15, 0x7BFF, 0x7C00, 0x7FFF};
  if (type == Type::bf16) return {7, 127, 0x7F7F, 0x7F80, 0x7FFF};
  if (type == Type::e4m3) return {3, 7, 0x7E, 0x7F, 0x7F};
  if (type == Type::e5m2) return {2, 15, 0x7B, 0x7C, 0x7F};
  return {type == Type::e2m1 ? 1 : 2, 1, 7, 7, 0};
}

// Drops the low `shift` bits of a magnitude, where 0 < shift < 64.
std::uint64_t shift_rounded(std::uint64_t magnitude, int shift, bool negative, Round round) {
  const std::uint64_t half = std::uint64_t{1} << (shift - 1);
  const std::uint64_t kept = magnitude >> shift;
  const std::uint64_t rest = magnitude & (2 * half - 1);
  switch (round) {
    case Round::even: return kept + (rest + (kept & 1) > half);
    case Round::away:
    case Round::hybrid: return kept + (rest >= half);
    case Round::floor: return kept + (negative && rest != 0);
    case Round::ceil: return kept + (!negative && rest != 0);
    case Round::odd: return kept | (rest != 0);
    case Round::trunc: break;
  }
  return kept;
}

// The loop has no branches, so that a compiler vectorizes it.
void encode_small(Type type, const float* from, std::int32_t* codes, int count, Round round, bool saturate) {
  const SmallFloat format = small_float(type);
  const int shift = 23 - format.mantissa_bits, sign_shift = bits_of(type) - 1;
  const std::int32_t rest = (1 << shift) - 1, rebias = (127 - format.bias) << 23;
  // bfloat16's subnormals are float32's own, so they need no scaling.
  const std::int32_t least_normal = rebias == 0 ? 0 : rebias + (1 << 23);
  const float to_fixed_point = rebias == 0 ? 0 : std::ldexp(1.0F, 22 + format.bias);
  const std::int32_t to_even = round == Round::even, to_odd = round == Round::odd;
  const std::int32_t largest = format.largest, overflow = saturate ? format.largest : format.overflow;
  const std::int32_t nan = saturate ? 0 : format.nan, infinity = kInfinityBits;
  const auto increment = [&](Round outward) {
    const bool away = round == Round::away || round == Round::hybrid;
    return round == outward ? rest : round == Round::even || away ? rest / 2 + away : 0;
  };
  const std::int32_t if_positive = increment(Round::ceil), if_negative = increment(Round::floor);
  for (int i = 0; i < count; ++i) {
    const auto word = std::bit_cast<std::int32_t>(from[i]);
    const std::int32_t size = word & 0x7FFFFFFF, added = word < 0 ? if_negative : if_positive;
    // A subnormal result in the fixed point of the normal ones. The lowest bit also stands for all below it.
    const float scaled = std::bit_cast<float>(std::min(size, least_normal)) * to_fixed_point;
    const auto whole = static_cast<std::int32_t>(scaled);
    const std::int32_t exact = size < least_normal ? whole | (static_cast<float>(whole) != scaled)
                                                   : std::min(size, infinity) - rebias;
    const std::int32_t code =
        (exact + added + (exact >> shift & to_even)) >> shift | (((exact & rest) != 0) & to_odd);
    const std::int32_t limit = added == 0 && size != infinity ? largest : overflow;
    codes[i] = size > infinity ? nan : (code > largest ? limit : code) | (word < 0) << sign_shift;
  }
}

float decode_small(const SmallFloat& format, int bits, std::uint32_t code) {
  const std::uint32_t size = code & ((1U << (bits - 1)) - 1);
  const int exponent = size >> format.mantissa_bits;
  const std::uint32_t one = 1U << format.mantissa_bits;
  float value = std::ldexp(static_cast<float>(size % one + (exponent > 0 ? one : 0)),
                           std::max(exponent, 1) - format.bias - format.mantissa_bits);
  if (size > format.largest) value = size == format.overflow && size != format.nan ? kInfinity : kNan;
  return size == code ? value : -value;
}

// hifloat8 spends more bits on the exponent, and fewer on the mantissa, as the exponent leaves 0.
struct HifloatRange {
  std::uint32_t prefix;
  int least_exponent, exponent_bits, mantissa_bits;
};
constexpr HifloatRange kHifloatRanges[] = {
    {0x60, 8, 3, 1}, {0x40, 4, 2, 2}, {0x20, 2, 1, 3}, {0x10, 1, 0, 3}};
constexpr std::uint32_t kHifloatNan = 0x80, kHifloatInfinity = 0x6F, kHifloatLargest = 0x6E;

float decode_hifloat(std::uint32_t code) {
  if (code == kHifloatNan) return kNan;
  const std::uint32_t size = code & 0x7F;
  float value = size >= 8 ? size / 8.0F : size > 0 ? std::ldexp(1.0F, static_cast<int>(size) - 23) : 0;
  for (const HifloatRange& range : kHifloatRanges) {
    if (size < range.prefix) continue;
    const std::uint32_t one = 1U << range.mantissa_bits;
    const std::uint32_t field = (size - range.prefix) / one;
    const int exponent = range.least_exponent + static_cast<int>(field % (1U << range.exponent_bits));
    value = std::ldexp(1 + static_cast<float>(size % one) / one,
                       field >> range.exponent_bits ? -exponent : exponent);
    break;
  }
  if (size == kHifloatInfinity) value = kInfinity;
  return size == code ? value : -value;
}

// The range of an exponent from -15 to 15, other than 0.
const HifloatRange& hifloat_range(int exponent) {
  return kHifloatRanges[4 - std::bit_width(static_cast<unsigned>(std::abs(exponent)))];
}

std::uint32_t encode_hifloat(float value, Round round, bool saturate) {
  if (std::isnan(value)) return saturate ? 0 : kHifloatNan;
  const std::uint32_t sign = std::signbit(value) ? 0x80 : 0;
  const std::uint32_t fraction = std::bit_cast<std::uint32_t>(value) & 0x7FFFFF;
  int exponent = static_cast<int>(std::bit_cast<std::uint32_t>(value) >> 23 & 0xFF) - 127;
  const bool hybrid = round == Round::hybrid && std::abs(exponent) > 3;
  if (exponent < -23) return 0;
  if (exponent == -23) return !hybrid || (0x2000 | fraction >> 10) >= (fraction & 0x3FFF) ? sign | 1 : 0;
  const std::uint32_t overflow = sign | (saturate ? kHifloatLargest : kHifloatInfinity);
  if (exponent > 15) return overflow;
  const int width = exponent < -15 ? 0 : exponent == 0 ? 3 : hifloat_range(exponent).mantissa_bits;
  std::uint32_t mantissa = fraction >> (23 - width);
  mantissa +=
      hybrid ? (fraction >> (9 - width) & 0x3FFF) >= (fraction & 0x3FFF) : fraction >> (22 - width) & 1;
  if (mantissa == 1U << width) ++exponent, mantissa = 0;
  if (exponent > 15 || (exponent == 15 && mantissa == 1)) return overflow;
  if (exponent < -15) return sign | (exponent + 23);
  if (exponent == 0) return sign | 8 | mantissa;
  const HifloatRange& range = hifloat_range(exponent);
  const std::uint32_t field =
      (exponent < 0) << range.exponent_bits | (std::abs(exponent) - range.least_exponent);
  return sign | range.prefix | field << range.mantissa_bits | mantissa;
}

// The values of all codes of a float type of at most 8 bits.
const std::array<float, 256>& code_values(Type type) {
  static const auto tables = [] {
    std::array<std::array<float, 256>, static_cast<int>(Type::i4)> all{};
    for (std::uint32_t code = 0; code < 256; ++code) {
      for (const Type each : {Type::e4m3, Type::e5m2, Type::e2m1, Type::e1m2})
        all[static_cast<int>(each)][code] = decode_small(small_float(each), bits_of(each), code);
      all[static_cast<int>(Type::hif8)][code] = decode_hifloat(code);
      all[static_cast<int>(Type::e8m0)][code] =
          code == 255 ? kNan : std::ldexp(1.0F, static_cast<int>(code) - 127);
    }
    return all;
  }();
  return tables[static_cast<int>(type)];
}

// The two float16 conversions carry most of a kernel's data, so they have faster forms of their own.
float decode_half(std::uint32_t code) {
  const std::int32_t size = code & 0x7FFF;
  const std::int32_t normal = (size << 13) + (size >= 0x7C00 ? 224 << 23 : 112 << 23);
  const auto subnormal = std::bit_cast<std::int32_t>(static_cast<float>(size) * 0x1p-24F);
  return std::bit_cast<float>((size < 0x400 ? subnormal : normal) | (code & 0x8000) << 16);
}

std::uint16_t encode_half_even(float value, bool saturate) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::int32_t size = bits & 0x7FFFFFFF;
  const std::int32_t normal = (size - (112 << 23) + 0xFFF + (size >> 13 & 1)) >> 13;
  // Floats from 0.5 to 1 lie 2^-24 apart, as float16's subnormals do, so the sum does the rounding.
  const std::int32_t subnormal = std::bit_cast<std::int32_t>(std::fabs(value) + 0.5F) - 0x3F000000;
  const std::int32_t code = std::min(size < 113 << 23 ? subnormal : normal, saturate ? 0x7BFF : 0x7C00);
  return size > static_cast<std::int32_t>(kInfinityBits) ? (saturate ? 0 : 0x7FFF)
                                                         : code | (bits >> 16 & 0x8000);
}

std::uint32_t code_at(const std::uint8_t* from, int bits, int index) {
  return bits == 4 ? from[index / 2] >> (index % 2 * 4) & 15 : from[index];
}

// Stores the low `bits` bits of code(i).
template <class Code>
void store_codes(std::uint8_t* to, int bits, int count, const Code& code) {
  if (bits == 4) {
    for (int i = 0; i < count; i += 2) to[i / 2] = (code(i) & 15) | (i + 1 < count ? code(i + 1) << 4 : 0);
    return;
  }
  with_unsigned(bits / 8, [=]<class U>(U) {
    for (int i = 0; i < count; ++i) set_element(to, i, static_cast<U>(code(i)));
  });
}

struct Limits {
  std::int64_t lowest, highest;
};
Limits limits_of(Type type) {
  const bool is_unsigned = type == Type::u8 || type == Type::u16 || type == Type::u32;
  const std::int64_t highest = INT64_MAX >> (64 - bits_of(type) - is_unsigned);
  return {is_unsigned ? 0 : -highest - 1, highest};
}

void encode_integers(Type type, const float* from, std::uint8_t* to, int count, Round round, bool saturate) {
  float whole[kChunk];
  std::copy_n(from, count, whole);
  round_to_whole(whole, count, round);
  const Limits limits = limits_of(type);
  int large = bits_of(type) > 32;
  for (int i = 0; i < count; ++i) large |= !(std::fabs(whole[i]) < 0x1p31F);
  if (large == 0) {
    const float lowest = saturate ? limits.lowest : -kInfinity,
                highest = saturate ? limits.highest : kInfinity;
    std::int32_t codes[kChunk];
    for (int i = 0; i < count; ++i)
      codes[i] = static_cast<std::int32_t>(std::min(std::max(whole[i], lowest), highest));
    return store_codes(to, bits_of(type), count, [&](int i) { return codes[i]; });
  }
  store_codes(to, bits_of(type), count, [&](int i) -> std::uint64_t {
    const float value = whole[i];
    if (std::isnan(value)) return 0;
    if (std::fabs(value) < 0x1p63F) {
      const auto exact = static_cast<std::int64_t>(value);
      return saturate ? std::clamp(exact, limits.lowest, limits.highest) : exact;
    }
    if (saturate || std::isinf(value)) return value < 0 ? limits.lowest : limits.highest;
    const auto low_bits = static_cast<std::uint64_t>(std::fmod(std::fabs(value), 0x1p64F));
    return value < 0 ? -low_bits : low_bits;
  });
}

float to_float(std::int64_t value, Round round) {
  const std::uint64_t size = value < 0 ? -static_cast<std::uint64_t>(value) : value;
  if (size < 1 << 24) return static_cast<float>(value);
  const int shift = std::bit_width(size) - 24;
  const float rounded = std::ldexp(static_cast<float>(shift_rounded(size, shift, value < 0, round)), shift);
  return value < 0 ? -rounded : rounded;
}

}  // namespace

const char* name_of(Type type) {
  constexpr const char* kNames[] = {"float",      "half",       "bfloat16_t",   "fp8_e4m3fn_t", "fp8_e5m2_t",
                                    "hifloat8_t", "fp8_e8m0_t", "fp4x2_e2m1_t", "fp4x2_e1m2_t", "int4b_t",
                                    "int8_t",     "uint8_t",    "int16_t",      "uint16_t",     "int32_t",
                                    "uint32_t",   "int64_t",    "uint64_t"};
  return kNames[static_cast<int>(type)];
}

void decode(Type type, const std::uint8_t* from, float* to, int count) {
  if (type == Type::f32) {
    std::memcpy(to, from, count * sizeof(float));
  } else if (type == Type::f16) {
    for (int i = 0; i < count; ++i) to[i] = decode_half(element<std::uint16_t>(from, i));
  } else if (type == Type::bf16) {
    for (int i = 0; i < count; ++i)
      to[i] = std::bit_cast<float>(std::uint32_t{element<std::uint16_t>(from, i)} << 16);
  } else {
    const auto& values = code_values(type);
    for (int i = 0; i < count; ++i) to[i] = values[code_at(from, bits_of(type), i)];
  }
}

void decode(Type type, const std::uint8_t* from, std::int64_t* to, int count) {
  if (type == Type::i4) {
    for (int i = 0; i < count; ++i) to[i] = static_cast<std::int64_t>(code_at(from, 4, i) ^ 8) - 8;
    return;
  }
  const auto sign = -static_cast<std::uint64_t>(limits_of(type).lowest);
  with_unsigned(bytes_of(type), [=]<class U>(U) {
    for (int i = 0; i < count; ++i) to[i] = static_cast<std::int64_t>((element<U>(from, i) ^ sign) - sign);
  });
}

void round_to_whole(float* values, int count, Round round) {
  const auto each = [=](const auto& adjust) {
    for (int i = 0; i < count; ++i) {
      const float value = values[i], size = std::fabs(value);
      // Floats from 2^23 on are whole, so the sum rounds to even.
      const float nearest = std::copysign(size < 0x1p23F ? size + 0x1p23F - 0x1p23F : size, value);
      values[i] = std::copysign(adjust(value, nearest), value);
    }
  };
  using std::fabs;
  if (round == Round::floor) return each([](float v, float n) { return n > v ? n - 1 : n; });
  if (round == Round::ceil) return each([](float v, float n) { return n < v ? n + 1 : n; });
  if (round == Round::trunc)
    return each([](float v, float n) { return fabs(n) > fabs(v) ? fabs(n) - 1 : n; });
  if (round == Round::away)
    return each([](float v, float n) { return fabs(v) - fabs(n) == 0.5F ? fabs(n) + 1 : n; });
  each([](float, float n) { return n; });
}

void encode(Type type, const float* from, std::uint8_t* to, int count, Round round, bool saturate) {
  const int bits = bits_of(type);
  if (type == Type::f32) {
    std::memcpy(to, from, count * sizeof(float));
  } else if (!is_float(type)) {
    encode_integers(type, from, to, count, round, saturate);
  } else if (type == Type::f16 && round == Round::even) {
    for (int i = 0; i < count; ++i) set_element(to, i, encode_half_even(from[i], saturate));
  } else if (type == Type::hif8) {
    for (int i = 0; i < count; ++i) to[i] = encode_hifloat(from[i], round, saturate);
  } else {
    std::int32_t codes[kChunk];
    encode_small(type, from, codes, count, round, saturate);
    store_codes(to, bits, count, [&](int i) { return codes[i]; });
  }
}

void encode(Type type, const std::int64_t* from, std::uint8_t* to, int count, bool saturate) {
  const Limits limits = limits_of(saturate ? type : Type::i64);
  store_codes(to, bits_of(type), count,
              [=](int i) { return std::clamp(from[i], limits.lowest, limits.highest); });
}

void encode_progression(Type type, std::uint8_t* to, double first, double step, int count) {
  float floats[kChunk];
  std::int64_t integers[kChunk];
  for (int i = 0; i < count; ++i) {
    floats[i] = static_cast<float>(first + step * i);
    integers[i] = is_float(type) ? 0 : static_cast<std::int64_t>(first + step * i);
  }
  is_float(type) ? encode(type, floats, to, count, Round::even, false)
                 : encode(type, integers, to, count, false);
}

void convert(Type to_type, std::uint8_t* to, Type from_type, const std::uint8_t* from, int count, Round round,
             bool saturate) {
  float values[kChunk];
  if (is_float(from_type)) {
    decode(from_type, from, values, count);
  } else {
    std::int64_t integers[kChunk];
    decode(from_type, from, integers, count);
    if (!is_float(to_type)) return encode(to_type, integers, to, count, saturate);
    // Rounding to odd first leaves a narrower float's own rounding correct.
    const Round first = to_type == Type::f32 ? round : Round::odd;
    if (bits_of(from_type) <= 16) {
      for (int i = 0; i < count; ++i) values[i] = static_cast<float>(static_cast<std::int32_t>(integers[i]));
    } else {
      for (int i = 0; i < count; ++i) values[i] = to_float(integers[i], first);
    }
  }
  if (to_type == from_type) round_to_whole(values, count, round);
  encode(to_type, values, to, count, round, saturate);
}

}  // namespace quantfuzz::ascend::model
