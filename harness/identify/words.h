// Recipes in words.
#pragma once

#include "harness/identify/search.h"

namespace quantfuzz::harness {

// What the recipe does about one choice, to follow "the kernel": "adds the offset after rounding".
std::string choice_text(const RecipeField& field, const Recipe& recipe);

// What a permissive value leaves unchecked: "the integer that NaN becomes (integer_nan unspecified)".
std::string unchecked_text(const RecipeField& field, const Recipe& recipe);

// As `--recipe` takes it: the name of a preset, or one line of JSON with the differences from `base`.
std::string recipe_argument(const Recipe& recipe, const Recipe& base);
// The preset with the fewest differences.
const Recipe& nearest_preset(const Recipe& recipe, int version);
// The version of the contract whose presets and choices describe a kernel of `op` that is held to `recipe`.
int version_for(const Operator& op, const Recipe& recipe);
// What a preset reproduces: "torchao 0.18.0's MX with rceil".
std::string_view source_of(std::string_view preset);

}  // namespace quantfuzz::harness
