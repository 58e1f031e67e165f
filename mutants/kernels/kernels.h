// Five scalar kernels with the structure of vector ones. Each is correct until a fault is switched on.
//
// The kernels split their work into `cores` parts, but run on one thread. They ignore `tile_columns`, as a
// third-party kernel would, so only a tensor as large as a kernel's own tile reaches a fault at a tile's
// edge.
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
