// Names that people know, such as mxfp4. Each stands for an operator, a filter and a recipe.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace quantfuzz::harness {

struct NamedFormat {
  std::string name;
  std::string_view op;
  std::string filter;  // Each key has one value.
  std::string_view recipe;

  // `filter`, and then `own`, whose clauses replace those with the same key.
  [[nodiscard]] std::string filter_with(std::string_view own) const;
  // The filter's value for a key, or "".
  [[nodiscard]] std::string_view value_of(std::string_view key) const;
};

// Each format's quantizer, then its inverse, whose name ends in "-dequant".
std::span<const NamedFormat> named_formats();
// Null if the word names no format.
const NamedFormat* find_named_format(std::string_view word);

}  // namespace quantfuzz::harness
