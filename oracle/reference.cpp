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

// Whether the formula adds a zero point to a narrow float, where the recipe covers no zero point but 0.
bool adds_only_zero(const Formula& formula) {
  return is_minifloat(formula.cast.dtype) &&
         contains(formula.guards, Guard{Guard::Test::not_integer_within, kOffset, 0, 0});
}

bool is_within_tolerance(const Formula& formula, int ulps, const Operands& operands, std::uint32_t code) {
  const DType dtype = formula.cast.dtype;
  if (ulps == 0 && !formula.either_zero) return false;
  // Counts through every combination of nudges, as the digits of a number.
  std::vector<int> nudges(std::ranges::count_if(formula.steps, is_float32_quotient), -ulps);
  while (true) {
    const std::uint32_t other = evaluate_exactly(formula, operands, nudges).code;
    if (same_value(dtype, other, code) ||
        (formula.either_zero && decode(dtype, other) == decode(dtype, code)))
      return true;
    auto digit = nudges.begin();
    while (digit != nudges.end() && *digit == ulps) *digit++ = -ulps;
    if (digit == nudges.end()) return false;
    ++*digit;
  }
}

}  // namespace

Reference Reference::make(const Call& call, const Recipe& recipe, const TensorSpec& result) {
  Reference reference;
  const auto add_formulas_of = [&](const Call& each) {
    add_formulas(
        recipe, recipe_fields(), [&](const Recipe& settled) { return formula_of(each, settled, result); },
        reference.alternatives);
  };
  add_formulas_of(call);
  // A kernel need not add a zero point that can only be 0, and then a result of -0 keeps its sign.
  if (adds_only_zero(reference.alternatives.front()) && call.given(TensorKind::offset)) {
    Call without_offset = call;
    without_offset.given(TensorKind::offset).reset();
    add_formulas_of(without_offset);
  }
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
    trace.unspecified |= other.unspecified;
    trace.open |= !same_value(formula.cast.dtype, other.code, trace.code);
  }
  return trace;
}

bool Reference::tolerates(const Operands& operands, std::uint32_t code) const {
  const auto is_near = [&](const Formula& each) {
    return is_within_tolerance(each, quotient_ulps, operands, code);
  };
  return is_near(formula) || std::ranges::any_of(alternatives, is_near);
}

}  // namespace quantfuzz::oracle
