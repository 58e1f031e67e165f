// A recipe as JSON: a preset's name, or an object with the choices that differ from a preset.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "harness/case/case.h"

namespace quantfuzz::harness {

class JsonField;

inline constexpr int kRecipeFormat = 2;

// A preset's name, the JSON text of a recipe, or the path of a recipe file. Throws InputError.
Recipe load_recipe(const std::string& name_text_or_path);
// `version` is that of the operator that the recipe is for: see in_version().
std::string recipe_file_text(const Recipe& recipe, int version);

Recipe recipe_from_json(const JsonField& field);
nlohmann::ordered_json recipe_to_json(const Recipe& recipe, int version);

}  // namespace quantfuzz::harness
