// A recipe fixes each choice that a correct kernel may make. The defaults are the recipe `ascend`.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace quantfuzz::oracle {

struct Recipe {
  // `reciprocal` rounds 1/scale to the intermediate format, `reciprocal_float32` to float32. The last three
  // round that float32 again, to the format that they name.
  enum class Division : std::uint8_t {
    divide,
    reciprocal,
    reciprocal_float32,
    unspecified,
    reciprocal_float16,
    reciprocal_bfloat16,
    reciprocal_x_dtype
  };
  enum class Quotient : std::uint8_t { exact, one_ulp, two_ulp };
  enum class Fused : std::uint8_t { no, yes, unspecified };
  enum class Intermediate : std::uint8_t { float32, float64, scale_dtype, float16, bfloat16, unspecified };
  // `ascend` is float16 for a float16 scale with int8, int4 or hifloat8, and otherwise float32.
  enum class AntiquantIntermediate : std::uint8_t {
    ascend,
    float32,
    float64,
    scale_dtype,
    y_dtype,
    unspecified
  };
  enum class OffsetOrder : std::uint8_t { before_rounding, after_rounding, unspecified };
  enum class AntiquantOffset : std::uint8_t { add, subtract };
  enum class Ties : std::uint8_t { even, away, up, toward_zero, unspecified, truncate, add_half };
  enum class IntegerOverflow : std::uint8_t { clamp, symmetric, unspecified };
  enum class FloatOverflow : std::uint8_t { saturate, plain, unspecified };
  // `offset` is what 0 gives: NaN becomes 0 before the offset is added.
  enum class IntegerNan : std::uint8_t { zero, lowest, highest, offset, unspecified };
  enum class FloatNan : std::uint8_t { zero, nan, unspecified };
  enum class Flush : std::uint8_t { divide, none, all, unspecified };
  enum class Float8Through : std::uint8_t { none, float16, bfloat16 };
  enum class TokenScale : std::uint8_t { reciprocal, divide, unspecified };  // amax * (1/Q), or amax / Q.
  enum class TokenCodes : std::uint8_t { scale, amax, unrounded };  // x / scale, x * (Q/amax), or x / r.
  enum class ZeroRow : std::uint8_t {
    unguarded,
    scale_one,
    codes_zero,
    unspecified,
    scale_epsilon,
    times_zero
  };
  enum class AmaxNan : std::uint8_t { propagate, ignore, unspecified };
  enum class Nibbles : std::uint8_t { low_first, high_first };
  // The scales and offsets that a recipe covers; elements with others are unspecified. `codes` are the values
  // of the quantized dtype (only 0 for a float).
  enum class Scales : std::uint8_t { any, positive };
  enum class Offsets : std::uint8_t { any, codes };
  enum class ScaleIntermediate : std::uint8_t { float32, x_dtype };
  // What a tile's peak is divided by. For int8: 127, 127.5 or -128.
  enum class PeakCode : std::uint8_t { highest, half_range, lowest };
  enum class Exponent : std::uint8_t {
    floor,
    ceil,
    rounded,
    seven_quarters,
    ratio_floor,
    ratio_ceil,
    ratio_nearest
  };
  enum class GlobalScale : std::uint8_t { multiply, multiply_folded, divide, divide_reciprocal };
  enum class OffsetForm : std::uint8_t { top, zero_point, minimum };
  enum class FloatTies : std::uint8_t { even, away, toward_zero };
  enum class NegativeZero : std::uint8_t { keep, add_zero, never };
  enum class Tiles : std::uint8_t { any, finite, normal };       // The domain of dynamic_quant.
  enum class SqrtOrder : std::uint8_t { scale_first, x_first };  // x * (s * s), or (x * s) * s.
  enum class Float16Steps : std::uint8_t { plain, saturate };
  // The bounds of the fused operators, and where they round to x's dtype.
  enum class SumOrder : std::uint8_t { any, float64 };
  enum class Rsqrt : std::uint8_t { two_ulp, four_ulp };
  enum class Exp : std::uint8_t { four_ulp, fast };
  enum class Producer : std::uint8_t { float32, round_result, round_steps };
  enum class Residual : std::uint8_t { float32, x_dtype };

  std::string name = "ascend";
  int version = 1;  // Of the contract that a kernel asks for by naming this recipe.
  Division division{};
  Quotient quotient{};
  Fused fused{};
  Intermediate intermediate{};
  AntiquantIntermediate antiquant_intermediate{};
  OffsetOrder offset_order{};
  AntiquantOffset antiquant_offset{};
  Ties ties{};
  IntegerOverflow integer_overflow{};
  FloatOverflow float8_overflow{};
  FloatOverflow float16_overflow{};  // Of antiquant's float16 and bfloat16 outputs.
  IntegerNan integer_nan{};
  FloatNan float_nan{};
  Flush flush{};
  Float8Through float8_through{};
  TokenScale token_scale{};
  TokenCodes token_codes{};
  ZeroRow zero_row{};
  AmaxNan amax_nan{};
  Nibbles nibbles{};
  Scales scales{};
  Offsets offsets{};
  float amax_floor = 0;
  float scale_floor = 0;
  float zero_row_scale = 0;  // If positive, the scale of a row of zeros, whatever `zero_row` says.
  ScaleIntermediate scale_intermediate{};
  PeakCode peak_code{};
  Exponent exponent{};
  GlobalScale global_scale{};
  OffsetForm offset_form{};
  FloatTies float_ties{};
  NegativeZero negative_zero{};
  Tiles tiles{};
  SqrtOrder sqrt_order{};        // Of quantize, when it multiplies.
  Float16Steps float16_steps{};  // Of antiquant, when it computes in float16.
  SumOrder sum_order{};
  Rsqrt rsqrt{};
  Exp exp{};
  Producer producer{};
  Residual residual{};

  bool operator==(const Recipe& other) const;  // Leaves out `version`, which changes no result.
};

// Describes one field of Recipe, for code that loops over the fields. A *choice* is an enum, and its value
// here is the enumerator's number. A *number* is a float32 that is not negative, and 0 turns it off.
struct RecipeField {
  std::string_view name;
  std::vector<std::string_view> words;  // Of a choice, in the enum's order. A number has none.
  float (*of)(const Recipe&);
  Recipe (*with)(Recipe, float value);
  // Whether "unspecified" accepts the result of each other value, and is not a Guard.
  bool tries_each = false;
  std::size_t first_words = 0;  // How many of `words` version 1 has. Version 2 added the rest.

  [[nodiscard]] bool is_choice() const { return !words.empty(); }
  [[nodiscard]] std::string text(float value) const;
  [[nodiscard]] int version_of(float value) const {
    return is_choice() && static_cast<std::size_t>(value) >= first_words ? 2 : 1;
  }
  [[nodiscard]] bool is_unspecified(float value) const {
    return is_choice() && words[static_cast<std::size_t>(value)] == "unspecified";
  }
  // Whether the value accepts more than one result for some element: it is "unspecified", restricts the
  // domain, or lets a quotient be off.
  [[nodiscard]] bool is_permissive(float value) const;
  // The values of a choice, in that version of the contract, that are not permissive.
  [[nodiscard]] std::vector<float> strict_values(int version) const;
};

std::span<const RecipeField> recipe_fields();
const RecipeField* find_recipe_field(std::string_view name);
// The first version of the contract that has each of the recipe's values.
int version_needed(const Recipe& recipe);
// The recipe as that version of the contract spells it. `onnx` and `torch` have an offset_form, which version
// 1 lacks and none of its operators would read.
Recipe in_version(Recipe recipe, int version);

}  // namespace quantfuzz::oracle
