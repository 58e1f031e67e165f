// A search through the space of recipes for the one that best explains some evidence.
#pragma once

#include <functional>

#include "harness/identify/evidence.h"

namespace quantfuzz::harness {

std::vector<const RecipeField*> differences(const Recipe& a, const Recipe& b);

// Descends from `start`, by firm values only, to a recipe that no change of one choice, or of a few that act
// together, improves.
Recipe best_recipe(Evidence& evidence, Recipe start);

// Takes over every value of `goal` for which `accept` holds.
using AcceptChange = std::function<bool(const RecipeField&, const Recipe& before, const Recipe& after)>;
Recipe moved_towards(Recipe recipe, const Recipe& goal, const AcceptChange& accept);

}  // namespace quantfuzz::harness
