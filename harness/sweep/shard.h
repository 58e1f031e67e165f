#pragma once

#include <cstdint>
#include <string_view>

namespace quantfuzz::harness {

// One of `count` parts of a numbered list. Pieces are assigned round-robin, to spread the slow ones evenly.
struct Shard {
  std::int64_t index = 1;  // 0 and `count` name the same part, so a CI matrix may count from 0 or from 1.
  std::int64_t count = 1;

  static Shard parse(std::string_view text);  // "3/8". Throws InputError.

  [[nodiscard]] bool has(std::int64_t piece) const { return (piece + 1) % count == index % count; }
};

}  // namespace quantfuzz::harness
