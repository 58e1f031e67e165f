// Loads and stores of codes, scales and offsets, in the layout that each tensor names.
#pragma once

#include <cstdint>

#include "mutants/kernels/machine.h"
#include "quantfuzz/plugin2.h"

namespace quantfuzz::mutants {

// Element i of a dense tensor.
float load_dense(const qf2_tensor& tensor, Index i);

// The quantized tensor, by flat logical index. It must not be empty.
class CodeStorage {
 public:
  explicit CodeStorage(const qf2_tensor& tensor);

  [[nodiscard]] std::uint32_t load(Index i) const;
  // Comes before the first store, which leaves the other bits of its byte as they are.
  void clear_spare_bits() const;
  void store(Index i, std::uint32_t code) const;

  // The start of a tile's ggml block, or null in any other layout.
  [[nodiscard]] std::uint8_t* block(Index tile) const;

 private:
  enum class Layout { whole_bytes, low_first, high_first, row_words, column_words, awq, ggml };

  static Layout layout_of(const qf2_tensor& tensor);
  [[nodiscard]] Index bit_position(Index i) const;

  const qf2_tensor& tensor_;
  std::uint8_t* data_;
  Layout layout_;
  int bits_;
  Index columns_;
  Index block_bytes_ = 0;
  std::uint32_t bias_ = 0;  // Word layouts hold a signed code with its top bit inverted.
};

// A scale or an offset, by the flat index of its tile. One element serves every tile.
class GridStorage {
 public:
  // `head_byte` is where the value lies in a ggml block.
  GridStorage(const qf2_tensor& tensor, const CodeStorage& codes, Index head_byte);

  [[nodiscard]] float load(Index tile) const;
  void clear_spare_slots() const;
  // Rounds nothing: the dtype must hold the value.
  void store(Index tile, float value) const;

 private:
  enum class Layout { dense, strided, swizzled, in_blocks };

  static Layout layout_of(const qf2_tensor& tensor);
  [[nodiscard]] Index slot(Index tile) const;
  [[nodiscard]] std::uint8_t* address(Index tile) const;

  const qf2_tensor& tensor_;
  const CodeStorage& codes_;
  Layout layout_;
  Index head_byte_;
  int stored_dtype_;  // A ggml block holds its offset as float16, whatever the logical dtype.
  Index element_bytes_;
};

constexpr Index kScaleInHead = 0;
constexpr Index kOffsetInHead = 2;

}  // namespace quantfuzz::mutants
