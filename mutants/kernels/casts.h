// Conversions between float32 and the codes of the other dtypes.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "quantfuzz/plugin.h"

namespace quantfuzz::mutants {

inline bool is_float(int dtype) { return dtype == QF_FLOAT32 || dtype == QF_FLOAT16 || dtype == QF_BFLOAT16; }
inline bool is_float8(int dtype) {
  return dtype == QF_FLOAT8_E4M3FN || dtype == QF_FLOAT8_E5M2 || dtype == QF_HIFLOAT8;
}

inline float flush(float v) { return std::fabs(v) < FLT_MIN ? std::copysign(0.0F, v) : v; }
inline float divide(float a, float b) { return flush(flush(a) / flush(b)); }

float decode(std::uint32_t code, int dtype);

// To any dtype but int64. An integer's code is sign-extended.
std::uint32_t encode(float v, int dtype, int round_mode = QF_ROUND, bool saturate = true);

inline float round_to_float16(float v) { return decode(encode(v, QF_FLOAT16, QF_ROUND, false), QF_FLOAT16); }

}  // namespace quantfuzz::mutants
