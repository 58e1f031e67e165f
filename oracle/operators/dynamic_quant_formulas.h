// The formula of each of dynamic_quant's results.
#pragma once

#include "oracle/formula_writer.h"

namespace quantfuzz::oracle::dynamic_quant_formulas {

Formula smoothed(FormulaWriter& writer, const Call& call, const Recipe& recipe);
Formula scale(FormulaWriter& writer, const Call& call, const Recipe& recipe);
Formula offset(FormulaWriter& writer, const Call& call, const Recipe& recipe);
Formula y(FormulaWriter& writer, const Call& call, const Recipe& recipe);

}  // namespace quantfuzz::oracle::dynamic_quant_formulas
