// Works out a filter for a kernel that declines calls at run time, from those that it took and declined.
#pragma once

#include <set>

#include "harness/case/filter.h"

namespace quantfuzz::harness {

struct LearnedFilter {
  // Each admits every call that was taken, and is the only one to rule out some call that was declined.
  std::vector<std::string> terms;
  std::vector<std::string> declined_values;  // Likewise for classes of values: "NaN in x".
  // Whether a call was declined although the terms admit it, and its dtypes and modes were taken in others.
  bool has_exceptions = false;
};

// No call may be invalid_argument.
class FilterLearner {
 public:
  void add_taken(const Call& call);
  // A call that is declined whatever its values are.
  void add_declined(const Call& call);
  // A call that would be taken with other values.
  void add_declined_values(const Call& call);

  [[nodiscard]] bool has_taken() const { return op_ != nullptr; }
  [[nodiscard]] LearnedFilter learn() const;

 private:
  // All that a filter can test of a call, apart from its values.
  struct Traits {
    explicit Traits(const Call& call);
    [[nodiscard]] std::vector<std::int64_t> signature() const;
    auto operator<=>(const Traits&) const = default;

    std::vector<std::int64_t> keys;  // In the order of filter_keys().
    std::string block;
    std::int64_t width;
    std::int64_t count;
  };
  struct Term;

  [[nodiscard]] std::vector<Term> candidate_terms() const;
  [[nodiscard]] std::vector<std::string> declined_value_classes() const;

  // Of the calls that were taken.
  const Operator* op_ = nullptr;
  std::vector<std::set<std::int64_t>> values_{filter_keys().size()};
  std::set<std::vector<std::int64_t>> signatures_;
  std::set<std::string> blocks_;
  std::int64_t row_multiple_ = 0;
  std::int64_t min_elements_ = INT64_MAX;
  std::int64_t max_elements_ = 0;
  std::uint64_t value_classes_ = 0;  // A bit for each class of values in each input.

  std::set<Traits> declined_;
  std::set<std::uint64_t> declined_value_classes_;
};

}  // namespace quantfuzz::harness
