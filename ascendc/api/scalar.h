// Scalar helpers.
#pragma once

#include <cmath>
#include <cstdio>

#include "operands.h"

using std::abs, std::sqrt;  // NOLINT(misc-unused-using-decls)

template <class A, class B>
constexpr std::common_type_t<A, B> min(A a, B b) {
  return b < a ? b : a;
}
template <class A, class B>
constexpr std::common_type_t<A, B> max(A a, B b) {
  return a < b ? b : a;
}

namespace AscendC {

constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }
constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return Ceil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return Ceil(a, b) * b; }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }

template <class T>
float ToFloat(const T& value) {
  return static_cast<float>(value);
}
inline bfloat16_t ToBfloat16(float value) { return value; }
inline float Cast(bfloat16_t value) { return value; }
inline bfloat16_t Cast(float value) { return value; }
inline int64_t ScalarCountLeadingZero(uint64_t value) { return value == 0 ? 64 : __builtin_clzll(value); }
template <int kBit>
int64_t ScalarGetCountOfValue(uint64_t value) {
  return __builtin_popcountll(kBit != 0 ? value : ~value);
}
template <int kBit>
int64_t ScalarGetSFFValue(uint64_t value) {
  return __builtin_ffsll(static_cast<int64_t>(kBit != 0 ? value : ~value)) - 1;
}
// The newer names of the three above.
inline int64_t CountLeadingZero(uint64_t value) { return ScalarCountLeadingZero(value); }
template <int kBit>
int64_t GetBitCount(uint64_t value) {
  return ScalarGetCountOfValue<kBit>(value);
}
template <int kBit>
int64_t GetSFFValue(uint64_t value) {
  return ScalarGetSFFValue<kBit>(value);
}

template <class From, class To, RoundMode kMode>
To ScalarCast(From value, QF_AT) {
  const uint64_t bits =
      qf::cast_scalar(qf::type_of<To>, qf::type_of<From>, qf::stored_bits(value), qf::round_of(kMode), at);
  return qf::from_bits<To>(bits);
}
template <class From, class To, RoundMode kMode>
To Cast(From value, QF_AT) {
  return ScalarCast<From, To, kMode>(value, at);
}

using ::printf;  // NOLINT(misc-unused-using-decls)
template <class... Arguments>
void PRINTF(const char* format, Arguments... arguments) {
  std::printf(format, arguments...);
}
// A check makes thousands of calls, so tensors are not printed.
template <class... Arguments>
void DumpTensor(const Arguments&...) {}

struct AscendCUtils {
  template <class T>
  static void SetMask(int32_t length, QF_AT) {
    SetVectorMask<T>(length, at);
  }
  template <class T>
  static void SetMask(uint64_t high, uint64_t low) {
    SetVectorMask<T>(high, low);
  }
  static constexpr int32_t GetBitSize(int32_t bytes) { return bytes * 8; }
  static constexpr int32_t GetC0Size() { return ONE_BLK_SIZE; }
  static constexpr int32_t GetC0Count(int32_t bytes) { return ONE_BLK_SIZE / bytes; }
};

namespace Std {
using ::abs, ::max, ::min, ::sqrt;  // NOLINT(misc-unused-using-decls)
}

}  // namespace AscendC
