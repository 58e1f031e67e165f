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
    case Recipe::Intermediate::scale_dtype: return info(scale_dtype).format;
    case Recipe::Intermediate::float32:
    case Recipe::Intermediate::unspecified: break;
  }
  return kFloat32;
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

std::optional<DType> FormulaWriter::dtype_in(Register place) const {
  const TensorSpec* spec = stage_.operand_in(place);
  return spec != nullptr ? dtype_of(call_, *spec) : std::nullopt;
}

Register FormulaWriter::converted(Register source, DType dtype, std::string_view label) {
  return holds_every_value(format_, dtype) ? source : append({Op::convert, label, format_, source});
}

Register FormulaWriter::x() { return converted(kX, dtype_in(kX).value(), "rounded x"); }

Register FormulaWriter::scale() {
  if (recipe_.scales == Recipe::Scales::positive) {
    unspecified_if({Guard::Test::not_within, kScale, std::numeric_limits<float>::denorm_min(),
                    std::numeric_limits<float>::max()});
  }
  return converted(kScale, dtype_in(kScale).value(), "rounded scale");
}

Register FormulaWriter::offset(DType quantized) {
  if (recipe_.offsets == Recipe::Offsets::codes) {
    unspecified_if({Guard::Test::not_integer_within, kOffset, lowest_zero_point(quantized),
                    highest_zero_point(quantized)});
  }
  return converted(kOffset, dtype_in(kOffset).value(), "rounded offset");
}

Register FormulaWriter::constant(double value) {
  return append({.op = Op::constant, .constant = exact::round(value, format_)});
}

Register FormulaWriter::arithmetic(Op op, std::string_view label, Register a, Register b, Register c) {
  const bool flush =
      recipe_.flush == Recipe::Flush::all || (recipe_.flush == Recipe::Flush::divide && op == Op::divide);
  return append({op, label, format_, a, b, c, flush});
}

Register FormulaWriter::add(Register a, Register b, std::string_view label) {
  return arithmetic(Op::add, label, a, b);
}

Register FormulaWriter::multiply(Register a, Register b, std::string_view label) {
  return arithmetic(Op::multiply, label, a, b);
}

Register FormulaWriter::divide(Register a, Register b, std::string_view label) {
  return arithmetic(Op::divide, label, a, b);
}

FormulaWriter::Term FormulaWriter::over_scale(Register x, Register scale) {
  if (recipe_.division == Recipe::Division::divide) return {divide(x, scale, "x/scale")};
  Register reciprocal = divide(constant(1), scale, "1/scale");
  if (recipe_.division == Recipe::Division::reciprocal_float32 && format_ != kFloat32) {
    formula_.steps.back().format = kFloat32;
    reciprocal = converted(reciprocal, DType::float32, "rounded 1/scale");
  }
  return {x, reciprocal, "x*(1/scale)"};
}

Register FormulaWriter::rounded(const Term& term) {
  return term.right ? multiply(term.left, *term.right, term.label) : term.left;
}

Register FormulaWriter::plus_offset(const Term& term) {
  const DType y_dtype = call_.attrs.y_dtype;
  const Register zero_point = offset(y_dtype);
  if (is_integer(y_dtype) && recipe_.offset_order == Recipe::OffsetOrder::after_rounding) {
    formula_.rounded_early = rounded(term);
    const Register whole = append({.op = Op::round_to_integer,
                                   .label = "rounded",
                                   .a = *formula_.rounded_early,
                                   .rounding = rounding()});
    // float64 imitates integer addition: the sum is exact wherever it does not saturate.
    return append({Op::add, "plus offset", kFloat64, whole, kOffset});
  }
  if (term.right && recipe_.fused == Recipe::Fused::yes) {
    return arithmetic(Op::fused_multiply_add, "fused with offset", term.left, *term.right, zero_point);
  }
  return add(rounded(term), zero_point, "plus offset");
}

Rounding FormulaWriter::rounding() const {
  switch (call_.attrs.round_mode) {
    case RoundMode::floor: return Rounding::floor;
    case RoundMode::ceil: return Rounding::ceil;
    case RoundMode::trunc: return Rounding::trunc;
    case RoundMode::hybrid: return Rounding::hybrid;
    case RoundMode::round: break;
  }
  if (!is_integer(call_.attrs.y_dtype)) return info(call_.attrs.y_dtype).ties;
  switch (recipe_.ties) {
    case Recipe::Ties::away: return Rounding::ties_away;
    case Recipe::Ties::up: return Rounding::ties_up;
    case Recipe::Ties::toward_zero: return Rounding::ties_toward_zero;
    default: return Rounding::ties_even;
  }
}

Cast FormulaWriter::integer_cast(Register value) {
  Cast cast{call_.attrs.y_dtype, rounding(), Overflow::saturate, NanCast::zero};
  if (recipe_.integer_overflow == Recipe::IntegerOverflow::symmetric) cast.overflow = Overflow::symmetric;
  if (recipe_.integer_overflow == Recipe::IntegerOverflow::unspecified) {
    const Register whole = append({.op = Op::round_to_integer, .a = value, .rounding = cast.rounding});
    unspecified_if({Guard::Test::outside, whole, lowest_value(cast.dtype), highest_value(cast.dtype)});
  }
  if (recipe_.integer_nan == Recipe::IntegerNan::lowest) cast.nan = NanCast::lowest;
  if (recipe_.integer_nan == Recipe::IntegerNan::highest) cast.nan = NanCast::highest;
  if (recipe_.integer_nan == Recipe::IntegerNan::unspecified) unspecified_if({Guard::Test::nan, value});
  return cast;
}

Cast FormulaWriter::float_cast(DType dtype, Recipe::FloatOverflow overflow, Register value) {
  if (recipe_.float_nan == Recipe::FloatNan::unspecified ||
      (recipe_.float_nan == Recipe::FloatNan::nan && !info(dtype).nan))
    unspecified_if({Guard::Test::nan, value});
  return {dtype, rounding(), overflow == Recipe::FloatOverflow::plain ? Overflow::plain : Overflow::saturate,
          recipe_.float_nan == Recipe::FloatNan::zero ? NanCast::zero : NanCast::keep};
}

Formula FormulaWriter::quantized(const Term& term, bool saturate) {
  const DType y_dtype = call_.attrs.y_dtype;
  const bool has_offset = dtype_in(kOffset) && !inverse_of(call_).offset_first;
  Register value = has_offset ? plus_offset(term) : rounded(term);
  if (has_offset && is_integer(y_dtype) && recipe_.integer_nan == Recipe::IntegerNan::offset)
    value = append({.op = Op::if_nan, .a = value, .b = kOffset});
  if (is_narrow_float(y_dtype) && recipe_.float8_through != Recipe::Float8Through::none) {
    const bool half = recipe_.float8_through == Recipe::Float8Through::float16;
    value = append({Op::convert, half ? "as float16" : "as bfloat16", half ? kFloat16 : kBFloat16, value});
  }
  Cast cast = is_integer(y_dtype) ? integer_cast(value) : float_cast(y_dtype, recipe_.float8_overflow, value);
  if (!saturate) {
    cast.overflow = Overflow::plain;
    if (!is_integer(y_dtype)) cast.nan = NanCast::keep;
  }
  return finish(value, cast);
}

Formula FormulaWriter::finish(Register result, const Cast& cast) {
  formula_.result = result;
  formula_.cast = cast;
  return std::move(formula_);
}

}  // namespace quantfuzz::oracle
