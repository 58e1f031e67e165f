/* int8 to float32, with a scale and an offset for each 32 columns of a row. */
#include "kernel.h"

void kernel(const Arguments* a) {
  const int64_t n = a->columns;
  const int64_t groups = (n + 31) / 32;
  for (int64_t row = 0; row < a->rows; ++row) {
    const int8_t* x = (const int8_t*)a->x + row * n;
    float* y = (float*)a->y + row * n;
    for (int64_t group = 0; group < groups; ++group) {
      const float scale = a->scale[row * groups + group];
      const float offset = a->offset[row * groups + group];
      const int64_t end = group + 1 < groups ? (group + 1) * 32 : n;
      int64_t i = group * 32;
      for (; i + 8 <= end; i += 8) {
        const __m256 v = _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadu_si64(x + i)));
        _mm256_storeu_ps(y + i,
                         _mm256_mul_ps(_mm256_add_ps(v, _mm256_set1_ps(offset)), _mm256_set1_ps(scale)));
      }
      for (; i < end; ++i) y[i] = ((float)x[i] + offset) * scale;
    }
  }
}
