/* A float32 to int8 kernel of plug-in ABI 1. */
#include <math.h>
#include <quantfuzz/plugin.h>

static int run(const qf_call* call) {
  const float scale = *(const float*)call->scale->data;
  for (int64_t i = 0; i < call->x->count; ++i) {
    const float value = ((const float*)call->x->data)[i] / scale;
    ((int8_t*)call->y->data)[i] = (int8_t)nearbyintf(fminf(fmaxf(value, -128.0F), 127.0F));
  }
  return QF_OK;
}

QF_PLUGIN({.op = "quantize",
           .run = run,
           .recipe = "onnx",
           .supports = "x=float32 scale=float32 offset=none y_dtype=int8 granularity=tensor scale_op=divide "
                       "sqrt_mode=false round_mode=round"})
