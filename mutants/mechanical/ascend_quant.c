/* float32 to packed int4, with a scale and an offset for each column. The tail goes through a buffer. */
#include "kernel.h"

static uint32_t nibbles(const float* x, const float* scale, const float* offset) {
  __m256 v = _mm256_mul_ps(_mm256_loadu_ps(x), _mm256_loadu_ps(scale));
  v = _mm256_add_ps(v, _mm256_loadu_ps(offset));
  v = _mm256_andnot_ps(_mm256_cmp_ps(v, v, _CMP_UNORD_Q), v);
  v = _mm256_max_ps(_mm256_min_ps(v, _mm256_set1_ps(7)), _mm256_set1_ps(-8));
  __m256i bits = _mm256_and_si256(_mm256_cvtps_epi32(v), _mm256_set1_epi32(15));
  bits = _mm256_sllv_epi32(bits, _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
  __m128i half = _mm_or_si128(_mm256_castsi256_si128(bits), _mm256_extracti128_si256(bits, 1));
  half = _mm_or_si128(half, _mm_srli_si128(half, 8));
  return _mm_cvtsi128_si32(half) | _mm_extract_epi32(half, 1);
}

void kernel(const Arguments* a) {
  const int64_t n = a->columns;
  for (int64_t row = 0; row < a->rows; ++row) {
    const float* x = (const float*)a->x + row * n;
    uint8_t* y = (uint8_t*)a->y + row * n / 2;
    int64_t i = 0;
    for (; n - i >= 8; i += 8) {
      const uint32_t word = nibbles(x + i, a->scale + i, a->offset + i);
      memcpy(y + i / 2, &word, 4);
    }
    float rest[3][8] = {{0}};
    memcpy(rest[0], x + i, (n - i) * sizeof(float));
    memcpy(rest[1], a->scale + i, (n - i) * sizeof(float));
    memcpy(rest[2], a->offset + i, (n - i) * sizeof(float));
    const uint32_t word = nibbles(rest[0], rest[1], rest[2]);
    memcpy(y + i / 2, &word, (n - i) / 2);
  }
}
