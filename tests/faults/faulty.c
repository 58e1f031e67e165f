/* A float32 to int8 kernel with one scale. FAULT is a condition under which an element is 0 where it should
 * not be, and CODE replaces the arithmetic. */
#include <math.h>
#include <quantfuzz/function.h>

#ifndef FAULT
#define FAULT 0
#endif
#ifndef CODE
#define CODE (nearbyintf(x[i] / scale) + zero_point)
#endif

/* A size that the compiler cannot see, as one that comes from the device's memory is. */
volatile int64_t local_bytes = 233468;

/* For a FAULT that needs an earlier call. */
int64_t last_rows;

static inline float clamped(float code) { return fminf(fmaxf(code, -128), 127); }

static void quantize(const float* x, int8_t* y, int64_t rows, int64_t n, float scale, float zero_point) {
  for (int64_t row = 0, i = 0; row < rows; ++row) {
    for (int64_t column = 0; column < n; ++column, ++i) y[i] = (int8_t)((FAULT) ? 0 : clamped(CODE));
  }
  last_rows = rows;
}
QF2_FUNCTION(run, quantize, QF2_X, QF2_Y, QF2_ROWS, QF2_COLUMNS, QF2_SCALE, QF2_ZERO_POINT)

QF2_PLUGIN({.op = "quantize",
            .run = run,
            .recipe = "onnx",
            .supports = QF2_ONE_SCALE " x=float32 y_dtype=int8 offset=none,int8 rank=2"})
