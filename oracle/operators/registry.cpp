#include "oracle/operators/definitions.h"

namespace quantfuzz::oracle {

std::span<const Operator> operators() {
  static const std::vector<Operator> kOperators = {define_group_quant(), define_quantize(),
                                                   define_ascend_quant(), define_per_token_quant(),
                                                   define_antiquant()};
  return kOperators;
}

}  // namespace quantfuzz::oracle
