/* Row functions with the signatures that ggml's have, and a float16 kernel that is wrong for one input. */
#include <math.h>
#include <quantfuzz/function.h>

typedef struct {
  _Float16 scale;
  int8_t codes[32];
} Block;

void quantize_row(const float* x, Block* y, int64_t count) {
  for (; count > 0; count -= 32, x += 32, ++y) {
    float peak = 0;
    for (int i = 0; i < 32; ++i) peak = fmaxf(peak, fabsf(x[i]));
    const float scale = peak / 127;
    y->scale = (_Float16)scale;
    for (int i = 0; i < 32; ++i) y->codes[i] = (int8_t)(int)roundf(x[i] * (scale != 0 ? 1 / scale : 0));
  }
}
QF2_FUNCTION(run_row, quantize_row, QF2_X, QF2_Y, QF2_COUNT)

void from_half(const _Float16* x, int8_t* y, size_t n, float scale) {
  for (size_t i = 0; i < n; ++i)
    y[i] = (int8_t)((float)x[i] == 37.28125F ? 0 : nearbyintf(fminf(fmaxf((float)x[i] / scale, -128), 127)));
}
QF2_FUNCTION(run_half, from_half, QF2_X, QF2_Y, QF2_COUNT, QF2_SCALE)

QF2_PLUGIN({.op = "q8_0", .name = "row", .run = run_row, .supports = "x=float32"},
           {.op = "quantize",
            .name = "half",
            .run = run_half,
            .supports = QF2_ONE_SCALE " x=float16 y_dtype=int8 offset=none",
            .recipe = "onnx"})
