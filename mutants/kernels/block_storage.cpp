#include "mutants/kernels/block_storage.h"

#include <cstring>
#include <string_view>

#include "mutants/fault.h"
#include "mutants/kernels/block_casts.h"

namespace quantfuzz::mutants {
namespace {

using std::uint32_t;
using std::uint8_t;

constexpr Index kGgmlTile = 32;

Index bytes_per_element(int dtype) { return ceil_div(code_bits(dtype), 8); }

uint32_t read_code(const uint8_t* address, Index bytes) {
  uint32_t code = 0;
  std::memcpy(&code, address, bytes);
  return code;
}

uint32_t encode_scale(float value, int dtype) {
  if (dtype != QF_FLOAT8_E8M0FNU) return encode(value, dtype, QF_ROUND, false);
  return std::isnan(value) ? 255 : std::ilogb(value) + 127;
}

Index swizzled_slot(Index row, Index column, Index columns) {
  Index across = ceil_div(columns, 4);
  if (has(Fault::swizzle_width_rounds_down)) across = std::max<Index>(columns / 4, 1);
  Index quarter = row % 128 / 32;
  if (has(Fault::swizzle_quarter_one_bit)) quarter %= 2;
  const Index slot = 512 * (across * (row / 128) + column / 4) + 16 * (row % 32) + 4 * quarter + column % 4;
  return has(Fault::swizzled_slot_16_bits) ? slot % 65536 : slot;
}

}  // namespace

float load_dense(const qf2_tensor& tensor, Index i) {
  const auto* data = static_cast<const uint8_t*>(tensor.data);
  if (tensor.dtype == QF_INT4) return decode(data[i / 2] >> (i % 2 * 4), QF_INT4);
  const Index bytes = bytes_per_element(tensor.dtype);
  return decode_element(read_code(data + i * bytes, bytes), tensor.dtype);
}

CodeStorage::Layout CodeStorage::layout_of(const qf2_tensor& tensor) {
  const std::string_view name = tensor.layout;
  if (name == "high_first") return Layout::high_first;
  if (name == "row_words") return Layout::row_words;
  if (name == "column_words") return Layout::column_words;
  if (name == "awq") return Layout::awq;
  if (name == "ggml") return Layout::ggml;
  return name == "low_first" || tensor.dtype == QF_INT4 ? Layout::low_first : Layout::whole_bytes;
}

CodeStorage::CodeStorage(const qf2_tensor& tensor)
    : tensor_(tensor),
      data_(static_cast<uint8_t*>(tensor.data)),
      layout_(layout_of(tensor)),
      bits_(code_bits(tensor.dtype)),
      columns_(tensor.shape[tensor.rank - 1]) {
  if (layout_ == Layout::ggml) block_bytes_ = tensor.bytes / (tensor.count / kGgmlTile);
  const bool words = layout_ == Layout::row_words || layout_ == Layout::column_words;
  if (words && is_signed_element(tensor.dtype)) bias_ = 1U << (bits_ - 1);
  if (has(Fault::int8_words_unbiased) && bits_ == 8) bias_ = 0;
}

uint8_t* CodeStorage::block(Index tile) const {
  if (layout_ != Layout::ggml) return nullptr;
  return data_ + (has(Fault::block_offset_16_bits) ? tile * block_bytes_ % 65536 : tile * block_bytes_);
}

Index CodeStorage::bit_position(Index i) const {
  if (layout_ == Layout::whole_bytes) return i * round_up(bits_, 8);
  const Index row = i / columns_;
  const Index column = i % columns_;
  const Index per_word = 32 / bits_;
  switch (layout_) {
    case Layout::high_first: {
      const bool lone = has(Fault::lone_last_nibble_low) && i % 2 == 0 && i == tensor_.count - 1;
      return lone ? i * 4 : (i ^ 1) * 4;
    }
    case Layout::row_words: return row * round_up(columns_, per_word) * bits_ + column * bits_;
    case Layout::column_words: {
      Index place = row % per_word;
      const Index rows = tensor_.shape[0];
      if (has(Fault::partial_word_shifted_up) && row >= rows / per_word * per_word)
        place += per_word - rows % per_word;
      return (row / per_word * columns_ + column) * 32 + place * bits_;
    }
    case Layout::awq: {
      const bool in_order = has(Fault::awq_partial_word_in_order) && column >= columns_ / 8 * 8;
      const Index place = in_order ? column % 8 : column % 8 / 2 + column % 2 * 4;
      return (row * ceil_div(columns_, 8) + column / 8) * 32 + place * 4;
    }
    case Layout::ggml: {
      const Index j = i % kGgmlTile;
      const Index codes = (block(i / kGgmlTile) - data_ + block_bytes_) * 8 - kGgmlTile * bits_;
      const bool in_order = bits_ == 8 || has(Fault::ggml_nibbles_adjacent);
      return codes + (in_order ? j * bits_ : j % 16 * 8 + j / 16 * 4);
    }
    default:
      if (has(Fault::odd_rows_start_on_byte)) return (row * (columns_ * bits_ / 8) * 8) + column * bits_;
      return i * bits_;
  }
}

uint32_t CodeStorage::load(Index i) const {
  const Index position = bit_position(i);
  const uint32_t bytes = read_code(data_ + position / 8, ceil_div(bits_, 8));
  return (bytes >> position % 8 & ((1U << bits_) - 1)) ^ bias_;
}

void CodeStorage::clear_spare_bits() const {
  if (layout_ == Layout::whole_bytes || has(Fault::spare_bits_not_cleared)) return;
  std::memset(data_, has(Fault::spare_slots_biased) && bits_ == 4 ? 0x88 : 0, tensor_.bytes);
}

void CodeStorage::store(Index i, uint32_t code) const {
  const Index position = bit_position(i);
  uint8_t* address = data_ + position / 8;
  const uint32_t mask = (1U << bits_) - 1;
  if (!(has(Fault::int2_byte_sign_extended) && bits_ == 2)) code = (code ^ bias_) & mask;
  if (layout_ == Layout::whole_bytes) {
    std::memcpy(address, &code, ceil_div(bits_, 8));
    return;
  }
  if (has(Fault::last_two_bit_byte_dropped) && bits_ == 2 && tensor_.count % 4 == 3 && i == tensor_.count - 1)
    return;
  const Index shift = position % 8;
  // Within a tile the even element is stored first, so a whole-byte store loses a code only where tiles meet.
  const bool whole_byte = has(Fault::tile_edge_clears_nibble) && shift == 0;
  *address = (whole_byte ? 0 : *address & ~(mask << shift)) | code << shift;
}

GridStorage::Layout GridStorage::layout_of(const qf2_tensor& tensor) {
  const std::string_view name = tensor.layout;
  if (tensor.bytes == 0 || name == "ggml") return Layout::in_blocks;
  if (name == "swizzled") return Layout::swizzled;
  return name == "dense" || tensor.rank != 2 ? Layout::dense : Layout::strided;
}

GridStorage::GridStorage(const qf2_tensor& tensor, const CodeStorage& codes, Index head_byte)
    : tensor_(tensor),
      codes_(codes),
      layout_(layout_of(tensor)),
      head_byte_(head_byte),
      stored_dtype_(layout_ == Layout::in_blocks && head_byte == kOffsetInHead ? QF_FLOAT16 : tensor.dtype),
      element_bytes_(bytes_per_element(stored_dtype_)) {}

Index GridStorage::slot(Index tile) const {
  if (tensor_.count == 1) return 0;
  if (layout_ == Layout::dense) return has(Fault::tile_number_16_bits) ? tile % 65536 : tile;
  const Index columns = tensor_.shape[1];
  const Index row = tile / columns;
  const Index column = tile % columns;
  if (layout_ == Layout::swizzled) return swizzled_slot(row, column, columns);
  if (has(Fault::unpadded_scale_stride)) return tile;
  if (has(Fault::transposed_stride_unpadded)) return row + column * tensor_.shape[0];
  return row * tensor_.strides[0] + column * tensor_.strides[1];
}

uint8_t* GridStorage::address(Index tile) const {
  if (layout_ == Layout::in_blocks) return codes_.block(tile) + head_byte_;
  return static_cast<uint8_t*>(tensor_.data) + slot(tile) * element_bytes_;
}

float GridStorage::load(Index tile) const {
  if (layout_ != Layout::dense)
    return decode_element(read_code(address(tile), element_bytes_), stored_dtype_);
  if (has(Fault::int4_offset_nibble_by_column) && tensor_.dtype == QF_INT4 && tensor_.count > 1) {
    return load_dense(tensor_, tile / 2 * 2 + tile % tensor_.shape[tensor_.rank - 1] % 2);
  }
  return load_dense(tensor_, slot(tile));
}

void GridStorage::clear_spare_slots() const {
  if (has(Fault::scale_padding_cleared)) std::memset(tensor_.data, 0, tensor_.bytes);
  if (layout_ != Layout::swizzled) return;
  if (has(Fault::spare_columns_not_cleared) && tensor_.shape[0] % 128 == 0) return;
  Index bytes = tensor_.bytes;
  if (has(Fault::spare_slots_cleared_once)) bytes = std::min(bytes, 512 * ceil_div(tensor_.shape[1], 4));
  std::memset(tensor_.data, 0, bytes);
}

void GridStorage::store(Index tile, float value) const {
  const uint32_t code = encode_scale(value, stored_dtype_);
  std::memcpy(address(tile), &code, element_bytes_);
  if (has(Fault::byte_scales_stored_in_words) && tile == tensor_.count - 1) {
    store_back(tensor_.data, round_up(tensor_.bytes, 4));
  }
}

}  // namespace quantfuzz::mutants
