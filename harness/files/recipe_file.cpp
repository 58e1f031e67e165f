#include "harness/files/recipe_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "harness/base/file_io.h"
#include "harness/case/spelling.h"
#include "harness/files/json_field.h"

namespace quantfuzz::harness {
namespace {

std::string preset_names() {
  std::vector<std::string_view> names;
  for (const Recipe& preset : recipe_presets()) names.push_back(preset.name);
  return joined(names, ", ");
}

std::string bare_word(std::string_view text) {
  std::string word = lower_case(text);
  std::erase(word, ' ');
  return word;
}

Recipe read_preset(const JsonField& field) {
  if (auto preset = find_preset(bare_word(field.string()))) return *preset;
  field.fail("unknown recipe '{}'; the presets are {}", field.string(), preset_names());
}

float read_number(const JsonField& field) {
  const double number = field.number();
  if (!(number >= 0 && number <= std::numeric_limits<float>::max()))
    field.fail("must be a float32 that is not negative");
  return static_cast<float>(number);
}

void read_choice(const std::string& key, const JsonField& field, Recipe& recipe) {
  std::vector<std::string_view> names;
  for (const RecipeChoice& choice : recipe_choices()) {
    names.push_back(choice.name);
    if (choice.name != key) continue;
    const auto found = std::ranges::find(choice.values, bare_word(field.word()));
    if (found == choice.values.end())
      field.fail("is '{}', and must be one of {}", field.word(), fmt::join(choice.values, ", "));
    return choice.set(recipe, static_cast<int>(found - choice.values.begin()));
  }
  for (const RecipeNumber& number : recipe_numbers()) {
    names.push_back(number.name);
    if (number.name != key) continue;
    recipe.*number.field = read_number(field);
    return;
  }
  field.fail("unknown choice; the choices are {}", fmt::join(names, ", "));
}

// Every choice that is not the default is spelled out, so the text does not depend on a preset.
Json spelled_out(const Recipe& recipe) {
  Json json = {{"format", kRecipeFormat}, {"name", recipe.name}};
  for (const RecipeChoice& choice : recipe_choices()) {
    if (choice.get(recipe) != 0) json[std::string(choice.name)] = choice.values[choice.get(recipe)];
  }
  for (const RecipeNumber& number : recipe_numbers()) {
    // Through its shortest decimal, so that 1e-5 is not written as 9.999999747378752e-06.
    if (const float value = recipe.*number.field; value != 0) {
      const Json shortest = Json::parse(fmt::format("{}", value));
      json[std::string(number.name)] =
          static_cast<float>(shortest.get<double>()) == value ? shortest : Json(value);
    }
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
    } else if (key != "format" && key != "base" && key != "note") {
      read_choice(key, value, recipe);
    }
  }
  return recipe;
}

Json recipe_to_json(const Recipe& recipe) {
  return find_preset(recipe.name) == recipe ? Json(recipe.name) : spelled_out(recipe);
}

std::string recipe_file_text(const Recipe& recipe) {
  return spelled_out(recipe).dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Recipe load_recipe(const std::string& name_text_or_path) {
  if (auto preset = find_preset(name_text_or_path)) return *preset;
  const bool inline_text = name_text_or_path.find('{') != std::string::npos &&
                           name_text_or_path.find('{') == name_text_or_path.find_first_not_of(" \t\r\n");
  if (std::error_code ignored; !inline_text && !std::filesystem::exists(name_text_or_path, ignored)) {
    if (auto preset = find_preset(bare_word(name_text_or_path))) return *preset;
    throw InputError("recipe '{}' is neither a file nor one of {}", name_text_or_path, preset_names());
  }
  const std::string text = inline_text ? name_text_or_path : read_file(name_text_or_path);
  try {
    return recipe_from_json(JsonField(parse_json(text)));
  } catch (const InputError& error) {
    throw InputError("{}: {}", inline_text ? "recipe" : name_text_or_path, error.what());
  }
}

}  // namespace quantfuzz::harness
