/* Two kernels that store their results in other layouts than the dense one. Each macro plants one fault. */
#include <math.h>
#include <quantfuzz/plugin2.h>
#include <string.h>

#ifndef GRID
#define GRID "dense"
#endif

/* Eight codes to an int32 word. The macro GRID names the layout of the scales, which the strides describe. */
static int words(const qf2_call* call) {
  const qf2_tensor *x = qf2_input(call, "x"), *y = qf2_output(call, "y"), *scale = qf2_output(call, "scale");
  const int64_t rows = x->shape[0], columns = x->shape[1], row_words = (columns + 7) / 8;
  if (strcmp(y->layout, "row_words") != 0 || y->bytes != 4 * rows * row_words) return QF_FAILED;
#ifdef CLEARS_PADDING
  memset(scale->data, 0, scale->bytes);
#endif
  for (int64_t r = 0; r < rows; ++r) {
    for (int64_t tile = 0; tile < row_words; ++tile) {
      const float* from = (const float*)x->data + r * columns + 8 * tile;
      const int count = columns - 8 * tile < 8 ? (int)(columns - 8 * tile) : 8;
      float peak = 0;
      for (int i = 0; i < count; ++i) peak = fmaxf(peak, fabsf(from[i]));
      const float step = peak / 7;
      uint32_t word = 0;
      for (int i = 0; i < count; ++i)
        word |= (uint32_t)(fminf(fmaxf(rintf(from[i] / step), -8), 7) + 8) << 4 * i;
#ifdef BIASES_SPARE_SLOTS
      for (int i = count; i < 8; ++i) word |= 8U << 4 * i;
#endif
      ((uint32_t*)y->data)[r * row_words + tile] = word;
      ((float*)scale->data)[r * scale->strides[0] + tile * scale->strides[1]] = step;
    }
  }
  return QF_OK;
}

static float from_half(const uint8_t* bytes) {
  const int exponent = bytes[1] >> 2 & 31, fraction = (bytes[1] & 3) << 8 | bytes[0];
  const float special = fraction ? NAN : INFINITY;
  const float size =
      exponent == 31 ? special : ldexpf(fraction + (exponent ? 1024 : fraction), exponent - 25);
  return bytes[1] & 128 ? -size : size;
}

static int from_q4_0(const qf2_call* call) {
  const qf2_tensor* x = qf2_input(call, "x");
  float* y = qf2_output(call, "y")->data;
  for (int64_t i = 0; i < x->count; ++i) {
    const uint8_t* block = (const uint8_t*)x->data + i / 32 * 18;
#ifdef ADJACENT_NIBBLES
    const int code = block[2 + i % 32 / 2] >> i % 2 * 4 & 15;
#else
    const int code = block[2 + i % 16] >> i % 32 / 16 * 4 & 15;
#endif
    y[i] = (float)(code - 8) * from_half(block);
  }
  return QF_OK;
}

QF2_PLUGIN(
    {.op = "dynamic_quant",
     .run = words,
     .recipe = "ieee",
     .supports = "x=float32 y_dtype=int4 scale_dtype=float32 symmetric=true block=1x8 rank=2 smooth=none "
                 "global_scale=none data=ordinary layout=row_words scale_layout=" GRID},
    {.op = "q4_0-dequant", .run = from_q4_0})
