#include "mutants/kernels/validate.h"

#include <cstdio>
#include <initializer_list>

#include "mutants/fault.h"
#include "mutants/kernels/casts.h"

namespace quantfuzz::mutants {
namespace {

bool among(int value, std::initializer_list<int> allowed) {
  return std::find(allowed.begin(), allowed.end(), value) != allowed.end();
}

bool has_shape(const qf_tensor& tensor, std::initializer_list<Index> shape) {
  return std::equal(shape.begin(), shape.end(), tensor.shape, tensor.shape + tensor.rank);
}

bool is_one_element(const qf_tensor& tensor) { return tensor.rank <= 1 && tensor.count == 1; }

bool is_float_tensor(const qf_tensor* tensor, int least_rank, int most_rank) {
  return tensor != nullptr && is_float(tensor->dtype) && tensor->rank >= least_rank &&
         tensor->rank <= most_rank;
}

bool packs_whole_bytes(const qf_tensor& x, int dtype) {
  return dtype != QF_INT4 || (has(Fault::odd_int4_by_count) ? x.count : last_dimension(x)) % 2 == 0;
}

bool axis_in_range(const qf_call& call) {
  if (has(Fault::axis_may_equal_rank) && call.axis == call.x->rank) return is_one_element(*call.scale);
  return call.axis >= -call.x->rank && call.axis < call.x->rank;
}

bool scale_fits_axis(const qf_call& call) {
  if (is_one_element(*call.scale)) return true;
  const Index length = call.x->shape[axis_of(call)];
  if (has(Fault::long_scale_accepted)) return call.scale->rank == 1 && call.scale->count >= length;
  return has_shape(*call.scale, {length});
}

bool offset_fits_scale(const qf_call& call) {
  if (call.offset == nullptr) return true;
  const qf_tensor& scale = *call.scale;
  const qf_tensor& offset = *call.offset;
  return (is_one_element(scale) && is_one_element(offset)) ||
         std::equal(scale.shape, scale.shape + scale.rank, offset.shape, offset.shape + offset.rank);
}

bool offset_has_scale_dtype(const qf_call& call) {
  if (call.offset == nullptr) return true;
  return has(Fault::offset_dtype_unchecked) ? is_float(call.offset->dtype)
                                            : call.offset->dtype == call.scale->dtype;
}

bool round_mode_fits(const qf_call& call) {
  if (call.round_mode == QF_HYBRID) return call.y->dtype == QF_HIFLOAT8;
  if (has(Fault::uint8_floor_accepted) && call.round_mode == QF_FLOOR && call.y->dtype == QF_UINT8)
    return true;
  return call.round_mode == QF_ROUND ||
         (among(call.round_mode, {QF_FLOOR, QF_CEIL, QF_TRUNC}) && among(call.y->dtype, {QF_INT8, QF_INT4}));
}

int invalid(const qf_call& call, const char* cause) {
  if (call.message != nullptr) std::snprintf(call.message, QF_MESSAGE_SIZE, "%s", cause);
  return QF_INVALID_ARGUMENT;
}

// The checks that quantize and ascend_quant share.
int validate_along_axis(const qf_call& call) {
  if (!is_float_tensor(call.x, 1, 8)) return invalid(call, "x must be a float tensor of rank 1 to 8");
  if (!is_float_tensor(call.scale, 0, 1)) return invalid(call, "scale must be a float scalar or vector");
  if (!axis_in_range(call)) return invalid(call, "axis is out of range");
  if (!scale_fits_axis(call)) return invalid(call, "scale does not fit the axis");
  if (!offset_fits_scale(call)) return invalid(call, "offset must be shaped as scale");
  if (!round_mode_fits(call)) return invalid(call, "round_mode does not fit y_dtype");
  if (!packs_whole_bytes(*call.x, call.y->dtype)) return invalid(call, "int4 needs an even last dimension");
  return QF_OK;
}

bool scale_fits_groups(const qf_call& call) {
  const Index m = call.x->shape[0];
  const Index n = call.x->shape[1];
  if (has(Fault::short_group_scale_accepted) && axis_of(call) == 0 &&
      has_shape(*call.scale, {m / call.group_size, n}))
    return true;
  return axis_of(call) == 1 ? has_shape(*call.scale, {m, ceil_div(n, call.group_size)})
                            : has_shape(*call.scale, {ceil_div(m, call.group_size), n});
}

int check_device_asserts(const qf_call& call) {
  if (call.group_size % 32 != 0 && !has(Fault::no_trap_group_size)) return QF_GROUP_SIZE_NOT_MULTIPLE_OF_32;
  const bool narrow = call.x->shape[1] < (has(Fault::narrow_includes_32) ? 33 : 32);
  if (call.group_size != 0 || call.scale->count == 1 || axis_of(call) != 1 || !narrow) return QF_OK;
  if (call.x->dtype == QF_INT4 && !has(Fault::no_trap_narrow_int4)) return QF_NARROW_INT4;
  if (call.x->dtype == QF_INT8 && call.x->shape[0] % 2 != 0 && !has(Fault::no_trap_narrow_odd_rows)) {
    return QF_NARROW_ODD_ROWS;
  }
  return QF_OK;
}

}  // namespace

int validate_quantize(const qf_call& call) {
  if (!among(call.y->dtype, {QF_INT8, QF_UINT8, QF_INT4, QF_INT32}) && !is_float8(call.y->dtype)) {
    return invalid(call, "unsupported y_dtype");
  }
  if (!among(call.scale_op, {QF_DIVIDE, QF_MULTIPLY})) return invalid(call, "unknown scale_op");
  if (call.offset != nullptr && !is_float(call.offset->dtype) &&
      !among(call.offset->dtype, {QF_INT8, QF_UINT8, QF_INT32})) {
    return invalid(call, "unsupported offset dtype");
  }
  return validate_along_axis(call);
}

int validate_ascend_quant(const qf_call& call) {
  if (!among(call.y->dtype, {QF_INT8, QF_INT4})) return invalid(call, "y_dtype must be int8 or int4");
  if (const int status = validate_along_axis(call); status != QF_OK) return status;
  if (call.scale->dtype != call.x->dtype || !offset_has_scale_dtype(call)) {
    return invalid(call, "x, scale and offset must share a dtype");
  }
  return QF_OK;
}

int validate_group_quant(const qf_call& call) {
  if (!is_float_tensor(call.x, 2, 2)) return invalid(call, "x must be a float matrix");
  if (!is_float_tensor(call.scale, 2, 2)) return invalid(call, "scale must be a float matrix");
  if (call.scale->shape[1] != call.x->shape[1]) return invalid(call, "scale must be as wide as x");
  if (call.group_index == nullptr || !among(call.group_index->dtype, {QF_INT32, QF_INT64}) ||
      !has_shape(*call.group_index, {call.scale->shape[0]})) {
    return invalid(call, "group_index must be int32 or int64, with an entry for each row of scale");
  }
  const bool one_offset =
      call.offset == nullptr ||
      (has(Fault::matrix_offset_accepted) ? call.offset->count == 1 : is_one_element(*call.offset));
  if (!offset_has_scale_dtype(call) || !one_offset) {
    return invalid(call, "offset must be one element of scale's dtype");
  }
  if (!among(call.y->dtype, {QF_INT8, QF_INT4})) return invalid(call, "y_dtype must be int8 or int4");
  if (!packs_whole_bytes(*call.x, call.y->dtype)) return invalid(call, "int4 needs an even last dimension");
  const bool empty = (has(Fault::traps_before_empty) ? call.x->shape[0] : call.x->count) == 0;
  return empty ? QF_OK : check_group_index(call);
}

int validate_per_token_quant(const qf_call& call) {
  if (!is_float_tensor(call.x, 2, 8)) return invalid(call, "x must be a float tensor of rank 2 to 8");
  if (!among(call.y->dtype, {QF_INT8, QF_INT4}) && !is_float8(call.y->dtype)) {
    return invalid(call, "unsupported y_dtype");
  }
  if (last_dimension(*call.x) == 0 && !has(Fault::empty_before_invalid)) {
    return invalid(call, "a token must not be empty");
  }
  if (!packs_whole_bytes(*call.x, call.y->dtype)) return invalid(call, "int4 needs an even last dimension");
  return QF_OK;
}

int validate_antiquant(const qf_call& call) {
  if (call.x->rank != 2 || (!among(call.x->dtype, {QF_INT8, QF_INT4}) && !is_float8(call.x->dtype))) {
    return invalid(call, "x must be a matrix of int8, int4 or an 8-bit float");
  }
  if (!packs_whole_bytes(*call.x, call.x->dtype)) return invalid(call, "int4 needs an even last dimension");
  if (!is_float_tensor(call.scale, 0, 2)) return invalid(call, "scale must be float, of rank 2 at most");
  if (!is_float(call.y->dtype) || !among(call.scale->dtype, {QF_FLOAT32, call.y->dtype})) {
    return invalid(call, "y_dtype does not fit scale's dtype");
  }
  if (!axis_in_range(call)) return invalid(call, "axis is out of range");
  if (call.group_size < 0) return invalid(call, "group_size is negative");
  if (!(call.group_size > 0 ? scale_fits_groups(call) : scale_fits_axis(call))) {
    return invalid(call, "scale does not fit the axis and group_size");
  }
  if (!offset_has_scale_dtype(call) || !offset_fits_scale(call)) {
    return invalid(call, "offset must have scale's dtype and shape");
  }
  return call.x->count != 0 && call.device_asserts != 0 ? check_device_asserts(call) : QF_OK;
}

}  // namespace quantfuzz::mutants
