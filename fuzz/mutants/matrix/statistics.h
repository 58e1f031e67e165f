#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace quantfuzz::mutants {

// The upper one of two middle values; 0 if there are none.
template <class Value>
Value median(std::vector<Value> values) {
  std::sort(values.begin(), values.end());
  return values.empty() ? Value{} : values[values.size() / 2];
}

// The rows of a table: each class in the order of the catalog, and then all of them together.
inline constexpr std::string_view kAllClasses = "all";

template <class Result>
std::vector<std::string_view> table_rows(const std::vector<Result>& results) {
  std::vector<std::string_view> rows;
  for (const Result& result : results) {
    const std::string_view row = result.mutant->fault_class;
    if (std::find(rows.begin(), rows.end(), row) == rows.end()) rows.push_back(row);
  }
  rows.push_back(kAllClasses);
  return rows;
}

template <class Result>
bool is_in_row(const Result& result, std::string_view row) {
  return row == kAllClasses || row == result.mutant->fault_class;
}

}  // namespace quantfuzz::mutants
