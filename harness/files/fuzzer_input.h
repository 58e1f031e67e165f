// A fuzzer input: one Case in a few bytes. Saved corpora depend on this layout, so format 1 never changes;
// docs/fuzzing.md describes it and golden tests pin it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "harness/case/case.h"

namespace quantfuzz::harness {

inline constexpr std::size_t kMaxInputBytes = 4096;
// The limit for each tensor, counting a dimension of 0 as 1.
inline constexpr std::int64_t kMaxInputElements = 1 << 22;
// A run of elements that equal those this many places earlier is stored as just a length. The distance is a
// prime so that a kernel with a wrong stride does not read equal values and pass.
inline constexpr std::int64_t kRepeatDistance = 61;

// Gives nothing if the case exceeds the limits above. The case's earlier calls are not encoded.
std::optional<std::string> encode_input(const Case& input);
// Takes any bytes; gives nothing unless they are exactly one input.
std::optional<Case> decode_input(std::string_view bytes);
// Whether the bytes are a truncated input. False for an input in a later release's format.
bool is_cut_short(std::string_view bytes);

}  // namespace quantfuzz::harness
