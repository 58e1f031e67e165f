// Helpers for ranges and integers that the C++20 library lacks.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <string>

namespace quantfuzz::oracle {

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

// The first element whose `key` equals `value`, or null.
template <class Range, class Value, class Key>
auto* find_by(Range&& range, const Value& value, Key key) {
  const auto found = std::ranges::find(range, value, key);
  return found == std::ranges::end(range) ? nullptr : &*found;
}

template <class Range, class Text = std::identity>
std::string joined(const Range& range, std::string_view separator, Text text = {}) {
  return fmt::to_string(fmt::join(range | std::views::transform(text), separator));
}

inline double ratio(std::integral auto part, std::integral auto whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace quantfuzz::oracle
