// Where each element of one logical tensor lies in a buffer.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "harness/storage/layout.h"
#include "oracle/operator.h"

namespace quantfuzz::harness {

inline constexpr std::int64_t kGgmlTile = 32;  // Elements in one ggml block.

class Packing {
 public:
  struct Unpacked {
    oracle::Tensor tensor;
    std::optional<std::int64_t> dirty_byte;  // The first whose spare bits or padding are wrong.
  };

  // `kind` tells the parts of a ggml block apart, and `ggml_bytes` is the size of that block. Requires that
  // can_hold() the dtype.
  Packing(Layout layout, oracle::TensorType type, oracle::TensorKind kind = oracle::TensorKind::data,
          std::int64_t ggml_bytes = 0);
  // For a buffer of `size` bytes from a file or an array, whose size tells which ggml block it has, but for
  // Q4_1, which `has_minimum`. Throws InputError if the layout cannot hold the tensor, or needs another size.
  static Packing of_buffer(Layout layout, const oracle::TensorType& type, oracle::TensorKind kind,
                           std::int64_t size, bool has_minimum = false);
  static bool can_hold(Layout layout, DType dtype);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const oracle::TensorType& type() const { return type_; }
  // The buffer as the array that a library keeps: int32 words, bytes, or a padded grid.
  [[nodiscard]] const oracle::TensorType& stored_type() const { return stored_; }
  [[nodiscard]] std::int64_t bytes() const;
  // Whether every bit pattern of the buffer is the tensor as it stands, so that nothing needs converting.
  [[nodiscard]] bool is_plain() const;
  // In elements: from one row to the next, and from one column to the next.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> strides() const;

  // Writes the elements' bits, and leaves all others.
  void pack(const oracle::Tensor& tensor, std::byte* buffer) const;
  // Spare bits are checked, except among ggml blocks, which have none. Padding is checked only if `fill` is
  // given, and must still hold that.
  [[nodiscard]] Unpacked unpack(const std::byte* buffer, std::optional<std::byte> fill = {}) const;

 private:
  template <class Visit>
  void for_each_place(const Visit& visit) const;
  [[nodiscard]] std::optional<std::int64_t> first_dirty_byte(const std::byte* buffer,
                                                             std::byte background) const;

  Layout layout_;
  oracle::TensorType type_;
  oracle::TensorType stored_;
  oracle::TensorKind kind_;
  std::int64_t ggml_bytes_;
  std::int64_t rows_;
  std::int64_t columns_;
  int width_;               // Of an element in the buffer, in bits.
  std::uint32_t bias_ = 0;  // What the buffer adds to a code, modulo 2^width.
};

}  // namespace quantfuzz::harness
