// The block operators and the fused ones on plug-in ABI 2. Each is correct under its Choices until a fault is
// switched on.
#pragma once

#include "mutants/kernels/block_choices.h"
#include "quantfuzz/plugin2.h"

namespace quantfuzz::mutants {

// These take only valid calls that have a `block`. block_quantize lacks sqrt mode, an int32 y, and every
// round mode but `round`.
int dynamic_quant(const qf2_call& call, const Choices& choices);
int block_quantize(const qf2_call& call, const Choices& choices);
int block_antiquant(const qf2_call& call, const Choices& choices);

int rms_norm_quant(const qf2_call& call, const Choices& choices);
int silu_mul_quant(const qf2_call& call, const Choices& choices);

// dynamic_quant, behind the contract's validation and traps.
int validating_dynamic_quant(const qf2_call& call, const Choices& choices);

}  // namespace quantfuzz::mutants
