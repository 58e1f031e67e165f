// A fuzzer input: one Case in a few bytes. Saved corpora depend on this layout, so format 1 never changes;
// docs/fuzzing.md describes it and golden tests pin it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "harness/case/case.h"

namespace quantfuzz::harness {

inline constexpr std::size_t kMaxInputBytes = 4096;
// Of each tensor, counting a dimension of 0 as 1.
inline constexpr std::int64_t kMaxInputElements = 1 << 18;
// A run of elements that equal those this far before them takes no room. It is a prime, so that no stride of
// a kernel hides in it.
inline constexpr std::int64_t kRepeatDistance = 61;

// Nothing if the case is beyond the limits above. Its earlier calls are left out.
std::optional<std::string> encode_input(const Case& input);
// Takes any bytes; gives nothing unless they are exactly one input.
std::optional<Case> decode_input(std::string_view bytes);
// Whether the bytes end before their input does. One that a later release wrote is not cut short, only
// unknown.
bool is_cut_short(std::string_view bytes);

}  // namespace quantfuzz::harness
