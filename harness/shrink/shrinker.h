// Makes a failing case as small and plain as it can be while it fails in the same way.
#pragma once

#include <chrono>

#include "harness/judge/reproducer.h"

namespace quantfuzz::harness {

struct ShrinkBudget {
  std::int64_t calls = 10'000;  // Of the kernel. Unlike time, this gives the same result on every machine.
  std::chrono::duration<double> time{30};  // A second limit, for a slow kernel, on all searches together.
};

// The result fails in a new process too. If the budget runs out, or on Ctrl-C, it is the simplest so far.
Reproducer shrink(Judge& judge, const Reproducer& start, const Recipe& recipe,
                  const ShrinkBudget& budget = {});

}  // namespace quantfuzz::harness
