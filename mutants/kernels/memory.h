// Loads and stores of tensor elements.
#pragma once

#include <cstring>

#include "mutants/fault.h"
#include "mutants/kernels/casts.h"
#include "mutants/kernels/machine.h"

namespace quantfuzz::mutants {

inline Index bits_per_element(int dtype) {
  switch (dtype) {
    case QF_INT4: return 4;
    case QF_FLOAT16:
    case QF_BFLOAT16: return 16;
    case QF_FLOAT32:
    case QF_INT32: return 32;
    case QF_INT64: return 64;
    default: return 8;
  }
}

inline Index bytes_of(const qf_tensor& tensor, Index elements) {
  return elements * bits_per_element(tensor.dtype) / 8;
}

inline std::uint8_t* address_of(const qf_tensor& tensor, Index i) {
  return static_cast<std::uint8_t*>(tensor.data) + bytes_of(tensor, i);
}

template <typename T>
T read_element(const qf_tensor& tensor, Index i) {
  T value;
  std::memcpy(&value, static_cast<const char*>(tensor.data) + i * Index{sizeof(T)}, sizeof(T));
  return value;
}

inline std::uint32_t load_code(const qf_tensor& tensor, Index i) {
  switch (bits_per_element(tensor.dtype)) {
    case 4: return read_element<std::uint8_t>(tensor, i / 2) >> (i % 2 * 4) & 0xF;
    case 8: return read_element<std::uint8_t>(tensor, i);
    case 16: return read_element<std::uint16_t>(tensor, i);
    default: return read_element<std::uint32_t>(tensor, i);
  }
}

inline float load(const qf_tensor& tensor, Index i) { return decode(load_code(tensor, i), tensor.dtype); }

inline void store_code(const qf_tensor& tensor, Index i, std::uint32_t code) {
  std::uint8_t* address = address_of(tensor, i);
  switch (bits_per_element(tensor.dtype)) {
    case 4: *address = i % 2 == 0 ? (*address & 0xF0) | (code & 0xF) : (*address & 0xF) | code << 4; break;
    case 8: *address = code; break;
    case 16: std::memcpy(address, &code, 2); break;
    default: std::memcpy(address, &code, 4);
  }
}

// Stores the first `count` lanes. For int4, `first` and `count` are even.
inline void store_codes(const qf_tensor& tensor, Index first, const Codes& codes, Index count) {
  if (tensor.dtype != QF_INT4) {
    for (Index lane = 0; lane < count; ++lane) store_code(tensor, first + lane, codes[lane]);
    return;
  }
  for (Index lane = 0; lane < count; lane += 2) {
    std::uint32_t low = codes[lane];
    std::uint32_t high = codes[lane + 1];
    if (has(Fault::nibbles_swapped)) std::swap(low, high);
    if (!has(Fault::low_nibble_spills)) low &= 0xF;
    std::uint8_t* address = address_of(tensor, first + lane);
    *address = low | high << 4 | (has(Fault::nibbles_ored_in) ? *address : 0);
  }
}

}  // namespace quantfuzz::mutants
