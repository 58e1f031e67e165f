/* Two faulty kernels, for reports to describe. The test chooses one kernel's name and its message. */
#include <stdio.h>
#include <stdlib.h>

#include "quantfuzz/plugin.h"

static int complain(const qf_call* call) {
  snprintf(call->message, QF_MESSAGE_SIZE, "%s", getenv("UNRULY_TEXT"));
  return QF_FAILED;
}

static int zeros(const qf_call* call) {
  for (int64_t i = 0; i < call->y->count; ++i) ((int8_t*)call->y->data)[i] = 0;
  return QF_OK;
}

const qf_plugin* quantfuzz_plugin(void) {
  static qf_kernel kernels[] = {
      {.op = "ascend_quant", .run = complain},
      {.op = "quantize", .run = zeros, .name = "zeros", .supports = "y_dtype=int8"},
  };
  static const qf_plugin plugin = {QF_ABI_VERSION, 2, kernels};
  kernels[0].name = getenv("UNRULY_TEXT");
  return &plugin;
}
