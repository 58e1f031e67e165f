// The end of a quantizing formula: the offset, the rounding and the cast to y.
#include "oracle/formula_writer.h"

namespace quantfuzz::oracle {

Register FormulaWriter::sum(const Term& term, Register addend, std::string_view what) {
  if (!term.right || recipe_.fused != Recipe::Fused::yes) return add(rounded(term), addend, what);
  return arithmetic(Step::Op::fused_multiply_add, "fused with offset", term.left, *term.right, addend);
}

Rounding FormulaWriter::rounding() const {
  switch (call_.attrs.round_mode) {
    case RoundMode::floor: return Rounding::floor;
    case RoundMode::ceil: return Rounding::ceil;
    case RoundMode::trunc: return Rounding::trunc;
    case RoundMode::hybrid: return Rounding::hybrid;
    case RoundMode::round: break;
  }
  const DType dtype = call_.attrs.y_dtype;
  if (is_minifloat(dtype) && recipe_.float_ties != Recipe::FloatTies::even)
    return recipe_.float_ties == Recipe::FloatTies::away ? Rounding::ties_away : Rounding::ties_toward_zero;
  if (!is_integer(dtype)) return info(dtype).ties;
  switch (recipe_.ties) {
    case Recipe::Ties::away: return Rounding::ties_away;
    case Recipe::Ties::up:
    case Recipe::Ties::add_half: return Rounding::ties_up;
    case Recipe::Ties::toward_zero: return Rounding::ties_toward_zero;
    case Recipe::Ties::truncate: return Rounding::trunc;
    case Recipe::Ties::even:
    case Recipe::Ties::unspecified: break;
  }
  return Rounding::ties_even;
}

Formula FormulaWriter::to_integer(const Term& term, std::optional<Offset> offset) {
  Cast cast{call_.attrs.y_dtype, rounding(), Overflow::saturate, NanCast::zero};
  const bool adds_half = recipe_.ties == Recipe::Ties::add_half && call_.attrs.round_mode == RoundMode::round;
  Register value = 0;
  Register instead_of_nan = offset ? offset->stored : 0;
  if (offset && recipe_.offset_order == Recipe::OffsetOrder::after_rounding) {
    formula_.rounded_early = adds_half ? sum(term, constant(0.5), "plus half") : rounded(term);
    const Register whole = append({.op = Step::Op::round_to_integer,
                                   .label = "rounded",
                                   .a = *formula_.rounded_early,
                                   .rounding = adds_half ? Rounding::floor : cast.rounding});
    // float64 imitates integer addition: the sum is exact wherever it does not saturate.
    value = append({Step::Op::add, "plus offset", kFloat64, whole, offset->stored});
  } else if (adds_half) {
    const Register addend = offset ? add(offset->rounded, constant(0.5), "offset+0.5") : constant(0.5);
    value = sum(term, addend, offset ? "plus that" : "plus half");
    if (offset && recipe_.integer_nan == Recipe::IntegerNan::offset)
      instead_of_nan =
          append({.op = Step::Op::round_to_integer, .a = offset->stored, .rounding = cast.rounding});
    cast.rounding = Rounding::floor;
  } else {
    value = offset ? sum(term, offset->rounded, "plus offset") : rounded(term);
  }
  if (offset && recipe_.integer_nan == Recipe::IntegerNan::offset)
    value = append({.op = Step::Op::if_nan, .a = value, .b = instead_of_nan});

  if (recipe_.integer_overflow == Recipe::IntegerOverflow::symmetric) cast.overflow = Overflow::symmetric;
  if (recipe_.integer_overflow == Recipe::IntegerOverflow::unspecified) {
    const Register whole = append({.op = Step::Op::round_to_integer, .a = value, .rounding = cast.rounding});
    unspecified_if({Guard::Test::outside, whole, lowest_value(cast.dtype), highest_value(cast.dtype)});
  }
  if (recipe_.integer_nan == Recipe::IntegerNan::lowest) cast.nan = NanCast::lowest;
  if (recipe_.integer_nan == Recipe::IntegerNan::highest) cast.nan = NanCast::highest;
  if (recipe_.integer_nan == Recipe::IntegerNan::unspecified) unspecified_if({Guard::Test::nan, value});
  return finish(value, cast);
}

Cast FormulaWriter::float_cast(DType dtype, Recipe::FloatOverflow overflow, Register value) {
  if (recipe_.float_nan == Recipe::FloatNan::unspecified ||
      (recipe_.float_nan == Recipe::FloatNan::nan && !info(dtype).nan))
    unspecified_if({Guard::Test::nan, value});
  return {dtype, rounding(), overflow == Recipe::FloatOverflow::plain ? Overflow::plain : Overflow::saturate,
          recipe_.float_nan == Recipe::FloatNan::zero ? NanCast::zero : NanCast::keep,
          !is_minifloat(dtype) || recipe_.negative_zero != Recipe::NegativeZero::never};
}

Formula FormulaWriter::to_float(const Term& term, std::optional<Offset> offset) {
  const DType y_dtype = call_.attrs.y_dtype;
  Register value = offset ? sum(term, offset->rounded, "plus offset") : rounded(term);
  if (is_minifloat(y_dtype) && recipe_.negative_zero == Recipe::NegativeZero::add_zero)
    value = if_zero(value, constant(0), value);
  if (info(y_dtype).bits == 8 && recipe_.float8_through != Recipe::Float8Through::none) {
    const bool half = recipe_.float8_through == Recipe::Float8Through::float16;
    value =
        append({Step::Op::convert, half ? "as float16" : "as bfloat16", half ? kFloat16 : kBFloat16, value});
  }
  return finish(value, float_cast(y_dtype, recipe_.float8_overflow, value));
}

Formula FormulaWriter::quantized_with(const Term& term, std::optional<Offset> offset, bool saturate) {
  const bool integer = is_integer(call_.attrs.y_dtype);
  Formula formula = integer ? to_integer(term, offset) : to_float(term, offset);
  if (!saturate) {
    formula.cast.overflow = Overflow::plain;
    if (!integer) formula.cast.nan = NanCast::keep;
  }
  return formula;
}

Formula FormulaWriter::quantized(const Term& term, bool saturate) {
  if (!dtype_in(kOffset) || inverse_of(call_).offset_first)
    return quantized_with(term, std::nullopt, saturate);
  return quantized_with(term, Offset{kOffset, offset(call_.attrs.y_dtype)}, saturate);
}

}  // namespace quantfuzz::oracle
