// Turns the coverage features that the judge saw in a case into extra counters for libFuzzer.
#pragma once

#include <span>

#include "harness/judge/features.h"
#include "harness/judge/verdict.h"

namespace quantfuzz::fuzz {

// libFuzzer clears and scans every counter on every run, so there are few and features are hashed into it.
inline constexpr std::size_t kCounterCount = 1 << 14;

// Sets a counter for each value or shape feature combined with the dtypes, modes, position in the row and
// offset sign that it occurred with, and for each trap combined with the position where it fired.
void count_features(const harness::Case& input, const harness::Features& features,
                    std::span<std::uint8_t, kCounterCount> counters);

// Likewise for the kernel's tiling key, and for how the input ends in the kernel's last work tile.
void count_split(const harness::Case& input, const harness::WorkSplit& split,
                 std::span<std::uint8_t, kCounterCount> counters);

}  // namespace quantfuzz::fuzz
