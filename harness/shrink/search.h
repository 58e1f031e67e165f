// The state that the shrinker's passes share. A pass proposes edits; only Search decides which to keep.
#pragma once

#include <functional>
#include <set>

#include "harness/shrink/shrinker.h"

namespace quantfuzz::harness {

class Search {
 public:
  // Changes a case in place, and says whether it applied.
  using Edit = std::function<bool(Case&)>;
  // The failure, if the case still has the one of interest.
  using StillFails = std::function<std::optional<Failure>(const Case&)>;

  // focus_ is the call that the passes edit: an index into `earlier`, or one of these. kAllCalls exists
  // because a bug that needs an earlier call often needs that call to have the same shape.
  static constexpr int kLastCall = -1;
  static constexpr int kAllCalls = -2;

  Search(Reproducer start, StillFails still_fails, std::vector<Shape> shapes = {})
      : best_(std::move(start)), still_fails_(std::move(still_fails)), shapes_(std::move(shapes)) {}

  // Keeps the edit if the case is then simpler and still fails. Never turns a valid case invalid, or the
  // reverse.
  bool attempt(const Edit& edit);
  // Runs all passes until none makes the case simpler.
  void run();

  [[nodiscard]] const Case& focus() const { return focus_ < 0 ? best_.input : best_.input.earlier[focus_]; }
  // The wrong element of y in the focused call, if there is one.
  [[nodiscard]] const Mismatch* wrong_element() const;
  // The index in x of the wrong element of any output, or of the first element of its tile; 0 if there is
  // none.
  [[nodiscard]] std::int64_t wrong_place() const;
  [[nodiscard]] const Reproducer& best() const { return best_; }
  // The only shapes of x that the kernel may get. Empty if it may get any.
  [[nodiscard]] const std::vector<Shape>& shapes() const { return shapes_; }

 private:
  Reproducer best_;
  StillFails still_fails_;
  std::vector<Shape> shapes_;
  std::set<std::vector<std::int64_t>> tried_;  // By identity_of().
  int focus_ = kLastCall;
};

void shrink_structure(Search& search);  // Rows, columns, groups, ranks.
void shrink_settings(Search& search);   // Execution, optional inputs, attributes, dtypes.
void shrink_values(Search& search);

}  // namespace quantfuzz::harness
