// Fused kernels that quantize a row of whole tiles in registers. They check no element: a tile's scale comes
// from its peak, so find_factors() can tell from the scales alone that no value will be NaN or out of range.
#if defined(QUANTFUZZ_KERNELS_SIMD_FUSED_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_FUSED_TILES_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_FUSED_TILES_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_FUSED_TILES_INL_H
#endif

#include <type_traits>

#include "kernels/simd/fused_quantize-inl.h"
#include "kernels/simd/tile_arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

#if QUANTFUZZ_FUSED

inline bool find_factors(TileArithmetic arithmetic, float global_scale, const float* scales,
                         std::size_t count, float* factors) {
  const bool divides = arithmetic == TileArithmetic::divide || arithmetic == TileArithmetic::divide_affine;
  const bool guards_zero = arithmetic == TileArithmetic::q8_0 || arithmetic == TileArithmetic::q4_0;
  const VF numerator = floats(arithmetic == TileArithmetic::nvfp4 ? 1 / global_scale : 1);
  auto unusual = hn::MaskFalse(DF());
  for (std::size_t i = 0; i < count; i += lanes()) {
    const VF scale = hn::IfThenElse(hn::FirstN(DF(), count - i), hn::LoadU(DF(), scales + i), floats(1));
    const VF factor = guards_zero ? reciprocal_or_zero(scale) : hn::Div(numerator, scale);
    const auto usual = divides ? is_ordinary(scale) : hn::And(hn::IsFinite(scale), hn::IsFinite(factor));
    unusual = hn::Or(unusual, hn::Not(usual));
    hn::StoreU(factor, DF(), factors + i);
  }
  return hn::AllFalse(DF(), unusual);
}

template <TileArithmetic kArithmetic>
HWY_INLINE VF scaled_in_tile(VF x, VF scale, VF factor) {
  constexpr bool kDivides =
      kArithmetic == TileArithmetic::divide || kArithmetic == TileArithmetic::divide_affine;
  return kDivides ? corrected_quotient(x, scale, factor) : hn::Mul(x, factor);
}

// The integer code of a scaled value, before it is clamped.
template <TileArithmetic kArithmetic>
HWY_INLINE VI rounded_in_tile(VF v, const float* offsets, std::size_t tile) {
  if constexpr (kArithmetic == TileArithmetic::q8_0) {
    return hn::ConvertInRangeTo(DI(), with_half_away(v));
  } else if constexpr (kArithmetic == TileArithmetic::q4_0) {
    return hn::ConvertInRangeTo(DI(),
                                hn::Add(v, floats(8.5F)));  // The sum is positive, so this is its floor.
  } else if constexpr (kArithmetic == TileArithmetic::divide_affine) {
    return hn::Add(convert_nearest(v), hn::ConvertInRangeTo(DI(), floats(offsets[tile])));
  } else {
    return convert_nearest(v);
  }
}

// Stand for the integer formats where the float formats have their Numbers.
struct Int8Numbers {};
struct UInt4Numbers {};

// Stores one block of codes, a byte for each, which starts at element i.
template <class Numbers>
HWY_INLINE void store_codes(VU8 codes, const TileRow& row, std::size_t i) {
  if constexpr (std::is_same_v<Numbers, E2M1Numbers>) {
    store_nibbles(ToE2M1::narrowed(codes), row.y + i / 2, row.stream);
  } else if constexpr (std::is_same_v<Numbers, UInt4Numbers>) {
    store_nibbles(hn::Min(codes, hn::Set(DU8(), 15)), row.y + i / 2, row.stream);
  } else {
    store_all(DU8(), row.y + i, row.stream, codes);
  }
}

// Prefetches half as many bytes as the block at element i has.
HWY_INLINE void prefetch_half(const TileRow& row, std::size_t i, std::size_t element_bytes) {
  for (std::size_t line = 0; line < 2 * lanes() * element_bytes; line += 64)
    prefetch(row.x, row.prefetch + i * element_bytes / 2 + line);
}

// The three dtypes of x share a kernel, because a well-predicted branch costs less than three copies of the
// code.
template <TileArithmetic kArithmetic, class Numbers>
void quantize_tiles(const TileRow& shared) {
  const TileRow row = shared;  // No store can alias a local copy, so it stays in registers.
  const std::size_t n = lanes();
  const std::uint64_t step = n * row.tiles_per_element;
  for (std::uint64_t i = 0, position = 0; i < row.count; i += 4 * n, position += 4 * step) {
    VF a;
    VF b;
    VF c;
    VF d;
    const auto read = [&]<class Source>(Source) HWY_ATTR {
      constexpr std::size_t kBytes = Source::kBits / 8;
      prefetch_half(row, i, kBytes);
      read_block<Source>(row.x + i * kBytes, a, b, c, d);
    };
    if (row.dtype == DType::float32) {
      read(FromFloat32());
    } else if (row.dtype == DType::bfloat16) {
      read(FromBFloat16());
    } else {
      read(FromFloat16());
    }
    constexpr bool kToFloats = requires { Numbers::kMantissaBits; };
    const auto value = [&](VF x, std::size_t vector) HWY_ATTR {
      const std::size_t tile = (position + vector * step) >> 32;
      const VF v = scaled_in_tile<kArithmetic>(x, floats(row.scale[tile]), floats(row.factor[tile]));
      if constexpr (kToFloats) {
        return v;
      } else {
        return rounded_in_tile<kArithmetic>(v, row.offset, tile);
      }
    };
    if constexpr (kToFloats) {
      store_codes<Numbers>(in_order(Numbers::codes(value(a, 0), value(b, 1), value(c, 2), value(d, 3))), row,
                           i);
    } else {
      const std::conditional_t<std::is_same_v<Numbers, Int8Numbers>, DI8, DU8> tag;
      store_codes<Numbers>(in_order(pack(tag, value(a, 0), value(b, 1), value(c, 2), value(d, 3))), row, i);
    }
  }
}

#endif  // QUANTFUZZ_FUSED

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
