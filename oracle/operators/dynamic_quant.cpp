// dynamic_quant's tensors and rules. Its arithmetic is in dynamic_quant_formulas.cpp.
#include "oracle/operators/definitions.h"
#include "oracle/operators/dynamic_quant_formulas.h"

namespace quantfuzz::oracle {
namespace {

constexpr std::size_t kSmooth = 4;

std::string check_arguments(const Call& call) {
  if (std::string complaint = check_dynamic_attributes(call); !complaint.empty()) return complaint;
  const auto& smooth = call.inputs.slots[kSmooth];
  const auto& index = call.given(TensorKind::index);
  if (index.has_value() != (smooth && smooth->rank() == 2))
    return "group_index and a two-dimensional smooth go only together";
  return index && index->rank() != 1 ? "group_index must have rank 1" : "";
}

Tiling per_column_of_group(const Call& call, Granularity granularity) {
  return call.given(TensorKind::index) ? per_tile(call, Granularity::ragged) : per_column(call, granularity);
}

// A float32 result that only a symmetric call has, or only an asymmetric one.
template <bool kSymmetric>
TensorSpec only_if_symmetric(TensorSpec spec) {
  spec.dtype_in = [](const Call& call) {
    return call.attrs.symmetric == kSymmetric ? std::optional(DType::float32) : std::nullopt;
  };
  return spec;
}

}  // namespace

std::string check_dynamic_attributes(const Call& call) {
  const Attrs& attrs = call.attrs;
  if (is_exponent_only(attrs.scale_dtype) && (!is_minifloat(attrs.y_dtype) || has_global_scale(call)))
    return "a float8_e8m0fnu scale needs a minifloat y, and no global_scale";
  if (!attrs.symmetric &&
      (!is_integer(attrs.y_dtype) || info(attrs.scale_dtype).bits == 8 || has_global_scale(call)))
    return "symmetric false needs an integer y, a scale of 16 or 32 bits, and no global_scale";
  return "";
}

Operator with_dynamic_quant(Operator op) {
  TensorSpec scale = scale_output();
  scale.dtypes = block_scale_dtypes();
  scale.dtype_in = [](const Call& call) { return std::optional(call.attrs.scale_dtype); };
  const TensorSpec offset{TensorSpec::kOutput, 2, "offset", TensorKind::offset, per_tile};
  constexpr bool kObeysTiles = true;

  const auto with_global_scale = [&](std::vector<std::string_view> operands) {
    if (op.find_input("global_scale") != nullptr) operands.emplace_back("global_scale");
    return operands;
  };
  op.stages.insert(
      op.stages.end(),
      {{only_if_symmetric<true>(internal("peak")), Reduce{Reduce::kPeak, "v", kObeysTiles}},
       {only_if_symmetric<false>(internal("lo")), Reduce{Reduce::kMin, "v", kObeysTiles}},
       {only_if_symmetric<false>(internal("hi")), Reduce{Reduce::kMax, "v", kObeysTiles}},
       {scale, Map{with_global_scale({"peak", "lo", "hi"}), dynamic_quant_formulas::scale}},
       {only_if_symmetric<false>(offset), Map{{"lo", "hi", "scale"}, dynamic_quant_formulas::offset}},
       {y_output(element_dtypes()), Map{with_global_scale({"v", "peak", "lo", "hi", "scale", "offset"}),
                                        dynamic_quant_formulas::y, quantizes_with_power<-1>}}});
  op.version = 2;
  op.attributes.insert(op.attributes.begin(), {"block", "scale_dtype", "symmetric"});
  op.granularities = {Granularity::tile};
  return op;
}

Operator define_dynamic_quant() {
  const TensorSpec smooth{TensorSpec::kInput,  kSmooth,        "smooth", TensorKind::scale,
                          per_column_of_group, float_dtypes(),
                          /*optional=*/true};
  TensorSpec index = group_index_input();
  index.optional = true;
  TensorSpec smoothed = internal("v", TensorKind::data, per_element);
  smoothed.dtype_in = [](const Call& call) {
    return std::optional(call.inputs.slots[kSmooth] ? DType::float32 : call.x().dtype());
  };
  return with_dynamic_quant({.name = "dynamic_quant",
                             .inputs = {x_input(float_dtypes()), index, smooth, global_scale_input()},
                             .stages = {{smoothed, Map{{"x", "smooth"}, dynamic_quant_formulas::smoothed}}},
                             .traps = group_index_traps(),
                             .check_arguments = check_arguments,
                             .check_traps = check_group_index});
}

}  // namespace quantfuzz::oracle
