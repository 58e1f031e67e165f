/* A float32 to int8 quantizer with one scale, and all that quantfuzz needs to test it. */
#include <math.h>
#include <quantfuzz/plugin2.h>

static int run(const qf2_call* call) {
  const qf2_tensor* x = qf2_input(call, "x");
  const qf2_tensor* offset = qf2_input(call, "offset");
  const float scale = *(const float*)qf2_input(call, "scale")->data;
  const float zero_point = offset ? (float)*(const int8_t*)offset->data : 0;
  int8_t* y = qf2_output(call, "y")->data;
  for (int64_t i = 0; i < x->count; ++i) {
    const float code = nearbyintf(((const float*)x->data)[i] / scale) + zero_point;
    y[i] = (int8_t)fminf(fmaxf(code, -128.0F), 127.0F);
  }
  return QF_OK;
}

QF2_PLUGIN({.op = "quantize",
            .run = run,
            .supports = "x=float32 scale=float32 offset=none,int8 y_dtype=int8 granularity=tensor "
                        "scale_op=divide sqrt_mode=false round_mode=round",
            .recipe = "onnx"})
