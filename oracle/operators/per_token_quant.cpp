#include "oracle/formula_writer.h"
#include "oracle/operators/definitions.h"
#include "oracle/operators/zero_tiles.h"

namespace quantfuzz::oracle {
namespace {

std::string check_arguments(const Call& call) {
  return call.x().shape().back() == 0 ? "the last dimension of x must not be 0 long" : "";
}

// The row's maximum as the recipe uses it.
Register amax(FormulaWriter& writer, const Recipe& recipe) {
  const Register largest = writer.operand("amax");
  if (recipe.zero_row == Recipe::ZeroRow::unspecified && recipe.zero_row_scale == 0)
    writer.unspecified_if({Guard::Test::zero, largest});
  if (recipe.amax_nan == Recipe::AmaxNan::unspecified) writer.unspecified_if({Guard::Test::nan, largest});
  return writer.at_least(largest, recipe.amax_floor, "floored amax");
}

Register unless_zero_row(FormulaWriter& writer, Register value, double instead) {
  return writer.if_zero(writer.operand("amax"), writer.constant(instead), value);
}

Formula scale_formula(FormulaWriter& writer, const Call& call, const Recipe& recipe) {
  writer.round_to(kFloat32);
  const double q = highest_value(call.attrs.y_dtype);
  const Register largest = amax(writer, recipe);
  Register scale =
      recipe.token_scale == Recipe::TokenScale::divide
          ? writer.divide(largest, writer.constant(q), "amax/Q")
          : writer.multiply(largest, writer.constant(exact::divide(1, q, kFloat32)), "amax*(1/Q)");
  scale = writer.at_least(scale, recipe.scale_floor, "floored scale");
  if (fixed_scale(recipe, DType::float32) > 0)
    scale = unless_zero_row(writer, scale, fixed_scale(recipe, DType::float32));
  return writer.finish(scale, {DType::float32});
}

Formula y_formula(FormulaWriter& writer, const Call& call, const Recipe& recipe) {
  const Register x = writer.x();
  const Register largest = amax(writer, recipe);
  FormulaWriter::Term term;
  if (recipe.token_codes == Recipe::TokenCodes::amax) {
    const Register q = writer.constant(highest_value(call.attrs.y_dtype));
    Register multiplier = writer.divide(q, writer.convert(largest), "Q/amax");
    if (fixed_scale(recipe, DType::float32) > 0) multiplier = unless_zero_row(writer, multiplier, 1);
    term = {x, multiplier, "x*(Q/amax)"};
  } else {
    term = writer.over_scale(x, writer.scale());
  }
  return writer.quantized(with_zero_tile_codes(writer, recipe, writer.operand("amax"), x, term),
                          call.attrs.saturate);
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
