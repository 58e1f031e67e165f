// The state that the shrinker's passes share.
#pragma once

#include "harness/shrink/shrinker.h"

namespace quantfuzz::harness {

class Search {
 public:
  // Changes a case in place, and says whether it applied.
  using Edit = std::function<bool(Case&)>;
  // Which call the passes work on: an index into `earlier`, or one of these.
  static constexpr int kLastCall = -1;
  static constexpr int kAllCalls =
      -2;  // A fault that needs an earlier call often needs it to be the same shape.

  Search(Reproducer start, const StillFails& still_fails, std::chrono::duration<double> time_limit);

  // Keeps the edit if the case still fails. Never turns a valid case invalid, or the reverse.
  bool attempt(const Edit& edit);

  void focus_on(int call) { focus_ = call; }
  [[nodiscard]] const Case& focus() const { return focus_ < 0 ? best_.input : best_.input.earlier[focus_]; }
  // The wrong element of y in the focused call, if there is one.
  [[nodiscard]] const Mismatch* wrong_element() const;
  [[nodiscard]] const Reproducer& best() const { return best_; }
  [[nodiscard]] std::int64_t improvements() const { return improvements_; }
  [[nodiscard]] bool out_of_time() const;

 private:
  Reproducer best_;
  const StillFails& still_fails_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::duration<double> time_limit_;
  int focus_ = kLastCall;
  std::int64_t improvements_ = 0;
};

void shrink_structure(Search& search);  // Rows, columns, groups, ranks.
void shrink_settings(Search& search);   // Execution, optional inputs, attributes, dtypes.
void shrink_values(Search& search);

}  // namespace quantfuzz::harness
