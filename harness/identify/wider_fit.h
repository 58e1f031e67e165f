// For a kernel of version 1 that no recipe of that version fits: whether the block operators' contract has
// one.
#pragma once

#include <string>

#include "harness/identify/evidence.h"

namespace quantfuzz::harness {

// What fits the ordinary samples there, as "dynamic_quant with block 1x0 and recipe torchao-affine"; or "".
std::string wider_fit(const Evidence& evidence);

}  // namespace quantfuzz::harness
