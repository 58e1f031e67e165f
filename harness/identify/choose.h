// From evidence to an answer: the simplest recipe that explains it, put in terms of a preset.
#pragma once

#include "harness/identify/search.h"

namespace quantfuzz::harness {

struct Choice {
  Recipe recipe;
  Recipe base;
  Recipe firm;  // The best recipe that leaves nothing unspecified.
};

Choice choose_recipe(Evidence& evidence);

// Recipes one choice away from the firm one, and presets, that do no worse although they mean something else.
std::vector<Recipe> alternatives_to(const Choice& choice, Evidence& evidence);

std::vector<std::string> equivalent_presets(const Choice& choice, Evidence& evidence);

// What all the ordinary samples that the recipe rejects have in common, if that sets them apart: "x=float16".
std::string common_to_failures(const Evidence& evidence, const Recipe& recipe);

}  // namespace quantfuzz::harness
