// Exact conversions to float32. Each From* struct reads one vector's worth of elements.
#if defined(QUANTFUZZ_KERNELS_SIMD_DECODE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_DECODE_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_DECODE_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_DECODE_INL_H
#endif

#include "kernels/simd/hifloat8_values.h"
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

struct FromFloat32 {
  static constexpr std::size_t kBits = 32;
  static HWY_INLINE VF read(const std::byte* from) { return load(DF(), from); }
};

struct FromFloat16 {
  static constexpr std::size_t kBits = 16;
  static constexpr int kFraction = 10;
  static constexpr int kBias = 15;
  static HWY_INLINE VF read(const std::byte* from) { return from_half(load(Narrow<std::uint16_t>(), from)); }
};

struct FromBFloat16 {
  static constexpr std::size_t kBits = 16;
  static constexpr int kFraction = 7;
  static constexpr int kBias = 127;
  static HWY_INLINE VF read(const std::byte* from) {
#if HWY_TARGET == HWY_AVX2
    // One shuffle replaces a widening and a shift. The shuffle needs the data in both 128-bit halves, which
    // LoadDup128 provides at no extra cost.
    const VI lane = hn::Iota(DI(), 0);
    const VI order = hn::Add(hn::Mul(lane, ints(0x02020000)), ints(0x01008080));
    return from_bits(
        hn::TableLookupBytesOr0(hn::LoadDup128(DU16(), reinterpret_cast<const std::uint16_t*>(from)), order));
#else
    return from_bits(hn::ShiftLeft<16>(hn::PromoteTo(DI(), load(Narrow<std::uint16_t>(), from))));
#endif
  }
};

template <typename T>
struct FromByte {
  static constexpr std::size_t kBits = 8;
  static HWY_INLINE VF read(const std::byte* from) {
    return hn::ConvertTo(DF(), hn::PromoteTo(DI(), load(Narrow<T>(), from)));
  }
};

// The only conversion here that rounds: to nearest even, as the contract requires for an int32 offset.
struct FromInt32 {
  static constexpr std::size_t kBits = 32;
  static HWY_INLINE VF read(const std::byte* from) { return hn::ConvertTo(DF(), load(DI(), from)); }
};

// Puts each nibble at the top of a lane, above bits that mean nothing. It widens each byte to 64 bits and
// shifts one nibble into each 32-bit half.
HWY_INLINE VI read_high_nibbles(const std::byte* from) {
  const hn::Repartition<std::uint64_t, DF> wide;
  const auto pairs = hn::PromoteTo(wide, load(hn::Rebind<std::uint8_t, decltype(wide)>(), from));
  return hn::BitCast(DI(), hn::Or(hn::ShiftLeft<28>(pairs), hn::ShiftLeft<56>(pairs)));
}

struct FromInt4 {
  static constexpr std::size_t kBits = 4;
  static HWY_INLINE VF read(const std::byte* from) {
    return hn::ConvertTo(DF(), hn::ShiftRight<28>(read_high_nibbles(from)));
  }
};

struct FromUInt4 {
  static constexpr std::size_t kBits = 4;
  static HWY_INLINE VF read(const std::byte* from) {
    return hn::ConvertTo(DF(), hn::And(hn::ShiftRight<28>(read_high_nibbles(from)), ints(15)));
  }
};

struct FromE2M1 {
  static constexpr std::size_t kBits = 4;
  static HWY_INLINE VF read(const std::byte* from) {
    if constexpr (HWY_MAX_BYTES == 64 && kX86) {
      alignas(64) static constexpr std::array<float, 16> kValues = {0,     0.5,  1,  1.5,  2,  3,  4,  6,
                                                                    -0.0F, -0.5, -1, -1.5, -2, -3, -4, -6};
      const hn::Repartition<std::uint64_t, DF> wide;
      const auto pairs = hn::PromoteTo(wide, load(hn::Rebind<std::uint8_t, decltype(wide)>(), from));
      const VI codes = hn::And(hn::BitCast(DI(), hn::Or(pairs, hn::ShiftLeft<28>(pairs))), ints(15));
      return hn::TableLookupLanes(hn::LoadU(DF(), kValues.data()), hn::IndicesFromVec(DF(), codes));
    }
    // With its three low bits as a float32's lowest two exponent bits and top fraction bit, a normal code
    // needs only the bias. The subnormal codes, 0 and 1, are worth 0 and 0.5.
    const VI code = read_high_nibbles(from);
    const VI fields = hn::And(hn::ShiftRight<6>(code), ints(7 << 22));
    const VI subnormal = hn::IfThenZeroElse(hn::Eq(fields, ints(0)), ints(power_bits(-1)));
    const VI magnitude =
        hn::IfThenElse(hn::Lt(fields, ints(2 << 22)), subnormal, hn::Add(fields, ints(power_bits(-1))));
    return from_bits(hn::Or(magnitude, hn::AndNot(ints(kMagnitudeBits), code)));
  }
};

struct FromE8M0 {
  static constexpr std::size_t kBits = 8;
  static HWY_INLINE VF read(const std::byte* from) {
    // The code is a float32's exponent field. Setting the top fraction bit makes code 0 into the subnormal
    // 2^-127, and code 255 into NaN.
    const VI bits = hn::ShiftLeft<23>(hn::PromoteTo(DI(), load(Narrow<std::uint8_t>(), from)));
    const auto at_an_end = hn::Or(hn::Eq(bits, ints(0)), hn::Eq(bits, ints(kExponentBits)));
    return from_bits(hn::Or(bits, hn::IfThenElseZero(at_an_end, ints(1 << 22))));
  }
};

HWY_INLINE HalfBits read_high_bytes(const std::byte* from) {
  return hn::ShiftLeft<8>(hn::PromoteTo(Narrow<std::uint16_t>(), load(Narrow<std::uint8_t>(), from)));
}

struct FromE5M2 {
  static constexpr std::size_t kBits = 8;
  static HWY_INLINE VF read(const std::byte* from) { return from_half(read_high_bytes(from)); }
};

struct FromE4M3 {
  static constexpr std::size_t kBits = 8;
  static HWY_INLINE VF read(const std::byte* from) {
    // Inserting a fifth exponent bit turns the code into a float16 whose value is 256 times too small.
    const Narrow<std::uint16_t> d;
    const HalfBits code = read_high_bytes(from);
    const HalfBits magnitude = hn::And(code, hn::Set(d, 0x7F00));
    const HalfBits half = hn::Or(hn::Xor(code, magnitude), hn::ShiftRight<1>(magnitude));
    const auto is_nan = hn::Eq(magnitude, hn::Set(d, 0x7F00));
    return hn::Mul(from_half(hn::IfThenElse(is_nan, code, half)), floats(256));
  }
};

struct FromHiFloat8 {
  static constexpr std::size_t kBits = 8;
  static HWY_INLINE VF read(const std::byte* from) {
    return hn::GatherIndex(DF(), kHiFloat8Values.data(),
                           hn::PromoteTo(DI(), load(Narrow<std::uint8_t>(), from)));
  }
};

template <class Source>
HWY_INLINE void read_block(const std::byte* from, VF& a, VF& b, VF& c, VF& d) {
  const std::size_t size = lanes() * Source::kBits / 8;
  a = Source::read(from);
  b = Source::read(from + size);
  c = Source::read(from + 2 * size);
  d = Source::read(from + 3 * size);
}

template <class Source>
void decode(const std::byte* HWY_RESTRICT from, std::size_t count, float* HWY_RESTRICT to) {
  for (std::size_t i = 0; i < count; i += lanes()) {
    hn::StoreU(Source::read(from + i * Source::kBits / 8), DF(), to + i);
  }
}

// Null for a dtype that no port decodes.
inline SimdTable::Decoder decoder(DType from) {
  switch (from) {
    case DType::float32: return decode<FromFloat32>;
    case DType::float16: return decode<FromFloat16>;
    case DType::bfloat16: return decode<FromBFloat16>;
    case DType::int8: return decode<FromByte<std::int8_t>>;
    case DType::uint8: return decode<FromByte<std::uint8_t>>;
    case DType::int4: return decode<FromInt4>;
    case DType::int32: return decode<FromInt32>;
    case DType::float8_e4m3fn: return decode<FromE4M3>;
    case DType::float8_e5m2: return decode<FromE5M2>;
    case DType::hifloat8: return decode<FromHiFloat8>;
    case DType::uint4: return decode<FromUInt4>;
    case DType::float4_e2m1fn: return decode<FromE2M1>;
    case DType::float8_e8m0fnu: return decode<FromE8M0>;
    default: return nullptr;
  }
}

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
