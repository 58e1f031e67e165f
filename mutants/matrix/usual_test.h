// The test that quantization kernels usually get, as a baseline: normally distributed data, power-of-two
// shapes, plain aligned buffers and valid input. It does try every dtype, mode and granularity, on several
// cores.
#pragma once

#include <cstdint>

#include "quantfuzz/plugin.h"

namespace quantfuzz::mutants {

enum class Tolerance : std::uint8_t {
  usual,  // One code; for a wider float, one ULP or 0.1%.
  none,
};

// Runs cases in this process until one fails, or `most_cases` have passed. Says whether one failed.
bool usual_test_fails(const qf_kernel& kernel, Tolerance tolerance, std::uint64_t seed,
                      std::int64_t most_cases = INT64_MAX);

}  // namespace quantfuzz::mutants
