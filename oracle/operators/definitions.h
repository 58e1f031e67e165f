// The operators' definitions, and the rules that several of them share.
#pragma once

#include "oracle/operator.h"

namespace quantfuzz::oracle {

std::vector<Operator> built_in_operators();

Operator define_group_quant();
Operator define_quantize();
Operator define_ascend_quant();
Operator define_per_token_quant();
Operator define_antiquant();

inline std::vector<DType> float_dtypes() { return {DType::float32, DType::float16, DType::bfloat16}; }

// The tensors that several operators have, with their permanent numbers.

inline TensorSpec x_input(std::vector<DType> dtypes) {
  return {TensorSpec::kInput, 0, "x", TensorKind::data, per_element, std::move(dtypes)};
}
inline TensorSpec scale_input(std::vector<DType> dtypes) {
  return {TensorSpec::kInput, 1, "scale", TensorKind::scale, per_tile, std::move(dtypes)};
}
inline TensorSpec offset_input(std::vector<DType> dtypes, TilingRule tiling = per_tile) {
  return {TensorSpec::kInput, 2, "offset", TensorKind::offset, tiling, std::move(dtypes), /*optional=*/true};
}
inline TensorSpec group_index_input() {
  return {TensorSpec::kInput, 3, "group_index", TensorKind::index, nullptr, {DType::int32, DType::int64}};
}

// The output y, whose dtype is the attribute y_dtype.
inline TensorSpec y_output(std::vector<DType> dtypes) {
  TensorSpec spec{TensorSpec::kOutput, 0, "y", TensorKind::data, per_element, std::move(dtypes)};
  spec.dtype_in = [](const Call& call) { return std::optional(call.attrs.y_dtype); };
  return spec;
}
inline TensorSpec scale_output() { return {TensorSpec::kOutput, 1, "scale", TensorKind::scale, per_tile}; }

// A float32 result that later stages read, and that the kernel does not return.
inline TensorSpec internal(std::string_view name, TensorKind kind = TensorKind::statistic,
                           TilingRule tiling = per_tile) {
  return {TensorSpec::kInternal, 0, name, kind, tiling};
}

// The Inverse of x * scale^kPower + offset.
template <int kPower>
Inverse quantizes_with_power(const Call& call) {
  return {.offset_first = false, .scale_power = kPower, .quantized = call.attrs.y_dtype};
}

inline Granularity tensor_or_channel(const Call& call) {
  return call.given(TensorKind::scale)->is_one_element() ? Granularity::tensor : Granularity::channel;
}

inline std::string check_offset_has_scale_dtype(const Call& call) {
  const auto& offset = call.given(TensorKind::offset);
  return offset && offset->dtype() != call.given(TensorKind::scale)->dtype()
             ? "offset must have scale's dtype"
             : "";
}

}  // namespace quantfuzz::oracle
