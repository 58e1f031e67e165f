// NVFP4 from bfloat16. Its tiles are so short that their scales would take a third of the time in float32.
// But a scale is the e4m3fn cast of a bfloat16 peak, so it comes from a table of cells, as the codes do.
#if defined(QUANTFUZZ_KERNELS_SIMD_NVFP4_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_NVFP4_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_NVFP4_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_NVFP4_INL_H
#endif

#include <type_traits>

#include "kernels/simd/bfloat16_tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

#if QUANTFUZZ_FUSED

using Nvfp4ScaleNumbers = E4M3Numbers<true>;

inline HWY_NOINLINE void make_nvfp4_tables(float global_scale, Nvfp4Tables& tables) {
  constexpr int kSignificands = Nvfp4Tables::kSignificands;
  constexpr float kHighest = E2M1Numbers::kLimitValue;
  tables.global_scale = global_scale;
  tables.peak_origin = origin_for<Nvfp4ScaleNumbers>(kHighest * global_scale);
  tables.for_peaks =
      make_cell_table<Nvfp4ScaleNumbers>(tables.peak_origin, kHighest * global_scale,
                                         [&](float peak) { return peak / kHighest / global_scale; });
  // An origin comes from adding the bits of the two scales. That falls short of the bits of their product by
  // at most 0.18 of a binade, which make_cell_table() allows.
  tables.origin_of_one = origin_for<E2M1Numbers>(global_scale);
  for (int i = 0; i < kSignificands; ++i) {
    const float scale = 1 + static_cast<float>(i) / kSignificands;
    const float factor = 1 / global_scale / scale;
    tables.for_codes[i] =
        make_cell_table<E2M1Numbers>(tables.origin_of_one + i * kBinade / kSignificands, scale * global_scale,
                                     [&](float x) { return x * factor; });
  }
  for (std::size_t i = 0; i < tables.for_pairs.size(); i += 4) {
    tables.for_pairs[i] = tables.for_pairs[i + 1] = tables.for_codes[i / 4 % kSignificands];
    tables.for_pairs[i + 2] = tables.for_pairs[i + 3] = tables.for_codes[i / 4 / kSignificands];
  }
}

// A CellReader for vectors of two tiles. Band::origin and Band::table then have a word for each such pair.
class CellPairReader {
 public:
  HWY_INLINE explicit CellPairReader(const Band& band) : band_(band), tables_(band.tables->data()) {}

  template <int kVector>
  [[nodiscard]] HWY_INLINE VI16 steps(VI16 x, std::size_t i) const {
    const std::size_t pair = i / 32 + kVector;
    // Each 128 bits picks the half of the word that belongs to its tile.
    const VI16 half = hn::ConcatUpperLower(DI16(), hn::Set(DI16(), 0x0302), hn::Set(DI16(), 0x0100));
    const VI origins = hn::BitCast(DI(), hn::TableLookupBytes(ints(band_.origin[pair]), half));
    return cell_steps<E2M1Numbers>(x, origins, hn::Load(DU8(), tables_ + band_.table[pair]));
  }

 private:
  const Band& band_;
  const std::uint8_t* tables_;
};

// Leaves to float32 a band with a global scale that is not ordinary, or with a peak far beyond the largest
// scale.
template <bool kPairs>
BandKernel::Encoder prepare_nvfp4_for_cells(Band& band) {
  using ScaleNumbers = Nvfp4ScaleNumbers;
  constexpr auto kInFloats = prepare_for_floats<TileArithmetic::nvfp4, E2M1Numbers>;
  constexpr int kCodeOfOne = 7 * Nvfp4Tables::kSignificands;
  if (!hn::AllTrue(DF(), is_ordinary(floats(band.rule.global_scale)))) return kInFloats(band);
  Nvfp4Tables& tables = *band.nvfp4_tables;
  if (tables.global_scale != band.rule.global_scale) make_nvfp4_tables(band.rule.global_scale, tables);
  const auto all = [](int value) HWY_ATTR { return hn::Set(DI16(), static_cast<std::int16_t>(value)); };
  const VU8 for_peaks = hn::LoadDup128(DU8(), tables.for_peaks.data());
  const VI peak_origin = hn::BitCast(DI(), all(tables.peak_origin));
  const VI16 origin_of_zero = all(tables.origin_of_one - (kCodeOfOne << 4));
  const std::size_t n = lanes();
  const std::size_t tiles = band.tiles;
  std::byte* const scales = band.stored_scales;
  VI16 highest_level = all(0);
  for (std::size_t i = 0; i < tiles; i += 2 * n) {
    const VI16 peaks =
        hn::ConcatOdd(DI16(), hn::BitCast(DI16(), load_bits(&band.above[i + n < tiles ? i + n : i])),
                      hn::BitCast(DI16(), load_bits(&band.above[i])));
    const VI16 steps = cell_steps<ScaleNumbers>(peaks, peak_origin, for_peaks);
    const VI16 codes = hn::Clamp(hn::Sub(steps, all(Cells<ScaleNumbers>::kStepOfZero)),
                                 all(Nvfp4Tables::kSignificands), all(ScaleNumbers::kLimitCode));
    const hn::Rebind<std::uint8_t, DU16> d;
    store_for_tiles(hn::TruncateTo(d, hn::BitCast(DU16(), codes)), d, scales, i, tiles);

    const VI16 in_levels = hn::ShiftLeft<4>(codes);
    const VI16 origins = hn::Add(in_levels, origin_of_zero);
    const VI16 offsets = hn::And(in_levels, all(7 << 4));
    highest_level = hn::Max(highest_level, hn::Sub(peaks, origins));
    if constexpr (kPairs) {
      const VI16 weights = hn::BitCast(DI16(), ints(4 + (4 * Nvfp4Tables::kSignificands << 16)));
      hn::StoreU(hn::BitCast(DI(), origins), DI(), &band.origin[i / 2]);
      hn::StoreU(hn::WidenMulPairwiseAdd(DI(), offsets, weights), DI(), &band.table[i / 2]);
    } else {
      hn::StoreU(in_both_halves(hn::PromoteLowerTo(DI(), origins)), DI(), &band.origin[i]);
      hn::StoreU(in_both_halves(hn::PromoteUpperTo(DI(), origins)), DI(), &band.origin[i + n]);
      hn::StoreU(hn::PromoteLowerTo(DI(), offsets), DI(), &band.table[i]);
      hn::StoreU(hn::PromoteUpperTo(DI(), offsets), DI(), &band.table[i + n]);
    }
  }
  if (!hn::AllTrue(DI16(), hn::Lt(highest_level, all(Cells<E2M1Numbers>::kLevels)))) return kInFloats(band);
  band.tables = kPairs ? tables.for_pairs.data() : tables.for_codes.data();
  return encode_e2m1_by_cells<
      std::conditional_t<kPairs, CellPairReader, CellReader<TileArithmetic::nvfp4, E2M1Numbers>>>;
}

inline BandKernel::Preparer nvfp4_preparer(DType x, std::size_t width) {
  constexpr bool kHasPairs = HWY_TARGET == HWY_AVX3;  // Nvfp4Tables::for_pairs suits only 512 bits.
  if (x == DType::bfloat16 && width != lanes()) return prepare_nvfp4_for_cells<false>;
  if (x == DType::bfloat16 && kHasPairs) return prepare_nvfp4_for_cells<kHasPairs>;
  return prepare_for_floats<TileArithmetic::nvfp4, E2M1Numbers>;
}

#endif  // QUANTFUZZ_FUSED

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
