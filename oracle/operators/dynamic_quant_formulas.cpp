// The letters are those of docs/block-operators.md: a is a tile's extent, D what it is divided by, r the
// ratio, and u the scale that the codes come from.
#include "oracle/operators/dynamic_quant_formulas.h"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "oracle/operators/definitions.h"
#include "oracle/operators/zero_tiles.h"

namespace quantfuzz::oracle::dynamic_quant_formulas {
namespace {

using Op = Step::Op;
using Test = Guard::Test;

constexpr double kLargestFloat32 = std::numeric_limits<float>::max();

Format scale_format(const Call& call, const Recipe& recipe) {
  return recipe.scale_intermediate == Recipe::ScaleIntermediate::x_dtype ? info(call.x().dtype()).format
                                                                         : kFloat32;
}

// A symmetric unsigned dtype is the signed one, shifted up by this much.
double implied_offset(const Call& call) {
  const DType dtype = call.attrs.y_dtype;
  return call.attrs.symmetric && lowest_value(dtype) == 0 ? power_of_two(info(dtype).bits - 1) : 0;
}

double divisor(const Call& call, const Recipe& recipe) {
  const double lowest = lowest_value(call.attrs.y_dtype) - implied_offset(call);
  const double highest = highest_value(call.attrs.y_dtype) - implied_offset(call);
  if (!call.attrs.symmetric) return highest - lowest;
  switch (recipe.peak_code) {
    case Recipe::PeakCode::half_range: return (highest - lowest) / 2;
    case Recipe::PeakCode::lowest: return lowest;
    case Recipe::PeakCode::highest: break;
  }
  return highest;
}

// Writes the steps that depend only on a tile's extremes, each when it is first needed. Every output needs
// them, if only to leave the same tiles unspecified.
class TileSteps {
 public:
  TileSteps(FormulaWriter& writer, const Call& call, const Recipe& recipe)
      : writer_(writer), call_(call), recipe_(recipe), working_format_(writer.format()) {
    for (const std::string_view name : {"peak", "lo", "hi"}) {
      const std::optional<Register> extreme = writer.find_operand(name);
      if (!extreme) continue;
      if (recipe.tiles != Recipe::Tiles::any)
        writer.unspecified_if({Test::not_within, *extreme, -kLargestFloat32, kLargestFloat32});
      if (recipe.amax_nan == Recipe::AmaxNan::unspecified) writer.unspecified_if({Test::nan, *extreme});
    }
    if (recipe.tiles == Recipe::Tiles::normal) compute();
    if (recipe.zero_row == Recipe::ZeroRow::unspecified && !has_fixed_scale())
      writer.unspecified_if({Test::zero, unfixed_scale()});
  }

  Register extent() { return compute().extent; }
  Register ratio() { return compute().ratio; }
  Register lowest() { return compute().lowest; }

  [[nodiscard]] bool has_fixed_scale() const {
    return !is_exponent_only(call_.attrs.scale_dtype) && fixed_scale(recipe_, call_.attrs.scale_dtype) > 0;
  }

  [[nodiscard]] bool codes_use_stored_scale() const {
    return recipe_.token_codes == Recipe::TokenCodes::scale || info(call_.attrs.scale_dtype).bits == 8 ||
           has_global_scale(call_);
  }

  // u before any fixed scale replaces it. Where it is zero, the tile is a zero tile.
  Register unfixed_scale() {
    if (is_exponent_only(call_.attrs.scale_dtype)) return writer_.exact_constant(1);
    if (!codes_use_stored_scale()) return ratio();
    return writer_.append({Op::convert, "", info(call_.attrs.scale_dtype).format, ratio()});
  }

  // u, in a stage that follows the scale's.
  Register working_scale() {
    if (codes_use_stored_scale()) return writer_.operand("scale");
    return has_fixed_scale() ? writer_.if_zero(ratio(), writer_.operand("scale"), ratio()) : ratio();
  }

 private:
  struct Registers {
    Register lowest;
    Register extent;
    Register ratio;
  };

  Register bare_extent(Registers& steps) {
    if (call_.attrs.symmetric) {
      const Register peak = writer_.operand("peak");
      return recipe_.peak_code == Recipe::PeakCode::lowest ? peak
                                                           : writer_.append({.op = Op::absolute, .a = peak});
    }
    steps.lowest = writer_.operand("lo");
    Register highest = writer_.operand("hi");
    if (recipe_.offset_form == Recipe::OffsetForm::zero_point) {
      const Register zero = writer_.constant(0);
      steps.lowest = writer_.append({.op = Op::minimum, .a = steps.lowest, .b = zero});
      highest = writer_.append({.op = Op::maximum, .a = highest, .b = zero});
    }
    return writer_.subtract(highest, steps.lowest, "hi-lo");
  }

  const Registers& compute() {
    if (steps_) return *steps_;
    Registers& steps = steps_.emplace();
    const Format format = scale_format(call_, recipe_);
    writer_.round_to(format);
    const Register bare = bare_extent(steps);
    steps.extent = writer_.at_least(bare, recipe_.amax_floor, "floored extent");
    Register by = writer_.exact_constant(divisor(call_, recipe_));
    if (recipe_.token_scale == Recipe::TokenScale::divide) {
      steps.ratio = writer_.divide(steps.extent, by, "extent/D");
    } else {
      writer_.round_to(kFloat32);
      by = writer_.divide(writer_.constant(1), by, "");
      writer_.round_to(format);
      steps.ratio = writer_.multiply(steps.extent, by, "extent*(1/D)");
    }
    if (recipe_.tiles == Recipe::Tiles::normal) {
      const Register size = writer_.append({.op = Op::absolute, .a = steps.ratio});
      writer_.unspecified_if(
          {Test::not_within, writer_.if_zero(bare, writer_.constant(1), size), 0x1p-126, kLargestFloat32});
    }
    if (const auto global = writer_.find_operand("global_scale")) {
      writer_.round_to(kFloat32);
      steps.ratio = recipe_.global_scale <= Recipe::GlobalScale::multiply_folded
                        ? writer_.divide(steps.ratio, *global, "over global_scale")
                        : writer_.multiply(steps.ratio, *global, "times global_scale");
      writer_.round_to(format);
    }
    steps.ratio = writer_.at_least(steps.ratio, recipe_.scale_floor, "floored scale");
    writer_.round_to(working_format_);
    return steps;
  }

  FormulaWriter& writer_;
  const Call& call_;
  const Recipe& recipe_;
  Format working_format_;
  std::optional<Registers> steps_;
};

Register power_of_two_scale(FormulaWriter& writer, TileSteps& tile, const Call& call, const Recipe& recipe) {
  const Format element = info(call.attrs.y_dtype).format;
  const double above_one = std::nextafter(1.0, 2.0);
  // By Recipe::Exponent: the least significand that raises the exponent.
  const std::array thresholds = {
      2.0, above_one, 2 - power_of_two(-element.precision), 1.75, 2.0, above_one, std::numbers::sqrt2};
  const bool of_ratio = recipe.exponent >= Recipe::Exponent::ratio_floor;
  const Register power = writer.append({.op = Op::power_of_two,
                                        .label = "as a power of two",
                                        .a = of_ratio ? tile.ratio() : tile.extent(),
                                        .constant = thresholds[static_cast<std::size_t>(recipe.exponent)]});
  if (of_ratio) return power;
  return writer.append({Op::multiply, "over 2^emax", kFloat64, power,
                        writer.exact_constant(power_of_two(-element.max_exponent))});
}

Register zero_point(FormulaWriter& writer, TileSteps& tile, const Call& call, const Recipe& recipe) {
  const auto whole = [&](Register value) { return writer.append({.op = Op::round_to_integer, .a = value}); };
  const Register ratio = tile.ratio();
  const Register lowest_code = writer.exact_constant(lowest_value(call.attrs.y_dtype));
  writer.round_to(scale_format(call, recipe));
  Register point = writer.divide(tile.lowest(), ratio, "lo/ratio");
  if (recipe.offset_order == Recipe::OffsetOrder::before_rounding) {
    point = whole(writer.subtract(lowest_code, point, "L-lo/ratio"));
  } else {
    writer.round_to(kFloat64);
    point = writer.subtract(lowest_code, whole(point), "L minus that, rounded");
  }
  point = writer.append({.op = Op::maximum, .a = point, .b = lowest_code});
  point = writer.append(
      {.op = Op::minimum, .a = point, .b = writer.exact_constant(highest_value(call.attrs.y_dtype))});
  const Register zero = writer.constant(0);
  return writer.if_zero(point, zero, writer.append({.op = Op::if_nan, .a = point, .b = zero}));
}

Formula with_either_zero(Formula formula) {
  formula.either_zero = true;
  return formula;
}

}  // namespace

Formula smoothed(FormulaWriter& writer, const Call& call, const Recipe& recipe) {
  const std::optional<Register> smooth = writer.find_operand("smooth");
  if (!smooth) return writer.finish(kX, {call.x().dtype()});
  writer.round_to(scale_format(call, recipe));
  return writer.finish(writer.multiply(kX, *smooth, "x*smooth"), {DType::float32});
}

Formula scale(FormulaWriter& writer, const Call& call, const Recipe& recipe) {
  const DType dtype = call.attrs.scale_dtype;
  TileSteps tile(writer, call, recipe);
  Register value = is_exponent_only(dtype) ? power_of_two_scale(writer, tile, call, recipe) : tile.ratio();
  if (tile.has_fixed_scale()) {
    const Register fixed = writer.exact_constant(fixed_scale(recipe, dtype));
    value = writer.if_zero(tile.unfixed_scale(), fixed, value);
  }
  return with_either_zero(writer.finish(
      value, {dtype, Rounding::ties_even, info(dtype).bits == 8 ? Overflow::saturate : Overflow::plain}));
}

Formula offset(FormulaWriter& writer, const Call& call, const Recipe& recipe) {
  TileSteps tile(writer, call, recipe);
  Register value = 0;
  switch (recipe.offset_form) {
    case Recipe::OffsetForm::top:
      value = tile.working_scale();
      writer.round_to(kFloat32);
      value = writer.divide(writer.operand("hi"), value, "hi/scale");
      value = writer.subtract(writer.constant(highest_value(call.attrs.y_dtype)), value, "H-hi/scale");
      break;
    case Recipe::OffsetForm::zero_point: value = zero_point(writer, tile, call, recipe); break;
    case Recipe::OffsetForm::minimum:
      value = writer.append(
          {Op::convert, "rounded lo", info(call.attrs.scale_dtype).format, writer.operand("lo")});
      break;
  }
  return with_either_zero(writer.finish(value, {DType::float32}));
}

Formula y(FormulaWriter& writer, const Call& call, const Recipe& recipe) {
  TileSteps tile(writer, call, recipe);
  const bool stored = tile.codes_use_stored_scale();
  const Register u = tile.working_scale();
  const Register scale = writer.scale_from(u, stored ? call.attrs.scale_dtype : DType::float32);
  const bool from_minimum = !call.attrs.symmetric && recipe.offset_form == Recipe::OffsetForm::minimum;
  Register v = writer.x();
  if (from_minimum)
    v = writer.subtract(v, stored ? writer.any_offset() : writer.convert(writer.operand("lo")), "x-minimum");

  FormulaWriter::Term term{};
  if (stored || recipe.token_codes != Recipe::TokenCodes::amax) {
    term = writer.over_scale(v, scale);
  } else {
    const Register extent = writer.convert(tile.extent());
    term = {v, writer.divide(writer.constant(divisor(call, recipe)), extent, "D/extent"), "x*(D/extent)"};
    if (tile.has_fixed_scale()) term = writer.if_zero(tile.ratio(), writer.over_scale(v, scale), term);
  }
  if (!tile.has_fixed_scale()) term = with_zero_tile_codes(writer, recipe, u, v, term);

  std::optional<FormulaWriter::Offset> offset;
  if (const double implied = implied_offset(call); implied != 0) {
    const Register constant = writer.constant(implied);
    offset = {constant, constant};
  } else if (!call.attrs.symmetric && !from_minimum) {
    offset = {kOffset, writer.any_offset()};
  }
  return writer.quantized_with(term, offset);
}

}  // namespace quantfuzz::oracle::dynamic_quant_formulas
