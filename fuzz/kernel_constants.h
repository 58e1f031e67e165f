// Learns the numbers that an instrumented kernel compares with or divides by, since they may be its tile
// sizes. fuzz/CMakeLists.txt points the compiler's comparison and division hooks here, in place of
// libFuzzer's.
#pragma once

#include <cstdint>
#include <vector>

#include "oracle/tensor.h"

namespace quantfuzz::fuzz {

// Call it before the kernel runs. A number no greater than the size of x may be a length or a loop's counter,
// and is ignored.
void watch_constants(const oracle::Tensor& x);
// Call it afterwards. Gives each number that one place in the kernel has now used for several inputs in a
// row.
std::vector<std::int64_t> take_constants();

}  // namespace quantfuzz::fuzz
