// Types of the kernel API. Declarations only: the ports and the oracle both include this file, and must
// share no logic.
#ifndef QUANTFUZZ_TYPES_H
#define QUANTFUZZ_TYPES_H

#include <cstdint>
#include <span>

namespace quantfuzz {

// The numbers of every enum here are permanent, and equal those in plugin.h and plugin2.h.
enum class DType : std::int32_t {
  float32 = 0,
  float16 = 1,
  bfloat16 = 2,
  int8 = 3,
  uint8 = 4,
  int4 = 5,  // Two's complement, two to a byte, the even element in the low nibble.
  int32 = 6,
  int64 = 7,
  float8_e4m3fn = 8,
  float8_e5m2 = 9,
  hifloat8 = 10,
  // For the block operators. Those narrower than a byte take a whole one, with the code in its low bits,
  // unless a function says that it packs them.
  int2 = 11,
  uint2 = 12,
  uint4 = 13,
  int16 = 14,
  uint16 = 15,
  float4_e2m1fn = 16,
  float6_e2m3fn = 17,
  float6_e3m2fn = 18,
  float8_e4m3fnuz = 19,
  float8_e5m2fnuz = 20,
  float8_e8m0fnu = 21,
  nf4 = 22,
};

// `round` is ties to even, except that hifloat8 ties away from zero. `hybrid` exists for hifloat8 alone.
enum class RoundMode : std::int32_t { round = 0, floor = 1, ceil = 2, trunc = 3, hybrid = 4 };

enum class ScaleOp : std::int32_t { divide = 0, multiply = 1 };

// Why a call was refused. Everything after `invalid_argument` is a Trap path of the source kernels.
enum class Reason : std::int32_t {
  ok = 0,
  invalid_argument = 1,
  no_groups = 2,
  group_index_negative = 3,
  group_index_exceeds_rows = 4,
  group_index_decreasing = 5,
  group_index_last_mismatch = 6,
  group_size_not_multiple_of_32 = 7,
  narrow_int4 = 8,
  narrow_odd_rows = 9,
};

// A refused call has written nothing.
struct [[nodiscard]] Status {
  Reason reason = Reason::ok;
  std::int64_t position = -1;  // The first entry of group_index that breaks the rule; -1 for other reasons.
  const char* message = "";    // Static storage.

  [[nodiscard]] constexpr bool ok() const { return reason == Reason::ok; }
};

// Contiguous, row-major, little-endian, aligned to its element. A view owns neither its data nor its shape.
struct TensorView {
  const void* data = nullptr;
  DType dtype = DType::float32;
  std::span<const std::int64_t> shape;
};

struct MutableTensorView {
  void* data = nullptr;
  DType dtype = DType::float32;
  std::span<const std::int64_t> shape;
};

}  // namespace quantfuzz

#endif  // QUANTFUZZ_TYPES_H
