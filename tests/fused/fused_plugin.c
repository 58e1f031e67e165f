/* Both fused operators on rows with strides. -DFAULT=N plants a fault. */
#include <math.h>
#include <quantfuzz/plugin2.h>

#ifndef FAULT
#define FAULT 0
#endif
enum { kSwapsHalves = 1, kIgnoresEpsilon, kIgnoresInputStride, kWritesInGaps, kSpoilsProcess };

static const float* row_of(const qf2_tensor* tensor, int64_t row) {
  return (const float*)tensor->data +
         row * (FAULT == kIgnoresInputStride ? tensor->shape[1] : tensor->strides[0]);
}

static float value_at(const qf2_call* call, int64_t row, int64_t i, float root) {
  const qf2_tensor* x = qf2_input(call, "x");
  const qf2_tensor* weight = qf2_input(call, "weight");
  if (weight) return row_of(x, row)[i] * root * ((const float*)weight->data)[i];
  const int64_t half = x->shape[1] / 2;
  const float gate = row_of(x, row)[FAULT == kSwapsHalves ? half + i : i];
  return gate / (1 + expf(-gate)) * row_of(x, row)[FAULT == kSwapsHalves ? i : half + i];
}

static int run(const qf2_call* call) {
  static int spoiled = 0;
  const qf2_tensor* x = qf2_input(call, "x");
  const qf2_tensor* y = qf2_output(call, "y");
  const int64_t width = y->shape[1];
  if (spoiled) return QF2_FAULT(call, "still_spoiled", "an earlier call failed");
  if (FAULT == kSpoilsProcess && y->shape[0] > 20) {
    call->details->needs_restart = spoiled = 1;
    return QF2_FAULT(call, "illegal_address", "too many rows");
  }
  for (int64_t row = 0; row < y->shape[0]; ++row) {
    float sum = 0;
    float amax = 0;
    for (int64_t i = 0; i < width; ++i) sum += row_of(x, row)[i] * row_of(x, row)[i];
    const float root =
        1 / sqrtf(sum / (float)width + (FAULT == kIgnoresEpsilon ? 1e-6F : qf2_number(call, "epsilon", 0)));
    for (int64_t i = 0; i < width; ++i) amax = fmaxf(amax, fabsf(value_at(call, row, i, root)));
    const float scale = ((float*)qf2_output(call, "scale")->data)[row] = amax / 127;
    int8_t* codes = (int8_t*)y->data + row * y->strides[0];
    for (int64_t i = 0; i < width; ++i)
      codes[i] = (int8_t)fmaxf(fminf(rintf(value_at(call, row, i, root) / scale), 127), -128);
    if (FAULT == kWritesInGaps && row > 0 && y->strides[0] > width) codes[-1] = 0;
  }
  return QF_OK;
}

#define ROWS "x=float32 y_dtype=int8 scale_dtype=float32 symmetric=true block=1x0 residual=none strides=rows"
#define RECIPE "{\"base\": \"ieee\", \"amax_nan\": \"ignore\"}"
QF2_PLUGIN({.op = "rms_norm_quant", .run = run, .supports = ROWS, .recipe = RECIPE},
           {.op = "silu_mul_quant", .run = run, .supports = ROWS, .recipe = RECIPE})
