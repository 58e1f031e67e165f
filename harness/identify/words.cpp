#include "harness/identify/words.h"

#include <fmt/format.h>

#include <algorithm>

namespace quantfuzz::harness {
namespace {

struct Phrase {
  std::string_view field;
  std::string_view value;  // Empty for any value, which then fills the braces.
  std::string_view text;
};

constexpr Phrase kPhrases[] = {
    {"division", "divide", "divides by the scale"},
    {"division", "reciprocal", "multiplies by the reciprocal of the scale"},
    {"division", "reciprocal_float32", "multiplies by the float32 reciprocal of the scale"},
    {"division", "reciprocal_float16", "multiplies by the reciprocal of the scale, rounded to float16"},
    {"division", "reciprocal_bfloat16", "multiplies by the reciprocal of the scale, rounded to bfloat16"},
    {"division", "reciprocal_x_dtype", "multiplies by the reciprocal of the scale, rounded to x's dtype"},
    {"quotient", "exact", "rounds each quotient correctly"},
    {"quotient", "one_ulp", "has quotients that may be one ULP off"},
    {"fused", "no", "rounds the product before it adds the offset"},
    {"fused", "yes", "fuses the multiplication with the offset's addition"},
    {"intermediate", "scale_dtype", "computes in the scale's dtype"},
    {"intermediate", "", "computes in {}"},
    {"antiquant_intermediate", "ascend", "dequantizes in float16 when the scale is float16"},
    {"antiquant_intermediate", "scale_dtype", "dequantizes in the scale's dtype"},
    {"antiquant_intermediate", "y_dtype", "dequantizes in the output's dtype"},
    {"antiquant_intermediate", "", "dequantizes in {}"},
    {"offset_order", "before_rounding", "adds the offset before rounding"},
    {"offset_order", "after_rounding", "adds the offset after rounding"},
    {"antiquant_offset", "", "{}s the offset to dequantize"},
    {"ties", "even", "rounds ties to even"},
    {"ties", "away", "rounds ties away from zero"},
    {"ties", "up", "rounds ties up"},
    {"ties", "toward_zero", "rounds ties towards zero"},
    {"integer_overflow", "clamp", "clamps to the whole integer range"},
    {"integer_overflow", "symmetric", "clamps to a symmetric range, such as -127 to 127"},
    {"float8_overflow", "saturate", "saturates 8-bit floats"},
    {"float8_overflow", "plain", "lets 8-bit floats overflow to Inf or NaN"},
    {"float16_overflow", "saturate", "saturates 16-bit floats"},
    {"float16_overflow", "plain", "lets 16-bit floats overflow to Inf"},
    {"integer_nan", "zero", "turns NaN into the integer 0"},
    {"integer_nan", "offset", "turns NaN into the offset"},
    {"integer_nan", "", "turns NaN into the {} integer"},
    {"float_nan", "zero", "turns NaN into a float's 0"},
    {"float_nan", "nan", "keeps NaN in a float output"},
    {"flush", "divide", "flushes subnormals only when it divides"},
    {"flush", "none", "keeps subnormals"},
    {"flush", "all", "flushes subnormals in every step"},
    {"float8_through", "none", "rounds once to an 8-bit float"},
    {"float8_through", "", "rounds to {} on the way to an 8-bit float"},
    {"token_scale", "reciprocal", "takes amax * (1/Q) for the scale"},
    {"token_scale", "divide", "takes amax / Q for the scale"},
    {"token_codes", "scale", "takes its codes from the scale that it returns"},
    {"token_codes", "amax", "takes its codes from x * (Q/amax)"},
    {"zero_row", "unguarded", "treats a row of zeros like any other"},
    {"zero_row", "scale_one", "gives a row of zeros the scale 1"},
    {"zero_row", "codes_zero", "gives a row of zeros the code 0"},
    {"amax_nan", "propagate", "lets NaN into a row's maximum"},
    {"amax_nan", "ignore", "leaves NaN out of a row's maximum"},
    {"nibbles", "low_first", "packs int4 with the even element in the low nibble"},
    {"nibbles", "high_first", "packs int4 with the even element in the high nibble"},
    {"scales", "any", "takes any scale"},
    {"scales", "positive", "takes only positive, finite scales"},
    {"offsets", "any", "takes any offset"},
    {"offsets", "codes", "takes only offsets that are codes of the quantized dtype"},
    {"amax_floor", "0", "puts no floor under a row's maximum"},
    {"amax_floor", "", "raises a row's maximum to at least {}"},
    {"scale_floor", "0", "puts no floor under the scale"},
    {"scale_floor", "", "raises the scale to at least {}"},
    {"zero_row_scale", "0", "has no fixed scale for a row of zeros"},
    {"zero_row_scale", "", "gives a row of zeros the scale {}"},
    {"quotient", "two_ulp", "has quotients that may be two ULPs off"},
    {"ties", "truncate", "truncates"},
    {"ties", "add_half", "rounds by adding a half and taking the floor"},
    {"token_codes", "unrounded", "takes its codes from the scale before that is rounded"},
    {"zero_row", "scale_epsilon", "gives a row of zeros the epsilon of the scale's dtype"},
    {"zero_row", "times_zero", "multiplies a row of zeros by 0"},
    {"scale_intermediate", "float32", "computes the scale in float32"},
    {"scale_intermediate", "x_dtype", "computes the scale in x's dtype"},
    {"peak_code", "highest", "divides the maximum by the highest code"},
    {"peak_code", "half_range", "divides the maximum by half of the codes' range, such as 127.5"},
    {"peak_code", "lowest", "divides the signed maximum by the lowest code"},
    {"exponent", "", "picks a power-of-two scale by the rule {}"},
    {"global_scale", "multiply", "multiplies the scale by the global scale"},
    {"global_scale", "multiply_folded", "multiplies x by (1 / global scale) / scale"},
    {"global_scale", "divide", "divides the scale by the global scale"},
    {"global_scale", "divide_reciprocal", "multiplies the scale by the global scale's reciprocal"},
    {"offset_form", "top", "has an offset that maps the maximum to the highest code"},
    {"offset_form", "zero_point", "has a zero point for its offset"},
    {"offset_form", "minimum", "has the minimum for its offset"},
    {"float_ties", "even", "rounds a minifloat's ties to even"},
    {"float_ties", "away", "rounds a minifloat's ties away from zero"},
    {"float_ties", "toward_zero", "rounds a minifloat's ties towards zero"},
    {"negative_zero", "keep", "keeps -0"},
    {"negative_zero", "add_zero", "turns -0 into +0 before the cast"},
    {"negative_zero", "never", "never gives -0"},
    {"sqrt_order", "scale_first", "squares the scale before it multiplies"},
    {"sqrt_order", "x_first", "multiplies by the scale twice in sqrt mode"},
    {"float16_steps", "plain", "lets float16 steps overflow to Inf"},
    {"float16_steps", "saturate", "saturates each float16 step"},
    {"sum_order", "any", "sums the squares in float32, in any order"},
    {"sum_order", "float64", "sums the squares in float64"},
    {"rsqrt", "two_ulp", "has an rsqrt that may be two ULPs off"},
    {"rsqrt", "four_ulp", "has an rsqrt that may be four ULPs off"},
    {"exp", "four_ulp", "has an exp that may be four ULPs off"},
    {"exp", "fast", "has a fast exp, whose error grows with its argument"},
    {"producer", "float32", "keeps the values that it quantizes in float32"},
    {"producer", "round_result", "rounds the values that it quantizes to x's dtype"},
    {"producer", "round_steps", "rounds to x's dtype before and after its last multiplication"},
    {"residual", "float32", "keeps x + residual in float32"},
    {"residual", "x_dtype", "rounds x + residual to x's dtype"},
    {"tiles", "any", "takes any tile"},
    {"tiles", "finite", "takes only tiles without Inf or NaN"},
    {"tiles", "normal", "takes only finite tiles whose scale is 0 or a normal float32"},
};

// The elements that a permissive value of each choice leaves without any right answer.
constexpr std::pair<std::string_view, std::string_view> kUncheckedElements[] = {
    {"integer_overflow", "results outside the integer range"},
    {"integer_nan", "the integer that NaN becomes"},
    {"float_nan", "the float that NaN becomes"},
    {"zero_row", "the scale and codes of a row of zeros"},
    {"amax_nan", "the scale and codes of a row with NaN"},
    {"scales", "scales that are not positive and finite"},
    {"offsets", "offsets that are not codes"},
    {"tiles", "tiles outside its domain"},
};

}  // namespace

std::string unchecked_text(const RecipeField& field, const Recipe& recipe) {
  std::string_view elements = "which of its values each element follows";
  for (const auto& [choice, text] : kUncheckedElements) elements = choice == field.name ? text : elements;
  return fmt::format("{} ({} {})", elements, field.name, field.text(field.of(recipe)));
}

std::string choice_text(const RecipeField& field, const Recipe& recipe) {
  const std::string value = field.text(field.of(recipe));
  for (const Phrase& phrase : kPhrases) {
    if (phrase.field == field.name && (phrase.value.empty() ? value != "unspecified" : phrase.value == value))
      return fmt::format(fmt::runtime(phrase.text), value);
  }
  return fmt::format("leaves {} {}", field.name, value);
}

std::string recipe_argument(const Recipe& recipe, const Recipe& base) {
  const std::vector<const RecipeField*> changed = differences(recipe, base);
  if (changed.empty()) return base.name;
  std::string text = fmt::format(R"({{"base": "{}")", base.name);
  for (const RecipeField* field : changed)
    text += fmt::format(R"(, "{0}": {2}{1}{2})", field->name, field->text(field->of(recipe)),
                        field->is_choice() ? "\"" : "");
  return text + "}";
}

const Recipe& nearest_preset(const Recipe& recipe, int version) {
  const auto distance = [&](const Preset& preset) {
    const std::size_t count = differences(preset.recipe, recipe).size();
    return preset.op.empty() || count == 0 ? count : SIZE_MAX;
  };
  return std::ranges::min_element(presets(version), {}, distance)->recipe;
}

int version_for(const Operator& op, const Recipe& recipe) {
  return std::max({op.version, recipe.version, version_needed(in_version(recipe, op.version))});
}

std::string_view source_of(std::string_view preset) {
  const auto name_of = [](const Preset& each) { return std::string_view(each.recipe.name); };
  const Preset* found = find_by(presets(latest_version()), preset, name_of);
  return found != nullptr ? found->source : "";
}

}  // namespace quantfuzz::harness
