#pragma once

#include "harness/judge/verdict.h"
#include "harness/subject/runner.h"

namespace quantfuzz::harness {

// One fault can spoil elements in many ways: a wrong scale index gives near misses, saturation and NaN alike.
// So that it has one key, this asks the kernel a few more questions, and returns the kind that explains the
// mismatch.
FailureKind diagnose(Runner& runner, std::size_t variant, const Case& input, const Recipe& recipe,
                     const MemorySetup& setup, const Mismatch& mismatch);

// The same call, with every element like the wrong one; or, where the scale is computed, every tile like its
// tile.
Case all_like(Case input, const Recipe& recipe, const Mismatch& mismatch);

}  // namespace quantfuzz::harness
