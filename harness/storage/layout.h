// The ways in which a kernel may store a tensor. docs/storage.md says where each puts an element.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace quantfuzz::harness {

struct Layout {
  enum Kind : std::uint8_t {
    dense,
    // For codes, and for integer offsets.
    low_first,
    high_first,
    row_words,
    column_words,
    awq,
    gptq_zeros,
    ggml,
    // For grids of scales or offsets.
    swizzled,
    padded,
    transposed,
  };

  Kind kind = dense;
  // A padded or transposed grid rounds its rows and columns up to multiples of these.
  std::int32_t row_multiple = 1;
  std::int32_t column_multiple = 1;

  // A name, or "padded:RxC" or "transposed:RxC". Throws InputError.
  static Layout parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_for_grids() const { return kind >= swizzled; }
  [[nodiscard]] bool has_words() const { return kind >= row_words && kind <= gptq_zeros; }
  // Whether spare slots belong to no one. In the other layouts they must be 0.
  [[nodiscard]] bool leaves_padding() const { return kind == padded || kind == transposed; }
  bool operator==(const Layout&) const = default;
};

std::span<const std::string_view> layout_names();  // By Layout::Kind.

}  // namespace quantfuzz::harness
