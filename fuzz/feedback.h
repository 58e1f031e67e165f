// Features as coverage: what the judge saw in a case, as counters for libFuzzer.
#pragma once

#include <span>

#include "harness/judge/features.h"

namespace quantfuzz::fuzz {

// libFuzzer clears and scans all of them on every run, so there are few, and features are hashed into them.
inline constexpr std::size_t kCounterCount = 1 << 14;

// Sets a counter for each event and trait crossed with the dtypes, modes, position and offset sign that it
// met, and for each trap crossed with where it fired.
void count_features(const harness::Case& input, const harness::Features& features,
                    std::span<std::uint8_t, kCounterCount> counters);

}  // namespace quantfuzz::fuzz
