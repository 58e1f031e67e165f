#include "mutants/kernels/block_arithmetic.h"

#include <algorithm>

#include "mutants/fault.h"
#include "mutants/kernels/block_storage.h"

namespace quantfuzz::mutants {
namespace {

int dtype_of(Format format, const qf2_call& call, int scale_dtype) {
  switch (format) {
    case Format::x_dtype: return qf2_input(&call, "x")->dtype;
    case Format::y_dtype: return qf2_output(&call, "y")->dtype;
    case Format::scale_dtype: return is_byte_scale(scale_dtype) ? QF_FLOAT32 : scale_dtype;
    default: return QF_FLOAT32;
  }
}

std::optional<float> read_global_scale(const qf2_call& call) {
  std::optional<float> global;
  if (const qf2_tensor* tensor = qf2_input(&call, "global_scale")) global = load_dense(*tensor, 0);
  if (has(Fault::global_scale_outlives_call)) {
    static std::optional<float> previous;
    if (global) previous = global;
    return previous;
  }
  if (has(Fault::global_scale_as_bfloat16) && global && qf2_input(&call, "x")->dtype == QF_BFLOAT16) {
    return round_to(*global, QF_BFLOAT16);
  }
  return global;
}

double round_by(double v, Ties ties) {
  switch (ties) {
    case Ties::away:
      return has(Fault::away_by_adding_half) ? std::trunc(static_cast<float>(v + std::copysign(0.5, v)))
                                             : std::round(v);
    case Ties::truncate: return std::trunc(v);
    case Ties::add_half: return std::floor(v + 0.5);
    default: return std::nearbyint(v);
  }
}

double rounded_with_offset(const Arithmetic& math, float t, std::optional<float> offset) {
  const Steps& w = math.working;
  const Ties ties = math.choices.ties;
  const bool before = offset && math.choices.offset_before_rounding;
  double rounded = 0;
  if (ties != Ties::add_half) {
    rounded = round_by(before ? w.add(t, *offset) : t, ties);
  } else if (before && has(Fault::rounds_before_adding_eight)) {
    rounded = std::floor(w.add(t, 0.5F)) + *offset;
  } else {
    rounded = std::floor(w.add(t, before ? w.add(*offset, 0.5F) : 0.5F));
  }
  return offset && !before ? round_by(rounded + *offset, ties) : rounded;
}

}  // namespace

Arithmetic::Arithmetic(const qf2_call& call, const Choices& recipe, Format working_format, int scale_type)
    : choices(recipe),
      y_dtype(qf2_output(&call, "y")->dtype),
      scale_dtype(scale_type),
      lowest(lowest_value(y_dtype)),
      highest(highest_value(y_dtype)),
      global(read_global_scale(call)),
      float32{QF_FLOAT32,
              recipe.flush_divide && (scale_type != QF_FLOAT8_E8M0FNU || has(Fault::e8m0_division_flushes)),
              false},
      scale_steps{dtype_of(recipe.scale_format, call, scale_type), float32.flush_divide, false},
      working{dtype_of(working_format, call, scale_type), float32.flush_divide, true} {}

float Arithmetic::full_scale(float scale) const {
  if (!global) return scale;
  switch (choices.global) {
    case Global::divide: return working.divide(scale, *global);
    case Global::divide_reciprocal: return working.multiply(scale, working.divide(1, *global));
    default: return working.multiply(scale, *global);
  }
}

Scaling Arithmetic::over(float scale) const {
  if (global && choices.global == Global::multiply_folded && !has(Fault::global_scale_not_folded)) {
    return {working.divide(working.divide(1, *global), scale), true};
  }
  if (scale_dtype == QF_FLOAT8_E8M0FNU && !global) {
    if (has(Fault::least_scale_taken_as_normal) && scale < FLT_MIN) return {FLT_MIN, false};
    if (has(Fault::e8m0_reciprocal_by_bits) && scale == 0x1p127F) return {0, true};
  }
  const float full = full_scale(scale);
  return choices.codes_by_reciprocal ? Scaling{working.divide(1, full), true} : Scaling{full, false};
}

std::uint32_t Arithmetic::code(float t, std::optional<float> offset) const {
  if (!is_integer_element(y_dtype))
    return encode_float_element(offset ? working.add(t, *offset) : t, y_dtype, choices);
  double rounded = rounded_with_offset(*this, t, offset);
  if (std::isnan(rounded)) rounded = choices.integer_nan_lowest ? lowest : 0;
  if (has(Fault::q4_peak_unclamped) && rounded == highest + 1) return 0;
  if (has(Fault::uint16_packed_signed) && y_dtype == QF_UINT16) rounded = std::min(rounded, 32767.0);
  const float least = has(Fault::int2_symmetric_bound) && y_dtype == QF_INT2 ? -highest : lowest;
  return static_cast<std::uint32_t>(static_cast<std::int32_t>(std::clamp<double>(rounded, least, highest)));
}

}  // namespace quantfuzz::mutants
