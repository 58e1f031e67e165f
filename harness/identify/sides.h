// After two kernels have differed: which of them does a known recipe explain?
#pragma once

#include <span>

#include "harness/finding/report.h"
#include "harness/subject/runner.h"

namespace quantfuzz::harness {

// Gives each finding that is a difference a cause for each variant: the recipe that explains its results, on
// ordinary data and on the finding's case, or that none does. The recipe `preferred` is tried first.
void note_explained_sides(Runner& runner, std::span<Finding> findings, std::uint64_t seed,
                          const Recipe& preferred);

}  // namespace quantfuzz::harness
