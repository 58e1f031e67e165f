/* Variants of one float32 to int8 kernel, each right or wrong in the way that its name says. */
#include <math.h>
#include <quantfuzz/function.h>

static float clamped(float value) { return fminf(fmaxf(value, -128.0F), 127.0F); }

#define VARIANT(function, code)                                     \
  void function(const float* x, int8_t* y, size_t n, float scale) { \
    for (size_t i = 0; i < n; ++i) {                                \
      const float value = x[i] / scale;                             \
      y[i] = (int8_t)(code);                                        \
    }                                                               \
  }                                                                 \
  QF2_FUNCTION(run_##function, function, QF2_X, QF2_Y, QF2_COUNT, QF2_SCALE)

VARIANT(right, nearbyintf(clamped(value)))
VARIANT(nan_is_zero, isnan(value) ? 0 : nearbyintf(clamped(value)))
VARIANT(truncates, clamped(value))
VARIANT(ties_away, roundf(clamped(value)))
VARIANT(one_value, x[i] == 0x1.234566p4F ? 0 : nearbyintf(clamped(value)))

void reads_past(const float* x, int8_t* y, size_t n, float scale) {
  const volatile float next = x[n]; /* The over-read. */
  (void)next;
  right(x, y, n, scale);
}
QF2_FUNCTION(run_reads_past, reads_past, QF2_X, QF2_Y, QF2_COUNT, QF2_SCALE)

void writes_past(const float* x, int8_t* y, size_t n, float scale) {
  right(x, y, n, scale);
  y[n] = 0;
}
QF2_FUNCTION(run_writes_past, writes_past, QF2_X, QF2_Y, QF2_COUNT, QF2_SCALE)

void clobbers(const float* x, int8_t* y, size_t n, float scale) {
  right(x, y, n, scale);
#ifdef __x86_64__
  __asm__ volatile("xor %r15d, %r15d");
#else
  __asm__ volatile("fmov d15, xzr");
#endif
}
QF2_FUNCTION(run_clobbers, clobbers, QF2_X, QF2_Y, QF2_COUNT, QF2_SCALE)

static int run_rows(const qf2_call* call, int64_t x_stride, int64_t y_stride) {
  const float* x = QF2_X;
  int8_t* y = QF2_Y;
  for (int64_t row = 0; QF2_COUNT > 0 && row < QF2_ROWS; ++row)
    right(x + row * x_stride, y + row * y_stride, QF2_COLUMNS, QF2_SCALE);
  return QF_OK;
}
#define X_STRIDE (qf2_input(call, "x")->strides[0])
#define Y_STRIDE (qf2_output(call, "y")->strides[0])
static int run_strided(const qf2_call* call) { return run_rows(call, X_STRIDE, Y_STRIDE); }
static int run_dense_x(const qf2_call* call) { return run_rows(call, QF2_COLUMNS, Y_STRIDE); }
static int run_dense_y(const qf2_call* call) { return run_rows(call, X_STRIDE, QF2_COLUMNS); }
static int run_only_24(const qf2_call* call) { return QF2_COLUMNS == 24 ? run_right(call) : QF_FAILED; }

#define NAMED(label, function, more)                                                              \
  .op = "quantize", .name = (label), .run = run_##function, .supports = QF2_FLOAT32_TO_INT8 more, \
  .recipe = "onnx"
#define KERNEL(function) {NAMED(#function, function, "")}
#define STRIDED(function) {NAMED(#function, function, " rank=2 strides=rows")}

#ifdef ONLY
#define EXPANDED(function) KERNEL(function)
QF2_PLUGIN(KERNEL(right), EXPANDED(ONLY))
#else
QF2_PLUGIN(KERNEL(right), KERNEL(nan_is_zero), KERNEL(truncates), {NAMED("truncates_too", truncates, "")},
           KERNEL(ties_away), KERNEL(one_value), KERNEL(reads_past), KERNEL(writes_past), KERNEL(clobbers),
           STRIDED(strided), STRIDED(dense_x), STRIDED(dense_y),
           {NAMED("only_24", only_24, " row_length=24")},
           {NAMED("future", right, ""), .cpu_features = "avx1024"})
#endif
