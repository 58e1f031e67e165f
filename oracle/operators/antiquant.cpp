#include <fmt/format.h>

#include "oracle/formula_writer.h"
#include "oracle/operators/definitions.h"

namespace quantfuzz::oracle {
namespace {

std::string check_arguments(const Call& call) {
  const DType scale_dtype = call.given(TensorKind::scale)->dtype();
  if (scale_dtype != DType::float32 && call.attrs.y_dtype != scale_dtype) {
    return fmt::format("a {0} scale needs y_dtype {0}", name(scale_dtype));
  }
  if (call.attrs.group_size < 0) return "group_size must not be negative";
  return check_offset_has_scale_dtype(call);
}

Granularity granularity(const Call& call) {
  return call.attrs.group_size > 0 ? Granularity::block : tensor_or_channel(call);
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
      return scale_dtype == DType::float16 && (is_integer(x_dtype) || x_dtype == DType::hifloat8) ? kFloat16
                                                                                                  : kFloat32;
    case Recipe::AntiquantIntermediate::float64: return kFloat64;
    case Recipe::AntiquantIntermediate::scale_dtype: return info(scale_dtype).format;
    case Recipe::AntiquantIntermediate::y_dtype: return info(call.attrs.y_dtype).format;
    case Recipe::AntiquantIntermediate::float32:
    case Recipe::AntiquantIntermediate::unspecified: break;
  }
  return kFloat32;
}

Formula y_formula(FormulaWriter& writer, const Call& call, const Recipe& recipe) {
  const Format format = intermediate(call, recipe);
  writer.round_to(format);
  Register value = writer.x();
  if (call.given(TensorKind::offset)) {
    const Register offset = writer.offset(call.x().dtype());
    value = recipe.antiquant_offset == Recipe::AntiquantOffset::add
                ? writer.add(value, offset, "x+offset")
                : writer.add(value, writer.append({.op = Step::Op::negate, .a = offset}), "x-offset");
  }
  value = writer.multiply(value, writer.scale(), "times scale");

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

}  // namespace quantfuzz::oracle
