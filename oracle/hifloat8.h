// hifloat8: a tapered 8-bit float whose code order is not its value order.
#pragma once

#include <cstdint>

namespace quantfuzz::oracle::hifloat8 {

inline constexpr std::uint32_t kNaN = 0x80;
// Magnitudes are ranked by value: 0 is zero, then come the finite ones, and the last is infinity.
inline constexpr int kLargestRank = 126;
inline constexpr int kInfinityRank = 127;

double decode(std::uint32_t code);
int rank_of(std::uint32_t code);
std::uint32_t code_of(bool negative, int rank);

// `magnitude` is not NaN.
int rank_ties_away(double magnitude);
int rank_hybrid(double magnitude);

}  // namespace quantfuzz::oracle::hifloat8
