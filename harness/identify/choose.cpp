#include "harness/identify/choose.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "harness/case/filter.h"

namespace quantfuzz::harness {
namespace {

bool is_exact(const Recipe& recipe) { return recipe.quotient == Recipe::Quotient::exact; }

bool has_floor(const Recipe& recipe) {
  return recipe.amax_floor > 0 || recipe.scale_floor > 0 || recipe.zero_row_scale > 0;
}

// The recipe with a value for each choice that it leaves open.
Recipe made_strict(Recipe recipe) {
  for (const RecipeField& field : recipe_fields()) {
    if (field.is_permissive(field.of(recipe))) recipe = field.with(recipe, 0);
  }
  return recipe;
}

// Version 2 has too many choices for a local search from one place, so it starts from the best preset.
Recipe start_of_search(Evidence& evidence) {
  Recipe best;
  for (const Preset& preset : evidence.version() > 1 ? evidence.presets() : std::span<const Preset>()) {
    const Recipe strict = made_strict(preset.recipe);
    const auto cost = evidence.score(best).cost;
    if (evidence.score(strict, cost[0]).cost < cost) best = strict;
  }
  return best;
}

Recipe best_firm_recipe(Evidence& evidence) {
  Recipe exact = best_recipe(evidence, start_of_search(evidence));
  if (evidence.score(exact).wrong_ordinary_cases == 0) return exact;
  // Allowing quotients to be off would also hide a multiplication by the reciprocal, so try it last.
  if (evidence.version() == 1) {
    // With a tolerance, each way to get the codes explains nearly all that the other does, so try both.
    for (const auto codes : {Recipe::TokenCodes::scale, Recipe::TokenCodes::amax}) {
      Recipe start = *find_preset("ascend-device");
      start.token_codes = codes;
      Recipe freed = best_recipe(evidence, start);
      if (codes == Recipe::TokenCodes::amax && freed.token_codes == codes)
        freed.division = Recipe::Division::divide;
      if (freed.division == Recipe::Division::divide && evidence.score(freed).wrong_ordinary_cases == 0)
        return freed;
      if (!evidence.samples().front().observed.input.op->computes_scale()) break;
    }
    return exact;
  }
  // Each wrong element then costs every combination of errors, which is too slow for a whole search.
  for (const auto quotient : {Recipe::Quotient::one_ulp, Recipe::Quotient::two_ulp}) {
    for (const bool divides : {true, false}) {
      Recipe freed = exact;
      freed.quotient = quotient;
      if (divides) freed.division = Recipe::Division::divide;
      if (evidence.score(freed, 0).wrong_ordinary_cases == 0) return freed;
    }
  }
  return exact;
}

// Whether to consider a preset for a kernel whose quotients are exact. A tolerance would fit too many.
bool fits_exact_quotients(Evidence& evidence, Recipe preset) {
  if (is_exact(preset)) return true;
  preset.quotient = Recipe::Quotient::exact;
  return evidence.version() > 1 && preset.version > 1 && evidence.score(preset, 0).clean();
}

// 0 if the preset's source is made for such calls as the kernel takes, 1 if for any, and 2 if for others.
int unsuitability(const Evidence& evidence, const Preset& preset) {
  if (preset.usual_cases.empty()) return 1;
  const Filter usual(preset.usual_cases);
  const auto is_usual = [&](const Evidence::Sample& sample) { return usual.admits(sample.observed.input); };
  return std::ranges::all_of(evidence.samples(), is_usual) ? 0 : 2;
}

// Moves `strict` as close to the preset as the evidence allows, including the preset's unspecified choices.
Recipe like_preset(Evidence& evidence, const Recipe& strict, const Recipe& preset) {
  // A recipe that leaves an ordinary row's scale unspecified is too vague to identify a per-token kernel.
  const auto says_enough = [](const Score& score) { return score.unspecified_ordinary_scales == 0; };
  if (const Score score = evidence.score(preset); score.clean() && says_enough(score)) return preset;
  // A floor that merely does no harm would be invented: no result has shown it.
  const auto invents_a_floor = [&](const RecipeField& field, const Recipe& before, const Recipe& after) {
    if (field.is_choice() || field.of(before) != 0 || evidence.equivalent(before, after)) return false;
    const auto change = evidence.score(after).cost <=> evidence.score(before).cost;
    return std::is_gt(change) || (std::is_eq(change) && !has_floor(before));
  };
  Recipe near =
      moved_towards(strict, preset, [&](const RecipeField& field, const Recipe& before, const Recipe& after) {
        const Score score = evidence.score(after);
        return score.cost <= evidence.score(before).cost && says_enough(score) &&
               !invents_a_floor(field, before, after);
      });
  if (evidence.score(near).clean()) return near;
  // The kernel has bugs, and some choice may mimic a few of them by chance. So count only ordinary cases.
  return moved_towards(near, preset,
                       [&](const RecipeField& field, const Recipe& before, const Recipe& after) {
                         const Score score = evidence.score(after);
                         return score.wrong_ordinary_cases <= evidence.score(before).wrong_ordinary_cases &&
                                says_enough(score) && !invents_a_floor(field, before, after);
                       });
}

}  // namespace

Choice choose_recipe(Evidence& evidence) {
  Choice choice{.strict = best_firm_recipe(evidence)};
  const auto rank_of = [&](const Recipe& recipe, const Preset& preset) {
    const Score score = evidence.score(recipe);
    const int unsuited = unsuitability(evidence, preset);
    // A preset made for other calls must not win by leaving out the tiles or scales on which this kernel
    // fails.
    Recipe widened = recipe;
    if (unsuited == 2) {
      widened.tiles = std::min(recipe.tiles, Recipe::Tiles::finite);
      widened.scales = Recipe::Scales::any;
    }
    return std::tuple(score.wrong_ordinary_cases > 0, differences(recipe, preset.recipe).size(),
                      evidence.score(widened).cost, unsuited, evidence.version() > 1 ? score.unspecified : 0);
  };
  int least_unsuited = 1;
  for (const Preset& preset : evidence.presets())
    least_unsuited = std::min(least_unsuited, unsuitability(evidence, preset));
  std::optional<decltype(rank_of({}, {}))> best;
  for (const Preset& preset : evidence.presets()) {
    if (is_exact(choice.strict) && !fits_exact_quotients(evidence, preset.recipe)) continue;
    // A tolerance fits many kernels, so such a preset must suit the calls as well as any other does.
    if (!is_exact(preset.recipe) && unsuitability(evidence, preset) > least_unsuited) continue;
    const Recipe near = like_preset(evidence, choice.strict, preset.recipe);
    const auto rank = rank_of(near, preset);
    if (best && rank >= *best) continue;
    choice.recipe = near;
    choice.base = preset.recipe;
    best = rank;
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
    for (const float value : evidence.rivals_of(field, choice.strict)) {
      if (value != field.of(choice.strict)) alternatives.push_back(field.with(choice.strict, value));
    }
  }
  for (const Preset& preset : evidence.presets()) {
    if (is_exact(preset.recipe)) alternatives.push_back(preset.recipe);
  }
  const auto cost = evidence.score(choice.strict).cost;
  std::erase_if(alternatives,
                [&](const Recipe& alternative) { return evidence.score(alternative, cost[0]).cost > cost; });
  return alternatives;
}

std::vector<std::string> equivalent_presets(const Choice& choice, Evidence& evidence) {
  const Score own = evidence.score(choice.recipe);
  std::vector<std::string> names;
  const auto scores_as_well = [&](const Recipe& preset) {
    const Score score = evidence.score(preset, own.cost[0]);
    return score.cost <= own.cost && score.unspecified_ordinary_scales == 0;
  };
  for (const Preset& each : evidence.presets()) {
    const Recipe& preset = each.recipe;
    if (preset.name == choice.recipe.name) continue;
    const bool fits = fits_exact_quotients(evidence, preset) ? scores_as_well(preset)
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
