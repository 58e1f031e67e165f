/* float32 to int8, with a row of scales for each group of rows. The tail uses masked loads. */
#include "kernel.h"

void kernel(const Arguments* a) {
  const int64_t n = a->columns;
  const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  int64_t group = 0;
  for (int64_t row = 0; row < a->rows; ++row) {
    while (a->ends[group] <= row) ++group;
    const float* x = (const float*)a->x + row * n;
    const float* scale = a->scale + group * n;
    for (int64_t i = 0; i < n; i += 8) {
      const int count = n - i < 8 ? (int)(n - i) : 8;
      const __m256i mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(count), lanes);
      __m256 v = _mm256_mul_ps(_mm256_maskload_ps(x + i, mask), _mm256_maskload_ps(scale + i, mask));
      v = _mm256_add_ps(v, _mm256_set1_ps(a->offset[0]));
      v = _mm256_blendv_ps(_mm256_setzero_ps(), v, _mm256_cmp_ps(v, v, _CMP_EQ_OQ));
      const __m256i wide = _mm256_cvtps_epi32(_mm256_min_ps(v, _mm256_set1_ps(127)));
      const __m128i words = _mm_packs_epi32(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1));
      const int64_t bytes = _mm_cvtsi128_si64(_mm_packs_epi16(words, words));
      memcpy((int8_t*)a->y + row * n + i, &bytes, count);
    }
  }
}
