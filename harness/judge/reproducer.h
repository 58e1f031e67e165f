// A case with its failure, and asking the judge whether a case fails in a given way.
#pragma once

#include <optional>

#include "harness/judge/judge.h"

namespace quantfuzz::harness {

struct Reproducer {
  Case input;
  Failure failure;
  std::string_view cut_short;  // What stopped the shrinker early: "calls", "time" or "interrupt". Or empty.
};

// The case's failure of that kind, if it has one, in whatever process the kernel now lives.
std::optional<Failure> fails_as(Judge& judge, const Case& input, const Recipe& recipe, FailureKind kind);
// The same, if it has that failure each time in a new process.
std::optional<Failure> fails_fresh(Judge& judge, const Case& input, const Recipe& recipe, FailureKind kind,
                                   int times = 1);

}  // namespace quantfuzz::harness
