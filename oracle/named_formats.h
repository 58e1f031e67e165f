// Names that people know, such as mxfp4. Each stands for an operator, a filter and a recipe.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace quantfuzz::oracle {

struct NamedFormat {
  std::string name;
  std::string_view op;
  std::string filter;  // Each key has one value.
  std::string_view recipe;
};

// Each format's quantizer, then its inverse, whose name ends in "-dequant".
std::span<const NamedFormat> named_formats();

}  // namespace quantfuzz::oracle
