// Writes an operator's arithmetic as a Formula, making the choices that a recipe dictates.
#pragma once

#include <optional>

#include "oracle/operator.h"

namespace quantfuzz::oracle {

// The format that a recipe's `scale_dtype` means: float32 for a scale of 8 bits.
inline Format arithmetic_format(DType scale_dtype) {
  return info(scale_dtype).bits > 8 ? info(scale_dtype).format : kFloat32;
}

class FormulaWriter {
 public:
  // A value, or a product that is not yet rounded because the offset may fuse with it.
  struct Term {
    Register left;
    std::optional<Register> right;
    std::string_view label;
  };
  // An offset as it is stored, and in the current format.
  struct Offset {
    Register stored;
    Register rounded;
  };

  FormulaWriter(const Call& call, const Recipe& recipe, const Stage& stage);

  // Later steps round to this format. At first they round to the recipe's intermediate.
  void round_to(Format format) { format_ = format; }
  [[nodiscard]] Format format() const { return format_; }

  // The register of one of the stage's operands, which holds its value as it is stored.
  [[nodiscard]] Register operand(std::string_view name) const;
  // The same, but nothing if the stage or the call lacks that operand.
  [[nodiscard]] std::optional<Register> find_operand(std::string_view name) const;
  // The stage's data and scale operands, converted to the current format (see round_to).
  Register x();
  Register scale() { return scale_from(kScale, dtype_in(kScale).value()); }
  // A scale in the current format. Also guards the recipe's limits on scales.
  Register scale_from(Register value, DType dtype, std::string_view label = "rounded scale");

  Register constant(double value) { return exact_constant(exact::round(value, format_)); }
  Register exact_constant(double value) { return append({.op = Step::Op::constant, .constant = value}); }
  Register convert(Register float32_value) { return converted(float32_value, DType::float32, ""); }
  Register add(Register a, Register b, std::string_view label);
  Register subtract(Register a, Register b, std::string_view label);
  Register multiply(Register a, Register b, std::string_view label);
  Register divide(Register a, Register b, std::string_view label);
  // Raises the size of `value` to `floor`, unless that is 0.
  Register at_least(Register value, float floor, std::string_view label);
  Register if_zero(Register test, Register then, Register otherwise);
  Term if_zero(Register test, const Term& then, const Term& otherwise);
  Register append(const Step& step) { return formula_.append(step); }
  void unspecified_if(const Guard& guard) { formula_.guards.push_back(guard); }

  // `scale` combined with the operand global_scale, if the call has one.
  Register full_scale(Register scale);
  // x divided by the full scale.
  Term over_scale(Register x, Register scale);
  Register rounded(const Term& term);

  // The offset in the current format. Also guards the recipe's limits on a zero point of dtype `quantized`.
  Register offset(DType quantized);
  // The same for an offset that those limits do not cover.
  Register any_offset() { return converted(kOffset, dtype_in(kOffset).value(), "rounded offset"); }

  // Adds the stage's offset, unless its Inverse says offset_first, and casts to y as the recipe says.
  Formula quantized(const Term& term, bool saturate = true);
  // The same, but adds this offset, or none.
  Formula quantized_with(const Term& term, std::optional<Offset> offset, bool saturate = true);
  Formula finish(Register result, const Cast& cast);
  // A cast to a float dtype that overflows and treats NaN as the recipe says.
  Cast float_cast(DType dtype, Recipe::FloatOverflow overflow, Register value);

 private:
  // Nothing if the call lacks the operand in that register.
  [[nodiscard]] std::optional<DType> dtype_in(Register place) const;
  Register converted(Register source, DType dtype, std::string_view label);
  Register arithmetic(Step::Op op, std::string_view label, Register a, Register b, Register c = 0);
  Register sum(const Term& term, Register addend, std::string_view what);
  [[nodiscard]] Rounding rounding() const;
  Formula to_integer(const Term& term, std::optional<Offset> offset);
  Formula to_float(const Term& term, std::optional<Offset> offset);

  const Call& call_;
  const Recipe& recipe_;
  const Stage& stage_;
  Format format_;
  Formula formula_;
};

}  // namespace quantfuzz::oracle
