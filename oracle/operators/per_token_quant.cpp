#include "oracle/formula_writer.h"
#include "oracle/operators/definitions.h"

namespace quantfuzz::oracle {
namespace {

using Op = Step::Op;

std::string check_arguments(const Call& call) {
  return call.x().shape().back() == 0 ? "the last dimension of x must not be 0 long" : "";
}

Register at_least(FormulaWriter& writer, Register value, float floor, std::string_view label) {
  return floor > 0
             ? writer.append({.op = Op::at_least, .label = label, .a = value, .b = writer.constant(floor)})
             : value;
}

// The row's maximum as the recipe uses it.
Register amax(FormulaWriter& writer, const Recipe& recipe) {
  const Register largest = writer.operand("amax");
  if (recipe.zero_row == Recipe::ZeroRow::unspecified && recipe.zero_row_scale == 0)
    writer.unspecified_if({Guard::Test::zero, largest});
  if (recipe.amax_nan == Recipe::AmaxNan::unspecified) writer.unspecified_if({Guard::Test::nan, largest});
  return at_least(writer, largest, recipe.amax_floor, "floored amax");
}

Register unless_zero_row(FormulaWriter& writer, Register value, double instead) {
  return writer.append(
      {.op = Op::if_zero, .a = writer.operand("amax"), .b = writer.constant(instead), .c = value});
}

// The fixed scale that the recipe gives a row of zeros, or 0 if that scale is computed as usual.
float zero_row_scale(const Recipe& recipe) {
  return recipe.zero_row_scale == 0 && recipe.zero_row == Recipe::ZeroRow::scale_one ? 1
                                                                                     : recipe.zero_row_scale;
}

Formula scale_formula(FormulaWriter& writer, const Call& call, const Recipe& recipe) {
  writer.round_to(kFloat32);
  const double q = highest_value(call.attrs.y_dtype);
  const Register largest = amax(writer, recipe);
  Register scale =
      recipe.token_scale == Recipe::TokenScale::divide
          ? writer.divide(largest, writer.constant(q), "amax/Q")
          : writer.multiply(largest, writer.constant(exact::divide(1, q, kFloat32)), "amax*(1/Q)");
  scale = at_least(writer, scale, recipe.scale_floor, "floored scale");
  if (zero_row_scale(recipe) > 0) scale = unless_zero_row(writer, scale, zero_row_scale(recipe));
  return writer.finish(scale, {DType::float32});
}

Formula y_formula(FormulaWriter& writer, const Call& call, const Recipe& recipe) {
  const Register x = writer.x();
  const Register largest = amax(writer, recipe);
  Register value = 0;
  if (recipe.token_codes == Recipe::TokenCodes::amax) {
    const Register q = writer.constant(highest_value(call.attrs.y_dtype));
    Register multiplier = writer.divide(q, writer.convert(largest), "Q/amax");
    if (zero_row_scale(recipe) > 0) multiplier = unless_zero_row(writer, multiplier, 1);
    value = writer.multiply(x, multiplier, "x*(Q/amax)");
  } else {
    value = writer.rounded(writer.over_scale(x, writer.scale()));
  }
  if (recipe.zero_row == Recipe::ZeroRow::codes_zero) value = unless_zero_row(writer, value, 0);
  return writer.quantized({value}, call.attrs.saturate);
}

}  // namespace

Operator define_per_token_quant() {
  return {.name = "per_token_quant",
          .inputs = {x_input(float_dtypes())},
          .stages = {{internal("amax"), Reduce{Reduce::kAmax, "x"}},
                     {scale_output(), Map{{"amax"}, scale_formula}},
                     {y_output({DType::int8, DType::int4, DType::float8_e4m3fn, DType::float8_e5m2,
                                DType::hifloat8}),
                      Map{{"x", "amax", "scale"}, y_formula, quantizes_with_power<-1>}}},
          .attributes = {"saturate"},
          .min_rank = 2,
          .max_rank = 8,
          .granularities = {Granularity::token},
          .source_tiles = {9216, 18064},
          .check_arguments = check_arguments};
}

}  // namespace quantfuzz::oracle
