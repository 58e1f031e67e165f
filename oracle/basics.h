// One-line helpers for ranges and integers that the C++20 library lacks.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <string>

namespace quantfuzz::oracle {

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <class Range>
std::string joined(const Range& range, std::string_view separator) {
  return fmt::to_string(fmt::join(range, separator));
}

inline double ratio(std::integral auto part, std::integral auto whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace quantfuzz::oracle
