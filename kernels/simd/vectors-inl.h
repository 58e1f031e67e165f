// Vector types, and the steps that several formats share. Like every -inl.h, it is compiled once for each
// target.
#if defined(QUANTFUZZ_KERNELS_SIMD_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_VECTORS_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_VECTORS_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/simd/table.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using DF = hn::ScalableTag<float>;
using DI = hn::RebindToSigned<DF>;
using DU = hn::RebindToUnsigned<DF>;
using DI16 = hn::Repartition<std::int16_t, DF>;
using DU16 = hn::Repartition<std::uint16_t, DF>;
using DI8 = hn::Repartition<std::int8_t, DF>;
using DU8 = hn::Repartition<std::uint8_t, DF>;
using VF = hn::Vec<DF>;
using VI = hn::Vec<DI>;
using VI16 = hn::Vec<DI16>;
using VI8 = hn::Vec<DI8>;
using VU8 = hn::Vec<DU8>;

// As many lanes as a vector of float32 has.
template <typename T>
using Narrow = hn::Rebind<T, DF>;

inline constexpr bool kX86 = HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128;
// Whether the target converts float16 in hardware. On the others, Highway's emulation is wrong for Inf and
// NaN, so from_half() and to_half() have their own.
inline constexpr bool kNativeHalf = HWY_TARGET != HWY_EMU128 && HWY_TARGET != HWY_SSE4;

// The portable target has no fused kernels, which makes it a check on their shortcuts.
#undef QUANTFUZZ_FUSED
#define QUANTFUZZ_FUSED (HWY_TARGET != HWY_EMU128)
// Most fused kernels need a hardware FMA. A target without one has only those between float32 and integers.
inline constexpr bool kFma = QUANTFUZZ_FUSED && HWY_TARGET != HWY_SSE4;

// For a step that a kernel repeats many times. With a sanitizer's checks in every copy, inlining or unrolling
// it would add half to the time that the vector code takes to compile.
#undef QUANTFUZZ_REPEATED
#undef QUANTFUZZ_UNROLL
#if HWY_IS_ASAN || HWY_IS_TSAN
#define QUANTFUZZ_REPEATED inline HWY_NOINLINE
#define QUANTFUZZ_UNROLL(times) HWY_UNROLL(1)
#else
#define QUANTFUZZ_REPEATED HWY_INLINE
#define QUANTFUZZ_UNROLL(times) HWY_UNROLL(times)
#endif

inline constexpr std::int32_t kMagnitudeBits = 0x7FFFFFFF;
inline constexpr std::int32_t kExponentBits = 0x7F800000;
inline constexpr std::int32_t kFractionBits = 0x007FFFFF;

// The bits of the float32 2^exponent.
constexpr std::int32_t power_bits(int exponent) { return (exponent + 127) << 23; }

HWY_INLINE std::size_t lanes() { return hn::Lanes(DF()); }
HWY_INLINE VF floats(float value) { return hn::Set(DF(), value); }
HWY_INLINE VI ints(std::int32_t value) { return hn::Set(DI(), value); }
HWY_INLINE VI8 bytes(int value) { return hn::Set(DI8(), static_cast<std::int8_t>(value)); }
HWY_INLINE VI bits_of(VF v) { return hn::BitCast(DI(), v); }
HWY_INLINE VF from_bits(VI v) { return hn::BitCast(DF(), v); }
HWY_INLINE VI magnitude_bits(VF v) { return hn::And(bits_of(v), ints(kMagnitudeBits)); }

template <class D>
HWY_INLINE hn::Vec<D> load(D d, const std::byte* from) {
  return hn::LoadU(d, reinterpret_cast<const hn::TFromD<D>*>(from));
}

template <class D>
HWY_INLINE void store(hn::Vec<D> v, D d, std::byte* to) {
  hn::StoreU(v, d, reinterpret_cast<hn::TFromD<D>*>(to));
}

// A vector of parameters: the same one throughout a run, or the one for this position.
template <bool kPerRun>
HWY_INLINE VF parameter(VF of_run, const float* of_positions, std::size_t position) {
  if constexpr (kPerRun) {
    return of_run;
  } else {
    return hn::LoadU(DF(), of_positions + position);
  }
}

// Computes the address as an integer, because pointer arithmetic past the tensor would be undefined. A
// prefetch never faults.
HWY_INLINE void prefetch(const std::byte* base, std::size_t distance) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(base) + distance));
}

// Stores vectors one after another. If `stream`, they bypass the caches, and `to` must be aligned to a
// vector.
template <class D, class... V>
HWY_INLINE void store_all(D d, std::byte* to, bool stream, V... vectors) {
  auto* next = reinterpret_cast<hn::TFromD<D>*>(to);
  if (kX86 && stream) {
    // The barriers keep the compiler from merging the two branches into ordinary stores.
    asm volatile("");
    ((hn::Stream(vectors, d, next), next += hn::Lanes(d)), ...);
    asm volatile("");
  } else {
    ((hn::StoreU(vectors, d, next), next += hn::Lanes(d)), ...);
  }
}

// Ties to even. NaN and whatever is out of range give the lowest int32, as x86 has it.
HWY_INLINE VI convert_nearest(VF v) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128
  return hn::NearestIntInRange(DI(), v);
#else
  const auto in_range = hn::RebindMask(DI(), hn::Lt(hn::Abs(v), floats(0x1p31F)));
  return hn::IfThenElse(in_range, hn::NearestInt(v), ints(hwy::LimitsMin<std::int32_t>()));
#endif
}

HWY_INLINE VF zero_if_nan(VF v) { return hn::IfThenElseZero(hn::Eq(v, v), v); }

// `v` must not hold NaN, because targets differ in what Min and Max return for it.
HWY_INLINE VF clamp(VF v, float low, float high) { return hn::Min(hn::Max(v, floats(low)), floats(high)); }

HWY_INLINE VF flush_subnormal(VF v) {
  const auto subnormal = hn::Lt(magnitude_bits(v), ints(power_bits(-126)));
  return from_bits(hn::AndNot(hn::IfThenElseZero(subnormal, ints(kMagnitudeBits)), bits_of(v)));
}

// Saturating packs. x86 packs within each 128 bits, so two rounds leave groups of four bytes out of order.
// Lane-wise operations are unaffected, and in_order() restores the order with one shuffle at the end.
template <class D, class V>
HWY_INLINE hn::Vec<D> pack(D d, V a, V b) {
  if constexpr (kX86) {
    return hn::ReorderDemote2To(d, a, b);
  } else {
    return hn::OrderedDemote2To(d, a, b);
  }
}

template <class D>
HWY_INLINE hn::Vec<D> pack(D d, VI a, VI b, VI c, VI e) {
  return pack(d, pack(DI16(), a, b), pack(DI16(), c, e));
}

// Restores the element order after pack(). `Piece` is as wide as the groups of bytes that stayed together:
// int64_t after one round of packs, int32_t after two, int16_t after three.
template <typename Piece = std::int32_t, class V>
HWY_INLINE VU8 in_order(V packed) {
  if constexpr (kX86 && HWY_MAX_BYTES == 32 && sizeof(Piece) == 2) {
    // AVX2 cannot move 16-bit lanes between its 128-bit halves, so move them four at a time, then interleave.
    const VU8 interleave =
        hn::Dup128VecFromValues(DU8(), 0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
    return hn::TableLookupBytes(in_order<std::int64_t>(packed), interleave);
  } else if constexpr (kX86 && HWY_MAX_BYTES > 16) {
    constexpr int kParts = HWY_MAX_BYTES / 16;
    const hn::Repartition<Piece, DF> d;
    const auto lane = hn::Iota(d, 0);
    const auto source =
        hn::Add(hn::ShiftLeft<hwy::CeilLog2(16 / sizeof(Piece))>(hn::And(lane, hn::Set(d, kParts - 1))),
                hn::ShiftRight<hwy::CeilLog2(kParts)>(lane));
    return hn::BitCast(DU8(), hn::TableLookupLanes(hn::BitCast(d, packed), hn::IndicesFromVec(d, source)));
  } else {
    return hn::BitCast(DU8(), packed);
  }
}

using HalfBits = hn::Vec<Narrow<std::uint16_t>>;

HWY_INLINE VF from_half(HalfBits half) {
  if constexpr (kNativeHalf) {
    return hn::PromoteTo(DF(), hn::BitCast(Narrow<hwy::float16_t>(), half));
  } else {
    const VI code = hn::PromoteTo(DI(), half);
    const VI magnitude = hn::And(code, ints(0x7FFF));
    const VI shifted = hn::ShiftLeft<13>(magnitude);
    const VI subnormal = bits_of(hn::Mul(hn::ConvertTo(DF(), magnitude), floats(0x1p-24F)));
    VI value =
        hn::IfThenElse(hn::Lt(magnitude, ints(0x400)), subnormal, hn::Add(shifted, ints(power_bits(-15))));
    value = hn::Or(value, hn::IfThenElseZero(hn::Gt(magnitude, ints(0x7BFF)), ints(kExponentBits)));
    return from_bits(hn::Or(value, hn::ShiftLeft<16>(hn::Xor(code, magnitude))));
  }
}

// Overflows to Inf.
HWY_INLINE HalfBits to_half(VF v) {
  const Narrow<std::uint16_t> d;
  if constexpr (kNativeHalf) {
    return hn::BitCast(d, hn::DemoteTo(Narrow<hwy::float16_t>(), v));
  } else {
    const VI magnitude = magnitude_bits(v);
    // Adding a power of two whose ULP equals float16's ULP rounds the value, and leaves the significand in
    // the low bits.
    const VI limited = hn::Min(magnitude, ints(power_bits(16)));
    const VI binade = hn::Max(hn::And(limited, ints(kExponentBits)), ints(power_bits(-14)));
    const VI sum = bits_of(hn::Add(from_bits(limited), from_bits(hn::Add(binade, ints(13 << 23)))));
    VI code = hn::Add(hn::And(sum, ints(kFractionBits)),
                      hn::ShiftRight<13>(hn::Sub(binade, ints(power_bits(-14)))));
    code = hn::Or(code, hn::IfThenElseZero(hn::Gt(magnitude, ints(kExponentBits)), ints(0x200)));
    return hn::DemoteTo(d, hn::Or(code, hn::And(hn::ShiftRight<16>(bits_of(v)), ints(0x8000))));
  }
}

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
