// The operators that compute values and quantize them in one kernel. docs/fused-operators.md is the contract.
#include <cmath>

#include "oracle/formula_writer.h"
#include "oracle/operators/definitions.h"

namespace quantfuzz::oracle {
namespace {

constexpr std::size_t kWeight = 6;
constexpr std::size_t kResidual = 7;
constexpr std::size_t kUp = 8;

Tiling per_row(const Call& call, Granularity /*granularity*/) { return per_tile(call, Granularity::token); }

Register to_x_dtype(FormulaWriter& writer, const Call& call, Register value) {
  if (call.x().dtype() == DType::float32) return value;
  return writer.append({Step::Op::convert, "rounded", info(call.x().dtype()).format, value});
}

// Both producers end in a product, which the recipe may round on either side.
Formula last_product(FormulaWriter& writer, const Call& call, const Recipe& recipe, Register value,
                     std::string_view factor, std::string_view label) {
  if (recipe.producer == Recipe::Producer::round_steps) value = to_x_dtype(writer, call, value);
  value = writer.multiply(value, writer.operand(factor), label);
  if (recipe.producer != Recipe::Producer::float32) value = to_x_dtype(writer, call, value);
  return writer.finish(value, {DType::float32});
}

Formula with_residual(FormulaWriter& writer, const Call& call, const Recipe& recipe) {
  const std::optional<Register> residual = writer.find_operand("residual");
  if (!residual) return writer.finish(kX, {call.x().dtype()});
  writer.round_to(kFloat32);
  const Register sum = writer.add(kX, *residual, "x+residual");
  return writer.finish(recipe.residual == Recipe::Residual::x_dtype ? to_x_dtype(writer, call, sum) : sum,
                       {DType::float32});
}

Formula inverse_root(FormulaWriter& writer, const Call& call, const Recipe& recipe) {
  writer.round_to(kFloat32);
  const Register sum =
      writer.add(writer.operand("mean_square"), writer.constant(call.attrs.epsilon), "plus epsilon");
  const Register ulps = writer.constant(recipe.rsqrt == Recipe::Rsqrt::two_ulp ? 2 : 4);
  return writer.finish(writer.append({Step::Op::rsqrt, "", kFloat32, sum, ulps}), {DType::float32});
}

Formula normalized_row(FormulaWriter& writer, const Call& call, const Recipe& recipe) {
  writer.round_to(kFloat32);
  return last_product(writer, call, recipe, writer.multiply(kX, writer.operand("rsqrt"), "h*rsqrt"), "weight",
                      "times weight");
}

Formula gated(FormulaWriter& writer, const Call& call, const Recipe& recipe) {
  writer.round_to(kFloat32);
  Register ulps = writer.constant(4);
  if (recipe.exp == Recipe::Exp::fast) {
    // CUDA's bound for __expf. Past 128 the result is 0 or Inf, and a NaN must not become the bound.
    const Register size = writer.append({.op = Step::Op::absolute, .a = kX});
    const Register limited = writer.append({.op = Step::Op::minimum, .a = writer.constant(128), .b = size});
    ulps = writer.add(writer.multiply(limited, writer.constant(1.173), ""), writer.constant(2), "");
  }
  const Register negated = writer.append({.op = Step::Op::negate, .a = kX});
  const Register one = writer.constant(1);
  const Register sum =
      writer.add(one, writer.append({Step::Op::exp, "exp(-x)", kFloat32, negated, ulps}), "");
  const Register quotient = writer.divide(kX, sum, "silu");
  const Register product = writer.multiply(kX, writer.divide(one, sum, ""), "");
  return last_product(writer, call, recipe,
                      writer.append({.op = Step::Op::either, .a = quotient, .b = product}), "up", "times up");
}

std::string check_rows(const Call& call) {
  return call.x().shape().back() == 0 ? "x's last dimension must not be 0" : check_dynamic_attributes(call);
}

std::string check_rms_norm(const Call& call) {
  const DType dtype = call.x().dtype();
  const DType weight = call.inputs.slots[kWeight]->dtype();
  if (weight != dtype && weight != DType::float32) return "weight must have x's dtype, or float32";
  if (const auto& residual = call.inputs.slots[kResidual]; residual && residual->dtype() != dtype)
    return "residual must have x's dtype";
  if (!std::isfinite(call.attrs.epsilon) || call.attrs.epsilon < 0)
    return "epsilon must be finite, and not negative";
  return check_rows(call);
}

std::string check_silu_mul(const Call& call) {
  return call.inputs.slots[kUp]->dtype() != call.x().dtype() ? "up must have x's dtype" : check_rows(call);
}

}  // namespace

Operator define_rms_norm_quant() {
  const TensorSpec weight{TensorSpec::kInput, kWeight,    "weight",
                          TensorKind::scale,  per_column, float_dtypes()};
  const TensorSpec residual{TensorSpec::kInput, kResidual,      "residual",       TensorKind::data,
                            per_element,        float_dtypes(), /*optional=*/true};
  TensorSpec sum = internal("h", TensorKind::data, per_element);
  sum.dtype_in = [](const Call& call) {
    return std::optional(call.inputs.slots[kResidual] ? DType::float32 : call.x().dtype());
  };
  return with_dynamic_quant(
      {.name = "rms_norm_quant",
       .inputs = {x_input(float_dtypes()), weight, residual},
       .stages = {{sum, Map{{"x", "residual"}, with_residual}},
                  {internal("mean_square", TensorKind::statistic, per_row), Reduce{Reduce::kMeanSquare, "h"}},
                  {internal("rsqrt", TensorKind::statistic, per_row), Map{{"mean_square"}, inverse_root}},
                  {internal("v", TensorKind::data, per_element),
                   Map{{"h", "weight", "rsqrt"}, normalized_row}}},
       .attributes = {"epsilon"},
       .check_arguments = check_rms_norm});
}

Operator define_silu_mul_quant() {
  // The oracle's x is only the gate, so that y has x's shape, as in every other operator.
  TensorSpec up{TensorSpec::kInput, kUp, "up", TensorKind::data, per_element, float_dtypes()};
  up.lies_in_x = true;
  return with_dynamic_quant(
      {.name = "silu_mul_quant",
       .inputs = {x_input(float_dtypes()), up},
       .stages = {{internal("v", TensorKind::data, per_element), Map{{"x", "up"}, gated}}},
       .check_arguments = check_silu_mul});
}

}  // namespace quantfuzz::oracle
