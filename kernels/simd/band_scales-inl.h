// Turns the peaks of a band's tiles into their scales, and stores those. The encoders check no element: a
// tile's scale comes from its peak, so those two show whether any value can be NaN or out of range.
#if defined(QUANTFUZZ_KERNELS_SIMD_BAND_SCALES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_BAND_SCALES_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_BAND_SCALES_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_BAND_SCALES_INL_H
#endif

#include <algorithm>

#include "kernels/ggml_layout.h"
#include "kernels/simd/encode-inl.h"
#include "kernels/simd/tile_scales-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

#if QUANTFUZZ_FUSED

// Whether the first value of the largest magnitude in a ggml block is negative.
template <typename Bits>
bool first_peak_is_negative(const std::byte* x, std::size_t block) {
  const Bits* const values = reinterpret_cast<const Bits*>(x) + block * kGgmlElements;
  const auto smaller = [](Bits a, Bits b) {
    return (a & hwy::LimitsMax<Bits>()) < (b & hwy::LimitsMax<Bits>());
  };
  return *std::max_element(values, values + kGgmlElements, smaller) < 0;
}

// Q4_0's peak has the sign of whichever side reaches further. Only where both reach equally far does the
// order of the elements matter.
HWY_INLINE VF signed_peaks(const Band& band, std::size_t first, VI above, VI below) {
  auto negative = hn::Gt(below, above);
  auto ties =
      hn::And(hn::And(hn::Eq(above, below), hn::Gt(above, ints(0))), hn::FirstN(DI(), band.tiles - first));
  for (; !hn::AllFalse(DI(), ties); ties = hn::AndNot(hn::SetOnlyFirst(ties), ties)) {
    const std::size_t block = first + hn::FindKnownFirstTrue(DI(), ties);
    if (band.dtype == DType::float32 ? first_peak_is_negative<std::int32_t>(band.x, block)
                                     : first_peak_is_negative<std::int16_t>(band.x, block))
      negative = hn::Or(negative, hn::SetOnlyFirst(ties));
  }
  return from_bits(hn::IfThenElse(negative, hn::Or(below, ints(~kMagnitudeBits)), above));
}

// Stores the lanes that stand for tiles of the band, from tile `first` on.
template <class D>
HWY_INLINE void store_for_tiles(hn::Vec<D> v, D d, std::byte* to, std::size_t first, std::size_t tiles) {
  auto* const place = reinterpret_cast<hn::TFromD<D>*>(to) + first;
  if (HWY_LIKELY(first + hn::Lanes(d) <= tiles)) return hn::StoreU(v, d, place);
  hn::StoreN(v, d, place, tiles - first);
}

// Writes a band's scales and offsets to their tensors, and calls keep(first tile, peaks, scales as stored)
// for each vector of tiles. That returns which of them its encoder can take. False if some tile is left, or
// holds NaN or Inf: what was written is then of no use.
template <TileArithmetic kArithmetic, class Keep>
HWY_INLINE bool find_band_scales(Band& band, const Keep& keep) {
  using enum TileArithmetic;
  const ScaleRule rule = band.rule;
  if (kArithmetic == nvfp4 && !(rule.global_scale > 0)) return false;
  const std::size_t tiles = band.tiles;
  std::byte* const scales = band.stored_scales;
  const auto store_bytes = [&](VI codes, std::size_t first) HWY_ATTR {
    const Narrow<std::uint8_t> d;
    store_for_tiles(hn::TruncateTo(d, hn::BitCast(DU(), codes)), d, scales, first, tiles);
  };
  VI highest_peak = ints(0);
  auto usual = hn::FirstN(DI(), lanes());
  for (std::size_t i = 0; i < tiles; i += lanes()) {
    const VI above = load_bits(&band.above[i]);
    const VI below = has_two_peaks(kArithmetic) ? load_bits(&band.below[i]) : above;
    const VI peak = hn::Max(above, below);
    highest_peak = hn::Max(highest_peak, peak);
    VF scale;
    if constexpr (kArithmetic == q8_0) {
      scale = hn::Div(from_bits(peak), floats(127));
    } else if constexpr (kArithmetic == q4_0) {
      scale = hn::Mul(signed_peaks(band, i, above, below), floats(-0.125F));
    } else if constexpr (kArithmetic == divide_by_power) {
      const VI code = finite_mx_scale_code(peak, rule.highest);
      store_bytes(code, i);
      scale = from_bits(hn::Max(hn::ShiftLeft<23>(code), ints(1 << 22)));  // Code 0 is a subnormal.
    } else if constexpr (kArithmetic == nvfp4) {
      // The scale is a normal e4m3fn, and so is rounded by dropping bits.
      const VF exact = hn::Div(hn::Div(from_bits(peak), floats(rule.highest)), floats(rule.global_scale));
      const VI limited =
          hn::Clamp(bits_of(exact), ints(power_bits(-6)), bits_of(floats(E4M3Numbers<true>::kLimitValue)));
      const VI odd = hn::And(hn::ShiftRight<20>(limited), ints(1));
      const VI kept = hn::ShiftRight<20>(hn::Add(hn::Add(limited, ints(0x7FFFF)), odd));
      store_bytes(hn::Sub(kept, ints(power_bits(-7) >> 20)), i);
      scale = from_bits(hn::ShiftLeft<20>(kept));
    } else if constexpr (kArithmetic == divide_affine) {
      scale = hn::Div(hn::Add(from_bits(above), from_bits(below)), floats(rule.highest - rule.lowest));
      const VF offset = zero_point(from_bits(below), scale, rule);
      store_for_tiles(scale, DF(), scales, i, tiles);
      store_for_tiles(offset, DF(), band.stored_offsets, i, tiles);
      hn::StoreU(hn::ConvertInRangeTo(DI(), offset), DI(), &band.offset[i]);
    } else {
      scale = hn::Div(from_bits(peak), floats(rule.highest));
      store_for_tiles(scale, DF(), scales, i, tiles);
    }
    hn::StoreU(scale, DF(), &band.scale[i]);
    usual = hn::And(usual, keep(i, peak, scale));
  }
  return hn::AllTrue(DI(), hn::And(usual, hn::Lt(highest_peak, ints(kExponentBits))));
}

#endif  // QUANTFUZZ_FUSED

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
