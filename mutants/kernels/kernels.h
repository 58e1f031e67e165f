// Five scalar kernels with the structure of vector ones. Each is correct until a fault is switched on.
//
// They split their work as `cores` asks, on one thread. They ignore `tile_columns`, as a kernel from
// elsewhere would, so a fault at the edge of a tile needs a tensor of that size.
#pragma once

#include "mutants/fault.h"
#include "quantfuzz/plugin.h"

namespace quantfuzz::mutants {

int quantize(const qf_call& call);
int ascend_quant(const qf_call& call);
int group_quant(const qf_call& call);
int per_token_quant(const qf_call& call);
int antiquant(const qf_call& call);

// The `run` of a qf_kernel.
template <int (*kKernel)(const qf_call&), Fault kFault = Fault::none>
int with_fault(const qf_call* call) {
  active_fault = kFault;
  return kKernel(*call);
}

}  // namespace quantfuzz::mutants
