// hifloat8: a tapered 8-bit float whose code order is not its value order. docs/operators.md defines it.
#pragma once

#include "oracle/encoding.h"

namespace quantfuzz::oracle {

Codebook hifloat8_codebook();

}  // namespace quantfuzz::oracle
