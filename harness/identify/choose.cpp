#include "harness/identify/choose.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "harness/case/filter.h"

namespace quantfuzz::harness {
namespace {

Recipe best_firm_recipe(Evidence& evidence) {
  Recipe exact = best_recipe(evidence, {});
  if (evidence.score(exact).wrong_ordinary_cases == 0) return exact;
  // Allowing quotients one ULP off would also hide a multiplication by the reciprocal, so try it last.
  Recipe freed = best_recipe(evidence, *find_preset("ascend-device"));
  const bool divides = freed.division == Recipe::Division::divide;
  return divides && evidence.score(freed).wrong_ordinary_cases == 0 ? freed : exact;
}

// Moves `strict` as close to the preset as the evidence allows, including the preset's unspecified choices.
Recipe like_preset(Evidence& evidence, const Recipe& strict, const Recipe& preset) {
  // A recipe that leaves an ordinary row's scale unspecified is too vague to identify a per-token kernel.
  const auto says_enough = [](const Score& score) { return score.unspecified_ordinary_scales == 0; };
  if (const Score score = evidence.score(preset); score.clean() && says_enough(score)) return preset;
  Recipe near =
      moved_towards(strict, preset, [&](const RecipeField&, const Recipe& before, const Recipe& after) {
        const Score score = evidence.score(after);
        return score.cost <= evidence.score(before).cost && says_enough(score);
      });
  if (evidence.score(near).clean()) return near;
  // The kernel has bugs, and some choice may mimic a few of them by chance. So count only ordinary cases.
  return moved_towards(near, preset, [&](const RecipeField&, const Recipe& before, const Recipe& after) {
    const Score score = evidence.score(after);
    return score.wrong_ordinary_cases <= evidence.score(before).wrong_ordinary_cases && says_enough(score);
  });
}

}  // namespace

Choice choose_recipe(Evidence& evidence) {
  Choice choice{.strict = best_firm_recipe(evidence)};
  const auto rank = [&](const Recipe& recipe, const Recipe& preset) {
    const Score score = evidence.score(recipe);
    return std::tuple(score.wrong_ordinary_cases > 0, differences(recipe, preset).size(), score.cost);
  };
  bool first = true;
  for (const Recipe& preset : recipe_presets()) {
    if (preset.quotient == Recipe::Quotient::one_ulp && choice.strict.quotient == Recipe::Quotient::exact)
      continue;
    const Recipe near = like_preset(evidence, choice.strict, preset);
    if (!first && rank(near, preset) >= rank(choice.recipe, choice.base)) continue;
    choice.recipe = near;
    choice.base = preset;
    first = false;
  }
  if (differences(choice.recipe, choice.base).empty()) {
    choice.recipe = choice.base;
    return choice;
  }
  // A custom recipe should specify everything that the evidence shows, even where the preset does not.
  if (evidence.score(choice.strict).clean()) {
    choice.recipe = moved_towards(choice.strict, choice.recipe,
                                  [&](const RecipeField& field, const Recipe& before, const Recipe& after) {
                                    return field.is_permissive(field.of(after))
                                               ? evidence.equivalent(before, after)
                                               : evidence.score(after, 0).clean();
                                  });
  }
  choice.recipe.name = "custom";
  return choice;
}

std::vector<Recipe> alternatives_to(const Choice& choice, Evidence& evidence) {
  std::vector<Recipe> alternatives;
  for (const RecipeField& field : recipe_fields()) {
    for (const float value : field.strict_values()) {
      if (value != field.of(choice.strict)) alternatives.push_back(field.with(choice.strict, value));
    }
  }
  for (const Recipe& preset : recipe_presets()) {
    if (preset.quotient == Recipe::Quotient::exact) alternatives.push_back(preset);
  }
  const auto cost = evidence.score(choice.strict).cost;
  std::erase_if(alternatives,
                [&](const Recipe& alternative) { return evidence.score(alternative, cost[0]).cost > cost; });
  return alternatives;
}

std::vector<std::string> equivalent_presets(const Choice& choice, Evidence& evidence) {
  const Score own = evidence.score(choice.recipe);
  std::vector<std::string> names;
  for (const Recipe& preset : recipe_presets()) {
    if (preset.name == choice.recipe.name) continue;
    const Score score = evidence.score(preset);
    const bool fits = preset.quotient == Recipe::Quotient::exact
                          ? score.cost <= own.cost && score.unspecified_ordinary_scales == 0
                          : evidence.equivalent(preset, choice.recipe);
    if (fits) names.push_back(preset.name);
  }
  return names;
}

std::string common_to_failures(const Evidence& evidence, const Recipe& recipe) {
  std::vector<const Case*> passing;
  std::vector<const Case*> failing;
  for (const Evidence::Sample& sample : evidence.samples()) {
    if (sample.value_class == ValueClass::ordinary)
      (wrong_strips(sample.observed, recipe, 1).empty() ? passing : failing)
          .push_back(&sample.observed.input);
  }
  std::string text;
  // A key is reported only if fewer than half this many passing cases share the failing cases' values.
  auto fewest_passing = static_cast<std::ptrdiff_t>(std::min(failing.size(), passing.size()));
  for (const FilterKey& key : filter_keys()) {
    std::set<std::int64_t> values;
    for (const Case* input : failing) values.insert(key.of(*input));
    const std::ptrdiff_t also_passing =
        std::ranges::count_if(passing, [&](const Case* input) { return values.contains(key.of(*input)); });
    if (values.size() > 2 || 2 * also_passing >= fewest_passing) continue;
    fewest_passing = 2 * also_passing;
    text = std::string(key.name);
    for (const std::int64_t value : values) text += (value == *values.begin() ? "=" : ",") + key.text(value);
  }
  return text;
}

}  // namespace quantfuzz::harness
