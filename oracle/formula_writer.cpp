#include "oracle/formula_writer.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <stdexcept>

namespace quantfuzz::oracle {
namespace {

using Op = Step::Op;

Format intermediate_format(const Recipe& recipe, DType scale_dtype) {
  switch (recipe.intermediate) {
    case Recipe::Intermediate::float64: return kFloat64;
    case Recipe::Intermediate::float16: return kFloat16;
    case Recipe::Intermediate::bfloat16: return kBFloat16;
    case Recipe::Intermediate::scale_dtype: return arithmetic_format(scale_dtype);
    case Recipe::Intermediate::float32:
    case Recipe::Intermediate::unspecified: break;
  }
  return kFloat32;
}

// The dtype in which a kernel keeps the reciprocal of its scale, unless that is the intermediate format.
std::optional<DType> reciprocal_dtype(const Recipe& recipe, const Call& call) {
  switch (recipe.division) {
    case Recipe::Division::reciprocal_float32: return DType::float32;
    case Recipe::Division::reciprocal_float16: return DType::float16;
    case Recipe::Division::reciprocal_bfloat16: return DType::bfloat16;
    case Recipe::Division::reciprocal_x_dtype: return call.x().dtype();
    default: return std::nullopt;
  }
}

bool holds_every_value(Format format, DType dtype) {
  const NumberFormat& type = info(dtype);
  return type.format.precision <= format.precision && type.format.max_exponent <= format.max_exponent &&
         std::ilogb(type.least_value) > format.min_exponent - format.precision;
}

}  // namespace

FormulaWriter::FormulaWriter(const Call& call, const Recipe& recipe, const Stage& stage)
    : call_(call),
      recipe_(recipe),
      stage_(stage),
      format_(intermediate_format(recipe, dtype_in(kScale).value_or(DType::float32))) {
  formula_.steps.reserve(4);
}

Register FormulaWriter::operand(std::string_view name) const {
  for (const Stage::Operand& each : stage_.operands) {
    if (each.spec->name == name) return each.place;
  }
  throw std::logic_error(fmt::format("the stage {} has no operand {}", stage_.result.name, name));
}

std::optional<Register> FormulaWriter::find_operand(std::string_view name) const {
  for (const Stage::Operand& each : stage_.operands) {
    if (each.spec->name == name && dtype_of(call_, *each.spec)) return each.place;
  }
  return std::nullopt;
}

std::optional<DType> FormulaWriter::dtype_in(Register place) const {
  const TensorSpec* spec = stage_.operand_in(place);
  return spec != nullptr ? dtype_of(call_, *spec) : std::nullopt;
}

Register FormulaWriter::converted(Register source, DType dtype, std::string_view label) {
  return holds_every_value(format_, dtype) ? source : append({Op::convert, label, format_, source});
}

Register FormulaWriter::x() { return converted(kX, dtype_in(kX).value(), "rounded x"); }

Register FormulaWriter::scale_from(Register value, DType dtype, std::string_view label) {
  if (recipe_.scales == Recipe::Scales::positive) {
    unspecified_if({Guard::Test::not_within, value, std::numeric_limits<float>::denorm_min(),
                    std::numeric_limits<float>::max()});
  }
  return converted(value, dtype, label);
}

Register FormulaWriter::offset(DType quantized) {
  if (recipe_.offsets == Recipe::Offsets::codes) {
    unspecified_if({Guard::Test::not_integer_within, kOffset, lowest_zero_point(quantized),
                    highest_zero_point(quantized)});
  }
  return any_offset();
}

Register FormulaWriter::arithmetic(Op op, std::string_view label, Register a, Register b, Register c) {
  // The least power-of-two scale is a float32 subnormal, which a division must not flush.
  const auto divides_by_exponent = [&] {
    const auto& scale = call_.given(TensorKind::scale);
    return is_exponent_only(scale ? scale->dtype() : call_.attrs.scale_dtype);
  };
  const bool flush = recipe_.flush == Recipe::Flush::all ||
                     (recipe_.flush == Recipe::Flush::divide && op == Op::divide && !divides_by_exponent());
  return append({op, label, format_, a, b, c, flush});
}

Register FormulaWriter::add(Register a, Register b, std::string_view label) {
  return arithmetic(Op::add, label, a, b);
}

Register FormulaWriter::subtract(Register a, Register b, std::string_view label) {
  return add(a, append({.op = Op::negate, .a = b}), label);
}

Register FormulaWriter::multiply(Register a, Register b, std::string_view label) {
  return arithmetic(Op::multiply, label, a, b);
}

Register FormulaWriter::divide(Register a, Register b, std::string_view label) {
  return arithmetic(Op::divide, label, a, b);
}

Register FormulaWriter::at_least(Register value, float floor, std::string_view label) {
  return floor > 0 ? append({.op = Op::at_least, .label = label, .a = value, .b = constant(floor)}) : value;
}

Register FormulaWriter::if_zero(Register test, Register then, Register otherwise) {
  return append({.op = Op::if_zero, .a = test, .b = then, .c = otherwise});
}

FormulaWriter::Term FormulaWriter::if_zero(Register test, const Term& then, const Term& otherwise) {
  if (!otherwise.right) return {if_zero(test, rounded(then), otherwise.left)};
  // Choosing each factor keeps the product unrounded.
  const Register left = if_zero(test, then.left, otherwise.left);
  return {left, if_zero(test, then.right ? *then.right : constant(1), *otherwise.right), otherwise.label};
}

Register FormulaWriter::full_scale(Register scale) {
  const std::optional<Register> stored = find_operand("global_scale");
  if (!stored) return scale;
  const Register global = scale_from(*stored, DType::float32, "rounded global_scale");
  switch (recipe_.global_scale) {
    case Recipe::GlobalScale::divide: return divide(scale, global, "full scale");
    case Recipe::GlobalScale::divide_reciprocal:
      return multiply(scale, divide(constant(1), global, "1/global_scale"), "full scale");
    case Recipe::GlobalScale::multiply:
    case Recipe::GlobalScale::multiply_folded: break;
  }
  return multiply(scale, global, "full scale");
}

FormulaWriter::Term FormulaWriter::over_scale(Register x, Register scale) {
  if (const auto stored = find_operand("global_scale");
      stored && recipe_.global_scale == Recipe::GlobalScale::multiply_folded) {
    const Register global = scale_from(*stored, DType::float32, "rounded global_scale");
    return {x, divide(divide(constant(1), global, "1/global_scale"), scale, "multiplier"), "x*multiplier"};
  }
  scale = full_scale(scale);
  if (recipe_.division == Recipe::Division::divide) return {divide(x, scale, "x/scale")};
  Register reciprocal = divide(constant(1), scale, "1/scale");
  if (const std::optional<DType> dtype = reciprocal_dtype(recipe_, call_)) {
    formula_.steps.back().format = kFloat32;
    if (dtype != DType::float32)
      reciprocal = append({Op::convert, "narrowed 1/scale", info(*dtype).format, reciprocal});
    reciprocal = converted(reciprocal, *dtype, "rounded 1/scale");
  }
  return {x, reciprocal, "x*(1/scale)"};
}

Register FormulaWriter::rounded(const Term& term) {
  return term.right ? multiply(term.left, *term.right, term.label) : term.left;
}

Formula FormulaWriter::finish(Register result, const Cast& cast) {
  formula_.result = result;
  formula_.cast = cast;
  return std::move(formula_);
}

}  // namespace quantfuzz::oracle
