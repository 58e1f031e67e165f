#include "oracle/formula_writer.h"
#include "oracle/operators/definitions.h"

namespace quantfuzz::oracle {
namespace {

std::string check_arguments(const Call& call) {
  if (call.attrs.round_mode == RoundMode::hybrid) return "round_mode hybrid is for hifloat8 alone";
  if (call.given(TensorKind::scale)->dtype() != call.x().dtype()) return "scale must have x's dtype";
  return check_offset_has_scale_dtype(call);
}

Formula y_formula(FormulaWriter& writer, const Call& call, const Recipe& /*recipe*/) {
  const Register x = writer.x();
  const Register scale = writer.scale();
  if (!call.attrs.sqrt_mode) return writer.quantized({x, scale, "x*scale"});
  // (x * scale) * scale. The operator quantize squares the scale first, which rounds differently.
  return writer.quantized({writer.multiply(x, scale, "x*scale"), scale, "x*scale*scale"});
}

Inverse inverse(const Call& call) { return {false, call.attrs.sqrt_mode ? 2 : 1, call.attrs.y_dtype}; }

}  // namespace

Operator define_ascend_quant() {
  return {
      .name = "ascend_quant",
      .inputs = {x_input(float_dtypes()), scale_input(float_dtypes()), offset_input(float_dtypes())},
      .stages = {{y_output({DType::int8, DType::int4}), Map{{"x", "scale", "offset"}, y_formula, inverse}}},
      .attributes = {"axis", "sqrt_mode", "round_mode"},
      .min_rank = 1,
      .max_rank = 8,
      .granularities = {Granularity::tensor, Granularity::channel},
      .source_tiles = {10240, 14848, 27648},
      .check_arguments = check_arguments,
      .granularity = granularity_of_scale};
}

}  // namespace quantfuzz::oracle
