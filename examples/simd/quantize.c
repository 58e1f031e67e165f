/* A float32 to int8 quantizer in AVX2 and its scalar twin, as docs/simd-kernels.md walks through them. */
#include <math.h>
#include <quantfuzz/function.h>

void quantize_scalar(const float* x, int8_t* y, size_t n, float scale) {
  for (size_t i = 0; i < n; ++i) y[i] = (int8_t)nearbyintf(fminf(fmaxf(x[i] / scale, -128.0F), 127.0F));
}
QF2_FUNCTION(run_scalar, quantize_scalar, QF2_X, QF2_Y, QF2_COUNT, QF2_SCALE)

#define KERNEL .op = "quantize", .supports = QF2_FLOAT32_TO_INT8, .recipe = "onnx"

#ifdef __x86_64__
#include <immintrin.h>

__attribute__((target("avx2"))) void quantize_avx2(const float* x, int8_t* y, size_t n, float scale) {
  size_t i = 0;
  for (; i + 8 <= n; i += 8) {
    __m256 value = _mm256_div_ps(_mm256_loadu_ps(x + i), _mm256_set1_ps(scale));
    /* The packs below saturate, but a value past 2^31 would convert to the lowest int32. */
    value = _mm256_min_ps(_mm256_set1_ps(127), value);
    const __m256i codes = _mm256_cvtps_epi32(value);
    const __m128i words = _mm_packs_epi32(_mm256_castsi256_si128(codes), _mm256_extracti128_si256(codes, 1));
    _mm_storeu_si64(y + i, _mm_packs_epi16(words, words));
  }
  quantize_scalar(x + i, y + i, n - i, scale);
}
QF2_FUNCTION(run_avx2, quantize_avx2, QF2_X, QF2_Y, QF2_COUNT, QF2_SCALE)

QF2_PLUGIN({KERNEL, .name = "scalar", .run = run_scalar},
           {KERNEL, .name = "avx2", .run = run_avx2, .cpu_features = "avx2"})
#else
QF2_PLUGIN({KERNEL, .name = "scalar", .run = run_scalar})
#endif
