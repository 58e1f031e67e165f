// Encodes tiles of bfloat16 as 8- or 4-bit floats in 16-bit integer lanes, with no float arithmetic.
//
// A *level* is the bits of |x| less those of its tile's origin, a value so small that anything up to it
// becomes 0. The levels are cut into 16 *cells*, in each of which the code rises at most once. A table holds
// an addend for each cell, which makes the sum carry into the code at exactly that level. The origin moves
// with the exponent of the scale, so a table depends only on the scale's significand, and each format has few
// of those.
#if defined(QUANTFUZZ_KERNELS_SIMD_BFLOAT16_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_BFLOAT16_TILES_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_BFLOAT16_TILES_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_BFLOAT16_TILES_INL_H
#endif

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/simd/fused_tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

#if QUANTFUZZ_FUSED

inline constexpr int kBinade = 1 << FromBFloat16::kFraction;  // In levels.

// The cells of an 8-bit float: the sixteenths of a binade, the same in every binade. They do not serve
// results that are subnormal. A sum gives a *step*, which is a code counted from one binade below the origin.
template <class Numbers>
struct Cells {
  static constexpr int kMantissa = Numbers::kMantissaBits;
  static constexpr int kDropped = FromBFloat16::kFraction - kMantissa;
  static constexpr int kOriginExponent = Numbers::kLeastExponent - kMantissa - 2;
  static constexpr int kLevelOfScale = -kOriginExponent * kBinade;
  static constexpr int kStepOfZero = (kMantissa + 2) << kMantissa;
  static constexpr int kBias = kStepOfZero << kDropped;

  // The table is made from the binade in which x / scale is about 1 to 2, and from a code below that.
  static constexpr int kFirstCode = -Numbers::kLeastExponent << kMantissa;
  static constexpr int start(int cell) { return kLevelOfScale + cell * kBinade / 16; }

  static HWY_INLINE VI16 addends(VU8 table, VI16 level) {
    // The top bit makes the upper byte of the result 0.
    const VI16 cell = hn::OrAnd(hn::Set(DI16(), -0x8000), hn::ShiftRight<3>(level), hn::Set(DI16(), 15));
    return hn::TableLookupBytesOr0(table, cell);
  }
};

// e2m1 has so few codes that cells of 48 levels cover them all. The code first rises just past level 64.
template <>
struct Cells<E2M1Numbers> {
  static constexpr int kDropped = 6;
  static constexpr int kLevelOfScale = 2 * kBinade + 66;
  static constexpr int kLevels = 15 * 48;
  // The lookup puts the first addend, which is always 255, in the upper byte of each lane, and so subtracts
  // this.
  static constexpr int kBias = 256;

  static constexpr int kFirstCode = 0;
  static constexpr int start(int cell) { return 48 * cell; }

  static HWY_INLINE VI16 addends(VU8 table, VI16 level) {
    return hn::TableLookupBytes(table, hn::MulHigh(level, hn::Set(DI16(), 0x10000 / 48 + 1)));
  }
};

// Band::origin holds each origin in both halves of a word, since words are the cheapest to broadcast.
HWY_INLINE VI in_both_halves(VI origin) { return hn::OrAnd(hn::ShiftLeft<16>(origin), origin, ints(0xFFFF)); }

template <class Numbers>
HWY_INLINE VI16 cell_steps(VI16 x, VI origins, VU8 table) {
  const auto size = hn::And(hn::BitCast(DU16(), x), hn::Set(DU16(), 0x7FFF));
  const VI16 level = hn::BitCast(DI16(), hn::SaturatedSub(size, hn::BitCast(DU16(), origins)));
  return hn::ShiftRight<Cells<Numbers>::kDropped>(hn::Add(level, Cells<Numbers>::addends(table, level)));
}

template <class Numbers>
constexpr int origin_for(float divisor) {
  return (std::bit_cast<int>(divisor) >> 16) - Cells<Numbers>::kLevelOfScale;
}

// The table for tiles in which x becomes scaled(x), which is x / divisor but for its rounding. The origin is
// origin_for(divisor), or for e2m1 up to 24 less.
template <class Numbers, class Scaled>
CellTable make_cell_table(int origin, float divisor, const Scaled& scaled) {
  using Layout = Cells<Numbers>;
  // The least level that has this code. It is that of the bfloat16 nearest to the tie below the code, or the
  // next.
  const auto first_level = [&](int code) {
    if (code > Numbers::kLimitCode) return 0x8000;
    const float tie = (Numbers::value_of(code - 1) + Numbers::value_of(code)) / 2;
    const int nearest = (std::bit_cast<int>(tie * divisor) + 0x8000) >> 16;
    const float value = scaled(std::bit_cast<float>(nearest << 16));
    return nearest - origin + ((code % 2 == 0 ? value >= tie : value > tie) ? 0 : 1);
  };
  CellTable table;
  int code = Layout::kFirstCode;
  int rise = first_level(code + 1);
  for (int cell = 0; cell < 16; ++cell) {
    while (rise <= Layout::start(cell)) rise = first_level(++code + 1);
    const int addend = rise < Layout::start(cell + 1) ? ((code + 1) << Layout::kDropped) - rise
                                                      : (code << Layout::kDropped) - Layout::start(cell);
    table[cell] = static_cast<std::uint8_t>(std::clamp(addend + Layout::kBias, 0, 255));
  }
  return table;
}

// For a float32 scale: a table for each significand of a peak.
template <class Numbers>
HWY_NOINLINE std::array<CellTable, kBinade> make_tables_for_peaks() {
  std::array<CellTable, kBinade> tables;
  for (int i = 0; i < kBinade; ++i) {
    const float scale = std::bit_cast<float>(power_bits(0) + (i << 16)) / Numbers::kLimitValue;
    tables[i] =
        make_cell_table<Numbers>(origin_for<Numbers>(scale), scale, [&](float x) { return x / scale; });
  }
  return tables;
}

// The 8-bit codes of a block whose halves have these scales, by division.
template <class Numbers>
QUANTFUZZ_REPEATED VU8 divided_block(const std::byte* x, float first, float second) {
  VF a;
  VF b;
  VF c;
  VF d;
  read_block<FromBFloat16>(x, a, b, c, d);
  return in_order(Numbers::codes(hn::Div(a, floats(first)), hn::Div(b, floats(first)),
                                 hn::Div(c, floats(second)), hn::Div(d, floats(second))));
}

// Finds the origin and the table for each vector of a row. Loads limit its speed, so it makes only those that
// the arithmetic needs: MX has one table, and a float32 scale serves whole blocks.
template <TileArithmetic kArithmetic, class Numbers>
class CellReader {
 public:
  static constexpr bool kWholeBlocks = kArithmetic == TileArithmetic::divide;

  static HWY_INLINE bool takes(std::size_t width) { return width % ((kWholeBlocks ? 4 : 2) * lanes()) == 0; }

  HWY_INLINE explicit CellReader(const Band& band)
      : band_(band),
        tables_(band.tables->data()),
        tiles_per_element_(band.tiles_per_element),
        only_table_(*band.tables) {}

  [[nodiscard]] HWY_INLINE std::size_t tile_of(std::size_t i) const { return (i * tiles_per_element_) >> 32; }

  // The steps of `x`, which is vector kVector of the block at element i.
  template <int kVector>
  [[nodiscard]] HWY_INLINE VI16 steps(VI16 x, std::size_t i) const {
    const std::size_t tile = tile_of(kWholeBlocks ? i : i + kVector * hn::Lanes(DI16()));
    const std::uint8_t* const table =
        kArithmetic == TileArithmetic::divide_by_power ? only_table_.data() : tables_ + band_.table[tile];
    return cell_steps<Numbers>(x, ints(band_.origin[tile]), hn::LoadDup128(DU8(), table));
  }

 private:
  const Band& band_;
  const std::uint8_t* tables_;
  std::uint64_t tiles_per_element_;
  CellTable only_table_;  // No store can alias this copy, so it stays in a register.
};

// Returns the steps of the block at element i, and its signs as the top bits of bytes. Both are in the order
// that pack() leaves.
template <class Reader>
HWY_INLINE VU8 read_steps(const Reader& reader, const BandRow& row, std::size_t i, VU8& signs) {
  prefetch_block(row.x + 2 * i, 2, row.prefetch);
  const VI16 first = load(DI16(), row.x + 2 * i);
  const VI16 second = load(DI16(), row.x + 2 * i + hn::Lanes(DU8()));
  signs = hn::BitCast(DU8(), pack(DI8(), first, second));
  return pack(DU8(), reader.template steps<0>(first, i), reader.template steps<1>(second, i));
}

template <class Reader>
void encode_e2m1_by_cells(const Band& band, const BandRow& shared) {
  const BandRow row = shared;  // No store can alias a local copy, so it stays in registers.
  const Reader reader(band);
  const auto nibbles = [&](std::size_t i) HWY_ATTR {
    VU8 signs;
    const VU8 sizes = read_steps(reader, row, i, signs);
    return hn::OrAnd(sizes, hn::BitCast(DU8(), hn::ShiftRight<4>(hn::BitCast(DU16(), signs))),
                     hn::Set(DU8(), 8));
  };
  const std::size_t block = 4 * lanes();
  const std::size_t count = band.tiles * band.width;
  std::size_t i = 0;
  for (; i + 2 * block <= count; i += 2 * block) {
    store_all(DU8(), row.y + i / 2, row.stream,
              ToInt4::paired_nibbles<std::int32_t>(nibbles(i), nibbles(i + block)));
  }
  if (i < count) store_nibbles(in_order<std::int64_t>(nibbles(i)), row.y + i / 2, row.stream);
}

template <TileArithmetic kArithmetic, class Numbers>
void encode_float8_by_cells(const Band& band, const BandRow& shared) {
  // Results in the first binade above the origin are 0, and those in the next few are subnormal.
  constexpr int kStepOfZero = Cells<Numbers>::kStepOfZero;
  constexpr int kLeastSubnormal = 2 << Numbers::kMantissaBits;
  constexpr int kLeastNormal = kStepOfZero + (1 << Numbers::kMantissaBits);
  const BandRow row = shared;
  const CellReader<kArithmetic, Numbers> reader(band);
  const auto all = [](std::uint8_t value) HWY_ATTR { return hn::Set(DU8(), value); };
  const std::size_t block = 4 * lanes();
  const std::size_t count = band.tiles * band.width;
  for (std::size_t i = 0; i < count; i += block) {
    // Float32 scales often come with tiles so tall that their band outgrows the L2 cache.
    if constexpr (kArithmetic == TileArithmetic::divide) prefetch_block(row.x + 2 * i, 2, row.next_row);
    VU8 signs;
    const VU8 steps = read_steps(reader, row, i, signs);
    const auto subnormal = hn::Lt(hn::Sub(steps, all(kLeastSubnormal)), all(kLeastNormal - kLeastSubnormal));
    const VU8 sizes = hn::Min(hn::SaturatedSub(steps, all(kStepOfZero)), all(Numbers::kLimitCode));
    VU8 codes = in_order<std::int64_t>(hn::OrAnd(sizes, signs, all(0x80)));
    if (HWY_UNLIKELY(!hn::AllFalse(DU8(), subnormal))) {
      codes = divided_block<Numbers>(row.x + 2 * i, band.scale[reader.tile_of(i)],
                                     band.scale[reader.tile_of(i + block / 2)]);
    }
    store_all(DU8(), row.y + i, row.stream, codes);
  }
}

// Finds float32 or MX scales, and each tile's origin and table. Leaves to float32 a band in which an origin
// is so low that a subnormal x could matter.
template <TileArithmetic kArithmetic, class Numbers>
BandKernel::Encoder prepare_for_cells(Band& band) {
  constexpr bool kMx = kArithmetic == TileArithmetic::divide_by_power;
  const bool served = find_band_scales<kArithmetic>(band, [&](std::size_t first, VI peak, VF scale) HWY_ATTR {
    const VI origin = hn::Sub(hn::ShiftRight<16>(bits_of(scale)), ints(Cells<Numbers>::kLevelOfScale));
    hn::StoreU(in_both_halves(origin), DI(), &band.origin[first]);
    if constexpr (!kMx)
      hn::StoreU(hn::And(hn::ShiftRight<12>(peak), ints(127 << 4)), DI(), &band.table[first]);
    const auto high = hn::Ge(origin, ints(kBinade));
    // Zeros have level 0 whatever the origin, but a float32 scale of 0 makes them NaN.
    return kMx ? hn::Or(high, hn::Eq(peak, ints(0))) : high;
  });
  if (!served) return prepare_for_floats<kArithmetic, Numbers>(band);

  if constexpr (kMx) {
    static const CellTable kTable =
        make_cell_table<Numbers>(origin_for<Numbers>(1), 1, [](float x) { return x; });
    band.tables = &kTable;
  } else {
    static const std::array<CellTable, kBinade> kTables = make_tables_for_peaks<Numbers>();
    band.tables = kTables.data();
  }
  if constexpr (std::is_same_v<Numbers, E2M1Numbers>) {
    return encode_e2m1_by_cells<CellReader<kArithmetic, Numbers>>;
  } else {
    return encode_float8_by_cells<kArithmetic, Numbers>;
  }
}

#endif  // QUANTFUZZ_FUSED

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
