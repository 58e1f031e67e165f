#pragma once

#include "fuzz/parsers/parser_target.h"
#include "harness/files/tensor_file.h"

namespace quantfuzz::harness {

// A slow reference reader: one element, byte by byte, straight from the file format's definition.
inline std::uint64_t stored_bits(const StoredArray& array, std::int64_t index) {
  if (array.fortran_order) {
    std::int64_t stored = 0;
    for (auto dim = array.shape.rbegin(); dim != array.shape.rend(); index /= *dim++)
      stored = stored * *dim + index % *dim;
    index = stored;
  }
  std::uint64_t bits = 0;
  for (int i = 0; i < array.item_bytes; ++i) {
    const int byte = array.big_endian ? i : array.item_bytes - 1 - i;
    bits = bits << 8 | static_cast<unsigned char>(array.bytes[index * array.item_bytes + byte]);
  }
  return bits;
}

inline void try_tensor_file(const TensorLocation& location, std::string_view bytes) {
  const auto file = unless_refused([&] { return TensorFile(location, {nullptr, bytes}); });
  if (!file) return;
  const StoredArray& array = *file->header();
  for (const TensorRequest& request :
       {TensorRequest{}, {DType::hifloat8}, {DType::bfloat16}, {DType::int4}, {DType::int4, array.shape}}) {
    const auto tensor = unless_refused([&] { return file->read(request); });
    if (!tensor) continue;
    const std::int64_t per_item = tensor->count() / std::max<std::int64_t>(element_count(array.shape), 1);
    for (std::int64_t i = 0; i < tensor->count(); ++i) {
      const std::uint64_t item = stored_bits(array, i / per_item);
      require(tensor->bits(i) == (item >> (4 * (i % per_item)) & bit_mask(tensor->dtype())),
              "each element is the file's");
    }
    const std::string written = npy_file_bytes(*tensor, false);
    require(
        TensorFile({"written.npy"}, {nullptr, written}).read({tensor->dtype(), tensor->shape()}) == *tensor,
        "a tensor that is written reads back the same");
  }
}

}  // namespace quantfuzz::harness
