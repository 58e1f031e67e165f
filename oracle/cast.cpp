#include "oracle/cast.h"

#include <algorithm>
#include <cmath>

namespace quantfuzz::oracle {
namespace {

std::uint64_t encode_wide(double value, const Cast& cast) {
  const NumberFormat& type = info(cast.dtype);
  if (!std::isnan(value)) {
    const std::uint64_t code = std::visit(
        [&](const auto& each) { return each.encode(value, cast.rounding, cast.overflow); }, type.encoding);
    return !cast.negative_zero && ordinal(cast.dtype, code) == 0 ? from_ordinal(cast.dtype, 0) : code;
  }
  if (cast.nan == NanCast::keep && type.nan) return *type.nan;
  if (cast.nan == NanCast::lowest) return from_ordinal(cast.dtype, type.lowest_ordinal);
  return from_ordinal(cast.dtype, cast.nan == NanCast::highest ? type.highest_ordinal : 0);
}

}  // namespace

double decode(DType dtype, std::uint64_t bits) {
  return std::visit([&](const auto& each) { return each.decode(bits & bit_mask(dtype)); },
                    info(dtype).encoding);
}

std::uint32_t encode(double value, const Cast& cast) {
  return static_cast<std::uint32_t>(encode_wide(value, cast));
}

std::uint64_t encode_nearest(double value, DType dtype) { return encode_wide(value, nearest_cast(dtype)); }

bool is_nan(DType dtype, std::uint64_t bits) {
  return bits <= bit_mask(dtype) &&
         std::visit([&](const auto& each) { return each.is_nan(bits); }, info(dtype).encoding);
}

std::int64_t ordinal(DType dtype, std::uint64_t bits) {
  return std::visit([&](const auto& each) { return each.ordinal(bits & bit_mask(dtype)); },
                    info(dtype).encoding);
}

std::uint64_t from_ordinal(DType dtype, std::int64_t ordinal) {
  const NumberFormat& type = info(dtype);
  ordinal = std::clamp(ordinal, type.lowest_ordinal, type.highest_ordinal);
  return std::visit([&](const auto& each) { return each.from_ordinal(ordinal); }, type.encoding);
}

}  // namespace quantfuzz::oracle
