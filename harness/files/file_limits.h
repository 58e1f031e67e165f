// What a file may ask for. Each limit is checked before memory is set aside; docs/case-files.md lists them.
#pragma once

#include <cstdint>

namespace quantfuzz::harness {

inline constexpr std::int64_t kMaxJsonValues = std::int64_t{1} << 26;
inline constexpr int kMaxJsonDepth = 64;
inline constexpr std::int64_t kMaxNpyHeaderBytes = std::int64_t{1} << 16;
inline constexpr std::int64_t kMaxSafetensorsHeaderBytes = 100'000'000;  // The format's own limit.
// A tiny file can "repeat" to any size. Bugs in 32-bit indexes need a little over 2^31 or 2^32 elements.
inline constexpr std::int64_t kMaxRepeatedElements = (std::int64_t{1} << 32) + (std::int64_t{1} << 28);
inline constexpr std::int64_t kMaxGroups = std::int64_t{1} << 24;
inline constexpr std::int64_t kMaxEarlierCalls = 256;

}  // namespace quantfuzz::harness
