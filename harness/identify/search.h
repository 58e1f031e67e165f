// A search through the space of recipes for the one that best explains some evidence.
#pragma once

#include <functional>

#include "harness/identify/evidence.h"

namespace quantfuzz::harness {

// A choice or a number of a recipe, so that the search can treat them alike.
struct RecipeField {
  const RecipeChoice* choice = nullptr;
  const RecipeNumber* number = nullptr;

  [[nodiscard]] std::string_view name() const { return choice != nullptr ? choice->name : number->name; }
  [[nodiscard]] float of(const Recipe& recipe) const;
  [[nodiscard]] Recipe with(Recipe recipe, float value) const;
  [[nodiscard]] std::string text(float value) const;
  // Whether the value accepts more than one result for some element: it is unspecified, narrows the domain or
  // frees the quotient.
  [[nodiscard]] bool is_loose(float value) const;
  // The values of a choice that are not loose.
  [[nodiscard]] std::vector<float> firm_values() const;
};

std::span<const RecipeField> recipe_fields();
std::vector<const RecipeField*> differences(const Recipe& a, const Recipe& b);

// Descends from `start`, by firm values only, to a recipe that no change of one choice, or of a few that act
// together, improves.
Recipe best_recipe(Evidence& evidence, Recipe start);

// Takes over every value of `goal` for which `accept` holds.
using AcceptChange = std::function<bool(const RecipeField&, const Recipe& before, const Recipe& after)>;
Recipe moved_towards(Recipe recipe, const Recipe& goal, const AcceptChange& accept);

}  // namespace quantfuzz::harness
