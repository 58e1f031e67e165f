// Encodes a band of tiles in float32, in registers. It serves every dtype and format.
#if defined(QUANTFUZZ_KERNELS_SIMD_FUSED_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_FUSED_TILES_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_FUSED_TILES_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_FUSED_TILES_INL_H
#endif

#include <type_traits>

#include "kernels/simd/band_scales-inl.h"
#include "kernels/simd/fused_quantize-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

#if QUANTFUZZ_FUSED

constexpr bool divides_in_tile(TileArithmetic arithmetic) {
  return arithmetic == TileArithmetic::divide || arithmetic == TileArithmetic::divide_affine;
}

constexpr bool is_ggml(TileArithmetic arithmetic) {
  return arithmetic == TileArithmetic::q8_0 || arithmetic == TileArithmetic::q4_0;
}

// The integer code of a scaled value, before it is clamped. Q8_0's values come doubled, and are only
// truncated.
template <TileArithmetic kArithmetic>
HWY_INLINE VI rounded_in_tile(VF v, const Band& band, std::size_t tile) {
  if constexpr (kArithmetic == TileArithmetic::q8_0) {
    return hn::ConvertInRangeTo(DI(), v);
  } else if constexpr (kArithmetic == TileArithmetic::q4_0) {
    // The sum is positive, so this is its floor.
    return hn::ConvertInRangeTo(DI(), hn::Add(v, floats(8.5F)));
  } else if constexpr (kArithmetic == TileArithmetic::divide_affine) {
    return hn::Add(convert_nearest(v), ints(band.offset[tile]));
  } else {
    return convert_nearest(v);
  }
}

// Halves, with ties away from zero: the factor is just over a half. Rounding a value is halving its truncated
// double.
HWY_INLINE VI16 halved(VI16 doubled) { return hn::MulFixedPoint15(doubled, hn::Set(DI16(), 0x4001)); }

// Stand for the integer formats where the float formats have their Numbers.
struct Int8Numbers {};
struct UInt4Numbers {};

// Stores one block of codes, a byte for each, which starts at element i.
template <class Numbers>
HWY_INLINE void store_codes(VU8 codes, const BandRow& row, std::size_t i) {
  if constexpr (std::is_same_v<Numbers, E2M1Numbers>) {
    store_nibbles(ToE2M1::narrowed(codes), row.y + i / 2, row.stream);
  } else if constexpr (std::is_same_v<Numbers, UInt4Numbers>) {
    store_nibbles(hn::Min(codes, hn::Set(DU8(), 15)), row.y + i / 2, row.stream);
  } else {
    store_all(DU8(), row.y + i, row.stream, codes);
  }
}

// Prefetches as many bytes as a block has, at this distance from it.
HWY_INLINE void prefetch_block(const std::byte* x, std::size_t element_bytes, std::size_t distance) {
  for (std::size_t line = 0; line < 4 * lanes() * element_bytes; line += 64) prefetch(x, distance + line);
}

// The three dtypes of x share a kernel, because a well-predicted branch costs less than three copies of the
// code.
template <TileArithmetic kArithmetic, class Numbers>
void encode_in_floats(const Band& band, const BandRow& shared) {
  const BandRow row = shared;  // No store can alias a local copy, so it stays in registers.
  const DType dtype = band.dtype;
  const std::size_t n = lanes();
  const std::size_t count = band.tiles * band.width;
  const std::uint64_t step = n * band.tiles_per_element;
  for (std::uint64_t i = 0, position = 0; i < count; i += 4 * n, position += 4 * step) {
    VF a;
    VF b;
    VF c;
    VF d;
    const auto read = [&]<class Source>(Source) HWY_ATTR {
      constexpr std::size_t kBytes = Source::kBits / 8;
      prefetch_block(row.x + i * kBytes, kBytes, row.prefetch);
      read_block<Source>(row.x + i * kBytes, a, b, c, d);
    };
    if (dtype == DType::float32) {
      read(FromFloat32());
    } else if (dtype == DType::bfloat16) {
      read(FromBFloat16());
    } else {
      read(FromFloat16());
    }
    constexpr bool kToFloats = requires { Numbers::kMantissaBits; };
    const auto value = [&](VF x, std::size_t vector) HWY_ATTR {
      const std::size_t tile = is_ggml(kArithmetic) ? i / kGgmlElements + vector * n / kGgmlElements
                                                    : (position + vector * step) >> 32;
      const VF factor = floats(band.factor[tile]);
      const VF v = divides_in_tile(kArithmetic) ? corrected_quotient(x, floats(band.scale[tile]), factor)
                                                : hn::Mul(x, factor);
      if constexpr (kToFloats) {
        return v;
      } else {
        return rounded_in_tile<kArithmetic>(v, band, tile);
      }
    };
    if constexpr (kToFloats) {
      store_codes<Numbers>(in_order(Numbers::codes(value(a, 0), value(b, 1), value(c, 2), value(d, 3))), row,
                           i);
    } else if constexpr (kArithmetic == TileArithmetic::q8_0) {
      const VI16 first = halved(pack(DI16(), value(a, 0), value(b, 1)));
      const VI16 second = halved(pack(DI16(), value(c, 2), value(d, 3)));
      store(in_order(pack(DI8(), first, second)), DU8(), row.y + i);
    } else {
      const std::conditional_t<std::is_same_v<Numbers, Int8Numbers>, DI8, DU8> tag;
      store_codes<Numbers>(in_order(pack(tag, value(a, 0), value(b, 1), value(c, 2), value(d, 3))), row, i);
    }
  }
}

// Finds the scales, and what each tile is multiplied by. False if the band needs the general path.
template <TileArithmetic kArithmetic>
HWY_NOINLINE bool find_factors(Band& band) {
  const float numerator = kArithmetic == TileArithmetic::nvfp4 ? 1 / band.rule.global_scale : 1;
  return find_band_scales<kArithmetic>(band, [&](std::size_t first, VI, VF scale) HWY_ATTR {
    VF factor = is_ggml(kArithmetic) ? reciprocal_or_zero(scale) : hn::Div(floats(numerator), scale);
    if constexpr (kArithmetic == TileArithmetic::q8_0) factor = hn::Add(factor, factor);
    hn::StoreU(factor, DF(), &band.factor[first]);
    return hn::RebindMask(DI(), divides_in_tile(kArithmetic) ? is_ordinary(scale) : hn::IsFinite(factor));
  });
}

template <TileArithmetic kArithmetic, class Numbers>
BandKernel::Encoder prepare_for_floats(Band& band) {
  constexpr bool kOnlyMultiplies =
      kArithmetic == TileArithmetic::divide_by_power || kArithmetic == TileArithmetic::nvfp4;
  if (!find_factors<kArithmetic>(band)) return nullptr;
  return encode_in_floats < kOnlyMultiplies ? TileArithmetic::multiply : kArithmetic, Numbers > ;
}

#endif  // QUANTFUZZ_FUSED

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
