// The refusals of dynamic_quant, in the contract's order.
#include <algorithm>

#include "mutants/fault.h"
#include "mutants/kernels/block_casts.h"
#include "mutants/kernels/block_kernels.h"
#include "mutants/kernels/block_storage.h"
#include "mutants/kernels/block_tiles.h"
#include "mutants/kernels/validate.h"

namespace quantfuzz::mutants {
namespace {

bool valid_block(const qf2_call& call, int rank) {
  const Index* block = qf2_list(&call, "block");
  const Index length = qf2_attribute(&call, "block", 0);
  if (block == nullptr || length < rank || (length > rank && !has(Fault::long_block_accepted))) return false;
  const Index first = has(Fault::only_last_extent_checked) ? rank - 1 : 0;
  return std::all_of(block + first, block + rank, [](Index extent) { return extent >= 0; });
}

bool valid_dtypes(const qf2_call& call) {
  const auto y = static_cast<int>(qf2_attribute(&call, "y_dtype", -1));
  const auto scale = static_cast<int>(qf2_attribute(&call, "scale_dtype", QF_FLOAT32));
  const bool global = qf2_input(&call, "global_scale") != nullptr;
  if (!is_element(y) || !(is_float(scale) || is_byte_scale(scale))) return false;
  if (scale == QF_FLOAT8_E8M0FNU) {
    if (!is_minifloat(y) && !(has(Fault::e8m0_with_hifloat8_accepted) && y == QF_HIFLOAT8)) return false;
    if (global && !has(Fault::e8m0_with_global_accepted)) return false;
  }
  if (qf2_attribute(&call, "symmetric", 1) != 0) return true;
  return is_integer_element(y) && !global && (is_float(scale) || has(Fault::asymmetric_e4m3_accepted));
}

bool valid_global_scale(const qf2_tensor* global) {
  if (global == nullptr) return true;
  if (global->dtype != QF_FLOAT32 || global->count != 1) return false;
  if (has(Fault::zero_global_scale_refused) && load_dense(*global, 0) == 0) return false;
  return global->rank <= 1 || has(Fault::matrix_global_scale_accepted);
}

bool valid_smoothing(const qf2_tensor* smooth, const qf2_tensor* ends, Index columns) {
  if (smooth == nullptr) return ends == nullptr || has(Fault::group_index_alone_accepted);
  if (!is_float(smooth->dtype) || smooth->rank != (ends != nullptr ? 2 : 1)) return false;
  if (smooth->shape[smooth->rank - 1] != columns) return false;
  if (ends == nullptr) return true;
  if ((ends->dtype != QF_INT32 && ends->dtype != QF_INT64) || ends->rank != 1) return false;
  return has(Fault::spare_smooth_rows_accepted) ? smooth->shape[0] >= ends->count
                                                : smooth->shape[0] == ends->count;
}

// The traps are group_quant's, for x taken as a matrix.
int check_groups(const qf2_call& call, const qf2_tensor& x, const qf2_tensor& ends) {
  Index rows = 1;
  for (int d = 0; d < x.rank - 1; ++d) rows *= x.shape[d];
  if (has(Fault::rows_from_first_dimension) && x.rank > 2) rows = x.shape[0];
  const Index shape[] = {rows, x.shape[x.rank - 1]};
  const qf_tensor matrix{x.data, shape, x.count, 2, x.dtype};
  const qf_tensor index{ends.data, ends.shape, ends.count, ends.rank, ends.dtype};
  return check_group_index(
      {.x = &matrix, .group_index = &index, .trap_position = &call.details->trap_position});
}

// An invalid call need not have outputs that match its arguments, so a mutant that accepts one checks this
// before it writes.
bool outputs_fit(const qf2_call& call) {
  const Index tiles = Tiling(call).count();
  const auto fits = [&call](const char* name, Index count) {
    const qf2_tensor* output = qf2_output(&call, name);
    return output != nullptr && output->count == count;
  };
  return fits("y", qf2_input(&call, "x")->count) && fits("scale", tiles) &&
         (qf2_attribute(&call, "symmetric", 1) != 0 || fits("offset", tiles));
}

}  // namespace

int validating_dynamic_quant(const qf2_call& call, const Choices& choices) {
  const qf2_tensor* x = qf2_input(&call, "x");
  const qf2_tensor* ends = qf2_input(&call, "group_index");
  if (x == nullptr || !is_float(x->dtype) || x->rank < 1 || x->rank > kMaxRank) return QF_INVALID_ARGUMENT;
  if (has(Fault::empty_hides_bad_block) && x->count == 0 && !valid_block(call, x->rank)) return QF_OK;
  if (!valid_block(call, x->rank) || !valid_dtypes(call) ||
      !valid_global_scale(qf2_input(&call, "global_scale")) ||
      !valid_smoothing(qf2_input(&call, "smooth"), ends, x->shape[x->rank - 1])) {
    return QF_INVALID_ARGUMENT;
  }
  if (ends != nullptr && qf2_input(&call, "smooth") != nullptr &&
      (x->count > 0 || has(Fault::groups_checked_before_empty))) {
    if (const int status = check_groups(call, *x, *ends); status != QF_OK) return status;
  }
  return x->count > 0 && outputs_fit(call) ? dynamic_quant(call, choices) : QF_OK;
}

}  // namespace quantfuzz::mutants
