/* What each kernel of this folder gets: a dense matrix, and the other tensors that its operator has. */
#ifndef QUANTFUZZ_MECHANICAL_KERNEL_H
#define QUANTFUZZ_MECHANICAL_KERNEL_H

#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

typedef struct {
  const void* x;
  const float* scale;
  const float* offset;
  const int32_t* ends;
  void* y;
  float* y_scale;
  int64_t rows;
  int64_t columns;
} Arguments;

void kernel(const Arguments* a);

#endif
