// Known ways to get an element wrong, each as a prediction of the code that it would give.
#pragma once

#include "harness/explain/explain.h"

namespace quantfuzz::harness {

// The patterns, in words, that predict the wrong element of both failures, and of those the ones that predict
// the most elements of `original`. Both have a Mismatch.
std::vector<std::string> fitting_patterns(const Reproducer& shrunk, const Reproducer& original,
                                          const Recipe& recipe);

}  // namespace quantfuzz::harness
