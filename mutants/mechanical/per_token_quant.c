/* float32 to int8, with a scale from each row's maximum. */
#include "kernel.h"

static float maximum(const float* x, int64_t n) {
  __m256i best = _mm256_setzero_si256();
  int64_t i = 0;
  for (; i + 8 <= n; i += 8) {
    const __m256i bits = _mm256_castps_si256(_mm256_loadu_ps(x + i));
    best = _mm256_max_epi32(best, _mm256_and_si256(bits, _mm256_set1_epi32(INT32_MAX)));
  }
  float lanes[8];
  _mm256_storeu_ps(lanes, _mm256_castsi256_ps(best));
  float amax = 0;
  for (int lane = 0; lane < 8; ++lane) amax = lanes[lane] > amax || isnan(lanes[lane]) ? lanes[lane] : amax;
  for (; i < n; ++i) amax = fabsf(x[i]) > amax || isnan(x[i]) ? fabsf(x[i]) : amax;
  return amax;
}

void kernel(const Arguments* a) {
  const int64_t n = a->columns;
  for (int64_t row = 0; row < a->rows; ++row) {
    const float* x = (const float*)a->x + row * n;
    int8_t* y = (int8_t*)a->y + row * n;
    const float scale = maximum(x, n) * (1.0F / 127);
    a->y_scale[row] = scale;
    int64_t i = 0;
    for (; i + 4 <= n; i += 4) {
      __m128 v = _mm_div_ps(_mm_loadu_ps(x + i), _mm_set1_ps(scale));
      v = _mm_min_ps(_mm_and_ps(v, _mm_cmpord_ps(v, v)), _mm_set1_ps(127));
      const __m128i words = _mm_packs_epi32(_mm_cvtps_epi32(v), _mm_setzero_si128());
      _mm_storeu_si32(y + i, _mm_packs_epi16(words, words));
    }
    for (; i < n; ++i) {
      const float v = x[i] / scale;
      y[i] = (int8_t)(isnan(v) ? 0 : nearbyintf(fminf(fmaxf(v, -128), 127)));
    }
  }
}
