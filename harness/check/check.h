// `check`: directed cases, then generated ones.
#pragma once

#include "harness/generate/directed.h"
#include "harness/triage/case_loop.h"

namespace quantfuzz::harness {

struct CheckOptions {
  RunOptions run;
  std::uint64_t seed = 1;
  // With a time limit, the check runs until then. Without one it runs the directed pass and `generated_cases`
  // more, and so is the same on every machine.
  std::optional<double> seconds;
  // Calls of each variant. With a limit, the strongest cases come first, and each is called once. Calls that
  // only diagnose, shrink and explain a failure are not counted.
  std::optional<std::int64_t> max_calls;
  std::int64_t generated_cases = 2000;
  Sizes sizes = Sizes::large;
  // Worker processes that call the kernel at once. `max_calls` and a kernel in this process get only one.
  int jobs = 1;
  bool stop_at_first_finding = false;
  std::function<void(const CaseCounts&, double share_done)> on_progress;  // After every case.
};

// Adds a summary and any findings to the report, and an error if the run proved nothing.
void check(Subject subject, const CheckOptions& options, Report& report);

}  // namespace quantfuzz::harness
