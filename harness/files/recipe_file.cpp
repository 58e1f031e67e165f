#include "harness/files/recipe_file.h"

#include <algorithm>
#include <limits>

#include "harness/base/file_io.h"
#include "harness/case/spelling.h"
#include "harness/files/json_field.h"

namespace quantfuzz::harness {
namespace {

std::string preset_names() {
  return joined(presets(kRecipeFormat), ", ", [](const Preset& each) { return each.recipe.name; });
}

Recipe read_preset(const JsonField& field) {
  if (auto preset = find_preset(normalized(field.string()))) return *preset;
  field.fail("unknown recipe '{}'; the presets are {}", field.string(), preset_names());
}

float read_number(const JsonField& field) {
  const double number = field.number();
  if (!(number >= 0 && number <= std::numeric_limits<float>::max()))
    field.fail("must be a float32 that is not negative");
  return static_cast<float>(number);
}

float read_choice(const JsonField& field, const RecipeField& choice) {
  const auto found = std::ranges::find(choice.words, normalized(field.word()));
  if (found == choice.words.end())
    field.fail("is '{}', and must be one of {}", field.word(), joined(choice.words, ", "));
  return static_cast<float>(found - choice.words.begin());
}

// Every choice that is not the default is spelled out, so the text does not depend on a preset.
Json spelled_out(const Recipe& recipe) {
  Json json = {{"format", version_needed(recipe)}, {"name", recipe.name}};
  for (const RecipeField& field : recipe_fields()) {
    const float value = field.of(recipe);
    if (value == 0) continue;
    // A number goes through its shortest decimal, so that 1e-5 is not written as 9.999999747378752e-06.
    Json spelled = field.is_choice() ? Json(field.text(value)) : Json::parse(field.text(value));
    if (spelled.is_number() && static_cast<float>(spelled.get<double>()) != value) spelled = value;
    json[std::string(field.name)] = spelled;
  }
  return json;
}

}  // namespace

Recipe recipe_from_json(const JsonField& field) {
  if (field.json().is_string()) return read_preset(field);
  if (const auto format = field.find("format"); format && format->integer(1) > kRecipeFormat) {
    format->fail("is {}; this release reads recipes up to format {}", format->integer(), kRecipeFormat);
  }
  const auto base = field.find("base");
  Recipe recipe = base ? read_preset(*base) : Recipe{};
  recipe.name = "custom";
  for (const auto& [key, value] : field.members()) {
    if (key == "name") {
      recipe.name = value.string();
    } else if (const RecipeField* known = find_recipe_field(key)) {
      recipe = known->with(recipe, known->is_choice() ? read_choice(value, *known) : read_number(value));
    } else if (key != "format" && key != "base" && key != "note") {
      value.fail("unknown choice; the choices are {}", joined(recipe_fields(), ", ", &RecipeField::name));
    }
  }
  return recipe;
}

Json recipe_to_json(const Recipe& recipe, int version) {
  const std::optional<Recipe> preset = find_preset(recipe.name);
  const Recipe own = in_version(recipe, version);
  return preset && in_version(*preset, version) == own ? Json(recipe.name) : spelled_out(own);
}

std::string recipe_file_text(const Recipe& recipe, int version) {
  return spelled_out(in_version(recipe, version)).dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Recipe load_recipe(const std::string& name_text_or_path) {
  // A file keeps its meaning even if a later release gave a preset its name.
  if (auto preset = find_preset(name_text_or_path); preset && preset->version == 1) return *preset;
  const bool inline_text = name_text_or_path.find('{') != std::string::npos &&
                           name_text_or_path.find('{') == name_text_or_path.find_first_not_of(" \t\r\n");
  if (std::error_code ignored; !inline_text && (!std::filesystem::exists(name_text_or_path, ignored) ||
                                                std::filesystem::is_directory(name_text_or_path, ignored))) {
    if (auto preset = find_preset(normalized(name_text_or_path))) return *preset;
    throw InputError("recipe '{}' is neither a file nor one of {}", name_text_or_path, preset_names());
  }
  const std::string text = inline_text ? name_text_or_path : read_file(name_text_or_path);
  return with_context(inline_text ? "recipe" : name_text_or_path,
                      [&] { return recipe_from_json(JsonField(parse_json(text))); });
}

}  // namespace quantfuzz::harness
