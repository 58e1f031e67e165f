#include "fuzz/parsers/parser_target.h"
#include "harness/files/recipe_file.h"

void quantfuzz::harness::try_parser(std::string_view bytes) {
  // load_recipe() would take text that is not a JSON object for a path.
  if (!bytes.starts_with('{')) return;
  if (const auto recipe = unless_refused([&] { return load_recipe(std::string(bytes)); }))
    require(load_recipe(recipe_file_text(*recipe, kRecipeFormat)) == *recipe,
            "a recipe that is written reads back the same");
}
