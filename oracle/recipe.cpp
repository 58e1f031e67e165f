#include "oracle/recipe.h"

#include <fmt/format.h>

#include <algorithm>
#include <type_traits>

#include "oracle/basics.h"

namespace quantfuzz::oracle {
namespace {

constexpr bool kTriesEach = true;

template <auto Member>
RecipeField field(std::string_view name, std::vector<std::string_view> words = {}, bool tries_each = false) {
  const std::size_t first_words = words.size();
  return {name,
          std::move(words),
          [](const Recipe& recipe) { return static_cast<float>(recipe.*Member); },
          [](Recipe recipe, float value) {
            recipe.*Member = static_cast<std::remove_reference_t<decltype(recipe.*Member)>>(value);
            return recipe;
          },
          tries_each,
          first_words};
}

// Appends the words that version 2 gave a choice.
RecipeField widened(RecipeField choice, const std::vector<std::string_view>& words) {
  choice.words.insert(choice.words.end(), words.begin(), words.end());
  return choice;
}

}  // namespace

std::string RecipeField::text(float value) const {
  return is_choice() ? std::string(words[static_cast<std::size_t>(value)]) : fmt::format("{}", value);
}

bool RecipeField::is_permissive(float value) const {
  if (name == "scales" || name == "offsets" || name == "tiles" || name == "quotient") return value != 0;
  return is_unspecified(value);
}

std::vector<float> RecipeField::strict_values(int version) const {
  std::vector<float> values;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto value = static_cast<float>(i);
    if (!is_permissive(value) && version_of(value) <= version) values.push_back(value);
  }
  return values;
}

std::span<const RecipeField> recipe_fields() {
  static const std::vector<RecipeField> kFields = {
      widened(field<&Recipe::division>(
                  "division", {"divide", "reciprocal", "reciprocal_float32", "unspecified"}, kTriesEach),
              {"reciprocal_float16", "reciprocal_bfloat16", "reciprocal_x_dtype"}),
      widened(field<&Recipe::quotient>("quotient", {"exact", "one_ulp"}), {"two_ulp"}),
      field<&Recipe::fused>("fused", {"no", "yes", "unspecified"}, kTriesEach),
      field<&Recipe::intermediate>(
          "intermediate", {"float32", "float64", "scale_dtype", "float16", "bfloat16", "unspecified"},
          kTriesEach),
      field<&Recipe::antiquant_intermediate>(
          "antiquant_intermediate", {"ascend", "float32", "float64", "scale_dtype", "y_dtype", "unspecified"},
          kTriesEach),
      field<&Recipe::offset_order>("offset_order", {"before_rounding", "after_rounding", "unspecified"},
                                   kTriesEach),
      field<&Recipe::antiquant_offset>("antiquant_offset", {"add", "subtract"}),
      widened(field<&Recipe::ties>("ties", {"even", "away", "up", "toward_zero", "unspecified"}, kTriesEach),
              {"truncate", "add_half"}),
      field<&Recipe::integer_overflow>("integer_overflow", {"clamp", "symmetric", "unspecified"}),
      field<&Recipe::float8_overflow>("float8_overflow", {"saturate", "plain", "unspecified"}, kTriesEach),
      field<&Recipe::float16_overflow>("float16_overflow", {"saturate", "plain", "unspecified"}, kTriesEach),
      field<&Recipe::integer_nan>("integer_nan", {"zero", "lowest", "highest", "offset", "unspecified"}),
      field<&Recipe::float_nan>("float_nan", {"zero", "nan", "unspecified"}),
      field<&Recipe::flush>("flush", {"divide", "none", "all", "unspecified"}, kTriesEach),
      field<&Recipe::float8_through>("float8_through", {"none", "float16", "bfloat16"}),
      field<&Recipe::token_scale>("token_scale", {"reciprocal", "divide", "unspecified"}, kTriesEach),
      widened(field<&Recipe::token_codes>("token_codes", {"scale", "amax"}), {"unrounded"}),
      widened(field<&Recipe::zero_row>("zero_row", {"unguarded", "scale_one", "codes_zero", "unspecified"}),
              {"scale_epsilon", "times_zero"}),
      field<&Recipe::amax_nan>("amax_nan", {"propagate", "ignore", "unspecified"}),
      field<&Recipe::nibbles>("nibbles", {"low_first", "high_first"}),
      field<&Recipe::scales>("scales", {"any", "positive"}),
      field<&Recipe::offsets>("offsets", {"any", "codes"}),
      field<&Recipe::amax_floor>("amax_floor"),
      field<&Recipe::scale_floor>("scale_floor"),
      field<&Recipe::zero_row_scale>("zero_row_scale"),
      // Each of these has the value that version 1 implies, then the others.
      widened(field<&Recipe::scale_intermediate>("scale_intermediate", {"float32"}), {"x_dtype"}),
      widened(field<&Recipe::peak_code>("peak_code", {"highest"}), {"half_range", "lowest"}),
      widened(field<&Recipe::exponent>("exponent", {"floor"}),
              {"ceil", "rounded", "seven_quarters", "ratio_floor", "ratio_ceil", "ratio_nearest"}),
      widened(field<&Recipe::global_scale>("global_scale", {"multiply"}),
              {"multiply_folded", "divide", "divide_reciprocal"}),
      widened(field<&Recipe::offset_form>("offset_form", {"top"}), {"zero_point", "minimum"}),
      widened(field<&Recipe::float_ties>("float_ties", {"even"}), {"away", "toward_zero"}),
      widened(field<&Recipe::negative_zero>("negative_zero", {"keep"}), {"add_zero", "never"}),
      widened(field<&Recipe::tiles>("tiles", {"any"}), {"finite", "normal"}),
      widened(field<&Recipe::sqrt_order>("sqrt_order", {"scale_first"}), {"x_first"}),
      widened(field<&Recipe::float16_steps>("float16_steps", {"plain"}), {"saturate"}),
      widened(field<&Recipe::sum_order>("sum_order", {"any"}), {"float64"}),
      widened(field<&Recipe::rsqrt>("rsqrt", {"two_ulp"}), {"four_ulp"}),
      widened(field<&Recipe::exp>("exp", {"four_ulp"}), {"fast"}),
      widened(field<&Recipe::producer>("producer", {"float32"}), {"round_result", "round_steps"}),
      widened(field<&Recipe::residual>("residual", {"float32"}), {"x_dtype"}),
  };
  return kFields;
}

const RecipeField* find_recipe_field(std::string_view name) {
  return find_by(recipe_fields(), name, &RecipeField::name);
}

bool Recipe::operator==(const Recipe& other) const {
  return name == other.name && std::ranges::all_of(recipe_fields(), [&](const RecipeField& each) {
           return each.of(*this) == each.of(other);
         });
}

Recipe in_version(Recipe recipe, int version) {
  if (version == 1 && recipe.offset_form == Recipe::OffsetForm::zero_point) recipe.offset_form = {};
  return recipe;
}

int version_needed(const Recipe& recipe) {
  int needed = 1;
  for (const RecipeField& each : recipe_fields()) needed = std::max(needed, each.version_of(each.of(recipe)));
  return needed;
}

}  // namespace quantfuzz::oracle
