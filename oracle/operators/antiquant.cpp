#include <fmt/format.h>

#include "oracle/formula_writer.h"
#include "oracle/operators/definitions.h"

namespace quantfuzz::oracle {
namespace {

std::string check_arguments(const Call& call) {
  if (call.attrs.block) {
    return call.attrs.group_size != 0 || call.attrs.device_asserts
               ? "block goes with neither group_size nor device_asserts"
               : "";
  }
  if (call.x().rank() != 2)
    return fmt::format("x has rank {}, and must have 2 without a block", call.x().rank());
  if (std::string complaint = check_block_arguments(call); !complaint.empty()) return complaint;
  const DType scale_dtype = call.given(TensorKind::scale)->dtype();
  if (scale_dtype != DType::float32 && call.attrs.y_dtype != scale_dtype) {
    return fmt::format("a {0} scale needs y_dtype {0}", name(scale_dtype));
  }
  if (call.attrs.group_size < 0) return "group_size must not be negative";
  return check_offset_has_scale_dtype(call);
}

Granularity granularity(const Call& call) {
  return call.attrs.group_size > 0 && !call.attrs.block ? Granularity::block : granularity_of_scale(call);
}

Refusal check_traps(const Call& call) {
  if (!call.attrs.device_asserts) return {};
  if (call.attrs.group_size % 32 != 0) {
    return {Reason::group_size_not_multiple_of_32, -1,
            fmt::format("group_size is {}", call.attrs.group_size)};
  }
  const Tensor& x = call.x();
  const bool narrow = granularity(call) == Granularity::channel && normalized_axis(call.attrs.axis, 2) == 1 &&
                      x.shape()[1] < 32;
  if (narrow && x.dtype() == DType::int4)
    return {Reason::narrow_int4, -1, "int4 per channel needs 32 columns"};
  if (narrow && x.dtype() == DType::int8 && x.shape()[0] % 2 != 0) {
    return {Reason::narrow_odd_rows, -1, "int8 per channel needs 32 columns or an even number of rows"};
  }
  return {};
}

Format intermediate(const Call& call, const Recipe& recipe) {
  const DType scale_dtype = call.given(TensorKind::scale)->dtype();
  const DType x_dtype = call.x().dtype();
  switch (recipe.antiquant_intermediate) {
    case Recipe::AntiquantIntermediate::ascend:
      return scale_dtype == DType::float16 &&
                     (x_dtype == DType::int8 || x_dtype == DType::int4 || x_dtype == DType::hifloat8)
                 ? kFloat16
                 : kFloat32;
    case Recipe::AntiquantIntermediate::float64: return kFloat64;
    case Recipe::AntiquantIntermediate::scale_dtype: return arithmetic_format(scale_dtype);
    case Recipe::AntiquantIntermediate::y_dtype: return info(call.attrs.y_dtype).format;
    case Recipe::AntiquantIntermediate::float32:
    case Recipe::AntiquantIntermediate::unspecified: break;
  }
  return kFloat32;
}

// A float16 result as a saturating device gives it: overflow and Inf become the largest value, and NaN +0.
Register saturated(FormulaWriter& writer, Register value) {
  constexpr double kLargest = 65504;
  value = writer.append({Step::Op::minimum, "", kFloat16, value, writer.constant(kLargest)});
  value = writer.append({Step::Op::maximum, "", kFloat16, value, writer.constant(-kLargest)});
  return writer.append({Step::Op::if_nan, "saturated", kFloat16, value, writer.constant(0)});
}

Formula y_formula(FormulaWriter& writer, const Call& call, const Recipe& recipe) {
  const Format format = intermediate(call, recipe);
  writer.round_to(format);
  const auto step = [&](Register result) {
    return format == kFloat16 && recipe.float16_steps == Recipe::Float16Steps::saturate
               ? saturated(writer, result)
               : result;
  };
  Register value = writer.x();
  if (is_minifloat(call.x().dtype()) && recipe.negative_zero == Recipe::NegativeZero::never)
    value = writer.if_zero(value, writer.constant(0), value);
  const bool has_offset = call.given(TensorKind::offset).has_value();
  const bool from_minimum = has_offset && recipe.offset_form == Recipe::OffsetForm::minimum;
  if (has_offset && !from_minimum) {
    const Register offset = writer.offset(call.x().dtype());
    value = recipe.antiquant_offset == Recipe::AntiquantOffset::add
                ? writer.add(value, offset, "x+offset")
                : writer.subtract(value, offset, "x-offset");
    value = step(value);
  }
  value = step(writer.multiply(value, writer.full_scale(writer.scale()), "times scale"));
  if (from_minimum) value = step(writer.add(value, writer.any_offset(), "plus offset"));

  // A result computed in y's own format needs no narrowing cast, so it keeps its Inf or NaN.
  const DType y_dtype = call.attrs.y_dtype;
  const bool narrows = y_dtype != DType::float32 && info(y_dtype).format != format;
  return writer.finish(value,
                       narrows ? writer.float_cast(y_dtype, recipe.float16_overflow, value) : Cast{y_dtype});
}

Inverse inverse(const Call& call) {
  return {.offset_first = true, .scale_power = 1, .quantized = call.x().dtype()};
}

}  // namespace

Operator define_antiquant() {
  return {.name = "antiquant",
          .inputs = {x_input({DType::int8, DType::int4, DType::float8_e4m3fn, DType::float8_e5m2,
                              DType::hifloat8}),
                     scale_input(float_dtypes()), offset_input(float_dtypes())},
          .stages = {{y_output(float_dtypes()), Map{{"x", "scale", "offset"}, y_formula, inverse}}},
          .attributes = {"axis", "group_size", "device_asserts"},
          .min_rank = 2,
          .max_rank = 2,
          .granularities = {Granularity::tensor, Granularity::channel, Granularity::block},
          .traps = {Reason::group_size_not_multiple_of_32, Reason::narrow_int4, Reason::narrow_odd_rows},
          .check_arguments = check_arguments,
          .check_traps = check_traps,
          .granularity = granularity};
}

Operator define_block_antiquant() {
  Operator op = with_blocks(define_antiquant());
  op.inputs.front().dtypes = element_dtypes();
  return op;
}

}  // namespace quantfuzz::oracle
