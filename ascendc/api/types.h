// Ascend C's element types, constants and type traits.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "model.h"
#include "qualifiers.h"
#include "quantfuzz/ascend.h"

#define GM_ADDR uint8_t*

// The last parameter of each call that can break a rule: the caller's file and line.
#define QF_AT ::quantfuzz::ascend::model::Site at = ::quantfuzz::ascend::model::Site::here()

#define DT_FLOAT 0
#define DT_FLOAT16 1
#define DT_INT8 2
#define DT_INT32 3
#define DT_UINT8 4
#define DT_INT16 6
#define DT_UINT16 7
#define DT_UINT32 8
#define DT_INT64 9
#define DT_UINT64 10
#define DT_BOOL 12
#define DT_BF16 27
#define DT_UNDEFINED 28
#define DT_INT4 29
#define DT_HIFLOAT8 34
#define DT_FLOAT8_E5M2 35
#define DT_FLOAT8_E4M3FN 36
#define DT_FLOAT8_E8M0 37
#define DT_FLOAT4_E2M1 40
#define DT_FLOAT4_E1M2 41

#if defined(__aarch64__)
using half = __fp16;
#else
using half = _Float16;
#endif

struct bfloat16_t {
  bfloat16_t() = default;
  template <class T, std::enable_if_t<std::is_convertible_v<T, float>, int> = 0>
  constexpr bfloat16_t(T value) : bits(nearest(__builtin_bit_cast(uint32_t, static_cast<float>(value)))) {}
  constexpr operator float() const { return __builtin_bit_cast(float, uint32_t{bits} << 16); }

  uint16_t bits;

 private:
  static constexpr uint16_t nearest(uint32_t wide) {
    return (wide & 0x7FFFFFFF) > 0x7F800000 ? 0x7FFF : (wide + 0x7FFF + (wide >> 16 & 1)) >> 16;
  }
};

namespace quantfuzz::ascend::model {

// A type with no scalar arithmetic: one byte, which holds one code or two of 4 bits.
template <Type kType, bool kCountsPairs = false>
struct Code {
  Code() = default;
  constexpr Code(int code) : bits(static_cast<uint8_t>(code)) {}
  uint8_t bits;
};

template <class T>
struct TypeOf {
  static_assert(std::is_integral_v<T>, "this element type is not modelled");
  static constexpr Type value =
      static_cast<Type>(static_cast<int>(Type::i8) + 2 * __builtin_ctz(sizeof(T)) + std::is_unsigned_v<T>);
};
template <>
struct TypeOf<float> : std::integral_constant<Type, Type::f32> {};
template <>
struct TypeOf<half> : std::integral_constant<Type, Type::f16> {};
template <>
struct TypeOf<bfloat16_t> : std::integral_constant<Type, Type::bf16> {};
template <Type kType, bool kCountsPairs>
struct TypeOf<Code<kType, kCountsPairs>> : std::integral_constant<Type, kType> {};
template <class T>
inline constexpr Type type_of = TypeOf<std::remove_cv_t<T>>::value;

// The bytes of `count` elements of a tensor. Only int4b_t is indexed by halves of a byte.
template <class T>
constexpr int64_t size_of(int64_t count) {
  return std::is_same_v<T, Code<Type::i4>> ? count / 2
                                           : static_cast<int64_t>(static_cast<uint64_t>(count) * sizeof(T));
}

template <class T>
uint64_t stored_bits(T value) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
T from_bits(uint64_t bits) {
  T value;
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

// Keeps a parameter out of template argument deduction.
template <class T>
using Same = typename std::enable_if<true, T>::type;

}  // namespace quantfuzz::ascend::model

// NOLINTBEGIN(misc-unused-alias-decls)
namespace AscendC {
namespace qf = ::quantfuzz::ascend::model;
}
// NOLINTEND(misc-unused-alias-decls)

using hifloat8_t = AscendC::qf::Code<AscendC::qf::Type::hif8>;
using fp8_e4m3fn_t = AscendC::qf::Code<AscendC::qf::Type::e4m3>;
using fp8_e5m2_t = AscendC::qf::Code<AscendC::qf::Type::e5m2>;
using fp8_e8m0_t = AscendC::qf::Code<AscendC::qf::Type::e8m0>;
using fp4x2_e2m1_t = AscendC::qf::Code<AscendC::qf::Type::e2m1, true>;
using fp4x2_e1m2_t = AscendC::qf::Code<AscendC::qf::Type::e1m2, true>;
using int4x2_t = AscendC::qf::Code<AscendC::qf::Type::i4, true>;
using int4b_t = AscendC::qf::Code<AscendC::qf::Type::i4>;
using float16_t = half;
using float32_t = float;
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e8m0_t = fp8_e8m0_t;

namespace AscendC {

using ::fp4x2_e1m2_t, ::fp4x2_e2m1_t, ::fp8_e4m3fn_t, ::fp8_e5m2_t, ::fp8_e8m0_t, ::int4b_t,
    ::int4x2_t;  // NOLINT

enum class RoundMode : uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC,
  CAST_ODD,
  CAST_HYBRID,
  UNKNOWN
};
enum class ReduceType : uint8_t { SUM, MAX, MIN };
using CMPMODE = qf::Relation;
// The cube unit's positions are left out: its memories are not modelled.
enum class TPosition : uint8_t { GM, VECIN, VECOUT, VECCALC, LCM = VECCALC, MAX };
using QuePosition = TPosition;

inline constexpr uint16_t ONE_BLK_SIZE = 32;
inline constexpr uint16_t DEFAULT_C0_SIZE = 32;
inline constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
inline constexpr uint32_t VECTOR_REG_WIDTH = 256;
inline constexpr uint8_t ONE_BYTE_BIT_SIZE = 8;
inline constexpr uint8_t DEFAULT_BLK_NUM = 8;
inline constexpr uint8_t DEFAULT_BLK_STRIDE = 1;
inline constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
inline constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4;
inline constexpr uint8_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
inline constexpr uint8_t MAX_REPEAT_TIMES = 255;
inline constexpr uint8_t BRCB_BROADCAST_NUMBER = 8;
inline constexpr uint16_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
inline constexpr uint16_t B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
inline constexpr uint16_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
inline constexpr uint16_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8;
inline constexpr uint16_t ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64;
inline constexpr uint32_t TOTAL_UB_SIZE = quantfuzz::ascend::local_memory_bytes(__NPU_ARCH__);
inline constexpr uint64_t FULL_MASK = ~uint64_t{0};
inline constexpr uint64_t MASK_PLACEHOLDER = 0;
inline constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};

template <class A, class B>
using IsSameType = std::is_same<A, B>;
template <bool kCondition, class A, class B>
using Conditional = std::conditional<kCondition, A, B>;
template <class T, class... Allowed>
constexpr bool SupportType() {
  return (std::is_same_v<T, Allowed> || ...);
}
namespace Std {
// NOLINTNEXTLINE(misc-unused-using-decls)
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t, std::is_same, std::is_same_v;
}  // namespace Std

}  // namespace AscendC

namespace quantfuzz::ascend::model {

// The element type that has a DT_ number.
template <uint64_t kNumber>
struct TypeNumbered {};
// clang-format off
template <> struct TypeNumbered<DT_FLOAT> { using type = float; };
template <> struct TypeNumbered<DT_FLOAT16> { using type = half; };
template <> struct TypeNumbered<DT_INT8> { using type = int8_t; };
template <> struct TypeNumbered<DT_INT32> { using type = int32_t; };
template <> struct TypeNumbered<DT_UINT8> { using type = uint8_t; };
template <> struct TypeNumbered<DT_INT16> { using type = int16_t; };
template <> struct TypeNumbered<DT_UINT16> { using type = uint16_t; };
template <> struct TypeNumbered<DT_UINT32> { using type = uint32_t; };
template <> struct TypeNumbered<DT_INT64> { using type = int64_t; };
template <> struct TypeNumbered<DT_UINT64> { using type = uint64_t; };
template <> struct TypeNumbered<DT_BOOL> { using type = bool; };
template <> struct TypeNumbered<DT_BF16> { using type = bfloat16_t; };
template <> struct TypeNumbered<DT_INT4> { using type = int4b_t; };
template <> struct TypeNumbered<DT_HIFLOAT8> { using type = hifloat8_t; };
template <> struct TypeNumbered<DT_FLOAT8_E5M2> { using type = fp8_e5m2_t; };
template <> struct TypeNumbered<DT_FLOAT8_E4M3FN> { using type = fp8_e4m3fn_t; };
template <> struct TypeNumbered<DT_FLOAT8_E8M0> { using type = fp8_e8m0_t; };
template <> struct TypeNumbered<DT_FLOAT4_E2M1> { using type = fp4x2_e2m1_t; };
template <> struct TypeNumbered<DT_FLOAT4_E1M2> { using type = fp4x2_e1m2_t; };
// clang-format on

// CAST_NONE rounds to even where a value does not fit.
constexpr Round round_of(AscendC::RoundMode mode) {
  constexpr Round kRounds[] = {Round::even,  Round::even, Round::floor,  Round::ceil, Round::away,
                               Round::trunc, Round::odd,  Round::hybrid, Round::even};
  return kRounds[static_cast<int>(mode)];
}

constexpr Op op_of(AscendC::ReduceType type) {
  return type == AscendC::ReduceType::SUM ? Op::add : type == AscendC::ReduceType::MAX ? Op::max : Op::min;
}

}  // namespace quantfuzz::ascend::model
