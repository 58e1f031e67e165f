// The arithmetic of the block functions between decoding and encoding, on strips of float32.
#if defined(QUANTFUZZ_KERNELS_SIMD_TILE_ARITHMETIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_TILE_ARITHMETIC_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_TILE_ARITHMETIC_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_TILE_ARITHMETIC_INL_H
#endif

#include "kernels/simd/arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

// Rounds with ties to even, and NaN gives 0. The result stops at 512 in size, where every 8-bit code has
// saturated whatever offset is added.
HWY_INLINE VF small_integer(VF v) {
  const VF rounder = floats(0x1.8p23F);
  return hn::Sub(hn::Add(clamp(zero_if_nan(v), -512, 512), rounder), rounder);
}

HWY_INLINE VF reciprocal_or_zero(VF v) {
  return hn::IfThenZeroElse(hn::Eq(v, floats(0)), divide(floats(1), v));
}

// Truncating the result rounds v with ties away from zero. It adds the float32 just below 0.5: with 0.5
// itself, the sum for that same float32 would round up to 1.
HWY_INLINE VF with_half_away(VF v) { return hn::Add(v, hn::CopySignToAbs(floats(0x1.fffffep-2F), v)); }

template <TileArithmetic kArithmetic>
HWY_INLINE VF evaluate_in_tile(const TileStrip& strip, std::size_t i) {
  const VF v = hn::LoadU(DF(), strip.values + i);
  const VF scale = hn::LoadU(DF(), strip.scale + i);
  if constexpr (kArithmetic == TileArithmetic::multiply) {
    return hn::Mul(v, scale);
  } else if constexpr (kArithmetic == TileArithmetic::divide) {
    return divide(v, scale);
  } else if constexpr (kArithmetic == TileArithmetic::divide_affine) {
    return hn::Add(small_integer(divide(v, scale)), hn::LoadU(DF(), strip.offset + i));
  } else if constexpr (kArithmetic == TileArithmetic::nvfp4) {
    return hn::Mul(v, divide(floats(1 / strip.global_scale), scale));
  } else if constexpr (kArithmetic == TileArithmetic::q8_0) {
    return hn::Trunc(with_half_away(hn::Mul(v, reciprocal_or_zero(scale))));
  } else if constexpr (kArithmetic == TileArithmetic::q4_0) {
    return hn::Floor(hn::Add(hn::Mul(v, reciprocal_or_zero(scale)), floats(8.5F)));
  } else if constexpr (kArithmetic == TileArithmetic::dequantize) {
    return hn::Mul(hn::Sub(v, hn::LoadU(DF(), strip.offset + i)), hn::Mul(scale, floats(strip.global_scale)));
  } else {
    static_assert(kArithmetic == TileArithmetic::dequantize_q4_0);
    return hn::Mul(hn::Sub(v, floats(8)), scale);
  }
}

// Takes `strip` by value, so that the compiler knows that the stores do not change it.
template <TileArithmetic kArithmetic>
void compute_tile_strip(const TileStrip strip) {
  for (std::size_t i = 0; i < strip.count; i += lanes()) {
    hn::StoreU(evaluate_in_tile<kArithmetic>(strip, i), DF(), strip.values + i);
  }
}

inline void compute_tiles(TileArithmetic arithmetic, const TileStrip& strip) {
  switch (arithmetic) {
    case TileArithmetic::multiply: return compute_tile_strip<TileArithmetic::multiply>(strip);
    case TileArithmetic::divide_by_power:
    case TileArithmetic::divide: return compute_tile_strip<TileArithmetic::divide>(strip);
    case TileArithmetic::divide_affine: return compute_tile_strip<TileArithmetic::divide_affine>(strip);
    case TileArithmetic::nvfp4: return compute_tile_strip<TileArithmetic::nvfp4>(strip);
    case TileArithmetic::q8_0: return compute_tile_strip<TileArithmetic::q8_0>(strip);
    case TileArithmetic::q4_0: return compute_tile_strip<TileArithmetic::q4_0>(strip);
    case TileArithmetic::dequantize: return compute_tile_strip<TileArithmetic::dequantize>(strip);
    case TileArithmetic::dequantize_q4_0: return compute_tile_strip<TileArithmetic::dequantize_q4_0>(strip);
  }
}

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
