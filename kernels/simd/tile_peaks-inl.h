// The peaks of many tiles in one pass over x. Each tile is first folded into one vector. Neighbouring lanes
// are then merged, two vectors into one, until each tile has one lane, so no vector is ever reduced on its
// own.
#if defined(QUANTFUZZ_KERNELS_SIMD_TILE_PEAKS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_TILE_PEAKS_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_TILE_PEAKS_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_TILE_PEAKS_INL_H
#endif

#include <algorithm>

#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

#if QUANTFUZZ_FUSED

// Floats are compared by their bits, as signed integers of type Bits, which puts NaN above Inf. A word is 32
// bits, and so holds two 16-bit floats until the last step.
template <typename Bits>
struct Peaks {
  using D = hn::Repartition<Bits, DF>;
  using V = hn::Vec<D>;

  // The larger of each two neighbouring words of a, and then of b.
  static HWY_INLINE V merged(V a, V b) {
    const VI low = hn::BitCast(DI(), a);
    const VI high = hn::BitCast(DI(), b);
    return hn::Max(hn::BitCast(D(), hn::ConcatEven(DI(), high, low)),
                   hn::BitCast(D(), hn::ConcatOdd(DI(), high, low)));
  }

  // Cuts `size` bytes of each row into spans of whole vectors, and folds each four spans into one vector of
  // `words`. kVectors is the length of a span in a band of one row and whole fours, or 0 for any band.
  template <std::size_t kVectors>
  static HWY_INLINE void fold(const TileBand band, Side side, std::size_t size, std::size_t span,
                              float* words) {
    const std::size_t vector = hn::Lanes(DU8());
    if constexpr (kVectors != 0) span = kVectors * vector;
    // A value on the other side of 0 becomes a negative integer, and so never raises a peak.
    const V flip = hn::Set(D(), side == Side::below ? hwy::LimitsMin<Bits>() : 0);
    const V mask = hn::Set(D(), side == Side::both ? hwy::LimitsMax<Bits>() : -1);
    for (std::size_t begin = 0; begin < size; begin += 4 * span, words += lanes()) {
      // Past the end of the band, the last span stands in.
      const auto key = [&](const std::byte* row, std::size_t index) HWY_ATTR {
        const std::size_t start = begin + index * span;
        return hn::And(hn::Xor(load(D(), row + (kVectors != 0 ? start : std::min(start, size - span))), flip),
                       mask);
      };
      V a = key(band.x, 0);
      V b = key(band.x, 1);
      V c = key(band.x, 2);
      V d = key(band.x, 3);
      for (std::size_t row = 0; row < (kVectors != 0 ? 1 : band.rows); ++row) {
        const std::byte* const x = band.x + row * band.stride;
        for (std::size_t i = 0; i < span; i += vector) {
          for (std::size_t line = 0; line < 2 * vector; line += 64)
            prefetch(x, band.prefetch + begin / 2 + 2 * i + line);
          if (kVectors != 0 && i == 0) continue;  // a, b, c and d started as these vectors.
          a = hn::Max(a, key(x + i, 0));
          b = hn::Max(b, key(x + i, 1));
          c = hn::Max(c, key(x + i, 2));
          d = hn::Max(d, key(x + i, 3));
        }
      }
      hn::StoreU(hn::BitCast(DF(), merged(merged(a, b), merged(c, d))), DF(), words);
    }
  }

  // Returns how many words it leaves for each tile.
  static HWY_INLINE std::size_t fold_band(const TileBand& band, Side side, float* words) {
    const std::size_t vector = hn::Lanes(DU8());
    const std::size_t tile = band.width * sizeof(Bits);
    const std::size_t size = band.tiles * tile;
    const std::size_t span = band.tiles < 4 && tile % (4 * vector) == 0 ? tile / 4 : std::max(tile, vector);
    const auto is_short = [&](std::size_t vectors) {
      return span == vectors * vector && band.rows == 1 && size % (4 * vectors * vector) == 0;
    };
    if (is_short(1)) {
      fold<1>(band, side, size, span, words);
    } else if (is_short(2)) {
      fold<2>(band, side, size, span, words);
    } else if (is_short(4)) {
      fold<4>(band, side, size, span, words);
    } else {
      fold<0>(band, side, size, span, words);
    }
    return span == tile ? lanes() / 4 : span < tile ? lanes() : tile / 16;
  }

  static void find(const TileBand& band, Side side, float* peaks) {
    const auto at = [&](std::size_t i) HWY_ATTR { return hn::BitCast(D(), hn::LoadU(DF(), peaks + i)); };
    const std::size_t tiles = band.tiles;
    std::size_t words = fold_band(band, side, peaks);
    for (; words > 2; words /= 2) {
      for (std::size_t i = 0; 2 * i < tiles * words; i += lanes())
        hn::StoreU(hn::BitCast(DF(), merged(at(2 * i), at(2 * i + lanes()))), DF(), peaks + i);
    }
    const bool half = band.dtype == DType::float16;
    for (std::size_t i = 0; i < tiles; i += lanes()) {
      const V word = words == 2 ? merged(at(2 * i), at(2 * i + lanes())) : at(i);
      auto peak = hn::BitCast(DU(), hn::Max(word, hn::Zero(D())));
      if constexpr (sizeof(Bits) == 2) {
        peak = hn::Max(hn::ShiftRight<16>(peak), hn::And(peak, hn::Set(DU(), 0xFFFF)));
        peak = half ? hn::BitCast(DU(), from_half(hn::TruncateTo(Narrow<std::uint16_t>(), peak)))
                    : hn::ShiftLeft<16>(peak);
      }
      hn::StoreU(hn::BitCast(DF(), peak), DF(), peaks + i);
    }
  }
};

inline void find_peaks(const TileBand& band, Side side, float* peaks) {
  (band.dtype == DType::float32 ? Peaks<std::int32_t>::find : Peaks<std::int16_t>::find)(band, side, peaks);
}

#endif  // QUANTFUZZ_FUSED

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
