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
#include "kernels/simd/bfloat16_tiles-inl.h"
#include "kernels/simd/decode-inl.h"
#include "kernels/simd/dequantize_tiles-inl.h"
#include "kernels/simd/encode-inl.h"
#include "kernels/simd/fused_dequantize-inl.h"
#include "kernels/simd/fused_quantize-inl.h"
#include "kernels/simd/fused_tiles-inl.h"
#include "kernels/simd/ggml-inl.h"
#include "kernels/simd/nvfp4-inl.h"
#include "kernels/simd/rows-inl.h"
#include "kernels/simd/tile_arithmetic-inl.h"
#include "kernels/simd/tile_peaks-inl.h"
#include "kernels/simd/tile_scales-inl.h"

#pragma pop_macro("HWY_INLINE")

HWY_BEFORE_NAMESPACE();
namespace quantfuzz::internal::HWY_NAMESPACE {

static FusedKernel fused(DType x, Arithmetic arithmetic, Offsets offsets, DType y, RoundMode mode) {
#if QUANTFUZZ_FUSED
  if (mode != RoundMode::round) return directed_quantizer(x, arithmetic, y);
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
  (void)x, (void)arithmetic, (void)offsets, (void)y, (void)mode;
#endif
  return {};
}

#if QUANTFUZZ_FUSED
template <TileArithmetic kArithmetic, class Numbers>
static BandKernel::Preparer float_preparer(DType x, std::size_t width) {
  const bool by_cells = x == DType::bfloat16 && CellReader<kArithmetic, Numbers>::takes(width);
  return by_cells ? prepare_for_cells<kArithmetic, Numbers> : prepare_for_floats<kArithmetic, Numbers>;
}

static BandKernel::Preparer band_preparer(DType x, std::size_t width, TileArithmetic arithmetic, DType y) {
  using enum TileArithmetic;
  using E4M3 = E4M3Numbers<true>;
  using E5M2 = E5M2Numbers<true>;
  switch (arithmetic) {
    case q8_0: return prepare_for_floats<q8_0, Int8Numbers>;
    case q4_0: return prepare_for_floats<q4_0, Int8Numbers>;
    case nvfp4: return nvfp4_preparer(x, width);
    case divide_affine:
      return y == DType::int8 ? prepare_for_floats<divide_affine, Int8Numbers>
                              : prepare_for_floats<divide_affine, UInt4Numbers>;
    case divide_by_power:
      return y == DType::float8_e4m3fn ? float_preparer<divide_by_power, E4M3>(x, width)
             : y == DType::float8_e5m2 ? float_preparer<divide_by_power, E5M2>(x, width)
                                       : float_preparer<divide_by_power, E2M1Numbers>(x, width);
    default:
      return y == DType::float8_e4m3fn ? float_preparer<divide, E4M3>(x, width)
             : y == DType::float8_e5m2 ? float_preparer<divide, E5M2>(x, width)
                                       : prepare_for_floats<divide, Int8Numbers>;
  }
}

static BandKernel band_kernel(DType x, std::size_t width, TileArithmetic arithmetic, DType y) {
  const BandKernel::Preparer prepare = band_preparer(x, width, arithmetic, y);
  if (!has_two_peaks(arithmetic)) return {peak_finder<Side::both>(x, width), nullptr, prepare};
  return {peak_finder<Side::above>(x, width), peak_finder<Side::below>(x, width), prepare};
}
#endif

static SimdTable make_table() {
  SimdTable table{.block = 4 * lanes(),
                  .decoder = decoder,
                  .encoder = encoder,
                  .compute = compute,
                  .adjust = adjust,
                  .fused = fused,
                  .load_tail = load_tail,
                  .store_tail = store_tail,
                  .stream = stream,
                  .repeat = repeat,
                  .update_maxima = update_maxima,
                  .block_encoder = block_encoder,
                  .compute_tiles = compute_tiles,
                  .update_extents = update_extents,
                  .reduce_magnitudes = reduce_magnitudes,
                  .find_scales = find_scales,
                  .find_ggml_scales = find_ggml_scales,
                  .pack_ggml = pack_ggml,
                  .unpack_ggml = unpack_ggml};
#if QUANTFUZZ_FUSED
  if (kFma) {
    table.band_kernel = band_kernel;
    table.dequantize_tiles = dequantize_tiles;
  }
#endif
  return table;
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
