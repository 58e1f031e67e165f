#include "oracle/recipe.h"

#include <fmt/format.h>

#include <type_traits>

#include "oracle/basics.h"

namespace quantfuzz::oracle {
namespace {

constexpr bool kTriesEach = true;

template <auto Member>
RecipeField field(std::string_view name, std::vector<std::string_view> words = {}, bool tries_each = false) {
  return {name, std::move(words), [](const Recipe& recipe) { return static_cast<float>(recipe.*Member); },
          [](Recipe recipe, float value) {
            recipe.*Member = static_cast<std::remove_reference_t<decltype(recipe.*Member)>>(value);
            return recipe;
          },
          tries_each};
}

// QuantizeLinear and DequantizeLinear. docs/recipes.md gives the source of each choice.
Recipe onnx() {
  return {.name = "onnx",
          // The specification multiplies in the output's precision, and its reference code in float32. They
          // differ only for a float32 scale with a 16-bit output.
          .antiquant_intermediate = Recipe::AntiquantIntermediate::unspecified,
          .offset_order = Recipe::OffsetOrder::after_rounding,
          .antiquant_offset = Recipe::AntiquantOffset::subtract,
          .float16_overflow = Recipe::FloatOverflow::plain,
          .integer_nan = Recipe::IntegerNan::unspecified,
          .float_nan = Recipe::FloatNan::nan,
          .flush = Recipe::Flush::none,
          // ONNX has no per-token operator.
          .token_scale = Recipe::TokenScale::unspecified,
          .zero_row = Recipe::ZeroRow::unspecified,
          .amax_nan = Recipe::AmaxNan::unspecified,
          .offsets = Recipe::Offsets::codes};
}

// Measured on quantize_per_channel and dequantize, and on quantized_decomposed's choose_qparams_per_token.
Recipe torch() {
  return {.name = "torch",
          .division = Recipe::Division::reciprocal,
          .antiquant_intermediate = Recipe::AntiquantIntermediate::float32,
          .offset_order = Recipe::OffsetOrder::after_rounding,
          .antiquant_offset = Recipe::AntiquantOffset::subtract,
          // A cast overflows to NaN or Inf, and the quantizing operators clamp first.
          .float8_overflow = Recipe::FloatOverflow::unspecified,
          .float16_overflow = Recipe::FloatOverflow::plain,
          .integer_nan = Recipe::IntegerNan::unspecified,
          .float_nan = Recipe::FloatNan::nan,
          .flush = Recipe::Flush::none,
          .token_scale = Recipe::TokenScale::divide,
          .scales = Recipe::Scales::positive,
          .offsets = Recipe::Offsets::codes,
          .amax_floor = 1e-5F};
}

}  // namespace

std::string RecipeField::text(float value) const {
  return is_choice() ? std::string(words[static_cast<std::size_t>(value)]) : fmt::format("{}", value);
}

bool RecipeField::is_permissive(float value) const {
  if (name == "scales" || name == "offsets" || name == "quotient") return value != 0;
  return is_choice() && words[static_cast<std::size_t>(value)] == "unspecified";
}

std::vector<float> RecipeField::strict_values() const {
  std::vector<float> values;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!is_permissive(static_cast<float>(i))) values.push_back(static_cast<float>(i));
  }
  return values;
}

std::span<const RecipeField> recipe_fields() {
  static const std::vector<RecipeField> kFields = {
      field<&Recipe::division>("division", {"divide", "reciprocal", "reciprocal_float32", "unspecified"},
                               kTriesEach),
      field<&Recipe::quotient>("quotient", {"exact", "one_ulp"}),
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
      field<&Recipe::ties>("ties", {"even", "away", "up", "toward_zero", "unspecified"}, kTriesEach),
      field<&Recipe::integer_overflow>("integer_overflow", {"clamp", "symmetric", "unspecified"}),
      field<&Recipe::float8_overflow>("float8_overflow", {"saturate", "plain", "unspecified"}, kTriesEach),
      field<&Recipe::float16_overflow>("float16_overflow", {"saturate", "plain", "unspecified"}, kTriesEach),
      field<&Recipe::integer_nan>("integer_nan", {"zero", "lowest", "highest", "offset", "unspecified"}),
      field<&Recipe::float_nan>("float_nan", {"zero", "nan", "unspecified"}),
      field<&Recipe::flush>("flush", {"divide", "none", "all", "unspecified"}, kTriesEach),
      field<&Recipe::float8_through>("float8_through", {"none", "float16", "bfloat16"}),
      field<&Recipe::token_scale>("token_scale", {"reciprocal", "divide", "unspecified"}, kTriesEach),
      field<&Recipe::token_codes>("token_codes", {"scale", "amax"}),
      field<&Recipe::zero_row>("zero_row", {"unguarded", "scale_one", "codes_zero", "unspecified"}),
      field<&Recipe::amax_nan>("amax_nan", {"propagate", "ignore", "unspecified"}),
      field<&Recipe::nibbles>("nibbles", {"low_first", "high_first"}),
      field<&Recipe::scales>("scales", {"any", "positive"}),
      field<&Recipe::offsets>("offsets", {"any", "codes"}),
      field<&Recipe::amax_floor>("amax_floor"),
      field<&Recipe::scale_floor>("scale_floor"),
      field<&Recipe::zero_row_scale>("zero_row_scale"),
  };
  return kFields;
}

const RecipeField* find_recipe_field(std::string_view name) {
  return find_by(recipe_fields(), name, &RecipeField::name);
}

std::span<const Recipe> recipe_presets() {
  static const std::vector<Recipe> kPresets = {
      Recipe{}, Recipe{.name = "ascend-device", .quotient = Recipe::Quotient::one_ulp}, onnx(), torch()};
  return kPresets;
}

std::optional<Recipe> find_preset(std::string_view name) {
  for (const Recipe& preset : recipe_presets()) {
    if (preset.name == name) return preset;
  }
  return std::nullopt;
}

}  // namespace quantfuzz::oracle
