// The operators' definitions, and the rules that several of them share.
#pragma once

#include "oracle/operator.h"

namespace quantfuzz::oracle {

Operator define_group_quant();
Operator define_quantize();
Operator define_ascend_quant();
Operator define_per_token_quant();
Operator define_antiquant();

inline std::vector<DType> float_dtypes() { return {DType::float32, DType::float16, DType::bfloat16}; }

inline Granularity tensor_or_channel(const Call& call) {
  return call.inputs[Input::scale]->is_one_element() ? Granularity::tensor : Granularity::channel;
}

inline std::string check_offset_has_scale_dtype(const Call& call) {
  const auto& offset = call.inputs[Input::offset];
  return offset && offset->dtype() != call.inputs[Input::scale]->dtype() ? "offset must have scale's dtype"
                                                                         : "";
}

}  // namespace quantfuzz::oracle
