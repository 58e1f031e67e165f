#include "harness/storage/layout.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "harness/base/input_error.h"

namespace quantfuzz::harness {

std::span<const std::string_view> layout_names() {
  static constexpr std::array<std::string_view, Layout::transposed + 1> kNames = {
      "dense",      "low_first", "high_first", "row_words", "column_words", "awq",
      "gptq_zeros", "ggml",      "swizzled",   "padded",    "transposed"};
  return kNames;
}

Layout Layout::parse(std::string_view text) {
  constexpr std::int32_t kMaxMultiple = 1024;
  const std::string_view name = text.substr(0, text.find(':'));
  const auto names = layout_names();
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw InputError("unknown layout '{}'; the layouts are {}", name, fmt::join(names, ", "));
  Layout layout{static_cast<Kind>(found - names.begin())};
  if (name == text && layout.kind != padded) return layout;
  if (!layout.leaves_padding()) throw InputError("the layout {} takes no sizes", name);

  const char* at = text.data() + name.size();
  const char* end = text.data() + text.size();
  const auto read = [&](char before, std::int32_t& multiple) {
    if (at == end || *at != before) return false;
    multiple = 0;
    at = std::from_chars(at + 1, end, multiple).ptr;
    return multiple >= 1 && multiple <= kMaxMultiple;
  };
  if (!read(':', layout.row_multiple) || !read('x', layout.column_multiple) || at != end) {
    throw InputError(
        "write the layout as {}:RxC, to round the rows up to a multiple of R and the columns of C, "
        "each 1 to {}",
        name, kMaxMultiple);
  }
  return layout;
}

std::string Layout::text() const {
  const std::string_view name = layout_names()[kind];
  const bool has_sizes = kind == padded || row_multiple > 1 || column_multiple > 1;
  return has_sizes ? fmt::format("{}:{}x{}", name, row_multiple, column_multiple) : std::string(name);
}

}  // namespace quantfuzz::harness
