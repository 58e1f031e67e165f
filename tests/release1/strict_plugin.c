/* Two correct kernels that declare no `supports`, and so accept every case that release 1 could generate.
 * They check release 1's contract themselves, because the ports that do their arithmetic may later accept
 * more. */
#include <quantfuzz/plugin.h>
#include <stdio.h>
#include <string.h>

#include "ports.h"

#define BIT(dtype) (1U << (dtype))
#define FLOATS (BIT(QF_FLOAT32) | BIT(QF_FLOAT16) | BIT(QF_BFLOAT16))
#define FLOAT8S (BIT(QF_FLOAT8_E4M3FN) | BIT(QF_FLOAT8_E5M2) | BIT(QF_HIFLOAT8))
#define ANTIQUANT_ALIGNMENT 64

static int is_one_of(const qf_tensor* tensor, unsigned dtypes) { return (BIT(tensor->dtype) & dtypes) != 0; }

static int is_one_element(const qf_tensor* tensor) { return tensor->rank <= 1 && tensor->count == 1; }

static int same_shape(const qf_tensor* a, const qf_tensor* b) {
  return a->rank == b->rank && memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0;
}

static int offset_matches_scale(const qf_call* call) {
  return same_shape(call->offset, call->scale) ||
         (is_one_element(call->offset) && is_one_element(call->scale));
}

static int has_whole_bytes(const qf_tensor* tensor) {
  return tensor->dtype != QF_INT4 || tensor->shape[tensor->rank - 1] % 2 == 0;
}

static int has_valid_axis(const qf_call* call) {
  return call->axis >= -call->x->rank && call->axis < call->x->rank;
}

static int64_t axis_of(const qf_call* call) {
  return call->axis < 0 ? call->axis + call->x->rank : call->axis;
}

/* Names anything in the call that release 1 never sent to these kernels, even as invalid input; else NULL. */
static const char* novelty(const qf_call* call, const char* op, uintptr_t alignment) {
  const qf_tensor* const tensors[] = {call->x, call->scale, call->offset, call->y};
  if (strcmp(call->op, op) != 0) return "another operator";
  if (!call->x || !call->scale || !call->y || call->group_index || call->y_scale) return "a set of tensors";
  for (size_t i = 0; i < 4; ++i) {
    const qf_tensor* tensor = tensors[i];
    if (!tensor) continue;
    if (tensor->dtype < QF_FLOAT32 || tensor->dtype > QF_HIFLOAT8) return "a dtype";
    if (tensor->rank < 0 || tensor->rank > 16) return "a rank";
    int64_t count = 1;
    for (int32_t dim = 0; dim < tensor->rank; ++dim) count *= tensor->shape[dim];
    if (count != tensor->count) return "a count that is not the product of the shape";
    if ((uintptr_t)tensor->data % alignment != 0) return "a misaligned tensor";
  }
  if (!same_shape(call->x, call->y)) return "a shape of y";
  if (call->scale_op < QF_DIVIDE || call->scale_op > QF_MULTIPLY) return "a scale_op";
  if (call->round_mode < QF_ROUND || call->round_mode > QF_HYBRID) return "a round_mode";
  if ((call->sqrt_mode | call->device_asserts) & ~1) return "a flag that is neither 0 nor 1";
  if (call->saturate) return "saturate";
  if (call->cores < 1 || call->tile_columns < 0) return "a hint";
  return NULL;
}

/* The first rule of release 1's quantize that the call breaks, or NULL. */
static const char* broken_quantize_rule(const qf_call* call) {
  const qf_tensor *x = call->x, *scale = call->scale, *offset = call->offset, *y = call->y;
  const unsigned integers = BIT(QF_INT8) | BIT(QF_UINT8) | BIT(QF_INT32);
  if (call->group_size != 0 || call->device_asserts) return "an attribute of another operator";
  if (!is_one_of(x, FLOATS) || !is_one_of(scale, FLOATS)) return "a dtype of x or scale";
  if (offset && !is_one_of(offset, FLOATS | integers)) return "a dtype of offset";
  if (!is_one_of(y, integers | BIT(QF_INT4) | FLOAT8S)) return "a dtype of y";
  if (x->rank < 1 || x->rank > 8 || !has_valid_axis(call)) return "a rank or axis";
  if (!has_whole_bytes(y)) return "an odd row of int4";
  if (!is_one_element(scale) && (scale->rank != 1 || scale->count != x->shape[axis_of(call)]))
    return "a shape of scale";
  if (offset && !offset_matches_scale(call)) return "a shape of offset";
  const unsigned rounded = call->round_mode == QF_HYBRID ? BIT(QF_HIFLOAT8) : BIT(QF_INT8) | BIT(QF_INT4);
  if (call->round_mode != QF_ROUND && !is_one_of(y, rounded)) return "a round_mode for this dtype";
  return NULL;
}

static int is_valid_antiquant(const qf_call* call) {
  const qf_tensor *x = call->x, *scale = call->scale, *offset = call->offset, *y = call->y;
  if (!is_one_of(x, BIT(QF_INT8) | BIT(QF_INT4) | FLOAT8S) || !is_one_of(scale, FLOATS)) return 0;
  if (!is_one_of(y, scale->dtype == QF_FLOAT32 ? FLOATS : BIT(scale->dtype))) return 0;
  if (x->rank != 2 || !has_valid_axis(call) || !has_whole_bytes(x) || call->group_size < 0) return 0;
  if (offset && (offset->dtype != scale->dtype || !offset_matches_scale(call))) return 0;
  const int64_t axis = axis_of(call), length = x->shape[axis], size = call->group_size;
  if (size == 0) return is_one_element(scale) || (scale->rank == 1 && scale->count == length);
  return scale->rank == 2 && scale->shape[1 - axis] == x->shape[1 - axis] &&
         scale->shape[axis] == length / size + (length % size != 0);
}

static int fail(const qf_call* call, const char* what) {
  snprintf(call->message, QF_MESSAGE_SIZE, "was sent what release 1 never sent: %s", what);
  return QF_FAILED;
}

/* This kernel declares no validation, so it must never receive a call outside release 1's contract. */
static int run_quantize(const qf_call* call) {
  const char* what = novelty(call, "quantize", 1);
  if (!what) what = broken_quantize_rule(call);
  return what ? fail(call, what) : release1_call_port(call);
}

/* This kernel refuses what release 1 refused, so a call that has since become valid shows as a false trap. */
static int run_antiquant(const qf_call* call) {
  const char* what = novelty(call, "antiquant", ANTIQUANT_ALIGNMENT);
  if (!what && (call->scale_op != QF_DIVIDE || call->round_mode != QF_ROUND || call->sqrt_mode))
    what = "an attribute of another operator";
  if (what) return fail(call, what);
  return is_valid_antiquant(call) ? release1_call_port(call) : QF_INVALID_ARGUMENT;
}

/* The harness finds the second kernel only if it steps through the array by ABI 1's sizeof(qf_kernel). That
 * kernel sets the remaining fields too, by position, which also pins the order of the fields. */
QF_PLUGIN({.op = "quantize", .run = run_quantize},
          {"antiquant", run_antiquant, "strict", NULL, "{\"name\": \"mine\"}", QF_VALIDATES_REASONS, 16,
           ANTIQUANT_ALIGNMENT})
