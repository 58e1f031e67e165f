// Which cases a kernel supports, or a user wants: "x=float32,float16 y_dtype=int8 offset=none".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/case/case.h"

namespace quantfuzz::harness {

// A property of a call that a filter can test: an input's dtype, an attribute, the granularity or the rank.
struct FilterKey {
  static constexpr std::int64_t kNone = -1;  // The dtype of an input that is absent.

  std::string_view name;
  std::optional<std::size_t> input;  // The input's slot, if the key is a dtype.
  const Attribute* attribute = nullptr;

  // The key's value in this call. For the granularity, the call must not be invalid_argument.
  [[nodiscard]] std::int64_t of(const Call& call) const;
  [[nodiscard]] bool applies_to(const Operator& op) const;
  [[nodiscard]] std::string text(std::int64_t value) const;
};

std::span<const FilterKey> filter_keys();

// Each level includes the ones after it.
enum class DataRange : std::uint8_t {
  any,
  finite,    // No Inf or NaN among the inputs.
  ordinary,  // Also no subnormals, moderate positive scales, and results not far beyond the output's range.
};

class Filter {
 public:
  Filter() = default;
  explicit Filter(std::string_view text);  // Throws InputError.

  // Admits only what both admit.
  [[nodiscard]] Filter narrowed(const Filter& other) const;

  [[nodiscard]] bool allows(std::string_view key, std::int64_t value) const;
  // The values that the filter allows for a key; nothing if it does not restrict that key.
  [[nodiscard]] std::optional<std::vector<std::int64_t>> allowed(std::string_view key) const;
  // Looks at the values too, if `data` limits them.
  [[nodiscard]] bool admits(const Call& call) const;

  // The first version of the contract that has everything that the filter names. Naming something is how a
  // kernel asks for a version after the first.
  [[nodiscard]] int version() const;

  [[nodiscard]] DataRange data() const { return data_; }
  [[nodiscard]] std::int64_t row_multiple() const { return row_multiple_; }
  [[nodiscard]] std::int64_t min_elements() const { return min_elements_; }
  [[nodiscard]] std::int64_t max_elements() const { return max_elements_; }

 private:
  struct Clause {
    const FilterKey* key;
    std::vector<std::int64_t> values;
  };
  void add_clause(std::string_view name, std::string_view values);
  [[nodiscard]] bool admits_size(const Tensor& x) const;

  std::vector<Clause> clauses_;
  DataRange data_ = DataRange::any;
  std::int64_t row_multiple_ = 1;
  std::int64_t min_elements_ = 0;
  std::int64_t max_elements_ = INT64_MAX;
};

}  // namespace quantfuzz::harness
