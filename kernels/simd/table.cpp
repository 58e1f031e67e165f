// Compiles the vector code once for each target.
#include "kernels/simd/table.h"

#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/table.cpp"
#include <hwy/base.h>
#include <hwy/foreach_target.h>

// The System V ABI passes an EMU128 vector as two 64-bit integers, and clang fails to recover the lanes from
// them even after inlining. ms_abi keeps the lanes apart, which makes EMU128 up to three times as fast. All
// these functions are inlined, so no actual call uses that convention.
#pragma push_macro("HWY_INLINE")
#if HWY_TARGET == HWY_EMU128 && HWY_ARCH_X86_64 && HWY_COMPILER_CLANG && defined(__OPTIMIZE__)
#undef HWY_INLINE
#define HWY_INLINE inline __attribute__((always_inline, ms_abi))
#endif

#include "kernels/simd/arithmetic-inl.h"
#include "kernels/simd/decode-inl.h"
#include "kernels/simd/encode-inl.h"
#include "kernels/simd/fused_dequantize-inl.h"
#include "kernels/simd/fused_quantize-inl.h"
#include "kernels/simd/ggml-inl.h"
#include "kernels/simd/rows-inl.h"
#include "kernels/simd/tile_arithmetic-inl.h"
#include "kernels/simd/tile_scales-inl.h"

#pragma pop_macro("HWY_INLINE")

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

static FusedKernel fused(DType x, Arithmetic arithmetic, Offsets offsets, DType y) {
#if QUANTFUZZ_FUSED
  switch (arithmetic) {
    case Arithmetic::divide:
    case Arithmetic::multiply:
    case Arithmetic::multiply_short: return fused_quantizer(x, arithmetic, offsets, y);
    case Arithmetic::dequantize:
    case Arithmetic::dequantize_half: return fused_dequantizer(x, arithmetic, y);
    case Arithmetic::none:
    case Arithmetic::multiply_twice: break;
  }
#else
  (void)x, (void)arithmetic, (void)offsets, (void)y;
#endif
  return {};
}

static SimdTable make_table() {
  return {.block = 4 * lanes(),
          .decoder = decoder,
          .encoder = encoder,
          .compute = compute,
          .adjust = adjust,
          .fused = fused,
          .load_tail = load_tail,
          .store_tail = store_tail,
          .repeat = repeat,
          .update_maxima = update_maxima,
          .block_encoder = block_encoder,
          .compute_tiles = compute_tiles,
          .update_extents = update_extents,
          .reduce_magnitudes = reduce_magnitudes,
          .find_scales = find_scales,
          .find_ggml_scales = find_ggml_scales,
          .pack_ggml_codes = pack_ggml_codes,
          .unpack_ggml_codes = unpack_ggml_codes};
}

}  // namespace quantfuzz::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quantfuzz::internal {

std::span<const CompiledTarget> compiled_targets() {
  static constexpr CompiledTarget kTargets[] = {
#if HWY_TARGETS & HWY_AVX3
      {"AVX3", HWY_AVX3, N_AVX3::make_table},
#endif
#if HWY_TARGETS & HWY_AVX2
      {"AVX2", HWY_AVX2, N_AVX2::make_table},
#endif
#if HWY_TARGETS & HWY_SSE4
      {"SSE4", HWY_SSE4, N_SSE4::make_table},
#endif
#if HWY_TARGETS & HWY_SVE
      {"SVE", HWY_SVE, N_SVE::make_table},
#endif
#if HWY_TARGETS & HWY_NEON_WITHOUT_AES
      {"NEON", HWY_NEON_WITHOUT_AES, N_NEON_WITHOUT_AES::make_table},
#endif
      {"EMU128", HWY_EMU128, N_EMU128::make_table},
  };
  return kTargets;
}

}  // namespace quantfuzz::internal
#endif
