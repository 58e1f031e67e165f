// Finds what is unusual about every failure of one finding. A run's cases are drawn independently, so a rare
// trait that they all have is seldom chance.
#pragma once

#include <map>

#include "harness/judge/verdict.h"

namespace quantfuzz::harness {

class CommonTraits {
 public:
  void add(const Case& input, const Recipe& recipe, const Failure& failure);
  // Such as "x is NaN". Empty if the failures share nothing unusual, or are too few to tell.
  [[nodiscard]] std::string text() const;

 private:
  // What one operand was in each failure, or the value that was to be cast.
  struct Quantity {
    void add(double value, DType dtype);
    // What follows "is" in a sentence, or "".
    [[nodiscard]] std::string text() const;

    std::int64_t count = 0;
    std::int64_t nans = 0;
    std::int64_t negatives = 0;
    std::int64_t subnormals = 0;
    double least = kInfinity;  // Of the sizes.
    double most = 0;
  };

  void add_element(const Case& input, const Recipe& recipe, const Mismatch& mismatch);
  [[nodiscard]] std::string values_text() const;
  [[nodiscard]] std::string calls_text() const;

  std::int64_t count_ = 0;
  std::map<std::string_view, Quantity> operands_;
  Quantity exact_;
  std::int64_t ties_ = 0;
  std::int64_t near_ties_ = 0;
  std::int64_t out_of_range_ = 0;
  std::uint32_t shapes_ = UINT32_MAX;  // As Features::shapes.
  std::int64_t with_empty_group_ = 0;
  std::int64_t fewest_groups_ = INT64_MAX;
  std::int64_t least_group_size_ = INT64_MAX;
};

}  // namespace quantfuzz::harness
