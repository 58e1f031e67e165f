// The calls that a kernel declines at run time: how many, of what kind, and whether it is consistent.
#pragma once

#include "harness/case/filter_learner.h"
#include "harness/judge/verdict.h"
#include "harness/subject/runner.h"

namespace quantfuzz::harness {

// Text in a buffer of fixed size, for a struct that processes share.
class PlainText {
 public:
  PlainText() = default;
  PlainText(std::string_view text) { text.copy(characters_.data(), characters_.size() - 1); }
  [[nodiscard]] std::string_view view() const { return characters_.data(); }

 private:
  std::array<char, 1024> characters_{};
};

// What a summary says of them. It is plain data, so that processes can share it.
struct Declines {
  std::int64_t cases = 0;
  std::int64_t by_value = 0;    // Of those: the kernel takes the call with other values.
  bool has_exceptions = false;  // As in LearnedFilter.
  bool inconsistent = false;    // It both took and declined one call.
  PlainText takes_only;         // A filter.
  PlainText values;             // The classes of values that it never took, in words.
  PlainText message;            // The kernel's own, for a call that it declined whatever the values.
  PlainText value_message;

  Declines& operator+=(const Declines& other);
};

class DeclineLog {
 public:
  // After a declined case this calls the kernel again, to tell why it declined.
  void note(Runner& runner, const Case& input, const Verdict& verdict);
  // Makes sure that a kernel which has declined some call still takes the one that it took last.
  void recheck(Runner& runner);

  [[nodiscard]] std::int64_t cases() const { return counts_.cases; }
  [[nodiscard]] bool has_taken() const { return learner_.has_taken(); }
  // The terms of a filter that admits few of the cases which the kernel declines. Empty if none is known.
  [[nodiscard]] std::vector<std::string> learned_terms() const;
  [[nodiscard]] Declines summary() const;

 private:
  void note_declined(Runner& runner, const Case& input, const std::string& message);

  FilterLearner learner_;
  Declines counts_;
  std::optional<Case> last_taken_;
};

}  // namespace quantfuzz::harness
