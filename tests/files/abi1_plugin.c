/* A correct ABI 1 plug-in. test_plugins.py builds modified copies of it. */
#include <math.h>
#include <quantfuzz/plugin.h>

static void my_quantize(const float* x, int64_t count, float scale, int8_t zero_point, int8_t* y) {
  for (int64_t i = 0; i < count; ++i) {
    const float code = nearbyintf(x[i] / scale) + (float)zero_point;
    y[i] = (int8_t)fminf(fmaxf(code, -128.0F), 127.0F);
  }
}

static int run(const qf_call* call) {
  const float* scale = call->scale->data;
  const int8_t* zero_point = call->offset ? call->offset->data : NULL;
  my_quantize(call->x->data, call->x->count, *scale, zero_point ? *zero_point : 0, call->y->data);
  return QF_OK;
}

QF_PLUGIN({.op = "quantize",
           .run = run,
           .supports = "x=float32 scale=float32 offset=none,int8 y_dtype=int8 granularity=tensor "
                       "scale_op=divide sqrt_mode=false round_mode=round",
           .recipe = "onnx"})
