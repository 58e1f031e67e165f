#include "harness/explain/known_bugs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/case/spelling.h"

namespace quantfuzz::harness {
namespace {

template <class Value>
Predict with_cast(Value Cast::* field, Value value, bool for_integers) {
  return [=](const Element& element) -> Prediction {
    Cast cast = element.formula().cast;
    const bool was_hybrid = cast.rounding == Rounding::hybrid;
    cast.*field = value;
    // A rule for ties says nothing of hybrid rounding.
    if (is_integer(element.dtype()) != for_integers || was_hybrid != (cast.rounding == Rounding::hybrid))
      return std::nullopt;
    return encode(element.trace().value, cast);
  };
}

Predict rounding(Rounding mode) { return with_cast(&Cast::rounding, mode, true); }

template <class Value>
Predict with_recipe(Value Recipe::* field, Value value) {
  return [=](const Element& element) -> Prediction {
    Recipe recipe = element.recipe;
    recipe.*field = value;
    return evaluate_exactly(Reference::make(element.call, recipe, element.output).formula, element.operands)
        .code;
  };
}

// As with_recipe, for a choice that only version 2's operators are explained by.
Predict with_choice(std::string_view field_name, std::string_view word) {
  const RecipeField& field = *find_recipe_field(field_name);
  const auto value = static_cast<float>(std::ranges::find(field.words, word) - field.words.begin());
  return [&field, value](const Element& element) -> Prediction {
    if (element.call.op->version == 1) return std::nullopt;
    const Recipe recipe = field.with(element.recipe, value);
    return evaluate_exactly(Reference::make(element.call, recipe, element.output).formula, element.operands)
        .code;
  };
}

Predict with_flipped(std::string_view attribute_name) {
  return [=](const Element& element) -> Prediction {
    if (!element.call.op->has_attribute(attribute_name)) return std::nullopt;
    const Attribute& attribute = *find_attribute(attribute_name);
    Call call = element.call;
    attribute.set(call.attrs, 1 - attribute.get(call.attrs));
    return evaluate_exactly(Reference::make(call, element.recipe, element.output).formula, element.operands)
        .code;
  };
}

Predict with_operand(Register operand, double (*change)(double)) {
  return [=](const Element& element) -> Prediction {
    Operands operands = element.operands;
    operands[operand] = change(operands[operand]);
    return evaluate_exactly(element.formula(), operands).code;
  };
}

// Predicts a kernel that reads the scale, and the offset with it, at the wrong index.
Predict with_scale_index(std::int64_t (*change)(std::int64_t)) {
  return [=](const Element& element) -> Prediction {
    const std::int64_t index = change(element.evaluator.operand_index(kScale, element.index));
    const auto& scale = element.call.given(TensorKind::scale);
    const auto& offset = element.call.given(TensorKind::offset);
    if (!scale || index < 0 || index >= scale->count()) return std::nullopt;
    Operands operands = element.operands;
    operands[kScale] = decode(scale->dtype(), scale->bits(index));
    if (offset && offset->count() == scale->count())
      operands[kOffset] = decode(offset->dtype(), offset->bits(index));
    return evaluate_exactly(element.formula(), operands).code;
  };
}

Predict integers(std::function<std::uint32_t(const Element&, double value)> predict) {
  return [predict = std::move(predict)](const Element& element) -> Prediction {
    return is_integer(element.dtype()) ? Prediction(predict(element, element.trace().value)) : std::nullopt;
  };
}

// What x86 gives for a value that int32 cannot hold, NaN included.
double as_int32(double value) { return std::fabs(value) < 0x1p31 ? value : -0x1p31; }

double wrapped(const Element& element, double value, int bits) {
  const double whole = as_int32(exact::round_to_integer(value, element.formula().cast.rounding));
  return static_cast<double>(
      static_cast<std::int64_t>(static_cast<std::uint64_t>(static_cast<std::int64_t>(whole))
                                << (64 - bits)) >>
      (64 - bits));
}

Prediction offset_added_in_int32(const Element& element) {
  if (!is_integer(element.dtype()) || !element.call.given(TensorKind::offset) ||
      inverse_of(element.call).offset_first)
    return std::nullopt;
  Operands operands = element.operands;
  const double offset = std::exchange(operands[kOffset], 0);
  const double alone = evaluate_exactly(element.formula(), operands).value;
  const double sum =
      std::clamp(exact::round_to_integer(alone, Rounding::ties_even), -0x1p31, 0x1p31 - 1) + offset;
  if (sum >= -0x1p31 && sum < 0x1p31) return element.trace().code;
  return element.cast(sum > 0 ? sum - 0x1p32 : sum + 0x1p32);
}

Prediction other_nibble(const Element& element) {
  if (!element.output.is_y() || (element.index ^ 1) >= element.call.x().count() ||
      (info(element.dtype()).bits != 4 && info(element.call.x().dtype()).bits != 4))
    return std::nullopt;
  Operands operands = element.evaluator.operands(element.index ^ 1);
  if (info(element.dtype()).bits != 4) {
    const double x = operands[kX];
    operands = element.operands;
    operands[kX] = x;
  }
  return evaluate_exactly(element.formula(), operands).code;
}

Prediction truncated_float(const Element& element) {
  const Trace trace = element.trace();
  if (is_integer(element.dtype()) || !std::isfinite(trace.value)) return std::nullopt;
  if (std::fabs(decode(element.dtype(), trace.code)) <= std::fabs(trace.value)) return trace.code;
  return from_ordinal(element.dtype(), ordinal(element.dtype(), trace.code) + (trace.value < 0 ? 1 : -1));
}

// Predicts a kernel that limits the rounded quotient before it adds the offset.
Predict before_offset(double (*limit)(const Element&, double code), bool saturates) {
  return [=](const Element& element) -> Prediction {
    if (!is_integer(element.dtype()) || !element.output.is_y() || inverse_of(element.call).offset_first)
      return std::nullopt;
    Operands operands = element.operands;
    const double offset = std::exchange(operands[kOffset], 0);
    const double alone = evaluate_exactly(element.formula(), operands).value;
    if (offset == 0 || std::isnan(alone) || !std::isfinite(offset)) return std::nullopt;
    const double sum =
        limit(element, exact::round_to_integer(alone, element.formula().cast.rounding)) + offset;
    if (saturates) return element.cast(sum);
    return static_cast<std::int64_t>(wrapped(element, sum, 32)) & bit_mask(element.dtype());
  };
}

double clamped(const Element& element, double code) {
  return std::clamp(code, lowest_value(element.dtype()), highest_value(element.dtype()));
}

// Predicts a kernel that first rounds an operand to that dtype.
Predict with_rounded(Register operand, DType dtype) {
  return [=](const Element& element) -> Prediction {
    if (!element.output.is_y()) return std::nullopt;
    Operands operands = element.operands;
    operands[operand] = decode(dtype, encode_nearest(operands[operand], dtype));
    return evaluate_exactly(element.formula(), operands).code;
  };
}

// Predicts a kernel that reads the subnormals of an input's own dtype as zeros.
Predict with_flushed(TensorKind kind) {
  return [=](const Element& element) -> Prediction {
    const auto& input = element.call.given(kind);
    if (!input || !element.output.is_y()) return std::nullopt;
    Operands operands = element.operands;
    double& value = operands[register_for(kind)];
    if (std::fabs(value) < smallest_normal(input->dtype())) value = std::copysign(0, value);
    return evaluate_exactly(element.formula(), operands).code;
  };
}

Prediction flushed_result(const Element& element) {
  const std::uint32_t code = element.trace().code;
  const double value = decode(element.dtype(), code);
  return std::fabs(value) < smallest_normal(element.dtype()) ? element.cast(std::copysign(0, value)) : code;
}

// Predicts a kernel that dequantizes in float32, by that formula.
Predict dequantized(double (*formula)(double x, double offset, double scale)) {
  return [=](const Element& element) -> Prediction {
    if (!inverse_of(element.call).offset_first || !element.call.given(TensorKind::offset))
      return std::nullopt;
    const Operands& each = element.operands;
    const bool adds = element.recipe.antiquant_offset == Recipe::AntiquantOffset::add;
    return element.cast(formula(each[kX], adds ? each[kOffset] : -each[kOffset], each[kScale]));
  };
}

Prediction with_other_signedness(const Element& element) {
  const DType dtype = element.call.x().dtype();
  if (!is_integer(dtype)) return std::nullopt;
  const double codes = power_of_two(info(dtype).bits);
  Operands operands = element.operands;
  double& x = operands[kX];
  x += x < 0 ? codes : (x >= codes / 2 ? -codes : 0);
  return evaluate_exactly(element.formula(), operands).code;
}

Prediction with_squared_scale(const Element& element) {
  if (!element.call.attrs.sqrt_mode) return std::nullopt;
  Call call = element.call;
  call.attrs.sqrt_mode = false;
  Operands operands = element.operands;
  operands[kScale] = exact::multiply(operands[kScale], operands[kScale], kFloat32);
  return evaluate_exactly(Reference::make(call, element.recipe, element.output).formula, operands).code;
}

// Predicts a kernel that changes the product or the quotient, and then adds the offset in float32.
Predict with_term(double (*change)(double), bool needs_offset = true) {
  return [=](const Element& element) -> Prediction {
    Operands operands = element.operands;
    const double offset = std::exchange(operands[kOffset], 0);
    if (element.call.op->computes_scale() || inverse_of(element.call).offset_first ||
        (needs_offset && offset == 0))
      return std::nullopt;
    const double term = change(evaluate_exactly(element.formula(), operands).value);
    return element.cast(offset == 0 ? term : exact::add(term, offset, kFloat32));
  };
}

Predict through(DType dtype) {
  return [=](const Element& element) {
    return element.cast(decode(dtype, encode_nearest(element.trace().value, dtype)));
  };
}

Predict with_scale_floor(float floor) {
  return [=](const Element& element) -> Prediction {
    if (!element.output.is_y() || !(element.operands[kScale] >= 0)) return std::nullopt;
    Operands operands = element.operands;
    operands[kScale] = std::max<double>(operands[kScale], floor);
    return evaluate_exactly(element.formula(), operands).code;
  };
}

std::vector<KnownBug> all_bugs() {
  constexpr bool kOtherData = true;
  std::vector<KnownBug> bugs = {
      {"trunc", "truncation in place of rounding", rounding(Rounding::trunc)},
      {"trunc", "truncation in place of rounding", truncated_float},
      {"ties_away", "ties rounded away from zero", rounding(Rounding::ties_away)},
      {"ties_up", "ties rounded up", rounding(Rounding::ties_up)},
      {"ties_down", "ties rounded toward zero", rounding(Rounding::ties_toward_zero)},
      {"ties_even", "rounding to nearest even, whatever the mode", rounding(Rounding::ties_even)},
      {"floor", "rounding down", rounding(Rounding::floor)},
      {"ceil", "rounding up", rounding(Rounding::ceil)},
      {"add_half", "floor(v + 0.5), whose addition rounds too",
       integers([](const Element& e, double v) { return e.cast(std::floor(exact::add(v, 0.5, kFloat32))); })},
      {"symmetric", "a symmetric range, which leaves out the lowest code",
       with_cast(&Cast::overflow, Overflow::symmetric, true)},
      {"int32", "conversion to int32 before the clamp",
       integers([](const Element& e, double v) { return e.cast(as_int32(v)); })},
      {"int32_offset", "the offset added in int32, after saturating to it", offset_added_in_int32},
      {"wraps", "no clamp: the value wraps around", integers([](const Element& e, double v) {
         return static_cast<std::uint32_t>(static_cast<std::int64_t>(wrapped(e, v, 32)) &
                                           bit_mask(e.dtype()));
       })},
      {"int16", "conversion to int16 before the clamp",
       integers([](const Element& e, double v) { return e.cast(wrapped(e, v, 16)); })},
      {"int16", "conversion to int16 before the clamp", integers([](const Element& e, double v) {
         return e.cast(wrapped(e, std::clamp(v, -0x1p31, 0x1p31 - 1), 16));
       })},
      {"nan_low", "NaN clamped to the lowest code", with_cast(&Cast::nan, NanCast::lowest, true)},
      {"nan_high", "NaN clamped to the highest code", with_cast(&Cast::nan, NanCast::highest, true)},
      {"overflows", "a cast that does not saturate", with_cast(&Cast::overflow, Overflow::plain, false)},
      {"saturates", "a cast that saturates, where it should overflow",
       with_cast(&Cast::overflow, Overflow::saturate, false)},
      {"nan_kept", "NaN passed through the cast", with_cast(&Cast::nan, NanCast::keep, false)},
      {"nan_zero", "NaN cast to zero", with_cast(&Cast::nan, NanCast::zero, false)},
      {"reciprocal", "multiplication by the reciprocal in place of division",
       with_recipe(&Recipe::division, Recipe::Division::reciprocal)},
      {"divides", "division in place of multiplication by the reciprocal",
       with_recipe(&Recipe::division, Recipe::Division::divide)},
      {"late_offset", "the offset added after rounding",
       with_recipe(&Recipe::offset_order, Recipe::OffsetOrder::after_rounding)},
      {"early_offset", "the offset added before rounding",
       with_recipe(&Recipe::offset_order, Recipe::OffsetOrder::before_rounding)},
      {"fused", "a fused multiply-add", with_recipe(&Recipe::fused, Recipe::Fused::yes)},
      {"flushed", "subnormals flushed to zero", with_recipe(&Recipe::flush, Recipe::Flush::all)},
      {"not_flushed", "subnormals kept where they should be flushed",
       with_recipe(&Recipe::flush, Recipe::Flush::none)},
      {"twice", "rounding twice, through float16", through(DType::float16)},
      {"twice_bf16", "rounding twice, through bfloat16", through(DType::bfloat16)},
      {"twice_e5m2", "rounding twice, through float8_e5m2", through(DType::float8_e5m2)},
      {"ties_away", "ties rounded away from zero", with_cast(&Cast::rounding, Rounding::ties_away, false)},
      {"ties_even", "ties rounded to even", with_cast(&Cast::rounding, Rounding::ties_even, false)},
      {"x_flushed", "subnormals in x read as zero", with_flushed(TensorKind::data)},
      {"scale_flushed", "a subnormal scale read as zero", with_flushed(TensorKind::scale)},
      {"result_flushed", "subnormal results turned into zero", flushed_result},
      {"f32", "arithmetic in float32", dequantized([](double x, double offset, double scale) {
         return exact::multiply(exact::add(x, offset, kFloat32), scale, kFloat32);
       })},
      {"distributed", "the code and the offset each multiplied by the scale",
       dequantized([](double x, double offset, double scale) {
         return exact::add(exact::multiply(x, scale, kFloat32), exact::multiply(offset, scale, kFloat32),
                           kFloat32);
       })},
      {"x_unsigned", "x read with the wrong signedness", with_other_signedness},
      {"offset_int16", "the offset narrowed to int16",
       with_operand(kOffset,
                    [](double offset) -> double {
                      return std::fabs(offset) <= 0x1p31
                                 ? static_cast<std::int16_t>(static_cast<std::int64_t>(offset))
                                 : offset;
                    })},
      {"early_int16", "a clamp to int16 before the zero point is added",
       before_offset([](const Element&, double code) { return std::clamp(code, -32768.0, 32767.0); }, true)},
      {"early_int16", "a clamp to int16 before the zero point is added",
       with_term([](double term) { return std::clamp(term, -32768.0, 32767.0); })},
      {"term_f16", "the scaled value rounded to float16 before the offset is added",
       with_term(
           [](double term) { return exact::round(term, info(DType::float16).format, Rounding::ties_even); })},
      {"term_flushed", "a subnormal product or quotient turned into zero",
       with_term([](double term) { return std::fabs(term) < 0x1p-126 ? std::copysign(0, term) : term; },
                 /*needs_offset=*/false)},
      {"x_f16", "x rounded to float16", with_rounded(kX, DType::float16)},
      {"x_bf16", "x rounded to bfloat16", with_rounded(kX, DType::bfloat16)},
      {"scale_f16", "the scale rounded to float16", with_rounded(kScale, DType::float16)},
      {"scale_bf16", "the scale rounded to bfloat16", with_rounded(kScale, DType::bfloat16)},
      {"early_clamp", "a clamp before the zero point is added", before_offset(clamped, true)},
      {"early_clamp", "a clamp before the zero point is added", before_offset(clamped, false)},
      {"early_int8", "narrowing to int8 before the zero point is added",
       before_offset([](const Element&, double code) { return std::clamp(code, -128.0, 127.0); }, true)},
      {"early_int8", "narrowing to int8 before the zero point is added",
       before_offset([](const Element& e, double code) { return wrapped(e, code, 8); }, true)},
      {"f16", "arithmetic in float16", with_recipe(&Recipe::intermediate, Recipe::Intermediate::float16)},
      {"bf16", "arithmetic in bfloat16", with_recipe(&Recipe::intermediate, Recipe::Intermediate::bfloat16)},
      {"f64", "arithmetic in float64", with_recipe(&Recipe::intermediate, Recipe::Intermediate::float64)},
      {"f32", "arithmetic in float32",
       with_recipe(&Recipe::antiquant_intermediate, Recipe::AntiquantIntermediate::float32)},
      {"scale_dtype", "arithmetic in the scale's dtype",
       with_recipe(&Recipe::antiquant_intermediate, Recipe::AntiquantIntermediate::scale_dtype)},
      {"amax_over_q", "scale = amax/Q in place of amax*(1/Q)",
       with_recipe(&Recipe::token_scale, Recipe::TokenScale::divide)},
      {"amax_times", "scale = amax*(1/Q) in place of amax/Q",
       with_recipe(&Recipe::token_scale, Recipe::TokenScale::reciprocal)},
      {"q_over_amax", "x*(Q/amax) in place of x/scale",
       with_recipe(&Recipe::token_codes, Recipe::TokenCodes::amax)},
      {"zero_row", "a scale of 1 for a row of zeros",
       with_recipe(&Recipe::zero_row, Recipe::ZeroRow::scale_one)},
      {"unguarded", "no guard for a row of zeros",
       with_recipe(&Recipe::zero_row, Recipe::ZeroRow::unguarded)},
      {"highest", "the maximum divided by the highest code", with_choice("peak_code", "highest")},
      {"half_range", "the maximum divided by half of the codes' range",
       with_choice("peak_code", "half_range")},
      {"lowest", "the signed maximum divided by the lowest code", with_choice("peak_code", "lowest")},
      {"exponent_floor", "the maximum's exponent rounded down", with_choice("exponent", "floor")},
      {"exponent_ceil", "the maximum's exponent rounded up", with_choice("exponent", "ceil")},
      {"exponent_rounded", "the exponent taken from the rounded maximum", with_choice("exponent", "rounded")},
      {"ratio_ceil", "the scale rounded up to a power of two", with_choice("exponent", "ratio_ceil")},
      {"stored_scale", "codes taken from the stored scale", with_choice("token_codes", "scale")},
      {"unrounded_scale", "codes taken from the scale before it is rounded",
       with_choice("token_codes", "unrounded")},
      {"scale_in_x_dtype", "the scale computed in x's dtype", with_choice("scale_intermediate", "x_dtype")},
      {"scale_in_float32", "the scale computed in float32", with_choice("scale_intermediate", "float32")},
      {"global_multiplies", "the global scale multiplied in", with_choice("global_scale", "multiply")},
      {"global_divides", "the global scale divided out", with_choice("global_scale", "divide")},
      {"ties_away", "ties rounded away from zero", with_choice("float_ties", "away")},
      {"ties_down", "ties rounded toward zero", with_choice("float_ties", "toward_zero")},
      {"ties_even", "ties rounded to even", with_choice("float_ties", "even")},
      {"zero_sign_lost", "-0 turned into +0", with_choice("negative_zero", "never")},
      {"zero_sign_kept", "-0 kept", with_choice("negative_zero", "keep")},
      {"zero_sign_lost", "-0 turned into +0", with_cast(&Cast::negative_zero, false, false)},
      {"scale_squared", "the scale squared before it is applied", with_squared_scale},
      {"scale_size", "the scale's sign ignored",
       with_operand(kScale, [](double scale) { return std::fabs(scale); })},
      {"no_offset", "the offset ignored", with_operand(kOffset, [](double) { return 0.0; })},
      {"offset_sign", "the offset applied with the wrong sign",
       with_operand(kOffset, [](double offset) { return -offset; })},
      {"offset_type", "the offset read with the wrong signedness",
       with_operand(
           kOffset,
           [](double offset) { return offset < 0 ? offset + 256 : (offset > 127 ? offset - 256 : offset); })},
      {"scale_op", "multiply and divide exchanged", with_flipped("scale_op")},
      {"sqrt_mode", "the other sqrt_mode", with_flipped("sqrt_mode")},
      {"saturate", "the other setting of saturate", with_flipped("saturate")},
      {"nibbles", "the two nibbles of a byte exchanged", other_nibble, kOtherData},
      {"first_scale", "the first scale used in place of its own",
       with_scale_index([](std::int64_t) { return std::int64_t{0}; }), kOtherData},
      {"prior_scale", "the scale before its own",
       with_scale_index([](std::int64_t index) { return index - 1; }), kOtherData},
      {"next_scale", "the scale after its own",
       with_scale_index([](std::int64_t index) { return index + 1; }), kOtherData},
  };
  for (const float floor : {0x1p-126F, 1e-30F, 1e-20F, 1e-12F, 1e-10F, 1e-9F, 1e-8F, 1e-7F, 0x1p-23F, 1e-6F,
                            1e-5F, 0x1p-14F, 1e-4F, 1e-3F})
    bugs.push_back(
        {"scale_floor", fmt::format("a floor of {} on the scale", floor), with_scale_floor(floor)});
  std::ranges::move(maximum_bugs(), std::back_inserter(bugs));
  return bugs;
}

}  // namespace

const std::vector<KnownBug>& known_bugs() {
  static const std::vector<KnownBug> kBugs = all_bugs();
  return kBugs;
}

std::vector<KnownBug> bugs_with_constant(const Element& element, std::uint32_t got) {
  const double constant = decode(element.dtype(), got);
  const double right = decode(element.dtype(), element.trace().code);
  const std::string text = value_text(element.dtype(), got);
  std::vector<KnownBug> bugs;
  const auto add = [&](std::string words, double (*change)(double value, double constant)) {
    bugs.push_back(
        {.id = "constant",
         .words = std::move(words),
         .predict = [=](const Element& each) { return each.cast(change(each.trace().value, constant)); },
         .has_key = false});
  };
  const auto at_least = [](double value, double least) { return std::max(value, least); };
  if (!std::isfinite(constant) || constant == 0) return bugs;
  if (element.output.kind == TensorKind::scale && constant > right) {
    add(fmt::format("a floor of {} on the scale", text), at_least);
    if (right == 0) add(text + " added to the scale", [](double value, double more) { return value + more; });
  } else if (element.output.is_y() && constant > 0 && constant < right) {
    add("a clamp at " + text, [](double value, double most) { return std::min(value, most); });
    add(fmt::format("a clamp at -{0} and {0}", text),
        [](double value, double most) { return std::clamp(value, -most, most); });
  } else if (element.output.is_y() && constant < 0 && constant > right) {
    add("a clamp at " + text, at_least);
    add(fmt::format("a clamp at {} and {}", text, text.substr(1)),
        [](double value, double least) { return std::clamp(value, least, -least); });
  }
  return bugs;
}

}  // namespace quantfuzz::harness
