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
    return choice.tries_each && choice.of(recipe) + 1 == static_cast<float>(choice.words.size());
  });
  if (open == choices.end()) {
    Formula formula = write(recipe);
    if (!contains(readings, formula)) readings.push_back(std::move(formula));
    return;
  }
  for (const float value : open->strict_values())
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

  if (recipe.quotient == Recipe::Quotient::one_ulp) {
    for (const int nudge : {-1, 1}) {
      Formula nudged = reference.formula;
      for (Step& step : nudged.steps) {
        if (step.op == Step::Op::divide && step.format == kFloat32) step.nudge = nudge;
      }
      if (nudged != reference.formula) reference.tolerated.push_back(std::move(nudged));
    }
  }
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
  return std::ranges::any_of(tolerated, [&](const Formula& nudged) {
    return same_value(formula.cast.dtype, oracle::evaluate_exactly(nudged, operands).code, code);
  });
}

}  // namespace quantfuzz::oracle
