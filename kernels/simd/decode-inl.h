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

struct FromInt4 {
  static constexpr std::size_t kBits = 4;
  static HWY_INLINE VF read(const std::byte* from) {
    // Widen each byte to 64 bits and move each nibble to the top of one 32-bit half. An arithmetic right
    // shift then sign-extends the nibbles.
    const hn::Repartition<std::uint64_t, DF> wide;
    const auto pairs = hn::PromoteTo(wide, load(hn::Rebind<std::uint8_t, decltype(wide)>(), from));
    const auto spread = hn::Or(hn::ShiftLeft<28>(pairs), hn::ShiftLeft<56>(pairs));
    return hn::ConvertTo(DF(), hn::ShiftRight<28>(hn::BitCast(DI(), spread)));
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
void decode(const std::byte* HWY_RESTRICT from, std::size_t count, float* HWY_RESTRICT to) {
  for (std::size_t i = 0; i < count; i += lanes()) {
    hn::StoreU(Source::read(from + i * Source::kBits / 8), DF(), to + i);
  }
}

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
    case DType::int64: break;
  }
  return nullptr;
}

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
