// A case with its failure, and functions that test whether a case fails in a given way.
#pragma once

#include <optional>

#include "harness/judge/judge.h"

namespace quantfuzz::harness {

struct Reproducer {
  Case input;
  Failure failure;
  std::string_view cut_short;  // What stopped the shrinker early: "calls", "time" or "interrupt". Or empty.
};

// How often to try a case that failed only now and then.
inline constexpr int kFlakyTries = 1000;

// Judges the case in a new process, and again while it passes: up to `tries` times, or until `time` is up.
// A failure that needed more than one try is `nondeterministic`.
Verdict judge_afresh(Judge& judge, const Case& input, const Recipe& recipe, int tries,
                     std::chrono::duration<double> time);

// The case's failure of that kind, if it has one. Does not restart the kernel's process.
std::optional<Failure> fails_as(Judge& judge, const Case& input, const Recipe& recipe, FailureKind kind);
// As fails_as(), but the case must fail `times` times, each in a new process.
std::optional<Failure> fails_fresh(Judge& judge, const Case& input, const Recipe& recipe, FailureKind kind,
                                   int times = 1);

}  // namespace quantfuzz::harness
