// Tells libFuzzer which path a call took, where edge coverage cannot: a kernel may not be instrumented, and
// may report its own tiling.
#pragma once

#include <span>

#include "harness/judge/verdict.h"

namespace quantfuzz::fuzz {

// libFuzzer clears and scans every counter on every run, so there are few and paths are hashed into them.
inline constexpr std::size_t kCounterCount = 1 << 10;

// Sets a counter for the call's dtypes, granularity, rough size and refusal, so that any kernel's campaign
// keeps an input for each. Sets others for the kernel's tiling key, and for how the input ends in its last
// work tile.
void count_path(const harness::Case& input, const harness::Verdict& verdict,
                std::span<std::uint8_t, kCounterCount> counters);

}  // namespace quantfuzz::fuzz
