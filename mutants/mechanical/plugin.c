/* Offers the kernel that it is linked with to quantfuzz. OP, SUPPORTS and RECIPE come from the command line.
 */
#include <quantfuzz/plugin2.h>

#include "kernel.h"

#ifndef OP
#define OP "quantize"
#define SUPPORTS NULL
#define RECIPE NULL
#endif

static void* data_of(const qf2_tensor* tensor) { return tensor ? tensor->data : NULL; }

static int run(const qf2_call* call) {
  const qf2_tensor* x = qf2_input(call, "x");
  const Arguments arguments = {x->data,
                               data_of(qf2_input(call, "scale")),
                               data_of(qf2_input(call, "offset")),
                               data_of(qf2_input(call, "group_index")),
                               qf2_output(call, "y")->data,
                               data_of(qf2_output(call, "scale")),
                               x->shape[0],
                               x->shape[1]};
  if (x->count > 0) kernel(&arguments);
  return QF_OK;
}

QF2_PLUGIN({.op = OP, .run = run, .supports = SUPPORTS, .recipe = RECIPE, .cpu_features = "avx2 f16c"})
