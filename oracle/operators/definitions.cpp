#include "oracle/operators/definitions.h"

namespace quantfuzz::oracle {

std::vector<Operator> built_in_operators() {
  // Saved fuzzer inputs name an operator by its place here, so a new one goes at the end. A later
  // version of an operator takes no place.
  return {define_group_quant(),    define_quantize(),      define_ascend_quant(),   define_per_token_quant(),
          define_antiquant(),      define_dynamic_quant(), define_block_quantize(), define_block_antiquant(),
          define_rms_norm_quant(), define_silu_mul_quant()};
}

}  // namespace quantfuzz::oracle
