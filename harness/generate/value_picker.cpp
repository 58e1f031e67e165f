#include "harness/generate/value_picker.h"

#include <algorithm>
#include <cmath>

#include "oracle/fast.h"

namespace quantfuzz::harness {
namespace {

template <class Enum>
Enum draw_below(Enum limit, Random& random) {
  return static_cast<Enum>(random.below(static_cast<std::int64_t>(limit)));
}

DType dtype_or_float32(const Call& call, TensorKind kind) {
  return call.given(kind) ? call.given(kind)->dtype() : DType::float32;
}

std::uint64_t stepped(DType dtype, std::uint64_t bits, std::int64_t ulps) {
  if (ulps == 0) return bits;
  const std::int64_t place = ordinal(dtype, bits);
  return std::abs(place) > highest_ordinal(dtype) ? bits : from_ordinal(dtype, place + ulps);
}

double power(double base, int exponent) {
  const double raised = std::abs(exponent) == 2 ? base * base : base;
  return exponent < 0 ? 1 / raised : raised;
}

std::int64_t few_ulps(Random& random) { return random.pick({0, 0, 0, 0, 1, -1, 1, -1, 2, -2}); }

}  // namespace

double value_of(DType dtype, std::uint64_t bits) { return fast::decode(dtype, bits); }

std::uint64_t bits_of(double value, DType dtype) { return fast::encode_nearest(value, dtype); }

double midpoint_above(DType dtype, std::int64_t code_ordinal) {
  if (is_integer(dtype)) return static_cast<double>(code_ordinal) + 0.5;
  if (code_ordinal < lowest_ordinal(dtype))
    return -midpoint_above(dtype, highest_ordinal(dtype) + lowest_ordinal(dtype) - code_ordinal - 1);
  const auto at = [&](std::int64_t place) { return value_of(dtype, from_ordinal(dtype, place)); };
  if (code_ordinal < highest_ordinal(dtype)) return (at(code_ordinal) + at(code_ordinal + 1)) / 2;
  // If the largest value is a power of two, as in hifloat8, the step after it is twice the step before.
  const double step = at(highest_ordinal(dtype)) - at(highest_ordinal(dtype) - 1);
  return at(code_ordinal) + (significant_bits(highest_value(dtype)) == 1 ? step : step / 2);
}

Style Style::draw(Random& random) {
  using S = ScaleStyle;
  return {random.pick({Aim::ordinary, Aim::boundary, Aim::boundary, Aim::special, Aim::bits, Aim::mixed,
                       Aim::mixed, Aim::mixed}),
          random.pick({S::one, S::power_of_two, S::round_number, S::fine, S::fine, S::fine, S::negative,
                       S::wide, S::special, S::mixed}),
          random.one_in(4) ? OffsetStyle::mixed : draw_below(OffsetStyle::mixed, random)};
}

ValuePicker::ValuePicker(const Call& call, const ValueDomain& domain, Random& random)
    : domain_(domain),
      random_(random),
      inverse_(inverse_of(call)),
      x_dtype_(call.x().dtype()),
      scale_dtype_(dtype_or_float32(call, TensorKind::scale)),
      offset_dtype_(dtype_or_float32(call, TensorKind::offset)),
      y_dtype_(call.attrs.y_dtype),
      base_exponent_(static_cast<int>(random.between(-4, 2))) {}

std::uint64_t ValuePicker::admissible(std::uint64_t bits, DType dtype) const {
  if (domain_.data == DataRange::any) return bits;
  const double value = value_of(dtype, bits);
  if (!std::isfinite(value)) return std::isnan(value) ? 0 : from_ordinal(dtype, ordinal(dtype, bits));
  return domain_.data == DataRange::ordinary && std::fabs(value) < 0x1p-126 ? 0 : bits;
}

std::uint64_t ValuePicker::special_bits(DType dtype) {
  const auto* type = std::get_if<MiniFloat>(&info(dtype).encoding);
  if (type == nullptr) {
    if (info(dtype).nan && random_.one_in(3))
      return bits_of(random_.pick({kNan, kInfinity, -kInfinity}), dtype);
    return from_ordinal(
        dtype, random_.pick<std::int64_t>(
                   {0, 1, -1, lowest_ordinal(dtype), lowest_ordinal(dtype) + 1, highest_ordinal(dtype)}));
  }

  const std::uint64_t all = bit_mask(dtype) >> 1;
  const std::uint64_t normal = std::uint64_t{1} << (type->format.precision - 1);
  const std::uint64_t magnitude = random_.pick<std::uint64_t>(
      {0, 0, 1, normal - 1, normal, 1 + random_.next() % (normal - 1), type->largest, type->overflow_code,
       type->overflow_code, type->nan.value_or(0), std::min<std::uint64_t>(type->overflow_code + 1, all),
       all});
  return magnitude | (random_.one_in(2) ? all + 1 : 0);
}

double ValuePicker::scale_value(ScaleStyle style, DType dtype) {
  if (style == ScaleStyle::mixed)
    style = random_.one_in(2) ? ScaleStyle::fine : draw_below(ScaleStyle::mixed, random_);
  if (domain_.data == DataRange::ordinary) style = std::min(style, ScaleStyle::fine);
  const int exponent = base_exponent_ + static_cast<int>(random_.below(2));
  const Format format = info(dtype).format;
  switch (style) {
    case ScaleStyle::one: return 1;
    case ScaleStyle::power_of_two: return std::ldexp(1, exponent + static_cast<int>(random_.between(-1, 1)));
    case ScaleStyle::round_number:
      return std::ldexp(static_cast<double>(random_.between(16, 31) * 2 + 1), exponent - 5);
    case ScaleStyle::negative: return -std::ldexp(1 + random_.unit(), exponent);
    case ScaleStyle::wide: {
      // Half of these scales lie near an end of the range, where their reciprocal or square leaves it.
      const std::int64_t any = random_.between(format.min_exponent - 4, format.max_exponent);
      const std::int64_t edge =
          random_.pick({format.min_exponent, format.max_exponent - 1}) / random_.pick({1, 1, 2}) +
          random_.between(-2, 1);
      const double significand = random_.one_in(3) ? 1 : 1 + random_.unit();
      return std::ldexp(significand, static_cast<int>(random_.one_in(2) ? any : edge));
    }
    case ScaleStyle::special: return value_of(dtype, special_bits(dtype));
    default: return std::ldexp(1 + random_.unit(), exponent);
  }
}

std::uint64_t ValuePicker::fit_x(double value) const {
  return admissible(bits_of(value, x_dtype_), x_dtype_);
}

std::uint64_t ValuePicker::scale(ScaleStyle style) { return fit_scale(scale_value(style, scale_dtype_)); }

std::uint64_t ValuePicker::fit_scale(double value) const {
  const std::uint64_t bits = admissible(bits_of(value, scale_dtype_), scale_dtype_);
  if (domain_.recipe.scales == Recipe::Scales::any) return bits;
  return from_ordinal(scale_dtype_, std::max<std::int64_t>(std::abs(ordinal(scale_dtype_, bits)),
                                                           is_exponent_only(scale_dtype_) ? 0 : 1));
}

std::uint64_t ValuePicker::amax(ScaleStyle style) {
  const double scale = std::fabs(scale_value(style, x_dtype_));
  // For the extreme styles, use the drawn value as the maximum half of the time, and else as the scale.
  const bool as_it_is = style >= ScaleStyle::wide && random_.one_in(2);
  double amax = as_it_is ? scale : scale * highest_value(y_dtype_);
  while (std::isfinite(amax) && amax > highest_value(x_dtype_)) amax /= 16;
  return admissible(bits_of(amax, x_dtype_), x_dtype_);
}

double ValuePicker::offset_value(OffsetStyle style) {
  if (style == OffsetStyle::mixed)
    style = draw_below(random_.one_in(4) ? OffsetStyle::mixed : OffsetStyle::large, random_);
  if (domain_.data == DataRange::ordinary && style > OffsetStyle::fraction) style = OffsetStyle::positive;
  const auto reach = static_cast<std::int64_t>(std::min(highest_value(inverse_.quantized), 255.0));
  // Mostly odd, since only an odd offset moves a tie to the other side.
  const auto whole =
      static_cast<double>(random_.one_in(3) ? random_.between(1, reach) : random_.pick({1, 1, 3, 5}));
  switch (style) {
    case OffsetStyle::positive: return whole;
    case OffsetStyle::negative:
      return lowest_value(offset_dtype_) == 0 ? highest_value(offset_dtype_) + 1 - whole : -whole;
    case OffsetStyle::fraction: return random_.sign() * (whole - (random_.one_in(3) ? 0.5 : random_.unit()));
    case OffsetStyle::large:
      return random_.sign() * (std::ldexp(1, random_.pick({7, 7, 8, 11, 15, 16, 24, 25, 31})) +
                               static_cast<double>(random_.between(-1, 3)));
    case OffsetStyle::special: return value_of(offset_dtype_, special_bits(offset_dtype_));
    default: return 0;
  }
}

std::uint64_t ValuePicker::offset(OffsetStyle style) { return fit_offset(offset_value(style)); }

std::uint64_t ValuePicker::fit_offset(double value) const {
  if (domain_.zero_point) return bits_of(static_cast<double>(*domain_.zero_point), offset_dtype_);
  if (domain_.recipe.offsets == Recipe::Offsets::any ||
      domain_.recipe.offset_form == Recipe::OffsetForm::minimum)
    return admissible(bits_of(value, offset_dtype_), offset_dtype_);
  const double lowest = lowest_zero_point(inverse_.quantized);
  const double highest = highest_zero_point(inverse_.quantized);
  // An unsigned dtype has no negative zero point, so map a negative value into its upper half.
  const double code = value < 0 && lowest == 0 ? std::max(value + highest + 1, (highest + 1) / 2) : value;
  return admissible(
      bits_of(std::isnan(code) ? 0 : std::clamp(std::round(code), lowest, highest) + 0.0, offset_dtype_),
      offset_dtype_);
}

std::uint64_t ValuePicker::parameter(TensorKind kind, DType dtype, const Style& style) {
  const bool is_offset = kind == TensorKind::offset;
  const DType drawn = is_offset ? offset_dtype_ : scale_dtype_;
  // A factor beside an 8-bit scale should use all of its own bits.
  if (!is_offset && dtype != drawn) {
    const double value = scale_value(style.scales, dtype);
    return admissible(bits_of(domain_.recipe.scales == Recipe::Scales::any ? value : std::fabs(value), dtype),
                      dtype);
  }
  const std::uint64_t bits = is_offset ? offset(style.offsets) : scale(style.scales);
  return dtype == drawn ? bits : admissible(bits_of(value_of(drawn, bits), dtype), dtype);
}

double ValuePicker::ordinary_target() {
  if (info(y_dtype_).bits > (is_integer(y_dtype_) ? 16 : 8)) return random_.sign() * 1000 * random_.unit();
  if (!is_integer(y_dtype_)) {
    const double significand = random_.sign() * (1 + random_.unit());
    return std::ldexp(significand, static_cast<int>(random_.between(
                                       -3, std::min(6, std::ilogb(highest_value(y_dtype_) * 0.99)))));
  }
  const auto lowest = lowest_value(y_dtype_);
  return lowest + random_.unit() * (highest_value(y_dtype_) - lowest);
}

double ValuePicker::boundary_target() {
  const std::int64_t lowest = lowest_ordinal(y_dtype_);
  const std::int64_t highest = highest_ordinal(y_dtype_);
  std::int64_t place = random_.between(lowest, highest);
  if (random_.one_in(4)) place = random_.pick<std::int64_t>({lowest, 0, highest}) + random_.between(-2, 1);
  if (is_integer(y_dtype_) && info(y_dtype_).bits >= 32 &&
      (domain_.data == DataRange::ordinary || !random_.one_in(4)))
    place >>= random_.between(domain_.data == DataRange::ordinary ? 10 : 6, 30);
  if (!random_.one_in(3)) return midpoint_above(y_dtype_, place);
  return is_integer(y_dtype_) ? static_cast<double>(place)
                              : value_of(y_dtype_, from_ordinal(y_dtype_, place));
}

double ValuePicker::special_target() {
  // Magnitudes at which a conversion before the clamp would wrap, saturate or lose its last bit.
  const double limit =
      random_.pick({8.0, 16.0, 128.0, 256.0, 2048.0, 0x1p15, 65504.0, 65520.0, 0x1p16, 0x1p22, 0x1p23, 0x1p24,
                    0x1p31, 0x1p31, 3e9, 0x1p32, 0x1p63, 0x1p64, 1e30});
  return random_.sign() *
         (random_.one_in(2) ? limit : limit + random_.pick({-1.0, -0.5, 1.0, 5.0, limit / 4}));
}

std::uint64_t ValuePicker::x_for(double target, double scale, double offset, std::int64_t ulps) const {
  const double slope = power(scale, inverse_.scale_power);
  const double solved = inverse_.offset_first ? target / slope - offset : (target - offset) / slope;
  // With a degenerate scale or offset there is no solution, and any x will do.
  return admissible(
      stepped(x_dtype_, bits_of(std::isnan(solved) && !std::isnan(target) ? target : solved, x_dtype_), ulps),
      x_dtype_);
}

std::uint64_t ValuePicker::x(Aim aim, double scale, double offset) {
  if (aim == Aim::mixed)
    aim = random_.pick({Aim::ordinary, Aim::boundary, Aim::boundary, Aim::boundary, Aim::boundary,
                        Aim::special, Aim::special, Aim::bits});
  const bool has_few_codes = info(x_dtype_).bits <= 8;
  if (domain_.data == DataRange::ordinary && !has_few_codes) aim = std::min(aim, Aim::boundary);
  if (aim == Aim::special && (has_few_codes || random_.one_in(2)))
    return admissible(special_bits(x_dtype_), x_dtype_);
  const bool degenerate = !std::isnormal(scale) || !std::isfinite(offset);
  if (aim == Aim::bits || has_few_codes || (degenerate && random_.one_in(2)))
    return admissible(random_.next() & bit_mask(x_dtype_), x_dtype_);
  if (aim == Aim::ordinary) return x_for(ordinary_target(), scale, offset);
  const double target = aim == Aim::boundary ? boundary_target() : special_target();
  return x_for(target, scale, offset, few_ulps(random_));
}

std::uint64_t ValuePicker::scale_for_boundary(double x, double offset, double near) {
  const bool first = inverse_.offset_first;
  const double base =
      first ? x + (domain_.recipe.antiquant_offset == Recipe::AntiquantOffset::add ? offset : -offset) : x;
  const double added = first ? 0 : offset;
  std::int64_t place = ordinal(y_dtype_, bits_of(base * power(near, inverse_.scale_power) + added, y_dtype_));
  if (domain_.data != DataRange::ordinary && random_.one_in(8)) {
    place = random_.pick<std::int64_t>({1, highest_ordinal(y_dtype_)}) * (base * near < 0 ? -1 : 1) -
            random_.below(2);
  }
  const double target =
      random_.one_in(4) ? value_of(y_dtype_, from_ordinal(y_dtype_, place)) : midpoint_above(y_dtype_, place);
  const double slope = (target - added) / base;
  const double size =
      inverse_.scale_power == 1 ? std::fabs(slope) : std::pow(std::fabs(slope), 1.0 / inverse_.scale_power);
  const bool usable = size > 0x1p-126 && size < 0x1p127 &&
                      (domain_.data != DataRange::ordinary || (size > 0x1p-20 && size < 0x1p20));
  return usable ? stepped(scale_dtype_, bits_of(std::copysign(size, near), scale_dtype_), few_ulps(random_))
                : bits_of(near, scale_dtype_);
}

}  // namespace quantfuzz::harness
