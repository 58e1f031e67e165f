// What the cases of a run reached: dtypes, modes, shapes, values, traps and tiling keys.
#pragma once

#include <map>

#include "harness/judge/features.h"
#include "harness/subject/subject.h"

namespace quantfuzz::harness {

// Counts the cases that reached each coverage feature.
class Reach {
 public:
  struct Row {
    std::string group;  // "x", "y_dtype", "shape", "value", "trap", ...
    std::string name;
    std::int64_t cases;
    bool claimed = true;  // Whether the subject's filter and recipe leave room for it.
  };

  void add(const Case& input, const Features& features);
  // A row for every feature that the subject's cases could reach, with 0 for those that none did.
  [[nodiscard]] std::vector<Row> rows(const Subject& subject) const;
  // How many of rows() have a count above 0. Much cheaper than rows().
  [[nodiscard]] std::int64_t reached(const Operator& op) const;

 private:
  std::map<std::pair<const FilterKey*, std::int64_t>, std::int64_t> keys_;
  std::array<std::int64_t, kShapeFeatureCount> shapes_{};
  std::array<std::int64_t, kValueFeatureCount> values_{};
  std::map<Reason, std::int64_t> refusals_;
};

// Counts the cases that reached each tiling key. It is plain data, so that processes can share it, and so it
// keeps only the first keys that it meets.
class TilingKeys {
 public:
  static constexpr std::string_view kGroup = "tiling_key";

  void add(std::uint64_t key, std::int64_t cases = 1);
  TilingKeys& operator+=(const TilingKeys& other);
  // Appends a row for each key, in rising order.
  void append_to(std::vector<Reach::Row>& rows) const;

 private:
  struct Count {
    std::uint64_t key;
    std::int64_t cases;  // 0 in an unused entry.
  };
  std::array<Count, 128> counts_{};
};

// A filter for limit_claims(), for a run that makes no very long rows or tall matrices.
inline constexpr std::string_view kSmallCases = "max_elements=65536";

// Leaves claimed only the rows that `narrower` claims too.
void limit_claims(std::vector<Reach::Row>& rows, const Subject& narrower);

}  // namespace quantfuzz::harness
