#include "harness/storage/packing.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "harness/base/input_error.h"
#include "oracle/basics.h"

namespace quantfuzz::harness {

using namespace oracle;

namespace {

std::int64_t divided_up(std::int64_t value, std::int64_t by) { return (value + by - 1) / by; }
std::int64_t rounded_up(std::int64_t value, std::int64_t multiple) {
  return divided_up(value, multiple) * multiple;
}

// The sizes of the ggml blocks in which a tensor of this kind and dtype may lie.
std::vector<std::int64_t> ggml_block_sizes(TensorKind kind, DType dtype, bool has_minimum) {
  const std::int64_t q4_bytes = has_minimum ? 20 : 18;
  if (kind == TensorKind::offset)
    return dtype == DType::float16 || dtype == DType::float32 ? std::vector<std::int64_t>{20}
                                                              : std::vector<std::int64_t>{};
  if (kind == TensorKind::scale && dtype == DType::float16) return {34, q4_bytes};
  if (dtype == (kind == TensorKind::scale ? DType::float8_e8m0fnu : DType::float4_e2m1fn)) return {17};
  if (kind == TensorKind::data && dtype == DType::int8) return {34};
  if (kind == TensorKind::data && dtype == DType::uint4) return {q4_bytes};
  return {};
}

std::uint32_t read_bits(const std::byte* buffer, std::int64_t bit, int width) {
  const std::byte* first = buffer + (bit >> 3);
  if (width <= 8) return std::to_integer<std::uint32_t>(*first) >> (bit & 7) & ((1U << width) - 1);
  std::uint32_t value = 0;
  std::memcpy(&value, first, width / 8);
  return value;
}

void write_bits(std::byte* buffer, std::int64_t bit, int width, std::uint32_t value) {
  std::byte* first = buffer + (bit >> 3);
  if (width > 8) return static_cast<void>(std::memcpy(first, &value, width / 8));
  const auto mask = static_cast<std::byte>(((1U << width) - 1) << (bit & 7));
  *first = (*first & ~mask) | (static_cast<std::byte>(value << (bit & 7)) & mask);
}

}  // namespace

bool Packing::can_hold(Layout layout, DType dtype) {
  const int bits = info(dtype).bits;
  if (layout.kind == Layout::low_first) return bits != 6;
  if (layout.kind == Layout::high_first) return bits == 4;
  if (layout.has_words()) return is_integer(dtype) && (layout.kind == Layout::awq ? bits == 4 : bits <= 8);
  return !layout.is_for_grids() || (bits >= 8 && bits <= 32);
}

Packing::Packing(Layout layout, TensorType type, TensorKind kind, std::int64_t ggml_bytes)
    : layout_(layout),
      type_(std::move(type)),
      stored_(type_),
      kind_(kind),
      ggml_bytes_(ggml_bytes),
      rows_(row_count(type_.shape)),
      columns_(type_.shape.empty() ? 1 : type_.shape.back()),
      width_(info(type_.dtype).bits) {
  const auto with_last = [&](std::int64_t length) {
    Shape shape = type_.shape.empty() ? Shape{1} : type_.shape;
    shape.back() = length;
    return shape;
  };
  if (layout_.has_words())
    bias_ = (lowest_value(type_.dtype) < 0 ? 1U << (width_ - 1) : 0) -
            (layout_.kind == Layout::gptq_zeros ? 1 : 0);
  const std::int64_t padded_rows = rounded_up(rows_, layout_.row_multiple);
  const std::int64_t padded_columns = rounded_up(columns_, layout_.column_multiple);
  switch (layout_.kind) {
    case Layout::dense: break;
    case Layout::low_first:
    case Layout::high_first:
      if (width_ >= 8) break;
      stored_ = {DType::uint8, columns_ * width_ % 8 == 0 ? with_last(columns_ * width_ / 8)
                                                          : Shape{divided_up(rows_ * columns_ * width_, 8)}};
      break;
    case Layout::row_words:
    case Layout::awq:
    case Layout::gptq_zeros: stored_ = {DType::int32, with_last(divided_up(columns_ * width_, 32))}; break;
    case Layout::column_words: stored_ = {DType::int32, {divided_up(rows_ * width_, 32), columns_}}; break;
    case Layout::ggml:
      stored_ = {DType::uint8,
                 with_last(columns_ / (kind_ == TensorKind::data ? kGgmlTile : 1) * ggml_bytes_)};
      if (kind_ == TensorKind::offset) width_ = 16;
      break;
    case Layout::swizzled: stored_.shape = {rounded_up(rows_, 128) * rounded_up(columns_, 4)}; break;
    case Layout::padded: stored_.shape = {padded_rows, padded_columns}; break;
    case Layout::transposed: stored_.shape = {padded_columns, padded_rows}; break;
  }
}

Packing Packing::of_buffer(Layout layout, const TensorType& type, TensorKind kind, std::int64_t size,
                           bool has_minimum) {
  const bool is_ggml = layout.kind == Layout::ggml;
  const std::vector<std::int64_t> blocks =
      is_ggml ? ggml_block_sizes(kind, type.dtype, has_minimum) : std::vector<std::int64_t>{0};
  if (blocks.empty() || !can_hold(layout, type.dtype))
    throw InputError("the layout {} cannot hold {}", layout.text(), name(type.dtype));
  if (is_ggml && kind == TensorKind::data && (type.shape.empty() || type.shape.back() % kGgmlTile != 0))
    throw InputError("the layout ggml needs rows of a multiple of {}, and the shape is {}", kGgmlTile,
                     type.shape);
  // Padding can multiply a size, which must not overflow.
  if (element_count(type.shape) > std::int64_t{1} << 36)
    throw InputError("shape {} is too large", type.shape);
  std::vector<std::int64_t> sizes;
  for (const std::int64_t block : blocks) {
    Packing packing(layout, type, kind, block);
    if (sizes.emplace_back(packing.bytes()) == size) return packing;
  }
  throw InputError("has {} bytes, and {} {} in the layout {} needs {}", size, name(type.dtype), type.shape,
                   layout.text(), fmt::join(sizes, " or "));
}

std::int64_t Packing::bytes() const { return byte_size(stored_.dtype, element_count(stored_.shape)); }

bool Packing::is_plain() const {
  if (layout_.kind != Layout::dense) return layout_.kind == Layout::low_first && width_ >= 8;
  return width_ >= 8 || (is_packed(type_.dtype) && rows_ * columns_ % 2 == 0);
}

std::pair<std::int64_t, std::int64_t> Packing::strides() const {
  if (layout_.kind == Layout::transposed) return {1, stored_.shape[1]};
  return {std::max<std::int64_t>(layout_.kind == Layout::padded ? stored_.shape[1] : columns_, 1), 1};
}

// Calls visit(index, first bit) for each element, in row-major order.
template <class Visit>
void Packing::for_each_place(const Visit& visit) const {
  using Index = std::int64_t;
  const Index width = width_;
  const Index columns = columns_;
  const auto each = [&](auto bit_of) {
    for (Index row = 0, i = 0; row < rows_ && columns > 0; ++row) {
      for (Index column = 0; column < columns; ++column, ++i) visit(i, bit_of(i, row, column));
    }
  };
  const Index row_bits = rounded_up(columns * width, 32);
  const auto [row_stride, column_stride] = strides();
  switch (layout_.kind) {
    case Layout::dense:
      return each([stride = info(type_.dtype).stored_bits](Index i, Index, Index) { return i * stride; });
    case Layout::low_first: return each([=](Index i, Index, Index) { return i * width; });
    case Layout::high_first: return each([](Index i, Index, Index) { return (i ^ 1) * 4; });
    case Layout::row_words:
    case Layout::gptq_zeros: return each([=](Index, Index r, Index c) { return r * row_bits + c * width; });
    case Layout::column_words:
      return each(
          [=](Index, Index r, Index c) { return (r * width / 32 * columns + c) * 32 + r * width % 32; });
    case Layout::awq:
      return each(
          [=](Index, Index r, Index c) { return r * row_bits + c / 8 * 32 + c % 2 * 16 + c % 8 / 2 * 4; });
    case Layout::ggml:
      return each([&](Index i, Index, Index) {
        if (kind_ != TensorKind::data) return 8 * i * ggml_bytes_ + (kind_ == TensorKind::offset ? 16 : 0);
        const Index j = i % kGgmlTile;
        const Index block_end = 8 * (i / kGgmlTile + 1) * ggml_bytes_;
        return block_end - kGgmlTile * width + (width == 8 ? 8 * j : j % 16 * 8 + j / 16 * 4);
      });
    case Layout::swizzled:
      return each([=, across = divided_up(columns, 4)](Index, Index r, Index c) {
        return (512 * (across * (r / 128) + c / 4) + 16 * (r % 32) + 4 * (r % 128 / 32) + c % 4) * width;
      });
    case Layout::padded:
    case Layout::transposed:
      return each([=, down = row_stride, across = column_stride](Index, Index r, Index c) {
        return (r * down + c * across) * width;
      });
  }
}

void Packing::pack(const Tensor& tensor, std::byte* buffer) const {
  if (is_plain() || (layout_.kind == Layout::dense && !is_packed(type_.dtype))) return tensor.copy_to(buffer);
  // A ggml block keeps a float32 offset as float16.
  const Tensor values = width_ < info(type_.dtype).bits ? converted(tensor, DType::float16) : tensor;
  std::array<std::uint32_t, 256> codes{};
  for_each_place([&codes, &values, buffer, width = width_, bias = bias_](std::int64_t i, std::int64_t bit) {
    if (i % 256 == 0) values.read(i, std::span(codes).first(std::min<std::int64_t>(256, values.count() - i)));
    write_bits(buffer, bit, width, codes[i % 256] + bias);
  });
}

std::optional<std::int64_t> Packing::first_dirty_byte(const std::byte* buffer, std::byte background) const {
  const std::span all(buffer, bytes());
  const auto place_of = [](const auto& range, const auto& is_dirty) -> std::optional<std::int64_t> {
    const auto found = std::ranges::find_if(range, is_dirty);
    return found != range.end() ? std::optional(found - range.begin()) : std::nullopt;
  };
  if (layout_.kind == Layout::dense && !is_packed(type_.dtype))
    return place_of(all, [width = width_](std::byte each) { return (each >> width) != std::byte{}; });
  if (layout_.kind == Layout::ggml || 8 * bytes() == rows_ * columns_ * width_) return std::nullopt;
  std::vector spare(all.begin(), all.end());
  const std::uint32_t pattern = std::to_integer<std::uint32_t>(background) * 0x01010101;
  for_each_place([to = spare.data(), width = width_, pattern](std::int64_t, std::int64_t bit) {
    write_bits(to, bit, width, pattern);
  });
  // bitsandbytes fills a last spare nibble with nf4's code for 0.
  const auto zero = static_cast<std::byte>(encode_nearest(0, type_.dtype));
  if (width_ == 4 && !layout_.has_words() &&
      spare.back() == (layout_.kind == Layout::high_first ? zero : zero << 4))
    spare.back() = {};
  return place_of(spare, [&](std::byte each) { return each != background; });
}

Packing::Unpacked Packing::unpack(const std::byte* buffer, std::optional<std::byte> fill) const {
  if (is_plain()) return {Tensor::borrow(type_.dtype, type_.shape, buffer).owned()};
  const DType dtype = width_ < info(type_.dtype).bits ? DType::float16 : type_.dtype;
  const auto dense = std::make_shared<std::byte[]>(byte_size(dtype, rows_ * columns_));
  if (info(dtype).stored_bits == 8) {
    // The usual case, and so the one worth a loop of its own.
    for_each_place([=, to = dense.get(), mask = static_cast<std::uint32_t>(bit_mask(dtype)), bias = bias_](
                       std::int64_t i, std::int64_t bit) {
      to[i] = static_cast<std::byte>(
          ((std::to_integer<std::uint32_t>(buffer[bit >> 3]) >> (bit & 7)) - bias) & mask);
    });
  } else {
    for_each_place([=, to = dense.get(), width = width_, bias = bias_](std::int64_t i, std::int64_t bit) {
      write_bits(to, i * width, width, read_bits(buffer, bit, width) - bias);
    });
  }
  Unpacked unpacked{converted(Tensor::from_bytes(dtype, type_.shape, {dense, dense.get()}), type_.dtype)};
  if (!layout_.leaves_padding() || fill)
    unpacked.dirty_byte = first_dirty_byte(buffer, layout_.leaves_padding() ? *fill : std::byte{});
  return unpacked;
}

}  // namespace quantfuzz::harness
