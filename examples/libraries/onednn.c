/* oneDNN's reorder from float32 with one scale, as one kernel for each dtype of y. */
#include <oneapi/dnnl/dnnl.h>
#include <quantfuzz/function.h>

static dnnl_data_type_t type_of(const qf2_tensor* tensor) {
  switch (tensor->dtype) {
    case QF_INT8: return dnnl_s8;
    case QF_UINT8: return dnnl_u8;
    case QF_INT4: return dnnl_s4;
    case QF_INT32: return dnnl_s32;
    case QF_FLOAT8_E4M3FN: return dnnl_f8_e4m3;
    case QF_FLOAT8_E5M2: return dnnl_f8_e5m2;
    default: return dnnl_f32;
  }
}

static int run(const qf2_call* call) {
  enum { kArguments = 3 };
  static dnnl_engine_t engine;
  static dnnl_stream_t stream;
  if (QF2_COUNT == 0) return QF_OK;
  if (!stream && (dnnl_engine_create(&engine, dnnl_cpu, 0) ||
                  dnnl_stream_create(&stream, engine, dnnl_stream_default_flags)))
    return QF_FAILED;

  const qf2_tensor* tensors[kArguments] = {qf2_input(call, "x"), qf2_output(call, "y"),
                                           qf2_input(call, "scale")};
  dnnl_exec_arg_t arguments[kArguments] = {
      {DNNL_ARG_SRC, NULL}, {DNNL_ARG_DST, NULL}, {DNNL_ARG_ATTR_SCALES | DNNL_ARG_DST, NULL}};
  dnnl_memory_desc_t layouts[kArguments] = {NULL};
  dnnl_primitive_attr_t attributes = NULL;
  dnnl_primitive_desc_t plan = NULL;
  dnnl_primitive_t reorder = NULL;
  int failed = 0;
  for (int i = 0; i < kArguments && !failed; ++i) {
    const dnnl_dims_t shape = {tensors[i]->count};
    failed = dnnl_memory_desc_create_with_tag(&layouts[i], 1, shape, type_of(tensors[i]), dnnl_a) ||
             dnnl_memory_create(&arguments[i].memory, layouts[i], engine, tensors[i]->data);
  }
  failed = failed || dnnl_primitive_attr_create(&attributes) ||
           dnnl_primitive_attr_set_scales_mask(attributes, DNNL_ARG_DST, 0) ||
           dnnl_reorder_primitive_desc_create(&plan, layouts[0], engine, layouts[1], engine, attributes) ||
           dnnl_primitive_create(&reorder, plan) ||
           dnnl_primitive_execute(reorder, stream, kArguments, arguments) || dnnl_stream_wait(stream);

  dnnl_primitive_destroy(reorder);
  dnnl_primitive_desc_destroy(plan);
  dnnl_primitive_attr_destroy(attributes);
  for (int i = 0; i < kArguments; ++i) {
    dnnl_memory_destroy(arguments[i].memory);
    dnnl_memory_desc_destroy(layouts[i]);
  }
  return failed ? QF_FAILED : QF_OK;
}

#define REORDER(dtype, more) \
  {.op = "quantize",         \
   .name = dtype,            \
   .run = run,               \
   .recipe = "torch",        \
   .supports = QF2_ONE_SCALE " x=float32 offset=none y_dtype=" dtype more}

/* oneDNN does not say what a subnormal scale gives in an 8-bit float, so those get ordinary data. */
QF2_PLUGIN(REORDER("int8", ""), REORDER("uint8", ""), REORDER("int4", " row_multiple=2"),
           REORDER("int32", ""), REORDER("float8_e4m3fn", " data=ordinary"),
           REORDER("float8_e5m2", " data=ordinary"))
