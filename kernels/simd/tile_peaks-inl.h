// The peaks of many tiles in one pass over a row of x. Each tile is first folded into one vector.
// Neighbouring lanes are then merged, two vectors into one, until each tile has one lane.
#if defined(QUANTFUZZ_KERNELS_SIMD_TILE_PEAKS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_TILE_PEAKS_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_TILE_PEAKS_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_TILE_PEAKS_INL_H
#endif

#include <array>
#include <type_traits>

#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

#if QUANTFUZZ_FUSED

// Which values count towards a peak, by their sign bit.
enum class Side { both, above, below };

// Floats are compared by their bits, as integers, which puts NaN above Inf. The largest signed integer is the
// peak above 0, and the largest unsigned one the peak below. A word is 32 bits, and so holds two 16-bit
// floats until the last step.
template <typename Bits, Side kSide>
class Peaks {
 public:
  // The tiles of the common formats are short, and have finders without a loop over the tile.
  static HWY_INLINE BandKernel::PeakFinder finder(std::size_t width) {
    const std::size_t tile = width * sizeof(Bits);
    if constexpr (sizeof(Bits) == 2 && HWY_MAX_BYTES >= 64) {
      if (tile < hn::Lanes(DU8())) return find<1>;
    }
    if constexpr (sizeof(Bits) == 4) {
      if (tile == 2 * hn::Lanes(DU8())) return find<4>;
    }
    return tile == hn::Lanes(DU8()) ? find<2> : find<0>;
  }

 private:
  using D = hn::Repartition<std::conditional_t<kSide == Side::below, std::make_unsigned_t<Bits>, Bits>, DF>;
  using V = hn::Vec<D>;

  static HWY_INLINE V key(V v) {
    return kSide == Side::both ? hn::And(v, hn::Set(D(), hwy::LimitsMax<Bits>())) : v;
  }

  // Merges four vectors within each 128 bits, where shuffles are cheapest. Each word of the result is the
  // peak of those 128 bits of a, b, c or d.
  static HWY_INLINE V merged_words(V a, V b, V c, V d) {
    const auto merged = [](auto tag, V first, V second) HWY_ATTR {
      const auto low = hn::BitCast(tag, first);
      const auto high = hn::BitCast(tag, second);
      return hn::Max(hn::BitCast(D(), hn::InterleaveLower(tag, low, high)),
                     hn::BitCast(D(), hn::InterleaveUpper(tag, low, high)));
    };
    return merged(hn::Repartition<std::int64_t, DF>(), merged(DI(), a, b), merged(DI(), c, d));
  }

  // The larger of each two neighbouring groups of four words of a, and then of b.
  static HWY_INLINE V merged(V a, V b) {
    const VI lane = hn::Iota(DI(), 0);
    const VI even = hn::Add(lane, hn::And(lane, ints(-4)));
    const auto pick = [&](VI lanes_of_both) HWY_ATTR {
      return hn::BitCast(D(), hn::TwoTablesLookupLanes(DI(), hn::BitCast(DI(), a), hn::BitCast(DI(), b),
                                                       hn::IndicesFromVec(DI(), lanes_of_both)));
    };
    return hn::Max(pick(even), pick(hn::Add(even, ints(4))));
  }

  // Spans of two tiles merge into the peaks of four even tiles, then four odd ones, and so on.
  static HWY_INLINE V in_order_of_tiles(V words) {
    const VI lane = hn::Iota(DI(), 0);
    const VI within_eight =
        hn::Or(hn::ShiftLeft<2>(hn::And(lane, ints(1))), hn::ShiftRight<1>(hn::And(lane, ints(7))));
    const auto source = hn::IndicesFromVec(DI(), hn::OrAnd(within_eight, lane, ints(-8)));
    return hn::BitCast(D(), hn::TableLookupLanes(hn::BitCast(DI(), words), source));
  }

  // Folds each of four neighbouring spans of whole vectors into one vector.
  static HWY_INLINE void fold(const std::byte* x, std::size_t span, V& a, V& b, V& c, V& d) {
    a = key(load(D(), x));
    b = key(load(D(), x + span));
    c = key(load(D(), x + 2 * span));
    d = key(load(D(), x + 3 * span));
    for (std::size_t i = hn::Lanes(DU8()); i < span; i += hn::Lanes(DU8())) {
      a = hn::Max(a, key(load(D(), x + i)));
      b = hn::Max(b, key(load(D(), x + span + i)));
      c = hn::Max(c, key(load(D(), x + 2 * span + i)));
      d = hn::Max(d, key(load(D(), x + 3 * span + i)));
    }
  }

  // Merges 4 * fours spans into one vector. Where the vector length is a constant, the loops unroll and
  // `merges` stays in registers.
  static HWY_INLINE V of_spans(const std::byte* x, std::size_t span, std::size_t fours) {
    const std::size_t vector = hn::Lanes(DU8());
    alignas(64) std::array<std::byte, std::size_t{HWY_MAX_BYTES} / 16 * HWY_MAX_BYTES> merges;
    const auto at = [&](std::size_t i) HWY_ATTR { return load(D(), &merges[i * vector]); };
    QUANTFUZZ_UNROLL(4)
    for (std::size_t i = 0; i < fours; ++i) {
      V a;
      V b;
      V c;
      V d;
      fold(x + 4 * i * span, span, a, b, c, d);
      store(merged_words(a, b, c, d), D(), &merges[i * vector]);
    }
    for (; fours > 4; fours /= 2) {
      for (std::size_t i = 0; 2 * i < fours; ++i)
        store(merged(at(2 * i), at(2 * i + 1)), D(), &merges[i * vector]);
    }
    if (fours == 4) return merged(merged(at(0), at(1)), merged(at(2), at(3)));
    return fours == 2 ? merged(at(0), at(1)) : at(0);
  }

  // For fewer tiles than a vector has words, each of which is reduced on its own. The other words repeat the
  // last.
  static HWY_NOINLINE V of_few_tiles(const std::byte* x, std::size_t size, std::size_t tiles) {
    const std::size_t vector = hn::Lanes(DU8());
    const std::size_t quarter = size / 4 & ~(vector - 1);
    VI words = ints(0);
    for (std::size_t tile = 0; tile < tiles; ++tile, x += size) {
      V a = key(hn::LoadN(D(), reinterpret_cast<const hn::TFromD<D>*>(x), size / sizeof(Bits)));
      V b = a;
      V c = a;
      V d = a;
      if (quarter != 0) fold(x, quarter, a, b, c, d);
      for (std::size_t i = 4 * quarter; i + vector <= size; i += vector)
        a = hn::Max(a, key(load(D(), x + i)));
      const V peak = hn::MaxOfLanes(D(), hn::Max(hn::Max(a, b), hn::Max(c, d)));
      words = hn::IfThenElse(hn::Ge(hn::Iota(DI(), 0), ints(static_cast<std::int32_t>(tile))),
                             hn::BitCast(DI(), peak), words);
    }
    return hn::BitCast(D(), words);
  }

  // The float32 bits of the peak that each word holds, or 0 if the tile has no value on this side.
  static HWY_INLINE VI magnitudes(V words, bool float16) {
    VI peak = hn::BitCast(DI(), words);
    if constexpr (sizeof(Bits) == 2)
      peak = hn::ShiftLeft<16>(hn::BitCast(DI(), hn::Max(words, hn::BitCast(D(), hn::ShiftRight<16>(peak)))));
    if constexpr (kSide == Side::below) peak = hn::Xor(peak, ints(~kMagnitudeBits));
    if constexpr (kSide != Side::both) peak = hn::Max(peak, ints(0));
    if (sizeof(Bits) == 4 || HWY_LIKELY(!float16)) return peak;
    return bits_of(
        from_half(hn::TruncateTo(Narrow<std::uint16_t>(), hn::ShiftRight<16>(hn::BitCast(DU(), peak)))));
  }

  // A tile is kHalves half vectors wide, or any whole number of vectors if that is 0.
  template <std::size_t kHalves>
  static void find(Band& band, std::size_t row) {
    const std::size_t n = lanes();
    const std::size_t tiles = band.tiles;
    const std::size_t size = band.width * sizeof(Bits);
    const bool float16 = band.dtype == DType::float16;
    const std::byte* x = band.x + row * band.stride;
    float* const peaks = kSide == Side::below ? band.below.data() : band.above.data();
    const auto record = [&](V words, std::size_t i) HWY_ATTR {
      VI peak = magnitudes(words, float16);
      if (HWY_UNLIKELY(row != 0)) peak = hn::Max(peak, bits_of(hn::LoadU(DF(), peaks + i)));
      hn::StoreU(from_bits(peak), DF(), peaks + i);
    };
    std::size_t i = 0;
    for (; i + n <= tiles; i += n, x += n * size) {
      if constexpr (kHalves == 1) {
        record(in_order_of_tiles(of_spans(x, hn::Lanes(DU8()), n / 8)), i);
      } else {
        record(of_spans(x, kHalves == 0 ? size : kHalves / 2 * hn::Lanes(DU8()), n / 4), i);
      }
    }
    if (i < tiles) record(of_few_tiles(x, size, tiles - i), i);
  }
};

template <Side kSide>
BandKernel::PeakFinder peak_finder(DType x, std::size_t width) {
  return x == DType::float32 ? Peaks<std::int32_t, kSide>::finder(width)
                             : Peaks<std::int16_t, kSide>::finder(width);
}

#endif  // QUANTFUZZ_FUSED

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
