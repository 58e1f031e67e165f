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
// Version 2.
Operator define_dynamic_quant();
Operator define_block_quantize();
Operator define_block_antiquant();
Operator define_rms_norm_quant();
Operator define_silu_mul_quant();

inline std::vector<DType> float_dtypes() { return {DType::float32, DType::float16, DType::bfloat16}; }
inline std::vector<DType> block_scale_dtypes() {
  return {DType::float32, DType::float16, DType::bfloat16, DType::float8_e4m3fn, DType::float8_e8m0fnu};
}
// The dtypes that hold quantized values in version 2.
inline std::vector<DType> element_dtypes() {
  using enum DType;
  return {int8,
          uint8,
          int4,
          uint4,
          int2,
          uint2,
          int16,
          uint16,
          float8_e4m3fn,
          float8_e5m2,
          float8_e4m3fnuz,
          float8_e5m2fnuz,
          float6_e2m3fn,
          float6_e3m2fn,
          float4_e2m1fn,
          hifloat8,
          nf4};
}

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
inline TensorSpec global_scale_input() {
  return {TensorSpec::kInput, 5, "global_scale", TensorKind::scale, per_tensor, {DType::float32},
          /*optional=*/true};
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

inline Granularity granularity_of_scale(const Call& call) {
  if (call.attrs.block) return Granularity::tile;
  return call.given(TensorKind::scale)->is_one_element() ? Granularity::tensor : Granularity::channel;
}

// The traps of group_index, whose entries count the rows of x: all its dimensions but the last.
Refusal check_group_index(const Call& call);
inline std::vector<Reason> group_index_traps() {
  return {Reason::no_groups, Reason::group_index_negative, Reason::group_index_exceeds_rows,
          Reason::group_index_decreasing, Reason::group_index_last_mismatch};
}

// Completes an operator whose last stage so far gives `v`: appends the stages that compute each tile's scale
// and offset and quantize v, and the attributes that they read.
Operator with_dynamic_quant(Operator op);
// The rules on those attributes.
std::string check_dynamic_attributes(const Call& call);

// Widens quantize or antiquant with what both gain in version 2: `block`, 8-bit scales, more offsets and a
// global scale.
Operator with_blocks(Operator op);
// The rules on those that both share.
std::string check_block_arguments(const Call& call);
inline bool has_global_scale(const Call& call) {
  const TensorSpec* spec = call.op->find_input("global_scale");
  return spec != nullptr && call.inputs[*spec];
}

inline std::string check_offset_has_scale_dtype(const Call& call) {
  const auto& offset = call.given(TensorKind::offset);
  return offset && offset->dtype() != call.given(TensorKind::scale)->dtype()
             ? "offset must have scale's dtype"
             : "";
}

}  // namespace quantfuzz::oracle
