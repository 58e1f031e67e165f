// What the recipe's zero_row does for a tile whose scale would be 0.
#pragma once

#include "oracle/formula_writer.h"

namespace quantfuzz::oracle {

// The scale that the recipe gives such a tile, or 0 if it is computed as usual.
inline double fixed_scale(const Recipe& recipe, DType scale_dtype) {
  if (recipe.zero_row_scale > 0) return recipe.zero_row_scale;
  if (recipe.zero_row == Recipe::ZeroRow::scale_epsilon)
    return power_of_two(1 - info(scale_dtype).format.precision);
  return recipe.zero_row == Recipe::ZeroRow::scale_one ? 1 : 0;
}

// `term`, or where `test` is zero, what codes_zero or times_zero makes of x.
inline FormulaWriter::Term with_zero_tile_codes(FormulaWriter& writer, const Recipe& recipe, Register test,
                                                Register x, const FormulaWriter::Term& term) {
  if (recipe.zero_row == Recipe::ZeroRow::codes_zero) return writer.if_zero(test, {writer.constant(0)}, term);
  return recipe.zero_row == Recipe::ZeroRow::times_zero ? writer.if_zero(test, {x, writer.constant(0)}, term)
                                                        : term;
}

}  // namespace quantfuzz::oracle
