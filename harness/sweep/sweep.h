// `sweep`: every float32 through each cast, and every 8- and 16-bit x through each operator.
#pragma once

#include "harness/sweep/casts.h"
#include "harness/sweep/shard.h"
#include "harness/triage/case_loop.h"

namespace quantfuzz::harness {

// A cast's 2^32 inputs are cut into slices of this many. A report counts each slice as one case.
inline constexpr std::uint32_t kSliceSize = 1 << 22;

struct SweepPlan {
  std::vector<SweptCast> casts;
  std::vector<Subject> subjects;
  std::vector<Subject> users;    // Operators that use those casts, to reproduce a wrong cast as a case.
  std::vector<Subject> kernels;  // Of a plug-in. Each gets every x, float32 too.
  std::vector<double> scales;    // For those, besides the usual ones.
};

struct SweepOptions {
  RunOptions run;
  // Splits the plan's slices and cases, whose order is the same whichever targets a machine runs.
  Shard shard;
  int threads = 1;
  // From any of the threads, one at a time.
  std::function<void(std::string_view part, double share_of_part)> on_progress;
};

// Adds a summary for each cast and subject of which the shard has a piece, and any findings.
void sweep(const SweepPlan& plan, const SweepOptions& options, Report& report);

}  // namespace quantfuzz::harness
