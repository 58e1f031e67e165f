#include <fmt/format.h>

#include "oracle/formula_writer.h"
#include "oracle/operators/definitions.h"

namespace quantfuzz::oracle {
namespace {

std::string check_arguments(const Call& call) {
  const DType y_dtype = call.attrs.y_dtype;
  const RoundMode mode = call.attrs.round_mode;
  const bool allowed = mode == RoundMode::hybrid
                           ? y_dtype == DType::hifloat8
                           : mode == RoundMode::round || y_dtype == DType::int8 || y_dtype == DType::int4;
  if (has_global_scale(call) && (call.attrs.scale_op == ScaleOp::multiply || call.attrs.sqrt_mode))
    return "global_scale goes with neither scale_op multiply nor sqrt_mode";
  if (allowed) return check_block_arguments(call);
  return fmt::format("{} has no round_mode {}", name(y_dtype),
                     find_attribute("round_mode")->text(call.attrs));
}

Formula y_formula(FormulaWriter& writer, const Call& call, const Recipe& recipe) {
  const bool from_minimum =
      call.given(TensorKind::offset) && recipe.offset_form == Recipe::OffsetForm::minimum;
  Register x = writer.x();
  if (from_minimum) x = writer.subtract(x, writer.any_offset(), "x-offset");
  Register scale = writer.scale();
  if (call.attrs.sqrt_mode && call.attrs.scale_op == ScaleOp::multiply &&
      recipe.sqrt_order == Recipe::SqrtOrder::x_first) {
    x = writer.multiply(x, scale, "first product");
  } else if (call.attrs.sqrt_mode) {
    scale = writer.multiply(scale, scale, "scale squared");
  }
  const FormulaWriter::Term term = call.attrs.scale_op == ScaleOp::multiply
                                       ? FormulaWriter::Term{x, scale, "x*scale"}
                                       : writer.over_scale(x, scale);
  return from_minimum ? writer.quantized_with(term, std::nullopt) : writer.quantized(term);
}

Inverse inverse(const Call& call) {
  const int power = call.attrs.sqrt_mode ? 2 : 1;
  return {false, call.attrs.scale_op == ScaleOp::multiply ? power : -power, call.attrs.y_dtype};
}

}  // namespace

Operator define_quantize() {
  return {.name = "quantize",
          .inputs = {x_input(float_dtypes()), scale_input(float_dtypes()),
                     offset_input({DType::float32, DType::float16, DType::bfloat16, DType::int8, DType::uint8,
                                   DType::int32})},
          .stages = {{y_output({DType::int8, DType::uint8, DType::int4, DType::int32, DType::float8_e4m3fn,
                                DType::float8_e5m2, DType::hifloat8}),
                      Map{{"x", "scale", "offset"}, y_formula, inverse}}},
          .attributes = {"axis", "scale_op", "sqrt_mode", "round_mode"},
          .min_rank = 1,
          .max_rank = 8,
          .granularities = {Granularity::tensor, Granularity::channel},
          .source_tiles = {9664, 17984},
          .check_arguments = check_arguments,
          .granularity = granularity_of_scale};
}

Operator define_block_quantize() {
  Operator op = with_blocks(define_quantize());
  op.stages.back().result.dtypes = element_dtypes();
  op.stages.back().result.dtypes.push_back(DType::int32);
  return op;
}

}  // namespace quantfuzz::oracle
