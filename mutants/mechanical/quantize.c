/* float32 to int8, with one scale and offset. The body takes 32 elements, and the tail is scalar. */
#include "kernel.h"

static __m256i codes(const float* x, __m256 scale, __m256 offset) {
  __m256 v = _mm256_add_ps(_mm256_div_ps(_mm256_loadu_ps(x), scale), offset);
  v = _mm256_and_ps(v, _mm256_cmp_ps(v, v, _CMP_ORD_Q));
  return _mm256_cvtps_epi32(_mm256_min_ps(v, _mm256_set1_ps(127)));
}

void kernel(const Arguments* a) {
  const float* x = a->x;
  int8_t* y = a->y;
  const int64_t n = a->rows * a->columns;
  const __m256 scale = _mm256_set1_ps(a->scale[0]);
  const __m256 offset = _mm256_set1_ps(a->offset[0]);
  int64_t i = 0;
  for (; i + 32 <= n; i += 32) {
    const __m256i low = _mm256_packs_epi32(codes(x + i, scale, offset), codes(x + i + 8, scale, offset));
    const __m256i high =
        _mm256_packs_epi32(codes(x + i + 16, scale, offset), codes(x + i + 24, scale, offset));
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    _mm256_storeu_si256((__m256i*)(y + i), _mm256_permutevar8x32_epi32(_mm256_packs_epi16(low, high), order));
  }
  for (; i < n; ++i) {
    float v = x[i] / a->scale[0] + a->offset[0];
    if (isnan(v)) v = 0;
    if (v > 127) v = 127;
    if (v < -128) v = -128;
    y[i] = (int8_t)nearbyintf(v);
  }
}
