// Shorter kernels for tiles of bfloat16 that become 8- or 4-bit floats.
// Factors are positive, so the signs can stay behind in 16-bit lanes.
#if defined(QUANTFUZZ_KERNELS_SIMD_BFLOAT16_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_BFLOAT16_TILES_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_BFLOAT16_TILES_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_BFLOAT16_TILES_INL_H
#endif

#include <array>

#include "kernels/simd/fused_tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

#if QUANTFUZZ_FUSED

// NVFP4 on x86, where interleaving the magnitudes with zeros widens them in just the order that pack()
// undoes.
inline void quantize_bfloat16_to_nvfp4(const TileRow& shared) {
  const TileRow row = shared;  // No store can alias a local copy, so it stays in registers.
  const std::size_t n = lanes();
  const std::uint64_t step = n * row.tiles_per_element;
  const auto scaled = [&](VI16 x, std::uint64_t position, VF& lower, VF& upper) HWY_ATTR {
    VF factor = floats(row.factor[position >> 32]);
    // Only a vector of 32 elements can hold two tiles.
    if (n == 16) factor = hn::ConcatUpperLower(DF(), floats(row.factor[(position + step) >> 32]), factor);
    const VI16 size = hn::And(x, hn::Set(DI16(), 0x7FFF));
    lower = hn::Mul(hn::BitCast(DF(), hn::InterleaveLower(DI16(), hn::Zero(DI16()), size)), factor);
    upper = hn::Mul(hn::BitCast(DF(), hn::InterleaveUpper(DI16(), hn::Zero(DI16()), size)), factor);
  };
  for (std::uint64_t i = 0, position = 0; i < row.count; i += 4 * n, position += 4 * step) {
    prefetch_half(row, i, 2);
    const VI16 first = load(DI16(), row.x + 2 * i);
    const VI16 second = load(DI16(), row.x + 2 * (i + 2 * n));
    VF a;
    VF b;
    VF c;
    VF d;
    scaled(first, position, a, b);
    scaled(second, position + 2 * step, c, d);
    const VI8 codes = E2M1Numbers::signed_codes(a, b, c, d, pack(DI8(), first, second));
    store_codes<E2M1Numbers>(in_order<std::int64_t>(codes), row, i);
  }
}

// Recomputes in float32 the block of 8-bit codes at element i. It has at most two tiles, which meet at its
// middle.
template <TileArithmetic kArithmetic, class Numbers>
HWY_NOINLINE void redo_in_floats(const TileRow& row, std::size_t i) {
  const std::size_t half = 2 * lanes();
  const std::size_t first = (i * row.tiles_per_element) >> 32;
  const std::size_t last = ((i + half) * row.tiles_per_element) >> 32;
  quantize_tiles<kArithmetic, Numbers>({row.x + 2 * i, row.dtype, 2 * half,
                                        first == last ? 0 : tiles_per_element(half), row.scale + first,
                                        row.factor + first, nullptr, 0, row.y + i, row.stream});
}

// For a symmetric float32 scale, in tiles of whole blocks. The scale is a bfloat16 peak over the largest
// code, so it has one of only 128 significands, and a Float8Table for each is built once.
template <class Numbers>
void quantize_tiles_by_table(const TileRow& shared) {
  using Table = Float8Table<FromBFloat16, Numbers>;
  static const std::array<Table, 128> kTables = []() HWY_ATTR {
    std::array<Table, 128> tables;
    for (int i = 0; i < 128; ++i)
      tables[i].build(hwy::BitCastScalar<float>(power_bits(0) + (i << 16)) / Numbers::kLimitValue);
    return tables;
  }();
  const TileRow row = shared;
  Table table = kTables[0];
  for (std::uint64_t i = 0, tile = 0; i < row.count; ++tile) {
    const int peak = (hwy::BitCastScalar<int>(row.scale[tile] * Numbers::kLimitValue) + 0x8000) >> 16;
    table.rescale_from(kTables[peak & 127], (peak >> 7) - 127);
    do {
      prefetch_half(row, i, 2);
      if (VU8 codes; HWY_LIKELY(table.try_cast(row.x + 2 * i, codes))) {
        store_codes<Numbers>(codes, row, i);
      } else {
        redo_in_floats<TileArithmetic::divide, Numbers>(shared, i);
      }
      i += 4 * lanes();
    } while (i < row.count && (i * row.tiles_per_element) >> 32 == tile);
  }
}

// The MX formats in 16-bit integers: dividing by a power of two subtracts from the exponent, and rounding a
// normal result drops fraction bits. A *level* is the bits of |x| less those of an origin, which is so small
// that anything up to it becomes 0. Each vector of x must lie in one tile.
template <class Numbers>
class ShiftedTiles {
 public:
  static void quantize(const TileRow& shared) {
    const TileRow row = shared;
    Origins origins;
    if (!find_origins(row, origins)) return quantize_tiles<TileArithmetic::multiply, Numbers>(shared);
    const std::size_t n = lanes();
    const std::uint64_t step = 2 * n * row.tiles_per_element;
    for (std::uint64_t i = 0, position = 0; i < row.count; i += 4 * n, position += 2 * step) {
      prefetch_half(row, i, 2);
      const VI16 first = load(DI16(), row.x + 2 * i);
      const VI16 second = load(DI16(), row.x + 2 * (i + 2 * n));
      const VI16 a = level(first, origins[position >> 32]);
      const VI16 b = level(second, origins[(position + step) >> 32]);
      const VU8 steps = pack(DU8(), rounded(a), rounded(b));
      VU8 codes = hn::Min(hn::SaturatedSub(steps, unsigned_bytes(kLeastNormalStep - (1 << kMantissa))),
                          unsigned_bytes(Numbers::kLimitCode));
      if constexpr (kMantissa == 1) {
        // Below 1, e2m1 has only two thresholds: over 0.25, which is the origin, and from 0.75 on.
        const VU8 low = pack(DU8(), a, b);
        codes = hn::Max(
            codes,
            hn::IfThenElse(hn::Gt(low, unsigned_bytes(kBelowHalf + 191)), unsigned_bytes(2),
                           hn::IfThenElseZero(hn::Gt(low, unsigned_bytes(kBelowHalf)), unsigned_bytes(1))));
      } else if (HWY_UNLIKELY(!hn::AllFalse(DU8(), hn::Lt(hn::Sub(steps, unsigned_bytes(1)),
                                                          unsigned_bytes(kLeastNormalStep - 1))))) {
        redo_in_floats<TileArithmetic::multiply, Numbers>(shared, i);  // Some result is subnormal.
        continue;
      }
      const VU8 signs = hn::BitCast(DU8(), pack(DI8(), first, second));
      store_codes<Numbers>(in_order<std::int64_t>(hn::OrAnd(codes, signs, unsigned_bytes(0x80))), row, i);
    }
  }

 private:
  static constexpr int kMantissa = Numbers::kMantissaBits;
  static constexpr int kDropped = FromBFloat16::kFraction - kMantissa;
  // Every level is raised by this, so that dropping bits rounds it with ties down.
  static constexpr int kBelowHalf = (1 << (kDropped - 1)) - 1;
  // From the origin up to the least normal result.
  static constexpr int kLowBinades = kMantissa == 1 ? 2 : kMantissa + 2;
  static constexpr int kLeastNormalStep = kLowBinades << kMantissa;

  // Each origin is in both halves of its word, since words are the cheapest to broadcast.
  using Origins = std::array<std::int32_t, kBandElements / 16 + kMaxBlock / 4>;

  static HWY_INLINE VU8 unsigned_bytes(int value) { return hn::BitCast(DU8(), bytes(value)); }

  // False if an origin is so low that a subnormal x could matter, or if a scale is that of a tile with Inf.
  static HWY_INLINE bool find_origins(const TileRow& row, Origins& origins) {
    const std::size_t tiles = (((row.count - 1) * row.tiles_per_element) >> 32) + 1;
    auto unusual = hn::MaskFalse(DI());
    for (std::size_t i = 0; i < tiles; i += lanes()) {
      const VI scale = bits_of(hn::LoadU(DF(), row.scale + i));
      const VI origin = hn::Add(hn::ShiftRight<16>(scale),
                                ints((Numbers::kLeastExponent - kLowBinades) * 128 - kBelowHalf));
      const auto extreme =
          hn::Or(hn::Lt(origin, ints(128)), hn::Gt(scale, ints(power_bits(127 - Numbers::kLimitExponent))));
      unusual = hn::Or(unusual, hn::And(extreme, hn::FirstN(DI(), tiles - i)));
      hn::StoreU(hn::Or(origin, hn::ShiftLeft<16>(origin)), DI(), &origins[i]);
    }
    return hn::AllFalse(DI(), unusual);
  }

  static HWY_INLINE VI16 level(VI16 x, std::int32_t origin) {
    const auto size = hn::And(hn::BitCast(DU16(), x), hn::Set(DU16(), 0x7FFF));
    return hn::BitCast(DI16(), hn::SaturatedSub(size, hn::BitCast(DU16(), ints(origin))));
  }

  static HWY_INLINE VI16 rounded(VI16 level) {
    const auto odd = hn::TestBit(level, hn::Set(DI16(), 1 << kDropped));
    return hn::ShiftRight<kDropped>(hn::MaskedAddOr(level, odd, level, hn::Set(DI16(), 1)));
  }
};

#endif  // QUANTFUZZ_FUSED

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
