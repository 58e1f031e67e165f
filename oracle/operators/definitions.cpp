#include "oracle/operators/definitions.h"

namespace quantfuzz::oracle {

std::vector<Operator> built_in_operators() {
  // Saved fuzzer inputs name an operator by its place here, so a new one goes at the end.
  return {define_group_quant(), define_quantize(), define_ascend_quant(), define_per_token_quant(),
          define_antiquant()};
}

}  // namespace quantfuzz::oracle
