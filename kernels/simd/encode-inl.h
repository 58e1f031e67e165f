// Casts from float32. An 8-bit format turns a block of four float32 vectors into one vector of codes. Wider
// formats are cast one vector at a time.
#if defined(QUANTFUZZ_KERNELS_SIMD_ENCODE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_ENCODE_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_ENCODE_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_ENCODE_INL_H
#endif

#include "kernels/simd/hifloat8_values.h"
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

// Ties to even, and NaN gives 0. Below kLow the result may be any integer that is no greater than kLow.
template <int kLow, int kHigh>
HWY_INLINE VI nearest_integer(VF v) {
  if constexpr (kX86) {
    return convert_nearest(hn::IfThenElseZero(hn::Eq(v, v), hn::Min(v, floats(kHigh))));
  } else {
    const VF rounder = floats(0x1.8p23F);
    return hn::Sub(bits_of(hn::Add(clamp(zero_if_nan(v), kLow, kHigh), rounder)), bits_of(rounder));
  }
}

template <int kLow, int kHigh>
HWY_INLINE VI16 nearest_integers(VF a, VF b) {
  return pack(DI16(), nearest_integer<kLow, kHigh>(a), nearest_integer<kLow, kHigh>(b));
}

template <class D, int kLow, int kHigh>
struct ToByte {
  static HWY_INLINE VU8 clamped_codes(VI16 first, VI16 second) { return in_order(pack(D(), first, second)); }

  static HWY_INLINE VU8 codes(VF a, VF b, VF c, VF d) {
    return clamped_codes(nearest_integers<kLow, kHigh>(a, b), nearest_integers<kLow, kHigh>(c, d));
  }
};
using ToInt8 = ToByte<DI8, -128, 127>;
using ToUInt8 = ToByte<DU8, 0, 255>;

struct ToInt4 {
  // Clamps one block to int4. The result has a byte for each code, in the lane order that pack() leaves.
  static HWY_INLINE VU8 nibbles(VI16 first, VI16 second) {
    const VI8 codes = hn::Min(hn::Max(pack(DI8(), first, second), bytes(-8)), bytes(7));
    return hn::BitCast(DU8(), hn::And(codes, bytes(0x0F)));
  }

  // Packs two results of nibbles() into one vector, with the even code of each pair in the low nibble. Codes
  // from one round of packs, and not two, need the Piece int32_t.
  template <typename Piece = std::int16_t>
  static HWY_INLINE VU8 paired_nibbles(VU8 first, VU8 second) {
    const VI8 weights = hn::BitCast(DI8(), hn::Set(DI16(), 0x1001));
    return in_order<Piece>(pack(DU8(), hn::SatWidenMulPairwiseAdd(DI16(), first, weights),
                                hn::SatWidenMulPairwiseAdd(DI16(), second, weights)));
  }
};

// A faster clamp to int4, valid for values of -120 or more. A saturating add clamps at the top. Its result is
// negative for values below -120, which serves() detects. A saturating subtract then clamps at the bottom and
// leaves each code biased by 8, which lowered() undoes.
struct BiasedInt4 {
  static HWY_INLINE VI8 capped(VI8 values) { return hn::SaturatedAdd(values, bytes(120)); }
  static HWY_INLINE bool serves(VI8 a, VI8 b) {
    return hn::AllFalse(DI8(), hn::IsNegative(hn::Or(capped(a), capped(b))));
  }
  static HWY_INLINE VU8 nibbles(VI8 values) {
    return hn::SaturatedSub(hn::BitCast(DU8(), capped(values)), hn::Set(DU8(), 112));
  }
  static HWY_INLINE VU8 lowered(VU8 pairs) { return hn::Xor(pairs, hn::Set(DU8(), 0x88)); }
};

// The cast to an 8-bit float. NaN gives the code kNaN. Numbers::codes() encodes all other values, in the lane
// order that pack() leaves.
template <class Numbers, int kNaN>
struct ToFloat8 {
  static HWY_INLINE VI nan_mask(VF v) { return bits_of(hn::VecFromMask(DF(), hn::IsNaN(v))); }

  static HWY_INLINE VU8 codes(VF a, VF b, VF c, VF d) {
    const VI8 is_nan = pack(DI8(), nan_mask(a), nan_mask(b), nan_mask(c), nan_mask(d));
    return in_order(hn::IfVecThenElse(is_nan, bytes(kNaN), Numbers::codes(a, b, c, d)));
  }
};

// Ties to even, with subnormals. Overflow gives the code kLimit.
template <int kMantissa, int kMinExponent, int kLimit>
struct IeeeNumbers {
  static constexpr int kMantissaBits = kMantissa;
  static constexpr int kLeastExponent = kMinExponent;
  static constexpr int kLimitCode = kLimit;
  static constexpr int kLimitExponent = kMinExponent + (kLimit >> kMantissa) - 1;
  static constexpr float kLimitValue =
      std::bit_cast<float>(power_bits(kLimitExponent) | (kLimit << (23 - kMantissa) & kFractionBits));
  static constexpr int kSpare =
      7 - kMantissa;  // Fraction bits in the upper half of a float32 that the code lacks.

  static constexpr float value_of(int code) {
    if (code < 1 << kMantissa)
      return static_cast<float>(code) * std::bit_cast<float>(power_bits(kMinExponent - kMantissa));
    return std::bit_cast<float>(power_bits(kMinExponent - 1) + (code << (23 - kMantissa)));
  }

  // Returns the code of a magnitude v, shifted left by kSpare. Adding a number whose ULP equals the 8-bit
  // format's ULP does the rounding. The sum's upper 16 bits then hold the exponent, and its lower 16 bits the
  // significand minus the exponent's bias. One pairwise multiply-add combines the two halves.
  static HWY_INLINE VI shifted_code(VF v) {
    constexpr int kDropped = 23 - kMantissa;
    constexpr std::int32_t kBias = (127 + kMinExponent + kDropped) << kMantissa;
    const VI binade = hn::Max(hn::And(bits_of(v), ints(kExponentBits)), ints(power_bits(kMinExponent)));
    const VF sum = hn::MulAdd(from_bits(binade), from_bits(ints(power_bits(kDropped) + 0x10000 - kBias)), v);
    return hn::WidenMulPairwiseAdd(DI(), hn::BitCast(DI16(), sum),
                                   hn::BitCast(DI16(), ints(0x10000 + (1 << kSpare))));
  }

  // The codes of magnitudes, with the signs in the top bits of `signs`.
  static HWY_INLINE VI8 signed_codes(VF a, VF b, VF c, VF d, VI8 signs) {
    const VI16 first = hn::ShiftRight<kSpare>(pack(DI16(), shifted_code(a), shifted_code(b)));
    const VI16 second = hn::ShiftRight<kSpare>(pack(DI16(), shifted_code(c), shifted_code(d)));
    return hn::OrAnd(hn::Min(pack(DI8(), first, second), bytes(kLimit)), signs, bytes(0x80));
  }

  static HWY_INLINE VI8 codes(VF a, VF b, VF c, VF d) {
    return signed_codes(hn::Abs(a), hn::Abs(b), hn::Abs(c), hn::Abs(d),
                        pack(DI8(), bits_of(a), bits_of(b), bits_of(c), bits_of(d)));
  }
};
template <bool kSaturate>
using E4M3Numbers = IeeeNumbers<3, -6, kSaturate ? 0x7E : 0x7F>;
template <bool kSaturate>
using E5M2Numbers = IeeeNumbers<2, -14, kSaturate ? 0x7B : 0x7C>;

// Ties away from zero need only the exponent and four bits of the fraction, so the work is done on bytes.
template <bool kSaturate>
struct HiFloat8Numbers {
  // The code of 2^(kSign * i) for i from 0 to 15, as a byte lookup table.
  template <int kSign>
  static HWY_INLINE VI8 binade_codes() {
    alignas(16) static constexpr std::array<std::int8_t, 16> kCodes = [] {
      std::array<std::int8_t, 16> table{};
      for (int size = 0; size < 16; ++size)
        table[size] = static_cast<std::int8_t>(hifloat8_binade_code(kSign * size));
      return table;
    }();
    return hn::LoadDup128(DI8(), kCodes.data());
  }

  static HWY_INLINE VI upper_half(VF v) { return hn::ShiftRight<16>(bits_of(v)); }

  static HWY_INLINE VI16 exponent_of(VI16 upper) {
    return hn::Sub(hn::And(hn::ShiftRight<7>(upper), hn::Set(DI16(), 0xFF)), hn::Set(DI16(), 127));
  }

  static HWY_INLINE VI16 sixteenths_of(VI16 upper) {
    return hn::And(hn::ShiftRight<3>(upper), hn::Set(DI16(), 15));
  }

  static HWY_INLINE VI8 magnitude_codes(VI8 exponent, VI8 sixteenths) {
    exponent = hn::Min(hn::Max(exponent, bytes(-25)), bytes(16));
    VI8 size = hn::Abs(exponent);
    VI8 half_step = hn::IfThenElse(hn::Gt(size, bytes(3)), bytes(2), bytes(1));
    half_step = hn::IfThenElse(hn::Gt(size, bytes(7)), bytes(4), half_step);
    half_step = hn::IfThenElse(hn::Gt(size, bytes(15)), bytes(8), half_step);
    VI8 rounded = hn::And(hn::Add(sixteenths, half_step), hn::Neg(hn::Add(half_step, half_step)));
    // All of the binade of 2^-23 rounds up: it lies at or above the midpoint between 0 and hifloat8's
    // smallest positive value.
    const auto carry = hn::Or(hn::Gt(rounded, bytes(15)), hn::Eq(exponent, bytes(-23)));
    exponent = hn::Sub(exponent, hn::VecFromMask(DI8(), carry));
    const VU8 fraction = hn::BitCast(DU8(), hn::And(rounded, bytes(15)));

    size = hn::Min(hn::Abs(exponent), bytes(15));
    VI8 mantissa = hn::BitCast(DI8(), hn::ShiftRight<1>(fraction));
    mantissa =
        hn::IfThenElse(hn::Gt(size, bytes(3)), hn::BitCast(DI8(), hn::ShiftRight<2>(fraction)), mantissa);
    mantissa =
        hn::IfThenElse(hn::Gt(size, bytes(7)), hn::BitCast(DI8(), hn::ShiftRight<3>(fraction)), mantissa);
    const VI8 binade =
        hn::IfThenElse(hn::Lt(exponent, bytes(0)), hn::TableLookupBytes(binade_codes<-1>(), size),
                       hn::TableLookupBytes(binade_codes<1>(), size));
    VI8 code = hn::Add(binade, mantissa);
    code =
        hn::IfThenElse(hn::Lt(exponent, bytes(-15)), hn::Max(hn::Add(exponent, bytes(23)), bytes(0)), code);
    return hn::IfThenElse(hn::Gt(exponent, bytes(kSaturate ? 14 : 15)), bytes(kSaturate ? 0x6E : 0x6F), code);
  }

  static HWY_INLINE VI8 codes(VF a, VF b, VF c, VF d) {
    const VI16 first = pack(DI16(), upper_half(a), upper_half(b));
    const VI16 second = pack(DI16(), upper_half(c), upper_half(d));
    const VI8 sixteenths = pack(DI8(), sixteenths_of(first), sixteenths_of(second));
    const VI8 code = magnitude_codes(pack(DI8(), exponent_of(first), exponent_of(second)), sixteenths);
    const VI8 signs = hn::And(pack(DI8(), first, second), bytes(0x80));
    return hn::IfThenZeroElse(hn::Eq(code, bytes(0)), hn::Or(code, signs));
  }
};

#if HWY_TARGET == HWY_EMU128
// EMU128 loops over lanes, so byte arithmetic is no faster than float arithmetic. This version computes the
// code once for each sign, exponent and top four fraction bits, and then looks it up.
template <bool kSaturate>
struct HiFloat8Cast {
  static constexpr int kIgnoredBits = 19;
  using Codes = std::array<std::int8_t, 1 << (32 - kIgnoredBits)>;

  static Codes tabulate() {
    const auto values = [](std::size_t first) {
      return from_bits(hn::ShiftLeft<kIgnoredBits>(hn::Iota(DI(), first)));
    };
    const std::size_t n = lanes();
    Codes table;
    for (std::size_t i = 0; i < table.size(); i += 4 * n) {
      hn::StoreU(
          HiFloat8Numbers<kSaturate>::codes(values(i), values(i + n), values(i + 2 * n), values(i + 3 * n)),
          DI8(), &table[i]);
    }
    return table;
  }

  static HWY_INLINE VI8 codes(VF a, VF b, VF c, VF d) {
    static const Codes kCodes = tabulate();
    VI8 result;
    std::int8_t* next = result.raw;
    for (const VF v : {a, b, c, d}) {
      for (const std::uint32_t bits : hn::BitCast(DU(), v).raw) *next++ = kCodes[bits >> kIgnoredBits];
    }
    return result;
  }
};
#elif HWY_TARGET == HWY_AVX3
// AVX-512 can look up 64 words at once, which is enough for an entry for each binade. A *level* is the upper
// half of a magnitude, counted from the binade of 2^-24, all of which becomes 0.
template <bool kSaturate>
struct HiFloat8Cast {
  using Table = std::array<std::uint16_t, 64>;
  using Words = hn::Vec<DU16>;
  static constexpr int kOrigin = -24;

  // Calls entry(exponent, the number of fraction bits that hifloat8 keeps there) for each binade.
  static constexpr Table tabulate(int (*entry)(int, int)) {
    Table table{};
    for (int exponent = kOrigin; exponent <= 15; ++exponent)
      table[exponent - kOrigin] =
          static_cast<std::uint16_t>(entry(exponent, hifloat8_fraction_bits(exponent)));
    return table;
  }

  static HWY_INLINE Words of_binade(const Table& table, Words level) {
    return hn::TwoTablesLookupLanes(DU16(), hn::LoadU(DU16(), table.data()), hn::LoadU(DU16(), &table[32]),
                                    hn::IndicesFromVec(DU16(), hn::ShiftRight<7>(level)));
  }

  static HWY_INLINE VI16 magnitude_codes(VI16 upper) {
    // All of the binade of 2^-23 rounds up.
    static constexpr Table kHalfSteps =
        tabulate([](int exponent, int kept) { return exponent == -23 ? 128 : 64 >> kept; });
    static constexpr Table kDropped = tabulate([](int, int kept) { return 7 - kept; });
    static constexpr Table kBases = tabulate([](int exponent, int kept) {
      return (exponent < -15 ? std::max(exponent + 23, 0) : hifloat8_binade_code(exponent)) -
             ((exponent - kOrigin) << kept);
    });
    const Words size = hn::And(hn::BitCast(DU16(), upper), hn::Set(DU16(), 0x7FFF));
    const Words level = hn::Min(hn::SaturatedSub(size, hn::Set(DU16(), (127 + kOrigin) << 7)),
                                hn::Set(DU16(), ((15 - kOrigin) << 7) + (kSaturate ? 0 : 64)));
    const Words rounded = hn::Add(level, of_binade(kHalfSteps, level));
    return hn::BitCast(DI16(),
                       hn::Add(of_binade(kBases, rounded), hn::Shr(rounded, of_binade(kDropped, rounded))));
  }

  static HWY_INLINE VI8 codes(VF a, VF b, VF c, VF d) {
    const VI16 first = pack(DI16(), hn::ShiftRight<16>(bits_of(a)), hn::ShiftRight<16>(bits_of(b)));
    const VI16 second = pack(DI16(), hn::ShiftRight<16>(bits_of(c)), hn::ShiftRight<16>(bits_of(d)));
    const VI8 code = pack(DI8(), magnitude_codes(first), magnitude_codes(second));
    // Adding 0x7F sets the top bit of every code but 0, which has no sign.
    return hn::OrAnd(code, hn::And(pack(DI8(), first, second), bytes(0x80)), hn::Add(code, bytes(0x7F)));
  }
};
#else
template <bool kSaturate>
using HiFloat8Cast = HiFloat8Numbers<kSaturate>;
#endif

template <bool kSaturate>
using ToE4M3 = ToFloat8<E4M3Numbers<kSaturate>, kSaturate ? 0 : 0x7F>;
template <bool kSaturate>
using ToE5M2 = ToFloat8<E5M2Numbers<kSaturate>, kSaturate ? 0 : 0x7F>;
template <bool kSaturate>
using ToHiFloat8 = ToFloat8<HiFloat8Cast<kSaturate>, kSaturate ? 0 : 0x80>;

template <class Format>
void encode_bytes(const float* HWY_RESTRICT from, std::size_t count, std::byte* HWY_RESTRICT to) {
  const std::size_t n = lanes();
  for (std::size_t i = 0; i < count; i += 4 * n) {
    const VU8 codes = Format::codes(hn::LoadU(DF(), from + i), hn::LoadU(DF(), from + i + n),
                                    hn::LoadU(DF(), from + i + 2 * n), hn::LoadU(DF(), from + i + 3 * n));
    store(codes, DU8(), to + i);
  }
}

inline void encode_int4(const float* HWY_RESTRICT from, std::size_t count, std::byte* HWY_RESTRICT to) {
  const std::size_t n = lanes();
  for (std::size_t i = 0; i < count; i += 4 * n) {
    const VI16 first = nearest_integers<-8, 7>(hn::LoadU(DF(), from + i), hn::LoadU(DF(), from + i + n));
    const VI16 second =
        nearest_integers<-8, 7>(hn::LoadU(DF(), from + i + 2 * n), hn::LoadU(DF(), from + i + 3 * n));
    const VU8 nibbles = ToInt4::nibbles(first, second);
    store(hn::LowerHalf(hn::Half<DU8>(), ToInt4::paired_nibbles(nibbles, nibbles)), hn::Half<DU8>(),
          to + i / 2);
  }
}

struct ToUInt4 {
  static HWY_INLINE VU8 codes(VF a, VF b, VF c, VF d) {
    return hn::Min(ToUInt8::codes(a, b, c, d), hn::Set(DU8(), 15));
  }
};

using E2M1Numbers = IeeeNumbers<1, 0, 7>;

// Saturating, and NaN gives 0.
struct ToE2M1 {
  // Moves the sign from bit 7 to bit 3.
  static HWY_INLINE VU8 narrowed(VU8 wide) {
    const VU8 moved = hn::BitCast(DU8(), hn::ShiftRight<4>(hn::BitCast(DU16(), wide)));
    return hn::And(hn::Or(moved, wide), hn::Set(DU8(), 15));
  }

  static HWY_INLINE VU8 codes(VF a, VF b, VF c, VF d) {
    return narrowed(ToFloat8<E2M1Numbers, 0>::codes(a, b, c, d));
  }
};

// Packs one block of 4-bit codes, given as a byte for each, with the even code in the low nibble. On x86,
// `stream` needs vectors of at least 32 bytes.
HWY_INLINE void store_nibbles(VU8 codes, std::byte* to, bool stream = false) {
  const hn::Rebind<std::uint8_t, DU16> d;
  const VI16 pairs = hn::SatWidenMulPairwiseAdd(DI16(), codes, hn::BitCast(DI8(), hn::Set(DI16(), 0x1001)));
  store_all(d, to, stream, hn::TruncateTo(d, hn::BitCast(DU16(), pairs)));
}

template <class Format>
void encode_nibbles(const float* HWY_RESTRICT from, std::size_t count, std::byte* HWY_RESTRICT to) {
  const std::size_t n = lanes();
  for (std::size_t i = 0; i < count; i += 4 * n) {
    store_nibbles(Format::codes(hn::LoadU(DF(), from + i), hn::LoadU(DF(), from + i + n),
                                hn::LoadU(DF(), from + i + 2 * n), hn::LoadU(DF(), from + i + 3 * n)),
                  to + i / 2);
  }
}

struct ToInt32 {
  using Tag = DI;
  static HWY_INLINE VI cast(VF v) {
    v = zero_if_nan(v);
    const VF size = hn::Abs(v);
    const VF whole = floats(0x1p23F);  // Every float32 of at least this size is an integer.
    const VF rounded = hn::IfThenElse(hn::Lt(size, whole), hn::Sub(hn::Add(size, whole), whole), size);
    const VI code = hn::ConvertTo(DI(), clamp(hn::CopySignToAbs(rounded, v), -0x1p31F, 0x1.fffffep30F));
    return hn::IfThenElse(hn::RebindMask(DI(), hn::Ge(v, floats(0x1p31F))), ints(0x7FFFFFFF), code);
  }
};

struct ToFloat32 {
  using Tag = DF;
  static HWY_INLINE VF cast(VF v) { return v; }
};

template <bool kSaturate>
struct ToFloat16 {
  using Tag = Narrow<std::uint16_t>;
  static HWY_INLINE HalfBits cast(VF v) {
    return to_half(kSaturate ? clamp(zero_if_nan(v), -65504, 65504) : v);
  }
};

// Rounds to bfloat16 in the upper half of each lane, with ties to even, for values other than NaN. Highway's
// own demotion flushes subnormals on some targets.
HWY_INLINE VI rounded_upper_halves(VI bits) {
  const VI odd = hn::And(hn::ShiftRight<16>(bits), ints(1));
  return hn::Add(hn::Add(bits, ints(0x7FFF)), odd);
}

HWY_INLINE hn::Vec<Narrow<std::int16_t>> round_to_bfloat16(VI bits) {
  return hn::DemoteTo(Narrow<std::int16_t>(), hn::ShiftRight<16>(rounded_upper_halves(bits)));
}

// Saturating.
struct ToBFloat16 {
  using Tag = Narrow<std::int16_t>;
  static HWY_INLINE hn::Vec<Tag> cast(VF v) {
    return round_to_bfloat16(bits_of(clamp(zero_if_nan(v), -0x1.fep127F, 0x1.fep127F)));
  }
};

// Overflows to Inf. NaN is replaced first, because rounding could carry its payload into the sign.
struct ToPlainBFloat16 {
  using Tag = Narrow<std::int16_t>;
  static HWY_INLINE VI plain_bits(VF v) {
    return bits_of(hn::IfThenElse(hn::IsNaN(v), from_bits(ints(0x7FC00000)), v));
  }
  static HWY_INLINE hn::Vec<Tag> cast(VF v) { return round_to_bfloat16(plain_bits(v)); }
  static HWY_INLINE VI16 cast_pair(VF a, VF b) {
    if (HWY_UNLIKELY(!hn::AllFalse(DF(), hn::IsEitherNaN(a, b)))) {
      a = from_bits(plain_bits(a));
      b = from_bits(plain_bits(b));
    }
    return hn::ConcatOdd(DI16(), hn::BitCast(DI16(), rounded_upper_halves(bits_of(b))),
                         hn::BitCast(DI16(), rounded_upper_halves(bits_of(a))));
  }
};

template <class Format>
void encode_wide(const float* HWY_RESTRICT from, std::size_t count, std::byte* HWY_RESTRICT to) {
  using Tag = typename Format::Tag;
  for (std::size_t i = 0; i < count; i += lanes()) {
    store(Format::cast(hn::LoadU(DF(), from + i)), Tag(), to + i * sizeof(hn::TFromD<Tag>));
  }
}

// Integers and bfloat16 have only the saturating cast. Null for a dtype that no Ascend C operator writes.
inline SimdTable::Encoder encoder(DType to, bool saturate) {
  switch (to) {
    case DType::float32: return encode_wide<ToFloat32>;
    case DType::float16: return saturate ? encode_wide<ToFloat16<true>> : encode_wide<ToFloat16<false>>;
    case DType::bfloat16: return encode_wide<ToBFloat16>;
    case DType::int8: return encode_bytes<ToInt8>;
    case DType::uint8: return encode_bytes<ToUInt8>;
    case DType::int4: return encode_int4;
    case DType::int32: return encode_wide<ToInt32>;
    case DType::float8_e4m3fn: return saturate ? encode_bytes<ToE4M3<true>> : encode_bytes<ToE4M3<false>>;
    case DType::float8_e5m2: return saturate ? encode_bytes<ToE5M2<true>> : encode_bytes<ToE5M2<false>>;
    case DType::hifloat8: return saturate ? encode_bytes<ToHiFloat8<true>> : encode_bytes<ToHiFloat8<false>>;
    default: return nullptr;
  }
}

// Null for a dtype that no block function writes.
inline SimdTable::Encoder block_encoder(DType to) {
  switch (to) {
    case DType::float32: return encode_wide<ToFloat32>;
    case DType::float16: return encode_wide<ToFloat16<false>>;
    case DType::bfloat16: return encode_wide<ToPlainBFloat16>;
    case DType::int8: return encode_bytes<ToInt8>;
    case DType::uint8:
    case DType::float8_e8m0fnu: return encode_bytes<ToUInt8>;
    case DType::uint4: return encode_nibbles<ToUInt4>;
    case DType::float4_e2m1fn: return encode_nibbles<ToE2M1>;
    case DType::float8_e4m3fn: return encode_bytes<ToFloat8<E4M3Numbers<true>, 0x7F>>;
    case DType::float8_e5m2: return encode_bytes<ToFloat8<E5M2Numbers<true>, 0x7F>>;
    default: return nullptr;
  }
}

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
