// The named recipes: what real libraries do. docs/recipes.md gives the evidence for each.
#pragma once

#include "oracle/recipe.h"

namespace quantfuzz::oracle {

struct Preset {
  Recipe recipe;
  std::string_view source;  // To follow "this is": "torchao 0.18.0's MX with rceil".
  // A filter for the calls that the source is made for, if it is made for few. It picks among presets that
  // fit a kernel equally well.
  std::string_view usual_cases;
  // Where the source departs from the recipe by design, for findings under this preset to say.
  std::string_view limits;
  std::string_view op;  // The only operator that the source implements, if it is a fused one.
};

// The presets as that version of the contract has them, each after the one that it builds on.
std::span<const Preset> presets(int version);
std::optional<Recipe> find_preset(std::string_view name);

}  // namespace quantfuzz::oracle
