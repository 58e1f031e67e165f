// Sizes and classes of dtypes.
#ifndef QUANTFUZZ_KERNELS_DTYPES_H
#define QUANTFUZZ_KERNELS_DTYPES_H

#include <algorithm>
#include <cstddef>
#include <initializer_list>

#include "quantfuzz/types.h"

namespace quantfuzz::internal {

// The bits of an element as the ports store it. Returns 0 if no port takes `dtype`.
constexpr std::size_t bit_width(DType dtype) {
  switch (dtype) {
    case DType::int64: return 64;
    case DType::float32:
    case DType::int32: return 32;
    case DType::float16:
    case DType::bfloat16: return 16;
    case DType::int8:
    case DType::uint8:
    case DType::float8_e4m3fn:
    case DType::float8_e5m2:
    case DType::float8_e8m0fnu:
    case DType::hifloat8: return 8;
    case DType::int4:
    case DType::uint4:
    case DType::float4_e2m1fn: return 4;
    case DType::int2:
    case DType::uint2:
    case DType::int16:
    case DType::uint16:
    case DType::float6_e2m3fn:
    case DType::float6_e3m2fn:
    case DType::float8_e4m3fnuz:
    case DType::float8_e5m2fnuz:
    case DType::nf4: break;
  }
  return 0;
}

// The bytes that `count` elements of `bits` bits take.
constexpr std::size_t byte_size(std::size_t bits, std::size_t count) {
  return bits == 4 ? (count + 1) / 2 : count * (bits / 8);
}

constexpr bool is_one_of(DType dtype, std::initializer_list<DType> dtypes) {
  return std::find(dtypes.begin(), dtypes.end(), dtype) != dtypes.end();
}

// Whether the five Ascend C operators know the dtype. The later numbers are for the block functions.
constexpr bool is_ascend_dtype(DType dtype) { return dtype >= DType::float32 && dtype <= DType::hifloat8; }

constexpr bool is_float(DType dtype) {
  return dtype == DType::float32 || dtype == DType::float16 || dtype == DType::bfloat16;
}

constexpr bool is_float8(DType dtype) {
  return dtype == DType::float8_e4m3fn || dtype == DType::float8_e5m2 || dtype == DType::hifloat8;
}

constexpr bool is_int8_or_int4(DType dtype) { return dtype == DType::int8 || dtype == DType::int4; }

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_DTYPES_H
