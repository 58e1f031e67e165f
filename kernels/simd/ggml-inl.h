// The scales of ggml's blocks, and the order of their codes.
#if defined(QUANTFUZZ_KERNELS_SIMD_GGML_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_GGML_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_GGML_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_GGML_INL_H
#endif

#include <array>
#include <cstring>

#include "kernels/ggml_layout.h"
#include "kernels/simd/arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

// The first value whose magnitude has these bits. There must be one.
HWY_INLINE float first_of_magnitude(const float* values, std::int32_t bits) {
  for (;; values += lanes()) {
    const auto matches = hn::Eq(magnitude_bits(hn::LoadU(DF(), values)), ints(bits));
    if (const std::intptr_t lane = hn::FindFirstTrue(DI(), matches); lane >= 0) return values[lane];
  }
}

// Q8_0 maps the largest magnitude to 127. Q4_0 maps the first value of that magnitude, with its sign, to -8.
inline void find_ggml_scales(GgmlType type, const float* values, std::size_t blocks, float* scales) {
  const bool signed_peak = type == GgmlType::q4_0;
  for (std::size_t block = 0; block < blocks; ++block, values += kGgmlElements) {
    VI largest = ints(0);
    for (std::size_t i = 0; i < kGgmlElements; i += lanes()) {
      const VI magnitudes = magnitude_bits(hn::LoadU(DF(), values + i));
      largest = hn::Max(largest, hn::IfThenElseZero(hn::FirstN(DI(), kGgmlElements - i), magnitudes));
    }
    const std::int32_t peak = hn::ReduceMax(DI(), largest);
    scales[block] =
        signed_peak && peak != 0 ? first_of_magnitude(values, peak) : hwy::BitCastScalar<float>(peak);
  }
  const VF code = floats(signed_peak ? -8 : 127);
  for (std::size_t i = 0; i < blocks; i += lanes())
    hn::StoreU(divide(hn::LoadU(DF(), scales + i), code), DF(), scales + i);
}

// Half of a block's codes. Byte j of Q4_0's codes has element j in its low nibble, and j + 16 in its high
// one.
using GgmlHalf = hn::FixedTag<std::uint8_t, kGgmlElements / 2>;

// The float16 scales of a strip's blocks, side by side. In a tensor they lie apart, and may be misaligned.
using GgmlScales = std::array<std::uint16_t, kStripElements / kGgmlElements + kMaxBlock / 4>;

template <GgmlType kType>
HWY_INLINE void pack_ggml_blocks(const GgmlScales& scales, const std::byte* codes, std::size_t blocks,
                                 std::byte* to) {
  const GgmlHalf d;
  HWY_UNROLL(4)
  for (std::size_t block = 0; block < blocks;
       ++block, codes += kGgmlElements, to += ggml_block_bytes(kType)) {
    std::memcpy(to, &scales[block], kGgmlScaleBytes);
    if constexpr (kType == GgmlType::q8_0) {
      std::memcpy(to + kGgmlScaleBytes, codes, kGgmlElements);
    } else {
      const auto low = hn::Min(load(d, codes), hn::Set(d, 15));
      const auto high = hn::Min(load(d, codes + kGgmlElements / 2), hn::Set(d, 15));
      store(hn::Or(low, hn::ShiftLeft<4>(high)), d, to + kGgmlScaleBytes);
    }
  }
}

inline void pack_ggml(GgmlType type, const float* scales, const std::byte* codes, std::size_t blocks,
                      std::byte* to) {
  GgmlScales halves;
  for (std::size_t i = 0; i < blocks; i += lanes())
    hn::StoreU(to_half(hn::LoadU(DF(), scales + i)), Narrow<std::uint16_t>(), &halves[i]);
  if (type == GgmlType::q8_0) return pack_ggml_blocks<GgmlType::q8_0>(halves, codes, blocks, to);
  pack_ggml_blocks<GgmlType::q4_0>(halves, codes, blocks, to);
}

inline void unpack_ggml(GgmlType type, const std::byte* from, std::size_t blocks, float* scales,
                        std::byte* codes) {
  const GgmlHalf d;
  GgmlScales halves{};
  for (std::size_t block = 0; block < blocks;
       ++block, codes += kGgmlElements, from += ggml_block_bytes(type)) {
    std::memcpy(&halves[block], from, kGgmlScaleBytes);
    if (type == GgmlType::q8_0) {
      std::memcpy(codes, from + kGgmlScaleBytes, kGgmlElements);
    } else {
      const auto pairs = load(d, from + kGgmlScaleBytes);
      store(hn::And(pairs, hn::Set(d, 15)), d, codes);
      store(hn::ShiftRight<4>(pairs), d, codes + kGgmlElements / 2);
    }
  }
  for (std::size_t i = 0; i < blocks; i += lanes())
    hn::StoreU(from_half(hn::LoadU(Narrow<std::uint16_t>(), &halves[i])), DF(), scales + i);
}

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
