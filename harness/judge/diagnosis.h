#pragma once

#include "harness/judge/verdict.h"
#include "harness/subject/runner.h"

namespace quantfuzz::harness {

// Returns the kind of failure that best explains the mismatch, by calling the kernel on a few simpler inputs.
// One bug can have many symptoms (a wrong scale index gives near misses, saturation and NaN alike), and
// should still give one finding.
FailureKind diagnose(Runner& runner, std::size_t variant, const Case& input, const Recipe& recipe,
                     const MemorySetup& setup, const Mismatch& mismatch);

// The same call, with the wrong element's operands for every element. If the operator computes its scale,
// every tile is a copy of the wrong element's tile instead.
Case all_like(Case input, const Recipe& recipe, const Mismatch& mismatch);

// The same call, with small positive values in x, scales of 1 and offsets of 0.
Case with_plain_values(const Case& input);

}  // namespace quantfuzz::harness
