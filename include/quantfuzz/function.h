/* Turns a plain function into a kernel of a plug-in. C99 with GNU extensions, or C++.
 *
 *   void quantize_avx2(const float* x, int8_t* y, size_t n, float scale);
 *   QF2_FUNCTION(run, quantize_avx2, QF2_X, QF2_Y, QF2_COUNT, QF2_SCALE)
 *   QF2_PLUGIN({.op = "quantize", .run = run, .supports = QF2_FLOAT32_TO_INT8, .recipe = "onnx"})
 */
#ifndef QUANTFUZZ_FUNCTION_H
#define QUANTFUZZ_FUNCTION_H

#include "plugin2.h"

#ifdef __cplusplus
/* C++ does not convert a void* by itself. */
struct qf2_private_pointer {
  void* data;
  template <class Element>
  operator Element*() const {
    return static_cast<Element*>(data);
  }
};
#define QF2_PRIVATE_POINTER(data) (qf2_private_pointer{data})
#else
#define QF2_PRIVATE_POINTER(data) (data)
#endif

/* The arguments that QF2_FUNCTION can pass. Any expression of them will do, such as 1 / QF2_SCALE, and `call`
 * is the whole call. */
#define QF2_INPUT(name) QF2_PRIVATE_POINTER(qf2_input(call, name)->data)
#define QF2_OUTPUT(name) QF2_PRIVATE_POINTER(qf2_output(call, name)->data)
#define QF2_X QF2_INPUT("x")
#define QF2_Y QF2_OUTPUT("y")
#define QF2_COUNT (qf2_output(call, "y")->count)
#define QF2_COLUMNS (qf2_output(call, "y")->shape[qf2_output(call, "y")->rank - 1])
#define QF2_ROWS (QF2_COUNT / QF2_COLUMNS)
/* The one scale, which must be a float32; and the one zero point, which must be an int8 or absent. */
#define QF2_SCALE (*(const float*)qf2_input(call, "scale")->data)
#define QF2_ZERO_POINT (qf2_input(call, "offset") ? *(const int8_t*)qf2_input(call, "offset")->data : 0)

/* For `supports`: y = round(x / scale), with one scale. Add " offset=none" or " offset=none,int8" to the
 * first. */
#define QF2_ONE_SCALE "scale=float32 granularity=tensor scale_op=divide sqrt_mode=false round_mode=round"
#define QF2_FLOAT32_TO_INT8 QF2_ONE_SCALE " x=float32 y_dtype=int8 offset=none"

/* Defines `run`, which calls `function` with the other arguments unless the call has no elements. */
#define QF2_FUNCTION(run, function, ...)                                                                 \
  static int run(const qf2_call* call) {                                                                 \
    if (QF2_COUNT > 0) ((__typeof__(&*(function)))call->watch((void (*)(void))(function)))(__VA_ARGS__); \
    return QF_OK;                                                                                        \
  }

#endif /* QUANTFUZZ_FUNCTION_H */
