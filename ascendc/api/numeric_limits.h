// NumericLimits, which gives each limit as a scalar or fills a tensor with it.
#pragma once

#include "vector.h"

namespace AscendC {

template <class T>
struct NumericLimits {
  // NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name.
#define QF_LIMIT(Name, standard, half_bits, bfloat_bits)            \
  static constexpr T Name() {                                       \
    if constexpr (sizeof(T) == 2 && !std::is_integral_v<T>) {       \
      constexpr uint16_t kBits[] = {bfloat_bits, half_bits};        \
      return __builtin_bit_cast(T, kBits[std::is_same_v<T, half>]); \
    } else {                                                        \
      return standard;                                              \
    }                                                               \
  }                                                                 \
  static void Name(const LocalTensor<T>& to, uint32_t count, QF_AT) { Duplicate(to, Name(), count, at); }
  // NOLINTEND(bugprone-macro-parentheses)
  QF_LIMIT(Max, std::numeric_limits<T>::max(), 0x7BFF, 0x7F7F)
  QF_LIMIT(Lowest, std::numeric_limits<T>::lowest(), 0xFBFF, 0xFF7F)
  QF_LIMIT(Min, std::numeric_limits<T>::min(), 0x0400, 0x0080)
  QF_LIMIT(DeNormMin, std::numeric_limits<T>::denorm_min(), 0x0001, 0x0001)
  QF_LIMIT(Infinity, std::numeric_limits<T>::infinity(), 0x7C00, 0x7F80)
  QF_LIMIT(NegativeInfinity, -std::numeric_limits<T>::infinity(), 0xFC00, 0xFF80)
  QF_LIMIT(QuietNaN, std::numeric_limits<T>::quiet_NaN(), 0x7E00, 0x7FC0)
#undef QF_LIMIT
};

}  // namespace AscendC
