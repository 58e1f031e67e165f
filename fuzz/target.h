// A fuzz target over any subjects, apart from libFuzzer's entry points (program.cpp).
#pragma once

#include <functional>
#include <list>

#include "fuzz/feedback.h"
#include "fuzz/mutator.h"
#include "harness/judge/judge.h"

namespace quantfuzz::fuzz {

struct TargetOptions {
  std::uint8_t* counters = nullptr;  // kCounterCount of them, or null for no meaning as coverage.
  RunnerOptions runner{.isolated = false};
  std::function<void(const Subject&, const Case&, const Verdict&)> on_verdict;
  // A trap is a right answer to invalid input, and would end this process. Such input goes to a child first.
  bool kernels_may_trap = false;
};

class Target {
 public:
  // Each subject must have cases.
  Target(std::vector<Subject> subjects, TargetOptions options);

  // Judges the input on every variant of every subject of its operator. Returns whether it is worth keeping:
  // it is an input, some subject ran it, and none failed.
  bool run(std::string_view bytes);
  // Empty if nothing came of it.
  std::string mutate(std::string_view bytes, std::size_t max_bytes, std::uint64_t seed) const;
  std::string cross(std::string_view first, std::string_view second, std::size_t max_bytes,
                    std::uint64_t seed) const;

 private:
  struct Part {
    Part(const Subject& subject, const RunnerOptions& runner)
        : mutator(subject), judge(subject, {.runner = runner, .second_pass = false}) {}
    Verdict verdict_on(const Case& input);

    Mutator mutator;
    Judge judge;
    std::optional<Judge> trap_catcher;  // Isolated.
  };
  // Usually one of the parent's operator.
  const Mutator& mutator_for(const std::optional<Case>& parent, Random& random) const;

  TargetOptions options_;
  std::list<Part> parts_;
};

}  // namespace quantfuzz::fuzz
