// Quantizes bfloat16 to int4 with a scale for each position. A 32-bit lane of x and a byte of y each hold two
// elements, so even and odd elements go through separate vectors and need no shuffle until the end.
#if defined(QUANTFUZZ_KERNELS_SIMD_FUSED_PAIRS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QUANTFUZZ_KERNELS_SIMD_FUSED_PAIRS_INL_H
#undef QUANTFUZZ_KERNELS_SIMD_FUSED_PAIRS_INL_H
#else
#define QUANTFUZZ_KERNELS_SIMD_FUSED_PAIRS_INL_H
#endif

#include "kernels/simd/encode-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

#if QUANTFUZZ_FUSED

inline void split_pairs(const float* from, std::size_t count, float* even, float* odd) {
  for (std::size_t pair = 0; 2 * pair < count; pair += lanes()) {
    const VF first = hn::LoadU(DF(), from + 2 * pair);
    const VF second = hn::LoadU(DF(), from + 2 * pair + lanes());
    hn::StoreU(hn::ConcatEven(DF(), second, first), DF(), even + pair);
    hn::StoreU(hn::ConcatOdd(DF(), second, first), DF(), odd + pair);
  }
}

// Requires one offset for all elements, and a 16-bit scale: x * scale is then exact, so an FMA is safe.
inline void quantize_pairs(const FusedWork& shared) {
  const FusedWork work = shared;  // No store can alias a local copy, so it stays in registers.
  const std::size_t n = lanes();
  const float offset = work.offset[0];
  for (std::size_t run = 0; run < work.runs; ++run) {
    const std::byte* const x = work.x + run * work.x_stride;
    std::byte* const y = work.y + run * work.y_stride;
    for (std::size_t pair = 0; 2 * pair < work.length; pair += 4 * n) {
      for (std::size_t line = 0; line < 16 * n; line += 64) prefetch(x, 4 * pair + work.prefetch + line);
      const auto code = [&](VI bits, const float* scales) HWY_ATTR {
        return convert_nearest(hn::MulAdd(from_bits(bits), hn::LoadU(DF(), scales), floats(offset)));
      };
      const auto even = [&](std::size_t i) HWY_ATTR {
        return code(hn::ShiftLeft<16>(load(DI(), x + 4 * i)), work.even_scale + i);
      };
      const auto odd = [&](std::size_t i) HWY_ATTR {
        return code(hn::And(load(DI(), x + 4 * i), ints(-0x10000)), work.odd_scale + i);
      };
      const VI8 low = pack(DI8(), even(pair), even(pair + n), even(pair + 2 * n), even(pair + 3 * n));
      const VI8 high = pack(DI8(), odd(pair), odd(pair + n), odd(pair + 2 * n), odd(pair + 3 * n));
      if (HWY_UNLIKELY(!BiasedInt4::serves(low, high))) {
        work.redo(shared, run, 2 * pair, 8 * n);
        continue;
      }
      const VU8 shifted =
          hn::BitCast(DU8(), hn::ShiftLeft<4>(hn::BitCast(DU16(), BiasedInt4::nibbles(high))));
      store_all(DU8(), y + pair, work.stream,
                BiasedInt4::lowered(in_order(hn::Or(BiasedInt4::nibbles(low), shifted))));
    }
  }
}

#endif  // QUANTFUZZ_FUSED

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
