#include "harness/identify/search.h"

#include <algorithm>

#include "harness/identify/floors.h"

namespace quantfuzz::harness {
namespace {

using FieldSet = std::vector<Candidates>;

Candidates values_of(std::string_view name, int version) {
  return {find_recipe_field(name), find_recipe_field(name)->strict_values(version)};
}

// Three or four choices that may help only when changed together.
std::vector<FieldSet> coupled_blocks(int version) {
  std::vector<std::vector<std::string_view>> names = {
      {"division", "fused", "intermediate", "offset_order"},
      {"offset_order", "ties", "integer_overflow"},
      {"antiquant_intermediate", "antiquant_offset", "nibbles", "float16_overflow"},
      {"division", "token_scale", "token_codes", "flush"},
      {"zero_row", "amax_nan", "integer_nan", "float_nan"}};
  if (version > 1) {
    names.insert(names.end(), {{"peak_code", "token_scale", "scale_intermediate"},
                               {"global_scale", "division", "token_scale"},
                               {"offset_form", "offset_order", "token_codes", "ties"},
                               {"division", "token_codes", "ties", "intermediate"}});
  }
  std::vector<FieldSet> blocks;
  for (const auto& together : names) {
    FieldSet& block = blocks.emplace_back();
    for (const std::string_view name : together)
      block.push_back(values_of(name, name == "division" ? 1 : version));
  }
  return blocks;
}

// A reciprocal in 16 bits is rare, so it is tried last. Any operator that divides may have one.
FieldSet narrow_reciprocals() {
  return {values_of("division", latest_version()), values_of("intermediate", 1)};
}

// Every pair of the fields that can change the result of some sample.
std::vector<FieldSet> pair_blocks(std::vector<FieldSet> singles, const Evidence& evidence,
                                  const Recipe& recipe) {
  std::erase_if(singles, [&](const FieldSet& block) {
    return std::all_of(block[0].values.begin(), block[0].values.end(), [&](float value) {
      return evidence.equivalent(block[0].field->with(recipe, value), recipe);
    });
  });
  std::vector<FieldSet> pairs;
  for (std::size_t i = 0; i < singles.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) pairs.push_back({singles[j][0], singles[i][0]});
  }
  return pairs;
}

class Descent {
 public:
  Descent(Evidence& evidence, Recipe start)
      : evidence_(evidence), best_(std::move(start)), score_(evidence.score(best_)) {}

  // Returns whether any of the blocks gave a better recipe.
  bool improve(const std::vector<FieldSet>& blocks) {
    const auto before = score_.cost;
    for (const FieldSet& block : blocks) try_all(Recipe(best_), block);
    return score_.cost < before;
  }

  [[nodiscard]] const Recipe& best() const { return best_; }

 private:
  void try_all(const Recipe& recipe, std::span<const Candidates> candidates) {
    if (score_.clean()) return;
    if (!candidates.empty()) {
      for (const float value : candidates[0].values)
        try_all(candidates[0].field->with(recipe, value), candidates.subspan(1));
    } else if (const Score score = evidence_.score(recipe, score_.cost[0]); score.cost < score_.cost) {
      best_ = recipe;
      score_ = score;
    }
  }

  Evidence& evidence_;
  Recipe best_;
  Score score_;
};

}  // namespace

std::vector<const RecipeField*> differences(const Recipe& a, const Recipe& b) {
  std::vector<const RecipeField*> found;
  for (const RecipeField& field : recipe_fields()) {
    if (field.of(a) != field.of(b)) found.push_back(&field);
  }
  return found;
}

Recipe best_recipe(Evidence& evidence, Recipe start) {
  std::vector<FieldSet> singles;
  for (const RecipeField& field : recipe_fields()) {
    if (auto values = field.strict_values(evidence.version()); values.size() > 1)
      singles.push_back({{&field, std::move(values)}});
  }
  for (Candidates& numbers : floor_candidates(evidence)) singles.push_back({std::move(numbers)});
  const std::vector<FieldSet> coupled = coupled_blocks(evidence.version());
  Descent descent(evidence, std::move(start));
  while (descent.improve(singles) || descent.improve(coupled) ||
         descent.improve(pair_blocks(singles, evidence, descent.best())) ||
         descent.improve({narrow_reciprocals()})) {
  }
  return descent.best();
}

Recipe moved_towards(Recipe recipe, const Recipe& goal, const AcceptChange& accept) {
  for (bool moved = true; moved;) {
    moved = false;
    // In reverse order, so that the numeric and domain fields change before the main arithmetic choices.
    const std::vector<const RecipeField*> remaining = differences(recipe, goal);
    for (auto field = remaining.rbegin(); field != remaining.rend(); ++field) {
      Recipe after = (*field)->with(recipe, (*field)->of(goal));
      if (!accept(**field, recipe, after)) continue;
      recipe = std::move(after);
      moved = true;
    }
  }
  return recipe;
}

}  // namespace quantfuzz::harness
