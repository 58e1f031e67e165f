// Quantizes a 16-bit float to e4m3fn or e5m2 in 16-bit integer arithmetic, for one divisor and no offset.
//
// While x and the result are both normal, dividing adds an almost constant amount to the bits of x. Each
// sixteenth of a binade of x (a part) holds at most one point where the code increases, so one addend for
// each part can make the sum carry into the code at exactly that point. build() derives the addends by doing
// the float division for every significand.
#if defined(QUANTFUZZ_KERNELS_SIMD_FLOAT8_TABLE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_FLOAT8_TABLE_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_FLOAT8_TABLE_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_FLOAT8_TABLE_INL_H
#endif

#include <algorithm>
#include <array>

#include "kernels/simd/encode-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

#if QUANTFUZZ_FUSED

template <class Source, class Numbers>
class Float8Table {
 public:
  // For a shorter run, building the table takes longer than it saves.
  static constexpr std::size_t kMinLength = std::size_t{2} << Source::kFraction;

  // The scale must be positive and normal.
  HWY_INLINE void build(float scale) {
    const auto scale_bits = hwy::BitCastScalar<std::int32_t>(scale);
    const VF significand = from_bits(ints((scale_bits & kFractionBits) | power_bits(0)));
    alignas(64) std::array<std::int32_t, kMaxBlock / 4> needed;
    for (std::size_t first = 0; first < kParts; first += lanes()) {
      // Find the smallest addend that brings every x of the part up to its correct code. That addend takes no
      // x past its code.
      VI most = ints(hwy::LimitsMin<std::int32_t>());
      for (int step = 0; step < 1 << kPartBits; ++step) {
        const VI fraction = hn::Add(hn::ShiftLeft<kPartBits>(hn::Iota(DI(), first)), ints(step));
        const VF x = from_bits(hn::Or(hn::ShiftLeft<23 - kFraction>(fraction), ints(power_bits(0))));
        const VI code = hn::ShiftRight<Numbers::kSpare>(Numbers::shifted_code(hn::Div(x, significand)));
        most = hn::Max(most, hn::Sub(hn::ShiftLeft<kDropped>(code), fraction));
      }
      hn::StoreU(most, DI(), needed.data() + first);
    }

    // The addends of parts in which the code increases differ by under 0.18 of a binade. A far lower addend
    // belongs to a part with a constant code and can safely be raised, so all fit in a byte.
    const int top = *std::max_element(needed.begin(), needed.begin() + kParts);
    const int bottom = std::max(*std::min_element(needed.begin(), needed.begin() + kParts), top - 255);
    for (std::size_t part = 0; part < kParts; ++part) {
      addends_[part] = static_cast<std::uint8_t>(std::max(needed[part] - bottom, 0));
    }
    const int scale_exponent = (scale_bits >> 23) - 127;
    const int binades = -scale_exponent - Source::kBias;
    const int base = bottom + binades * (1 << kFraction);
    // The lookup works on bytes, and so puts the first addend in the upper byte of each lane as well.
    base_ = static_cast<std::uint16_t>(base - (addends_[0] << 8));
    // Limit the range of codes so that a subnormal x falls below lowest_, and Inf and NaN above highest_.
    lowest_ = std::max(kLeastNormalCode, ((1 << kFraction) + base + top - bottom) >> kDropped) + 1;
    highest_ = std::min(Numbers::kLimitCode, ((kInfinity + base) >> kDropped) - 1);
  }

  [[nodiscard]] HWY_INLINE bool covers_anything() const { return lowest_ <= highest_; }

  // Casts one block, unless some element that is not zero lies outside what the table covers.
  HWY_INLINE bool try_cast(const std::byte* x, VU8& codes) const {
    const VI16 first = load(DI16(), x);
    const VI16 second = load(DI16(), x + hn::Lanes(DU8()));
    const VI16 first_size = hn::And(first, hn::Set(DI16(), 0x7FFF));
    const VI16 second_size = hn::And(second, hn::Set(DI16(), 0x7FFF));
    const auto nonzero = hn::RebindMask(DU8(), hn::Gt(pack(DI8(), first_size, second_size), bytes(0)));
    const VU8 sizes = pack(DU8(), code_of(first_size), code_of(second_size));
    const VU8 excess =
        hn::SaturatedSub(hn::Sub(sizes, hn::Set(DU8(), lowest_)), hn::Set(DU8(), highest_ - lowest_));
    if (HWY_UNLIKELY(!hn::AllBits0(DU8(), hn::IfThenElseZero(nonzero, excess)))) return false;
    const VU8 signs = hn::BitCast(DU8(), pack(DI8(), first, second));
    codes =
        in_order<std::int64_t>(hn::OrAnd(hn::IfThenElseZero(nonzero, sizes), signs, hn::Set(DU8(), 0x80)));
    return true;
  }

 private:
  static constexpr std::size_t kParts = 16;
  static constexpr int kFraction = Source::kFraction;
  static constexpr int kPartBits = kFraction - 4;
  static constexpr int kLeastNormalCode = 1 << Numbers::kMantissaBits;
  static constexpr int kDropped = kFraction - Numbers::kMantissaBits;
  static constexpr int kInfinity = (2 * Source::kBias + 1) << kFraction;

  // A negative sum wraps to a value above every code, which try_cast() then rejects.
  [[nodiscard]] HWY_INLINE VI16 code_of(VI16 size) const {
    const auto bits = hn::BitCast(DU16(), size);
    const auto part = hn::And(hn::ShiftRight<kPartBits>(bits), hn::Set(DU16(), kParts - 1));
    const VU8 addend = hn::TableLookupBytes(hn::LoadDup128(DU8(), addends_.data()), hn::BitCast(DU8(), part));
    const auto sum = hn::Add(hn::Add(bits, hn::Set(DU16(), base_)), hn::BitCast(DU16(), addend));
    return hn::BitCast(DI16(), hn::ShiftRight<kDropped>(sum));
  }

  alignas(16) std::array<std::uint8_t, kParts> addends_{};
  std::uint16_t base_ = 0;
  int lowest_ = 1;  // The least and greatest codes that the table gets right.
  int highest_ = 0;
};

#endif  // QUANTFUZZ_FUSED

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
