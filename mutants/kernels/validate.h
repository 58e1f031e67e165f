// Each function returns QF_OK, or the reason to refuse the call. An otherwise valid call with an empty x
// never traps.
#pragma once

#include "mutants/kernels/machine.h"
#include "quantfuzz/plugin.h"

namespace quantfuzz::mutants {

int validate_quantize(const qf_call& call);
int validate_ascend_quant(const qf_call& call);
int validate_group_quant(const qf_call& call);
int validate_per_token_quant(const qf_call& call);
int validate_antiquant(const qf_call& call);

// The traps of group_quant, which validate_group_quant ends with.
int check_group_index(const qf_call& call);
int check_last_entry(const qf_call& call);
Index group_end(const qf_call& call, Index group);

inline Index axis_of(const qf_call& call) { return call.axis < 0 ? call.axis + call.x->rank : call.axis; }
inline Index last_dimension(const qf_tensor& tensor) { return tensor.shape[tensor.rank - 1]; }

}  // namespace quantfuzz::mutants
