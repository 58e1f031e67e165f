// Sizes and classes of dtypes.
#ifndef QUANTFUZZ_KERNELS_DTYPES_H
#define QUANTFUZZ_KERNELS_DTYPES_H

#include <cstddef>

#include "quantfuzz/types.h"

namespace quantfuzz::internal {

// Returns 0 if `dtype` is not a valid enumerator.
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
    case DType::hifloat8: return 8;
    case DType::int4: return 4;
  }
  return 0;
}

// The bytes that `count` elements of `bits` bits take.
constexpr std::size_t byte_size(std::size_t bits, std::size_t count) {
  return bits == 4 ? (count + 1) / 2 : count * (bits / 8);
}

constexpr bool is_float(DType dtype) {
  return dtype == DType::float32 || dtype == DType::float16 || dtype == DType::bfloat16;
}

constexpr bool is_float8(DType dtype) {
  return dtype == DType::float8_e4m3fn || dtype == DType::float8_e5m2 || dtype == DType::hifloat8;
}

constexpr bool is_int8_or_int4(DType dtype) { return dtype == DType::int8 || dtype == DType::int4; }

}  // namespace quantfuzz::internal

#endif  // QUANTFUZZ_KERNELS_DTYPES_H
