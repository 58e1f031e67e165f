// The model's arithmetic, on dense arrays of stored elements. It is written apart from the oracle's and the
// ports', so that the three can check each other.
#pragma once

#include <cstring>

#include "ascendc/api/model.h"

namespace quantfuzz::ascend::model {

// The most elements that one call of a function here may take.
inline constexpr int kChunk = 256;

constexpr std::int64_t bytes_of(Type type, std::int64_t count = 1) { return (count * bits_of(type) + 7) / 8; }
constexpr std::int64_t whole_blocks(std::int64_t bytes) {
  return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
}

template <class T>
T element(const std::uint8_t* array, std::int64_t index) {
  T value;
  std::memcpy(&value, array + index * sizeof value, sizeof value);
  return value;
}
template <class T>
void set_element(std::uint8_t* array, std::int64_t index, T value) {
  std::memcpy(array + index * sizeof value, &value, sizeof value);
}

// Calls `body` with a zero of the unsigned type of that many bytes.
template <class Body>
void with_unsigned(std::int64_t bytes, const Body& body) {
  if (bytes == 1) return body(std::uint8_t{});
  if (bytes == 2) return body(std::uint16_t{});
  if (bytes == 4) return body(std::uint32_t{});
  body(std::uint64_t{});
}

// The same for two widths, of which the first is not the greater.
template <class Body>
void with_widths(std::int64_t narrow, std::int64_t wide, const Body& body) {
  with_unsigned(narrow, [&]<class Narrow>(Narrow) {
    with_unsigned(wide, [&]<class Wide>(Wide) {
      if constexpr (sizeof(Narrow) <= sizeof(Wide)) body(Narrow{}, Wide{});
    });
  });
}

inline void repeat_element(std::uint8_t* to, std::uint64_t bits, std::int64_t bytes, std::int64_t count) {
  with_unsigned(bytes, [=]<class U>(U) {
    for (std::int64_t i = 0; i < count; ++i) set_element(to, i, static_cast<U>(bits));
  });
}

const char* name_of(Type type);

void decode(Type type, const std::uint8_t* from, float* to, int count);         // Of a float type.
void decode(Type type, const std::uint8_t* from, std::int64_t* to, int count);  // Of an integer type.
void encode(Type type, const float* from, std::uint8_t* to, int count, Round round, bool saturate);
void encode(Type type, const std::int64_t* from, std::uint8_t* to, int count, bool saturate);
void encode_progression(Type type, std::uint8_t* to, double first, double step, int count);
void round_to_whole(float* values, int count, Round round);
void convert(Type to_type, std::uint8_t* to, Type from_type, const std::uint8_t* from, int count, Round round,
             bool saturate);

// `to` may be one of the operands. Returns false if the type has no such operation.
bool apply(Op op, Type type, std::uint8_t* to, const std::uint8_t* a, const std::uint8_t* b, int count,
           bool saturate);
constexpr bool reads_destination(Op op) { return op >= Op::mul_add_dst; }
void relate(Relation relation, Type type, bool* to, const std::uint8_t* a, const std::uint8_t* b, int count);

// Reduces `count` elements, at least one, by adding or comparing neighbours in a binary tree. The result
// replaces the first. Returns false as apply() does.
bool fold(Op op, Type type, std::uint8_t* values, std::int64_t count, bool saturate);
// The index of the first element that is `value` or NaN.
std::int64_t index_of(Type type, const std::uint8_t* value, const std::uint8_t* values, std::int64_t count);

}  // namespace quantfuzz::ascend::model
