// Conversions between float32 and the elements and scales of the block operators.
#pragma once

#include <cstdint>

#include "mutants/kernels/block_choices.h"
#include "mutants/kernels/casts.h"
#include "quantfuzz/plugin2.h"

namespace quantfuzz::mutants {

int code_bits(int dtype);
bool is_signed_element(int dtype);
bool is_unsigned_element(int dtype);
bool is_minifloat(int dtype);
inline bool is_integer_element(int dtype) { return is_signed_element(dtype) || is_unsigned_element(dtype); }
inline bool is_element(int dtype) {
  return is_integer_element(dtype) || is_minifloat(dtype) || dtype == QF_HIFLOAT8 || dtype == QF_NF4;
}
inline bool is_byte_scale(int dtype) { return dtype == QF_FLOAT8_E4M3FN || dtype == QF_FLOAT8_E8M0FNU; }

// The finite range of an element.
float lowest_value(int dtype);
float highest_value(int dtype);

int mantissa_bits(int minifloat);

// Rounds once to a float dtype, ties to even. Overflow gives Inf.
float round_to(double v, int dtype);

// From any dtype but int64.
float decode_element(std::uint32_t code, int dtype);

// The saturating cast to a minifloat, hifloat8 or nf4.
std::uint32_t encode_float_element(float v, int dtype, const Choices& choices);

}  // namespace quantfuzz::mutants
