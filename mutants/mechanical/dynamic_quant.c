/* float32 to int8, with a scale from the maximum of each tile of 32. A short tile goes through buffers. */
#include "kernel.h"

static float maximum(const __m256* v) {
  const __m256 sign = _mm256_set1_ps(-0.0F);
  __m256 best = _mm256_andnot_ps(sign, v[0]);
  for (int k = 1; k < 4; ++k) best = _mm256_max_ps(best, _mm256_andnot_ps(sign, v[k]));
  __m128 half = _mm_max_ps(_mm256_castps256_ps128(best), _mm256_extractf128_ps(best, 1));
  half = _mm_max_ps(half, _mm_movehl_ps(half, half));
  return _mm_cvtss_f32(_mm_max_ss(half, _mm_shuffle_ps(half, half, 1)));
}

static float quantize_tile(const float* x, int8_t* y) {
  __m256 v[4];
  for (int k = 0; k < 4; ++k) v[k] = _mm256_loadu_ps(x + k * 8);
  const float scale = maximum(v) / 127;
  __m256i codes[4];
  for (int k = 0; k < 4; ++k) {
    const __m256 quotient = _mm256_div_ps(v[k], _mm256_set1_ps(scale));
    codes[k] = _mm256_cvtps_epi32(_mm256_min_ps(quotient, _mm256_set1_ps(127)));
  }
  const __m256i low = _mm256_packs_epi32(codes[0], codes[1]);
  const __m256i bytes = _mm256_packs_epi16(low, _mm256_packs_epi32(codes[2], codes[3]));
  const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
  _mm256_storeu_si256((__m256i*)y, _mm256_permutevar8x32_epi32(bytes, order));
  return scale;
}

void kernel(const Arguments* a) {
  const int64_t n = a->columns;
  const int64_t tiles = (n + 31) / 32;
  for (int64_t row = 0; row < a->rows; ++row) {
    const float* x = (const float*)a->x + row * n;
    int8_t* y = (int8_t*)a->y + row * n;
    float* scales = a->y_scale + row * tiles;
    for (int64_t tile = 0; tile < n / 32; ++tile) scales[tile] = quantize_tile(x + tile * 32, y + tile * 32);
    const int64_t rest = n % 32;
    if (rest == 0) continue;
    float padded[32] = {0};
    int8_t codes[32];
    memcpy(padded, x + n - rest, rest * sizeof(float));
    scales[tiles - 1] = quantize_tile(padded, codes);
    memcpy(y + n - rest, codes, rest);
  }
}
