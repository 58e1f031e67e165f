// Names and widths of the dtypes.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "quantfuzz/types.h"

namespace quantfuzz::oracle {

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  int bits;
  bool integer;
  std::int64_t lowest = 0;  // Of an integer type.
  std::int64_t highest = 0;
};

// Indexed by DType.
inline constexpr std::array<DTypeInfo, 11> kDTypes = {{
    {DType::float32, "float32", 32, false},
    {DType::float16, "float16", 16, false},
    {DType::bfloat16, "bfloat16", 16, false},
    {DType::int8, "int8", 8, true, -128, 127},
    {DType::uint8, "uint8", 8, true, 0, 255},
    {DType::int4, "int4", 4, true, -8, 7},
    {DType::int32, "int32", 32, true, INT32_MIN, INT32_MAX},
    {DType::int64, "int64", 64, true, INT64_MIN, INT64_MAX},
    {DType::float8_e4m3fn, "float8_e4m3fn", 8, false},
    {DType::float8_e5m2, "float8_e5m2", 8, false},
    {DType::hifloat8, "hifloat8", 8, false},
}};

constexpr const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<std::size_t>(dtype)]; }
constexpr std::string_view name(DType dtype) { return info(dtype).name; }
constexpr bool is_integer(DType dtype) { return info(dtype).integer; }
constexpr bool is_float8(DType dtype) { return !is_integer(dtype) && info(dtype).bits == 8; }
constexpr std::uint64_t bit_mask(DType dtype) { return ~std::uint64_t{0} >> (64 - info(dtype).bits); }

constexpr std::int64_t byte_size(DType dtype, std::int64_t count) {
  return dtype == DType::int4 ? (count + 1) / 2 : count * (info(dtype).bits / 8);
}

// The value of an integer type's bit pattern.
constexpr std::int64_t integer_value(DType dtype, std::uint64_t bits) {
  const int unused = 64 - info(dtype).bits;
  return static_cast<std::int64_t>(bits << (info(dtype).lowest < 0 ? unused : 0)) >>
         (info(dtype).lowest < 0 ? unused : 0);
}

}  // namespace quantfuzz::oracle
