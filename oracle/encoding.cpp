#include "oracle/encoding.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace quantfuzz::oracle {

Integer::Integer(int width, Sign sign) {
  const int precision = sign == kSigned ? width - 1 : width;
  bits = width;
  highest_ordinal = INT64_MAX >> (63 - precision);
  lowest_ordinal = sign == kSigned ? -highest_ordinal - 1 : 0;
  format = {precision, 0, width - 1};
}

std::uint64_t Integer::encode(double value, Rounding rounding, Overflow overflow) const {
  if (std::isinf(value) && overflow == Overflow::plain) return 0;
  const std::int64_t lowest =
      overflow == Overflow::symmetric ? std::max(lowest_ordinal, -highest_ordinal) : lowest_ordinal;
  const double whole = exact::round_to_integer(value, rounding);
  // Compared as doubles, since `whole` may not fit an int64.
  if (whole >= static_cast<double>(highest_ordinal)) return from_ordinal(highest_ordinal);
  return from_ordinal(whole <= static_cast<double>(lowest) ? lowest : static_cast<std::int64_t>(whole));
}

std::int64_t Integer::ordinal(std::uint64_t code) const {
  const int unused = lowest_ordinal < 0 ? 64 - bits : 0;
  return static_cast<std::int64_t>(code << unused) >> unused;
}

std::uint64_t Integer::from_ordinal(std::int64_t place) const {
  return static_cast<std::uint64_t>(place) & UINT64_MAX >> (64 - bits);
}

MiniFloat::MiniFloat(int exponent_bits, int mantissa_bits, int bias, Specials special_codes)
    : specials(special_codes), sign(1U << (exponent_bits + mantissa_bits)), largest(sign - 1) {
  bits = 1 + exponent_bits + mantissa_bits;
  if (specials == Specials::ieee) largest -= 1U << mantissa_bits;
  if (specials == Specials::nan_at_top) --largest;
  overflow_code = specials == Specials::none ? largest : largest + 1;
  if (specials != Specials::none) nan = overflow_code;
  // The quiet NaN, which by convention has all bits set in a format of 8 bits.
  if (specials == Specials::ieee) nan = bits > 8 ? overflow_code | 1U << (mantissa_bits - 1) : sign - 1;
  highest_ordinal = largest;
  lowest_ordinal = -highest_ordinal;
  format = {mantissa_bits + 1, 1 - bias, static_cast<int>(largest >> mantissa_bits) - bias};
}

bool MiniFloat::is_nan(std::uint64_t code) const {
  const std::uint64_t magnitude = code & (sign - 1);
  return magnitude > overflow_code || magnitude == nan || code == nan;
}

double MiniFloat::decode(std::uint64_t code) const {
  if (is_nan(code)) return kNan;
  const auto magnitude = static_cast<std::uint32_t>(code) & (sign - 1);
  const int mantissa_bits = format.precision - 1;
  const int binade = std::max(static_cast<int>(magnitude >> mantissa_bits) - 1, 0);
  const std::uint32_t significand = magnitude - (static_cast<std::uint32_t>(binade) << mantissa_bits);
  // Scaling by a power of two is exact here, and far from a double's subnormals.
  const double value = magnitude > largest
                           ? kInfinity
                           : significand * power_of_two(binade + format.min_exponent - mantissa_bits);
  return code == magnitude ? value : -value;
}

std::uint64_t MiniFloat::encode(double value, Rounding rounding, Overflow overflow) const {
  const std::uint32_t sign_bit = std::signbit(value) ? sign : 0;
  const double magnitude = std::fabs(exact::round(value, format, rounding));
  if (magnitude > decode(largest)) return sign_bit | (overflow == Overflow::plain ? overflow_code : largest);
  if (magnitude == 0 && specials == Specials::nan_for_negative_zero) return 0;
  const int mantissa_bits = format.precision - 1;
  const int exponent =
      std::max(static_cast<int>(std::bit_cast<std::uint64_t>(magnitude) >> 52) - 1023, format.min_exponent);
  const auto significand = static_cast<std::uint32_t>(magnitude * power_of_two(mantissa_bits - exponent));
  return sign_bit |
         ((static_cast<std::uint32_t>(exponent - format.min_exponent) << mantissa_bits) + significand);
}

std::int64_t MiniFloat::ordinal(std::uint64_t code) const {
  if (code == nan) return *nan;
  const auto magnitude = static_cast<std::int64_t>(code & (sign - 1));
  return (code & sign) == 0 ? magnitude : -magnitude;
}

std::uint64_t MiniFloat::from_ordinal(std::int64_t place) const { return place < 0 ? -place | sign : place; }

Codebook::Codebook(const Definition& definition) : round_hybrid_(definition.round_hybrid) {
  bits = definition.bits;
  ties = definition.ties;
  for (std::uint32_t code = 0; code < 1U << bits; ++code) {
    if (std::isnan(values_.emplace_back(definition.value_of(code)))) {
      nan = code;
    } else {
      codes_.push_back(code);
    }
  }
  std::ranges::sort(codes_, [&](auto a, auto b) { return values_[a] < values_[b]; });
  zero_ = std::ranges::count_if(codes_, [&](auto code) { return values_[code] < 0; });
  ordinals_.assign(values_.size(), std::ssize(codes_) - zero_);

  double below = 0;
  double least = kInfinity;
  for (std::int64_t place = -zero_; const std::uint32_t code : codes_) {
    double value = values_[code];
    ordinals_[code] = place;
    if (std::isinf(value)) {
      value = std::copysign(definition.infinity_rounds_as, value);
    } else {
      lowest_ordinal = std::min(lowest_ordinal, place);
      highest_ordinal = place;
      format.precision = std::max(format.precision, significant_bits(value));
      if (value > 0) least = std::min(least, value);
    }
    const double midpoint = exact::divide(exact::add(below, value, kFloat64), 2, kFloat32);
    const bool tie_goes_up = ties == Rounding::ties_away && midpoint > 0;
    if (place++ > -zero_) thresholds_.push_back(tie_goes_up ? midpoint : std::nextafter(midpoint, kInfinity));
    below = value;
  }
  thresholds_.resize(256, kNan);  // No value reaches these, and encode() needs the full length.
  format.min_exponent = std::ilogb(std::max(least, definition.smallest_normal));
  format.max_exponent = std::ilogb(decode(from_ordinal(highest_ordinal)));
}

std::uint64_t Codebook::encode(double value, Rounding rounding, Overflow overflow) const {
  if (rounding == Rounding::hybrid && round_hybrid_ != nullptr)
    value = std::copysign(round_hybrid_(std::fabs(value)), value);
  // A four-way search with no branch: test values cluster at the thresholds, so one would be mispredicted.
  std::int64_t passed = 0;
  for (const int step : {64, 16, 4, 1}) {
    const double* first = &thresholds_[passed + step - 1];
    passed += step * ((first[0] <= value) + (first[step] <= value) + (first[2 * step] <= value));
  }
  const std::int64_t place = passed - zero_;
  return from_ordinal(overflow == Overflow::plain ? place
                                                  : std::clamp(place, lowest_ordinal, highest_ordinal));
}

}  // namespace quantfuzz::oracle
