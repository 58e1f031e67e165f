#include "oracle/recipe.h"

#include <type_traits>

namespace quantfuzz::oracle {
namespace {

constexpr bool kTriesEach = true;

template <auto Field>
RecipeChoice choice(std::string_view name, std::vector<std::string_view> values, bool tries_each = false) {
  return {name, std::move(values), [](const Recipe& recipe) { return static_cast<int>(recipe.*Field); },
          [](Recipe& recipe, int value) {
            recipe.*Field = static_cast<std::remove_reference_t<decltype(recipe.*Field)>>(value);
          },
          tries_each};
}

Recipe ascend_device() {
  Recipe recipe{.name = "ascend-device"};
  recipe.quotient = Recipe::Quotient::one_ulp;
  return recipe;
}

// QuantizeLinear and DequantizeLinear. docs/recipes.md gives the source of each choice.
Recipe onnx() {
  Recipe recipe{.name = "onnx"};
  // The specification multiplies in the output's precision, and its reference code in float32. They differ
  // only for a float32 scale with a 16-bit output.
  recipe.antiquant_intermediate = Recipe::AntiquantIntermediate::unspecified;
  recipe.offset_order = Recipe::OffsetOrder::after_rounding;
  recipe.antiquant_offset = Recipe::AntiquantOffset::subtract;
  recipe.float16_overflow = Recipe::FloatOverflow::plain;
  recipe.integer_nan = Recipe::IntegerNan::unspecified;
  recipe.float_nan = Recipe::FloatNan::nan;
  recipe.flush = Recipe::Flush::none;
  // ONNX has no per-token operator.
  recipe.token_scale = Recipe::TokenScale::unspecified;
  recipe.zero_row = Recipe::ZeroRow::unspecified;
  recipe.amax_nan = Recipe::AmaxNan::unspecified;
  recipe.offsets = Recipe::Offsets::codes;
  return recipe;
}

// Measured on quantize_per_channel and dequantize, and on quantized_decomposed's choose_qparams_per_token.
Recipe torch() {
  Recipe recipe{.name = "torch"};
  recipe.division = Recipe::Division::reciprocal;
  recipe.antiquant_intermediate = Recipe::AntiquantIntermediate::float32;
  recipe.offset_order = Recipe::OffsetOrder::after_rounding;
  recipe.antiquant_offset = Recipe::AntiquantOffset::subtract;
  // A cast overflows to NaN or Inf, and the quantizing operators clamp first.
  recipe.float8_overflow = Recipe::FloatOverflow::unspecified;
  recipe.float16_overflow = Recipe::FloatOverflow::plain;
  recipe.integer_nan = Recipe::IntegerNan::unspecified;
  recipe.float_nan = Recipe::FloatNan::nan;
  recipe.flush = Recipe::Flush::none;
  recipe.token_scale = Recipe::TokenScale::divide;
  recipe.amax_floor = 1e-5F;
  recipe.scales = Recipe::Scales::positive;
  recipe.offsets = Recipe::Offsets::codes;
  return recipe;
}

}  // namespace

std::span<const RecipeChoice> recipe_choices() {
  static const std::vector<RecipeChoice> kChoices = {
      choice<&Recipe::division>("division", {"divide", "reciprocal", "reciprocal_float32", "unspecified"},
                                kTriesEach),
      choice<&Recipe::quotient>("quotient", {"exact", "one_ulp"}),
      choice<&Recipe::fused>("fused", {"no", "yes", "unspecified"}, kTriesEach),
      choice<&Recipe::intermediate>(
          "intermediate", {"float32", "float64", "scale_dtype", "float16", "bfloat16", "unspecified"},
          kTriesEach),
      choice<&Recipe::antiquant_intermediate>(
          "antiquant_intermediate", {"ascend", "float32", "float64", "scale_dtype", "y_dtype", "unspecified"},
          kTriesEach),
      choice<&Recipe::offset_order>("offset_order", {"before_rounding", "after_rounding", "unspecified"},
                                    kTriesEach),
      choice<&Recipe::antiquant_offset>("antiquant_offset", {"add", "subtract"}),
      choice<&Recipe::ties>("ties", {"even", "away", "up", "toward_zero", "unspecified"}, kTriesEach),
      choice<&Recipe::integer_overflow>("integer_overflow", {"clamp", "symmetric", "unspecified"}),
      choice<&Recipe::float8_overflow>("float8_overflow", {"saturate", "plain", "unspecified"}, kTriesEach),
      choice<&Recipe::float16_overflow>("float16_overflow", {"saturate", "plain", "unspecified"}, kTriesEach),
      choice<&Recipe::integer_nan>("integer_nan", {"zero", "lowest", "highest", "offset", "unspecified"}),
      choice<&Recipe::float_nan>("float_nan", {"zero", "nan", "unspecified"}),
      choice<&Recipe::flush>("flush", {"divide", "none", "all", "unspecified"}, kTriesEach),
      choice<&Recipe::float8_through>("float8_through", {"none", "float16", "bfloat16"}),
      choice<&Recipe::token_scale>("token_scale", {"reciprocal", "divide", "unspecified"}, kTriesEach),
      choice<&Recipe::token_codes>("token_codes", {"scale", "amax"}),
      choice<&Recipe::zero_row>("zero_row", {"unguarded", "scale_one", "codes_zero", "unspecified"}),
      choice<&Recipe::amax_nan>("amax_nan", {"propagate", "ignore", "unspecified"}),
      choice<&Recipe::nibbles>("nibbles", {"low_first", "high_first"}),
      choice<&Recipe::scales>("scales", {"any", "positive"}),
      choice<&Recipe::offsets>("offsets", {"any", "codes"}),
  };
  return kChoices;
}

std::span<const RecipeNumber> recipe_numbers() {
  static constexpr RecipeNumber kNumbers[] = {{"amax_floor", &Recipe::amax_floor},
                                              {"scale_floor", &Recipe::scale_floor},
                                              {"zero_row_scale", &Recipe::zero_row_scale}};
  return kNumbers;
}

std::span<const Recipe> recipe_presets() {
  static const std::vector<Recipe> kPresets = {Recipe{}, ascend_device(), onnx(), torch()};
  return kPresets;
}

std::optional<Recipe> find_preset(std::string_view name) {
  for (const Recipe& preset : recipe_presets()) {
    if (preset.name == name) return preset;
  }
  return std::nullopt;
}

}  // namespace quantfuzz::oracle
