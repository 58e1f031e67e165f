// A search through the space of recipes for the one that best explains some evidence.
#pragma once

#include <functional>

#include "harness/identify/evidence.h"

namespace quantfuzz::harness {

std::vector<const RecipeField*> differences(const Recipe& a, const Recipe& b);

// Local search from `start`, among RecipeField::strict_values(). Stops at a recipe that no change of one
// choice, or of a few related ones, improves.
Recipe best_recipe(Evidence& evidence, Recipe start);

// moved_towards() copies into `recipe` each field of `goal` for which `accept` holds.
using AcceptChange = std::function<bool(const RecipeField&, const Recipe& before, const Recipe& after)>;
Recipe moved_towards(Recipe recipe, const Recipe& goal, const AcceptChange& accept);

}  // namespace quantfuzz::harness
