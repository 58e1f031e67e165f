#include "oracle/reference.h"

#include <algorithm>

#include "oracle/basics.h"

namespace quantfuzz::oracle {
namespace {

// Appends the distinct formulas for every combination of values of the unspecified fields in `choices`.
template <class Write>
void add_formulas(const Recipe& recipe, std::span<const RecipeField> choices, const Write& write,
                  std::vector<Formula>& readings) {
  const auto open = std::ranges::find_if(choices, [&](const RecipeField& choice) {
    return choice.tries_each && choice.is_unspecified(choice.of(recipe));
  });
  if (open == choices.end()) {
    Formula formula = write(recipe);
    if (!contains(readings, formula)) readings.push_back(std::move(formula));
    return;
  }
  // Values that a later version added are left out, so that a stored recipe keeps its meaning.
  for (const float value : open->strict_values(1))
    add_formulas(open->with(recipe, value), {open + 1, choices.end()}, write, readings);
}

}  // namespace

Reference Reference::make(const Call& call, const Recipe& recipe, const TensorSpec& result) {
  Reference reference;
  add_formulas(
      recipe, recipe_fields(), [&](const Recipe& settled) { return formula_of(call, settled, result); },
      reference.alternatives);
  reference.formula = std::move(reference.alternatives.front());
  reference.alternatives.erase(reference.alternatives.begin());

  if (std::ranges::any_of(reference.formula.steps, is_float32_quotient))
    reference.quotient_ulps = static_cast<int>(recipe.quotient);
  return reference;
}

Trace Reference::evaluate_exactly(const Operands& operands) const {
  Trace trace = oracle::evaluate_exactly(formula, operands);
  for (const Formula& alternative : alternatives) {
    const Trace other = oracle::evaluate_exactly(alternative, operands);
    trace.unspecified |= other.unspecified || !same_value(formula.cast.dtype, other.code, trace.code);
  }
  return trace;
}

bool Reference::tolerates(const Operands& operands, std::uint32_t code) const {
  const DType dtype = formula.cast.dtype;
  if (quotient_ulps == 0 && !formula.either_zero) return false;
  // Counts through every combination of nudges, as the digits of a number.
  std::vector<int> nudges(std::ranges::count_if(formula.steps, is_float32_quotient), -quotient_ulps);
  while (true) {
    const std::uint32_t other = oracle::evaluate_exactly(formula, operands, nudges).code;
    if (same_value(dtype, other, code) ||
        (formula.either_zero && decode(dtype, other) == decode(dtype, code)))
      return true;
    auto digit = nudges.begin();
    while (digit != nudges.end() && *digit == quotient_ulps) *digit++ = -quotient_ulps;
    if (digit == nudges.end()) return false;
    ++*digit;
  }
}

}  // namespace quantfuzz::oracle
