// A fuzz target over any subjects, apart from libFuzzer's entry points (program.cpp).
#pragma once

#include <functional>
#include <list>

#include "fuzz/feedback.h"
#include "fuzz/kernel_alarm.h"
#include "fuzz/mutator.h"
#include "harness/judge/declines.h"
#include "harness/judge/judge.h"

namespace quantfuzz::fuzz {

struct TargetOptions {
  std::uint8_t* counters = nullptr;  // kCounterCount counters for count_path(), or null.
  RunnerOptions runner{.isolated = false};
  std::function<void(const Subject&, const Case&, const Verdict&)> on_verdict;
  // A kernel may rightly abort on invalid input, which would end this process. If set, such input runs in a
  // child process first.
  bool kernels_may_trap = false;
};

class Target {
 public:
  // Each subject must have cases.
  Target(std::vector<Subject> subjects, TargetOptions options);

  // Judges the input on every variant of every subject of its operator. Returns whether it is worth keeping:
  // the bytes decode to a case, some subject ran it, and none failed.
  bool run(std::string_view bytes);
  // Both return a new fuzzer input, or "" if they could not make one.
  std::string mutate(std::string_view bytes, std::size_t max_bytes, std::uint64_t seed) const;
  std::string cross(std::string_view first, std::string_view second, std::size_t max_bytes,
                    std::uint64_t seed) const;
  // Of all the subjects together.
  [[nodiscard]] Declines declines() const;

 private:
  static constexpr std::int64_t kMinDeclinesToLearn = 64;

  struct Part {
    Part(const Subject& subject, const RunnerOptions& runner)
        : mutator(subject), judge(subject, {.runner = runner, .second_pass = false}) {}
    Verdict verdict_on(const Case& input);
    void note_declines(const Case& input, const Verdict& verdict);

    Mutator mutator;
    DeclineLog declines;
    std::int64_t learn_at = kMinDeclinesToLearn;  // The count of declined cases at which to learn again.
    std::optional<Mutator> narrow_mutator;        // For only the cases that the kernel seems to take.
    Judge judge;
    std::optional<Judge> isolated_judge;  // Calls the kernel in a child process.
  };
  // Picks a subject, usually one of the parent's operator.
  const Part& part_for(const std::optional<Case>& parent, Random& random) const;

  TargetOptions options_;
  std::list<Part> parts_;
  // libFuzzer mostly mutates the input that it has just run, so keep that one decoded.
  std::string last_bytes_;
  std::optional<Case> last_input_;
  KernelAlarm alarm_;
};

}  // namespace quantfuzz::fuzz
