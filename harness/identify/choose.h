// Chooses the simplest recipe that explains the evidence, and describes it relative to a preset.
#pragma once

#include "harness/identify/search.h"

namespace quantfuzz::harness {

struct Choice {
  Recipe recipe;
  Recipe base;
  Recipe strict;  // The best recipe that leaves nothing unspecified.
};

Choice choose_recipe(Evidence& evidence);

// The presets, and the recipes one choice away from `choice.strict`, that score no worse than it does.
std::vector<Recipe> alternatives_to(const Choice& choice, Evidence& evidence);

std::vector<std::string> equivalent_presets(const Choice& choice, Evidence& evidence);

// What all the ordinary samples that the recipe rejects have in common, if that sets them apart: "x=float16".
std::string common_to_failures(const Evidence& evidence, const Recipe& recipe);

}  // namespace quantfuzz::harness
