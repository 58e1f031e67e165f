// Writes an operator's arithmetic as a Formula, making the choices that a recipe dictates.
#pragma once

#include <optional>

#include "oracle/operator.h"

namespace quantfuzz::oracle {

class FormulaWriter {
 public:
  // A value, or a product that is not yet rounded because the offset may fuse with it.
  struct Term {
    Register left;
    std::optional<Register> right;
    std::string_view label;
  };

  FormulaWriter(const Call& call, const Recipe& recipe, const Stage& stage);

  // Later steps round to this format. At first they round to the recipe's intermediate.
  void round_to(Format format) { format_ = format; }

  // The register of one of the stage's operands, which holds its value as it is stored.
  [[nodiscard]] Register operand(std::string_view name) const;
  // The stage's data and scale operands, converted to the current format (see round_to).
  Register x();
  Register scale();

  Register constant(double value);
  Register convert(Register float32_value) { return converted(float32_value, DType::float32, ""); }
  Register multiply(Register a, Register b, std::string_view label);
  Register divide(Register a, Register b, std::string_view label);
  Register append(const Step& step) { return formula_.append(step); }
  void unspecified_if(const Guard& guard) { formula_.guards.push_back(guard); }

  Term over_scale(Register x, Register scale);
  Register rounded(const Term& term);

  // The offset in the current format. Also guards the recipe's limits on a zero point of dtype `quantized`.
  Register offset(DType quantized);
  Register add(Register a, Register b, std::string_view label);

  // Adds the stage's offset, unless its Inverse says offset_first, and casts to y as the recipe says.
  Formula quantized(const Term& term, bool saturate = true);
  Formula finish(Register result, const Cast& cast);
  // A cast to a float dtype that overflows and treats NaN as the recipe says.
  Cast float_cast(DType dtype, Recipe::FloatOverflow overflow, Register value);

 private:
  // Nothing if the call lacks the operand in that register.
  [[nodiscard]] std::optional<DType> dtype_in(Register place) const;
  Register converted(Register source, DType dtype, std::string_view label);
  Register arithmetic(Step::Op op, std::string_view label, Register a, Register b, Register c = 0);
  Register plus_offset(const Term& term);
  [[nodiscard]] Rounding rounding() const;
  Cast integer_cast(Register value);

  const Call& call_;
  const Recipe& recipe_;
  const Stage& stage_;
  Format format_;
  Formula formula_;
};

}  // namespace quantfuzz::oracle
