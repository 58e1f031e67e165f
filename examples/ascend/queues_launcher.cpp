// All the glue that queues.cpp needs.
#include <quantfuzz/ascend.h>

#include "kernel_operator.h"

namespace ascend = quantfuzz::ascend;
extern "C" void scale_quant(GM_ADDR x, GM_ADDR scale, GM_ADDR y, GM_ADDR tiling);

static int run(const qf_call* call) {
  const ascend::Tensor x = call->x, scale = call->scale, y = call->y;
  const ascend::Tiling tiling = ascend::run_tiling("ScaleQuant", call->cores, {x, scale}, {y});
  return ascend::launch(call, tiling, [&] { scale_quant(x, scale, y, tiling); });
}

QF_PLUGIN({.op = "ascend_quant",
           .run = run,
           .supports = "x=float16,float32 y_dtype=int8 offset=none axis=-1 round_mode=round sqrt_mode=false"})
