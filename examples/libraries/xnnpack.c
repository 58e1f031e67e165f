/* XNNPACK's convert operators between float32 and int8, with the API of Debian 12's libxnnpack-dev. */
#include <math.h>
#include <quantfuzz/function.h>
#include <xnnpack.h>

static int finish(xnn_operator_t convert, enum xnn_status status) {
  if (status == xnn_status_success) status = xnn_run_operator(convert, NULL);
  xnn_delete_operator(convert);
  return status == xnn_status_success ? QF_OK : QF_FAILED;
}

static int64_t row_stride(const qf2_tensor* tensor) { return tensor->strides[0]; }

/* XNNPACK takes only scales that are normal numbers. */
static int takes(const qf2_call* call) { return isnormal(QF2_SCALE) && xnn_initialize(NULL) == 0; }

static int quantize(const qf2_call* call) {
  if (QF2_COUNT == 0) return QF_OK;
  xnn_operator_t convert = NULL;
  if (!takes(call) || xnn_create_convert_nc_f32_qs8(QF2_COLUMNS, row_stride(qf2_input(call, "x")),
                                                    row_stride(qf2_output(call, "y")), QF2_SCALE,
                                                    QF2_ZERO_POINT, INT8_MIN, INT8_MAX, 0, &convert) != 0)
    return QF_UNSUPPORTED;
  return finish(convert, xnn_setup_convert_nc_f32_qs8(convert, QF2_ROWS, QF2_X, QF2_Y, NULL));
}

static int dequantize(const qf2_call* call) {
  if (QF2_COUNT == 0) return QF_OK;
  xnn_operator_t convert = NULL;
  if (!takes(call) || xnn_create_convert_nc_qs8_f32(QF2_COLUMNS, row_stride(qf2_input(call, "x")),
                                                    row_stride(qf2_output(call, "y")), QF2_SCALE,
                                                    QF2_ZERO_POINT, 0, &convert) != 0)
    return QF_UNSUPPORTED;
  return finish(convert, xnn_setup_convert_nc_qs8_f32(convert, QF2_ROWS, QF2_X, QF2_Y, NULL));
}

/* An operator runs with subnormals flushed to zero. */
#define RECIPE "{\"base\": \"torch\", \"flush\": \"all\"}"
#define KERNEL .name = "xnnpack", .recipe = RECIPE, .overread_bytes = XNN_EXTRA_BYTES
#define SHARED " offset=none,int8 rank=2 strides=rows"

QF2_PLUGIN({KERNEL, .op = "quantize", .run = quantize,
            .supports = QF2_ONE_SCALE " x=float32 y_dtype=int8" SHARED},
           {KERNEL, .op = "antiquant", .run = dequantize,
            .supports = "x=int8 y_dtype=float32 scale=float32 granularity=tensor sqrt_mode=false" SHARED})
